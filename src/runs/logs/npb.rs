//! The NAS Parallel Benchmarks' closing summary.

use super::{Log, StepTimes, after, count_after, number};
use crate::job::Timing;

pub fn read(text: &str, _: &Timing) -> Option<Result<Log, String>> {
    let title = text.lines().find_map(|line| {
        line.trim()
            .strip_suffix(" Benchmark Completed.")
            .or(line.trim().strip_suffix(" Benchmark Completed"))
    });
    if title.is_none() && !text.contains("NAS Parallel Benchmarks") {
        return None;
    }
    let seconds = after(text, "Time in seconds").find_map(|rest| number(rest, 0));
    let iterations = after(text, "Iterations")
        .filter_map(|rest| number(rest, 0))
        .next_back()
        .filter(|count| *count > 0.0);
    let app = title.map_or("npb".to_owned(), |kernel| format!("npb-{}", kernel.to_lowercase()));
    Some(Ok(Log {
        ranks: count_after(text, "Total processes"),
        steps: seconds.zip(iterations).map(|(seconds, count)| StepTimes::Mean(seconds / count)),
        step_count: iterations,
        ..Log::of(&app, !text.contains("UNSUCCESSFUL"), seconds)
    }))
}

#[cfg(test)]
mod tests {
    use super::super::read;
    use crate::runs::Status;

    #[test]
    fn a_run_that_does_not_verify_has_failed() {
        let text = " CG Benchmark Completed.\n Iterations = 75\n Time in seconds = 12.50\n Total processes = 16\n Verification = SUCCESSFUL\n";
        let log = read(text);
        assert_eq!(
            (log.app.as_deref(), log.seconds, log.ranks),
            (Some("npb-cg"), Some(12.5), Some(16))
        );
        assert_eq!(read(&text.replace("SUCC", "UNSUCC")).status, Status::Failed);
    }
}
