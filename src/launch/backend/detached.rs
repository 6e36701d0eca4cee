//! Shell text for a run that is a process group of its own, on this machine or over ssh. It runs in
//! the run's folder, and outlives whoever started it.

/// Takes the token as `$0`, by which it is recognised. Its last act clears up any stray rank.
pub const SUPERVISOR: &str =
    "[ -e .mpick/claimed ] || { echo $$ >.mpick/pid; bash .mpick/run.sh; kill -9 0; }";

/// Goes before `is_alive`, which without `ps` would take a live run for ended.
pub const NEEDS_PS: &str =
    "ps -p $$ >/dev/null || { echo '`ps` does not run there; install procps' >&2; exit 1; }\n";

/// Succeeds while the run lives. A process id alone may have been reused since. If the file that has
/// it was deleted, the run is looked for among all processes.
pub fn is_alive(token: &str) -> String {
    format!(
        "{{ pid=$(cat .mpick/pid 2>/dev/null || \
         ps -A -ww -o pid= -o pgid= -o args= | awk '$1 == $2 && /mpick.claimed.* {token}$/ {{ print $1; exit }}') && \
         ps -ww -o args= -p \"$pid\" 2>/dev/null | grep -q '{token}$'; }}"
    )
}

/// The launcher is asked first, and given 10 s, since only it can end its ranks.
pub fn cancel(token: &str) -> String {
    format!(
        "if {}; then kill -s TERM -- \"-$pid\"; \
         for _ in $(seq 100); do ps -A -o pgid= -o stat= | grep -q \"^ *$pid [^Z]*$\" || break; sleep 0.1; done; \
         kill -s KILL -- \"-$pid\" 2>/dev/null; fi; true",
        is_alive(token)
    )
}
