//! A job's `setup` under a time limit. It must run in the script's own shell, whose environment it
//! sets, so a guard beside that shell ends what it has started, and signals it.

use crate::job::Job;
use crate::launch::shell::quote;

const GUARD: &str = include_str!("setup.sh");
pub const SLOW_SETUP: &str = "`setup` was cut off after 10m, or the probes' timeout if that is longer; see what it waits for";

/// `give_up` is shell text that ends the script when the time is up. Any redirection belongs in
/// `enclose`: around the guard, it would leave that holding the output open.
pub fn limited_setup(job: &Job, give_up: &str, enclose: fn(&str) -> String) -> String {
    if job.execution.setup.is_empty() {
        return String::new();
    }
    let limit = job.setup_limit().0;
    let guard =
        GUARD.replace("@SECONDS@", &format!("{limit:.0}")).replace("@GIVE_UP@", &quote(give_up));
    let setup = enclose(&job.execution.setup);
    // What follows needs its own folder, and goes on after a command that fails.
    let restore = "set +eu +o pipefail\ncd \"$mpick_folder\"";
    format!("mpick_folder=$PWD\n{guard}{setup}\n{restore}\nkill -9 $mpick_guard 2>/dev/null")
}
