//! An OpenFOAM solver's log. `ClockTime` is wall time and `ExecutionTime` CPU time, both cumulative.

use super::{Log, StepTimes, after, count_after, number};
use crate::job::Timing;

/// `ClockTime` may be in whole seconds, so below this the CPU time is the better measure.
const LEAST_CLOCK: f64 = 30.0;

pub fn read(text: &str, _: &Timing) -> Option<Result<Log, String>> {
    let times: Vec<[f64; 2]> = after(text, "ExecutionTime =")
        .filter(|rest| rest.contains("ClockTime"))
        .filter_map(|rest| Some([number(rest, 0)?, number(rest, 1)?]))
        .collect();
    let has_field = |name| {
        let mut rests = text.lines().filter_map(|line| line.strip_prefix(name));
        rests.any(|rest| rest.trim_start().starts_with(':'))
    };
    if times.is_empty() && !["Exec", "nProcs"].into_iter().all(has_field) {
        return None;
    }
    let column = usize::from(times.last().is_some_and(|[_, clock]| *clock >= LEAST_CLOCK));
    let totals: Vec<f64> = times.iter().map(|pair| pair[column]).collect();
    let seconds = times
        .last()
        .map(|[cpu, clock]| if *clock >= LEAST_CLOCK { *clock } else { cpu.max(*clock) });
    Some(Ok(Log {
        ranks: count_after(text, "nProcs"),
        steps: Some(StepTimes::from_totals(&totals)),
        ..Log::of("openfoam", text.lines().any(|line| line.trim() == "End"), seconds)
    }))
}

#[cfg(test)]
mod tests {
    use super::super::{Log, StepTimes, read};
    use crate::runs::Status;

    #[test]
    fn clock_time_counts_and_end_marks_success() {
        let text = "Time   : 10:40:10\nnProcs : 64\nTime = 283s\nExecutionTime = 890 s  ClockTime = 950 s\n\
                    Time = 284s\nExecutionTime = 902.04 s  ClockTime = 964 s\n";
        let log = read(&format!("{text}End\n"));
        assert_eq!((log.status, log.seconds, log.ranks), (Status::Ok, Some(964.0), Some(64)));
        assert_eq!(log.steps, Some(StepTimes::Each(vec![950.0, 14.0])));
        assert_eq!(read(text).status, Status::Failed);
    }

    #[test]
    fn another_program_may_print_the_same_words() {
        for text in ["nProcs = 1\n", "nProcs : 1\n", "ExecutionTime = 5 s on 4 ranks\n"] {
            assert_eq!(Log::read(text, &Default::default()), None, "{text}");
        }
        assert_eq!(read("Exec   : icoFoam\nnProcs : 4\n").status, Status::Failed);
    }
}
