//! The one place that turns seconds into a bill.

use crate::catalog::InstanceType;
use crate::job::Spot;
use crate::units::{Dollars, DollarsPerHour, Seconds};
use serde::{Deserialize, Serialize};

/// How one cluster is billed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tariff {
    /// All nodes together, from boot to the end of the run.
    pub machines: DollarsPerHour,
    /// Licence fees, while the job runs.
    pub licences: DollarsPerHour,
    boot: Seconds,
    minimum: Seconds,
    increment: Seconds,
    #[serde(default)]
    reclaims: Option<Reclaims>,
}

/// How spot nodes hold a run up. The loss of any one ends the run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Reclaims {
    /// Of all nodes together.
    per_second: f64,
    /// The work between checkpoints, and the time to write or read one.
    checkpoints: Option<(Seconds, Seconds)>,
}

/// Keeps the time of a run that would never finish a number.
const MOST_RECLAIMS: f64 = 20.0;

impl Tariff {
    pub fn new(kind: &InstanceType, nodes: u32, price: DollarsPerHour) -> Self {
        Self::of(price * f64::from(nodes), kind.boot, kind.minimum, kind.increment)
    }

    pub fn of(
        machines: DollarsPerHour,
        boot: Seconds,
        minimum: Seconds,
        increment: Seconds,
    ) -> Self {
        Self { machines, licences: DollarsPerHour(0.0), boot, minimum, increment, reclaims: None }
    }

    pub fn with_licences(self, licences: DollarsPerHour) -> Self {
        Self { licences, ..self }
    }

    pub fn on_spot(self, spot: &Spot, nodes: u32) -> Self {
        let per_second = -(-spot.risk).ln_1p() * f64::from(nodes) / Seconds::HOUR.0;
        let checkpoints = spot.restart.as_ref().map(|restart| (restart.every, restart.takes));
        Self { reclaims: Some(Reclaims { per_second, checkpoints }), ..self }
    }

    /// The mean time that a run takes with its checkpoints, lost work and restarts, after Daly, "A
    /// higher order estimate of the optimum checkpoint interval for restart dumps" (2006).
    pub fn elapsed(&self, run: Seconds) -> Seconds {
        let Some(Reclaims { per_second, checkpoints }) = self.reclaims else { return run };
        let (every, takes) = checkpoints.unwrap_or((Seconds(f64::MAX), Seconds(0.0)));
        let reclaims_in = |time: f64| (per_second * time).min(MOST_RECLAIMS);
        let restarting = reclaims_in((self.boot + takes).0).exp();
        let stretch = |work: f64| restarting * reclaims_in(work).exp_m1() / per_second;
        Seconds((run.0 / every.0).floor() * stretch(every.0 + takes.0) + stretch(run.0 % every.0))
    }

    /// The variance of that time from run to run, in square seconds.
    pub fn elapsed_variance(&self, run: Seconds) -> f64 {
        let Some(Reclaims { per_second, checkpoints }) = self.reclaims else { return 0.0 };
        let (every, takes) = checkpoints.unwrap_or((Seconds(f64::MAX), Seconds(0.0)));
        let until_unbroken = |time: f64| {
            let reclaims = (per_second * time).min(MOST_RECLAIMS);
            ((2.0 * reclaims).exp_m1() - 2.0 * reclaims * reclaims.exp()) / per_second.powi(2)
        };
        let restart = (self.boot + takes).0;
        let stretch =
            |work: f64| (until_unbroken(restart + work) - until_unbroken(restart)).max(0.0);
        (run.0 / every.0).floor() * stretch(every.0 + takes.0) + stretch(run.0 % every.0)
    }

    pub fn hourly(&self) -> DollarsPerHour {
        self.machines + self.licences
    }

    /// What a run with this much work is expected to cost.
    pub fn cost(&self, run: Seconds) -> Dollars {
        self.bill(self.elapsed(run))
    }

    /// What is charged for nodes that boot and then stay up this long.
    pub fn bill(&self, run: Seconds) -> Dollars {
        let [machines, licences] = self.charges(self.billed(run), run);
        machines + licences
    }

