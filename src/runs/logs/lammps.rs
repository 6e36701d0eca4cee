//! LAMMPS prints a loop time for each `run` and `minimize`. Its rates are rounded, so they are not used.

use super::{Log, StepTimes, after, number};
use crate::job::Timing;
use crate::runs::Status;

pub fn read(text: &str, timing: &Timing) -> Option<Result<Log, String>> {
    let loops = after(text, "Loop time of ")
        .filter_map(|rest| Some([number(rest, 0)?, number(rest, 1)?, number(rest, 2)?]));
    let mut loops: Vec<[f64; 3]> = loops.filter(|[_, _, steps]| *steps > 0.0).collect();
    if loops.is_empty() && !text.lines().any(|line| line.starts_with("LAMMPS (")) {
        return None;
    }
    let has_error = text.lines().any(|line| line.starts_with("ERROR"));
    if let Some(number) = timing.loop_number.filter(|_| !has_error) {
        let Some(chosen) = loops.get(number.get() as usize - 1) else {
            return Some(Err(format!(
                "it has {} loops with steps, so there is no loop {number}",
                loops.len()
            )));
        };
        loops = vec![*chosen];
    }
    // A log that was cut off has begun a loop that it does not end.
    let is_mid_loop = text.rfind("Per MPI rank memory") > text.rfind("Loop time of ");
    let layout = after(text, "CPU use with ").next_back();
    let seconds = loops.iter().map(|[seconds, ..]| *seconds).reduce(|a, b| a + b);
    let steps = match (timing.loop_number, loops.as_slice()) {
        (Some(_), [[seconds, _, steps]]) => StepTimes::Mean(seconds / steps),
        _ => StepTimes::Loops(loops.iter().map(|[seconds, _, steps]| (*steps, *seconds)).collect()),
    };
    let mut log = Log::of("lammps", !has_error && !is_mid_loop, seconds);
    // The log is flushed after each loop, so that of a killed run often ends on a whole one.
    if log.status == Status::Ok && !text.contains("Total wall time") {
        log.status = Status::Timeout;
    }
    Some(Ok(Log {
        ranks: layout
            .and_then(|rest| number(rest, 0))
            .or(loops.last().map(|own| own[1]))
            .map(|n| n as u32),
        threads: layout.and_then(|rest| number(rest, 1)).map(|count| count as u32),
        steps: Some(steps),
        step_count: loops.last().map(|[_, _, steps]| *steps),
        ..log
    }))
}

#[cfg(test)]
mod tests {
    use super::super::{Log, StepTimes, read};
    use crate::runs::Status;

    const LOG: &str = "LAMMPS (2 Aug 2023)\nLoop time of 1e-06 on 128 procs for 0 steps with 9 atoms\n\
        Loop time of 2.5 on 128 procs for 10 steps with 9 atoms\n\
        Loop time of 50 on 128 procs for 1000 steps with 9 atoms\n\
        99.7% CPU use with 64 MPI tasks x 2 OpenMP threads\nTotal wall time: 0:00:55\n";

    #[test]
    fn loops_are_summed_or_chosen_and_procs_are_not_ranks() {
        let log = read(LOG);
        assert_eq!((log.seconds, log.ranks, log.threads), (Some(52.5), Some(64), Some(2)));
        assert_eq!(log.steps, Some(StepTimes::Loops(vec![(10.0, 2.5), (1000.0, 50.0)])));
        assert_eq!(read(&LOG.replace("Total wall time", "")).status, Status::Timeout);
        let first = Log::read(LOG, &toml::from_str("loop = 1").unwrap()).unwrap().unwrap();
        assert_eq!(first.seconds, Some(2.5));
        assert_eq!(read(&LOG.replace("x 2 Open", "x no Open")).threads, None);
    }

    #[test]
    fn an_error_or_an_open_loop_is_a_failure() {
        for end in ["ERROR: Lost atoms\n", "Per MPI rank memory allocation = 3\n"] {
            assert_eq!(read(&format!("{LOG}{end}")).status, Status::Failed);
        }
    }
}
