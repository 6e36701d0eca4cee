//! How much a full run does, such as 500 ns, which turns its time and cost into rates.

use super::{Log, Run, Status};
use crate::units::Seconds;

const WORK_DONE: &str = "work_done";

#[derive(Clone, Debug)]
pub struct WorkDone {
    pub amount: f64,
    pub unit: String,
}

impl WorkDone {
    pub(super) fn detail(&self) -> (String, String) {
        (WORK_DONE.to_owned(), format!("{} {}", self.amount, self.unit))
    }
}

impl Run {
    pub fn work_done(&self) -> Option<WorkDone> {
        let (amount, unit) = self.details.get(WORK_DONE)?.split_once(' ')?;
        let amount = amount.parse().ok().filter(|own: &f64| own.is_normal() && *own > 0.0)?;
        Some(WorkDone { amount, unit: unit.trim().to_owned() })
    }

    /// Notes what a full run does at the rate that its log gives, if it gives one.
    pub fn note_work_done(&mut self, log: &Log) {
        let finished = self.seconds.filter(|_| self.status == Status::Ok);
        let work = log.ns_per_day.zip(finished).and_then(|(rate, seconds)| {
            let amount = format!("{:.5e}", rate * seconds.0 / Seconds::DAY.0).parse().ok()?;
            Some(WorkDone { amount, unit: "ns".to_owned() })
        });
        self.details.extend(work.as_ref().map(WorkDone::detail));
    }
}
