//! GROMACS's `md.log`. A restart appends another part, with a time of its own.

use super::{Log, StepTimes, after, number};
use crate::job::Timing;
use crate::runs::Status;

pub fn read(text: &str, _: &Timing) -> Option<Result<Log, String>> {
    let has_banner = text.contains("GROMACS") && text.contains("mdrun");
    if !has_banner && !text.contains("Wall t (s)") {
        return None;
    }
    // The first number is core time.
    let times = text.lines().filter_map(|line| number(line.trim_start().strip_prefix("Time:")?, 1));
    let timed = times.reduce(|a, b| a + b);
    let overridden =
        after(text, "Overriding nsteps with value passed on the command line:").next_back();
    let planned = text.lines().find_map(|line| line.trim_start().strip_prefix("nsteps "));
    let steps = overridden.or(planned).and_then(|rest| number(rest, 0));
    let reset = text.lines().rfind(|line| line.contains("resetting all time and cycle counters"));
    let reset = reset.and_then(|line| number(line, 0));
    let step = timed
        .zip(steps)
        .map(|(timed, steps)| timed / (steps - reset.unwrap_or(0.0)))
        .filter(|s| s.is_finite() && *s > 0.0);
    let last_part = &text[text.rfind("Started mdrun").unwrap_or(0)..];
    // With -maxh or a signal it ends cleanly, but before its work is done.
    let was_stopped =
        ["Run time exceeded", "Received the"].iter().any(|mark| last_part.contains(mark));
    let seconds = match (reset, step) {
        (None, _) => timed,
        (Some(untimed), Some(step)) => timed.map(|timed| timed + untimed * step),
        (Some(_), None) if timed.is_none() || was_stopped => timed,
        (Some(_), None) => {
            return Some(Err(
                "its counters were reset and it gives no nsteps, so its whole time is unknown"
                    .into(),
            ));
        }
    };
    let using = |what: &str| {
        after(text, "Using ").filter(|rest| rest.contains(what)).find_map(|rest| number(rest, 0))
    };
    let log = Log::of(
        "gromacs",
        last_part.contains("Wall t (s)") && !last_part.contains("Fatal error"),
        seconds,
    );
    Some(Ok(Log {
        status: if was_stopped && log.status == Status::Ok { Status::Timeout } else { log.status },
        ranks: using(" MPI ").map(|count| count as u32),
        threads: using(" OpenMP thread").map(|count| count as u32),
        steps: step.map(StepTimes::Mean),
        step_count: steps,
        ns_per_day: after(last_part, "Performance:").filter_map(|rest| number(rest, 0)).next_back(),
        ..log
    }))
}

#[cfg(test)]
mod tests {
    use super::super::read;
    use crate::runs::Status;

    const LOG: &str = "GROMACS: gmx mdrun\n   nsteps    = 1500\nUsing 64 MPI processes\nUsing 2 OpenMP threads per MPI process\n\
        Started mdrun on rank 0\nHERE\n   Core t (s)   Wall t (s)  (%)\n Time:  12800.000  100.000  12800.0\nFinished mdrun on rank 0\n";

    #[test]
    fn wall_time_is_the_second_number_and_covers_only_what_follows_a_reset() {
        let log = read(LOG);
        assert_eq!((log.seconds, log.ranks, log.threads), (Some(100.0), Some(64), Some(2)));
        assert_eq!(
            read(&LOG.replace("HERE", "step 500: resetting all time and cycle counters")).seconds,
            Some(150.0)
        );
    }

    #[test]
    fn a_stopped_run_is_a_lower_bound_until_its_restart_is_appended() {
        let stopped =
            LOG.replace("HERE", "Step 900: Run time exceeded 0.990 hours, will terminate the run");
        assert_eq!(read(&stopped).status, Status::Timeout);
        let whole = read(&(stopped + LOG));
        assert_eq!((whole.status, whole.seconds), (Status::Ok, Some(200.0)));
    }
}
