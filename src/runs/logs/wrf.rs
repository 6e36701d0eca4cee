//! WRF's `rsl.error.0000`. Only domain 1 counts, because its timer closes after its nests have run.

use super::{Log, StepTimes, after, number};
use crate::job::Timing;

pub fn read(text: &str, _: &Timing) -> Option<Result<Log, String>> {
    if !text.contains("Timing for main") && !text.contains("Ntasks in X") {
        return None;
    }
    // Wall seconds and, with an adaptive step, simulated seconds.
    let (mut steps, mut written_since) = (Vec::new(), 0.0);
    for rest in after(text, "Timing for ") {
        let Some((domain, elapsed)) =
            rest.rsplit_once(" domain ").and_then(|(_, end)| end.split_once(':'))
        else {
            continue;
        };
        let Some(seconds) = number(elapsed, 0) else {
            return Some(Err("a timing is too long for WRF's field, which shows asterisks; import the job's time from a CSV file".into()));
        };
        if rest.starts_with("main") && domain.trim() == "1" {
            steps.push((seconds, rest.strip_prefix("main (dt=").and_then(|dt| number(dt, 0))));
            written_since = 0.0;
        } else if rest.starts_with("Writing") {
            // Only the writes after the last step fall outside every step's timer.
            written_since += seconds;
        }
    }
    let total = steps.iter().map(|(seconds, _)| *seconds).reduce(|a, b| a + b);
    let steady = &steps[steps.len() / 3..];
    let simulated: Option<f64> = steady.iter().map(|(_, dt)| *dt).sum();
    let times = match simulated.filter(|simulated| *simulated > 0.0) {
        Some(simulated) => {
            StepTimes::Mean(steady.iter().map(|(seconds, _)| seconds).sum::<f64>() / simulated)
        }
        None => StepTimes::Each(steps.iter().map(|(seconds, _)| *seconds).collect()),
    };
    let product = |marker| {
        after(text, marker).find_map(|rest| Some((number(rest, 0)? * number(rest, 1)?) as u32))
    };
    Some(Ok(Log {
        ranks: product("Ntasks in X")
            .map(|compute| compute.saturating_add(product("Quilting with").unwrap_or(0))),
        steps: Some(times),
        step_count: steps.iter().map(|(_, dt)| *dt).sum(),
        ..Log::of(
            "wrf",
            text.contains("SUCCESS COMPLETE WRF"),
            total.map(|total| total + written_since),
        )
    }))
}

#[cfg(test)]
mod tests {
    use super::super::{StepTimes, read};
    use crate::runs::Status;

    const LOG: &str = " Ntasks in X  8 , ntasks in Y  12\nQuilting with   1 groups of   2 I/O tasks.\n\
        Timing for Writing wrfout_d01_2026-01-01_00:00:00 for domain  1:  4.00000 elapsed seconds\n\
        Timing for main: time 2026-01-01_00:00:24 on domain   2:    0.50000 elapsed seconds\n\
        Timing for main: time 2026-01-01_00:01:12 on domain   1:    6.00000 elapsed seconds\n\
        Timing for main: time 2026-01-01_00:02:24 on domain   1:    1.50000 elapsed seconds\n\
        Timing for Writing wrfout_d01_2026-01-01_01:00:00 for domain  1: 10.00000 elapsed seconds\n";

    #[test]
    fn nests_and_early_writes_are_not_counted_twice() {
        let log = read(&format!("{LOG}d01 wrf: SUCCESS COMPLETE WRF\n"));
        assert_eq!((log.status, log.seconds, log.ranks), (Status::Ok, Some(17.5), Some(98)));
        assert_eq!(read(LOG).status, Status::Failed);
    }

    #[test]
    fn an_adaptive_step_is_timed_by_the_simulated_second() {
        assert_eq!(
            read(&LOG.replace("main:", "main (dt= 15.00):")).steps,
            Some(StepTimes::Mean(0.25))
        );
    }
}
