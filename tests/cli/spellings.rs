//! Money, time and memory are spelt alike in flags, the job file, a budget plan and cells.

use crate::sandbox::{JOB, Sandbox, usual_runs};

#[test]
fn a_job_file_takes_what_its_flags_take() {
    let sandbox = Sandbox::with_job("");
    sandbox.write("runs.csv", &usual_runs());
    let ranking = |rest: &str, flags: &str| {
        sandbox.write_job(&format!("{JOB}{rest}"));
        sandbox.list(&format!("recommend --runs runs.csv --all {flags}"), "ranking")
    };
    let limited = ranking("", "--budget 0.6 --deadline 1800s");
    assert_ne!(limited, ranking("", ""));
    for (sum, time) in [("0.0006k", "0,5 h"), ("USD 0,60", "0:30:00")] {
        assert_eq!(
            ranking(&format!("budget = '{sum}'\ndeadline = '{time}'\nwait = 0"), ""),
            limited
        );
        assert_eq!(ranking("", &format!("--budget '{sum}' --deadline '{time}'")), limited);
    }
}

#[test]
fn a_cell_may_give_its_own_unit() {
    let sandbox = Sandbox::empty();
    let header = "instance_type,cores,memory_gib,price_per_hour,boot_seconds";
    let [plain, spelt] = ["1024,1500,90", "1 TB,$1.5k,1m30s"].map(|cells| {
        sandbox.write("types.csv", &format!("{header}\nbig,8,{cells}\n"));
        sandbox.json("catalog big --catalog types.csv")
    });
    assert_eq!(plain, spelt);
    let header = "type,nodes,seconds,profiled_seconds,rank_memory_gib";
    let [plain, spelt] = ["5400,120,0.5", "1h30m,2 min,512MiB"].map(|cells| {
        sandbox.write("runs.csv", &format!("{header}\nc5.large,1,{cells}\n"));
        sandbox.json("import runs.csv --dry-run")
    });
    assert_eq!(plain, spelt);
}
