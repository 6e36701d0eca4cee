//! A full run's time from a run of fewer steps.

use crate::job::Steps;

#[derive(Clone, Debug, PartialEq)]
pub enum StepTimes {
    Each(Vec<f64>),
    /// The log gives only the mean, so the warm-up cannot be dropped.
    Mean(f64),
    /// The steps and seconds of each loop. Only those of a probe's length grow in a full run.
    Loops(Vec<(f64, f64)>),
}

impl StepTimes {
    /// From the time that had passed at the end of each step.
    pub(super) fn from_totals(totals: &[f64]) -> Self {
        let before = std::iter::once(&0.0).chain(totals);
        Self::Each(totals.iter().zip(before).map(|(end, start)| end - start).collect())
    }

    /// The mean over the last whole cycles after the warm-up. A median would miss regular heavy steps.
    fn steady(&self, steps: Steps) -> Option<f64> {
        match self {
            Self::Mean(seconds) => Some(*seconds),
            Self::Loops(loops) => {
                let probe = f64::from(steps.probe.get());
                let is_split = loops.iter().map(|(count, _)| count).sum::<f64>() == probe;
                let growing = loops.iter().filter(|(count, _)| is_split || *count == probe);
                Some(growing.map(|(_, seconds)| seconds / probe).sum())
            }
            Self::Each(times) => {
                let count = steps.steady_among(times.len() as u64)? as usize;
                Some(times[times.len() - count..].iter().sum::<f64>() / count as f64)
            }
        }
    }

    /// The probe's own time, which has the start-up and the warm-up, and the other steps at the
    /// steady rate. `None` if the steps were too few or too quick to time.
    pub fn full_run(&self, probe_seconds: f64, steps: Steps) -> Option<f64> {
        let steady = self.steady(steps).filter(|seconds| *seconds > 0.0)?;
        Some(probe_seconds + f64::from(steps.full.get() - steps.probe.get()) * steady)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_loops_of_a_probes_length_grow() {
        let steps: Steps = toml::from_str("full = 1020\nprobe = 20").unwrap();
        let full = |loops: &[(f64, f64)]| StepTimes::Loops(loops.to_vec()).full_run(9.0, steps);
        assert_eq!(full(&[(5.0, 1.0), (20.0, 5.0), (100.0, 0.1)]), Some(259.0));
        assert_eq!(full(&[(10.0, 2.5), (10.0, 2.5)]), Some(259.0));
        assert_eq!(full(&[(100.0, 5.0)]), None);
    }

    #[test]
    fn the_warm_up_is_dropped_and_whole_cycles_are_averaged() {
        let steps: Steps =
            toml::from_str("full = 1020\nprobe = 20\nwarm_up = 2\ncycle = 8").unwrap();
        let mut times: Vec<f64> =
            (1..=20).map(|step| if step % 8 == 4 { 15.9 } else { 1.66 }).collect();
        times[0] = 5.5;
        let full = StepTimes::Each(times).full_run(100.0, steps).unwrap();
        assert!((full - (100.0 + 1000.0 * 3.44)).abs() < 1e-6, "{full}");
        assert_eq!(StepTimes::Each(vec![1.0; 9]).full_run(100.0, steps), None);
    }
}