    /// The longest whole number of seconds whose bill is within `cap`; `None` where time is free.
    pub fn longest_within(&self, cap: Dollars) -> Option<Seconds> {
        let hourly = Some(self.hourly().0).filter(|own| *own > 0.0)?;
        let (mut within, mut over) =
            (0, ((Seconds::HOUR.0 * cap.0 / hourly) as u32).saturating_add(1));
        while over - within > 1 {
            let middle = u32::midpoint(within, over);
            let fits = self.bill(Seconds(middle.into())) <= cap;
            *(if fits { &mut within } else { &mut over }) = middle;
        }
        Some(Seconds(within.into()))
    }

    /// The time that those nodes are billed for.
    pub fn billed(&self, run: Seconds) -> Seconds {
        let mut billed = (self.boot + run).0.max(self.minimum.0);
        if self.increment.0 > 0.0 {
            billed = (billed / self.increment.0).ceil() * self.increment.0;
        }
        Seconds(billed)
    }

    /// For the nodes and for the licences, over any number of runs.
    pub fn charges(&self, billed: Seconds, running: Seconds) -> [Dollars; 2] {
        [self.machines * billed, self.licences * running]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;

    fn tariff(boot: u32, minimum: u32, increment: u32) -> Tariff {
        let text = format!(
            "instance_type,cores,memory_gib,boot_seconds,minimum_seconds,increment_seconds\n\
             node,8,16,{boot},{minimum},{increment}\n"
        );
        let catalog = Catalog::with_text(&text).unwrap();
        Tariff::new(catalog.find("node").unwrap(), 8, DollarsPerHour(3.0))
    }

    fn assert_cost(tariff: Tariff, seconds: f64, dollars: f64) {
        let cost = tariff.cost(Seconds(seconds));
        assert!((cost.0 - dollars).abs() < 1e-9, "{cost:?}");
    }

    #[test]
    fn boot_minimum_and_increment_are_billed() {
        assert_cost(tariff(0, 0, 0), 30.0, 0.2);
        assert_cost(tariff(340, 0, 0), 20.0, 2.4);
        assert_cost(tariff(10, 60, 0), 20.0, 0.4);
        assert_cost(tariff(10, 60, 3600), 3595.0, 48.0);
    }

    /// Against a simulation of the same run, reclaim by reclaim.
    #[test]
    fn spot_is_priced_with_lost_work_checkpoints_and_restarts() {
        use rand::{Rng, SeedableRng};
        let mut random = rand_xoshiro::Xoshiro256Plus::seed_from_u64(1);
        let between_reclaims = rand_distr::Exp::new(-8.0 * 0.95_f64.ln() / 3600.0).unwrap();
        for (every, takes, run) in [(1200.0, 60.0, 36_300.0), (f64::MAX, 0.0, 10_000.0)] {
            let mut simulate = || {
                let (mut clock, mut left, mut restart) = (0.0, run, 0.0);
                while left > 0.0 {
                    let stretch = restart + if left > every { every + takes } else { left };
                    let life: f64 = random.sample(between_reclaims);
                    clock += life.min(stretch);
                    (left, restart) =
                        if life > stretch { (left - every, 0.0) } else { (left, 300.0 + takes) };
                }
                clock
            };
            let times = ndarray::Array1::from_shape_fn(20_000, |_| simulate());
            let mean = times.mean().unwrap();
            let restart = (takes > 0.0).then(|| crate::job::Restart {
                command: String::new(),
                checkpoint: String::new(),
                every: Seconds(every),
                takes: Seconds(takes),
            });
            let spot = tariff(300, 0, 0).on_spot(&Spot { risk: 0.05, restart, restarts: 3 }, 8);
            assert!((spot.elapsed(Seconds(run)).0 / mean - 1.0).abs() < 0.01, "{mean}");
            assert!((spot.elapsed_variance(Seconds(run)) / times.var(0.0) - 1.0).abs() < 0.06);
            assert_eq!(spot.cost(Seconds(run)), spot.bill(spot.elapsed(Seconds(run))));
        }
    }

    #[test]
    fn licences_run_only_with_the_job() {
        assert_cost(tariff(1800, 0, 0).with_licences(DollarsPerHour(10.0)), 1800.0, 29.0);
    }
}
