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
        let said = self.details.get(WORK_DONE)?;
        let joined = || Some(said.split_at(said.find(char::is_alphabetic)?));
        let (amount, unit) = said.split_once(' ').or_else(joined)?;
        let amount = amount.parse().ok().filter(|own: &f64| own.is_normal() && *own > 0.0)?;
        Some(WorkDone { amount, unit: unit.trim().to_owned() })
    }

    pub(super) fn note_nanoseconds(&mut self, amount: f64) {
        self.details.extend([WorkDone { amount, unit: "ns".to_owned() }.detail()]);
    }

    /// Notes what a full run does, if the log gives a rate. That is over the log's own time, which
    /// leaves out the launcher's.
    pub fn note_work_done(&mut self, log: &Log) {
        let done = log.ns_per_day.zip(log.seconds).filter(|_| self.status == Status::Ok);
        let amount = done.map(|(rate, seconds)| {
            rate * seconds / Seconds::DAY.0 / self.probe_share.unwrap_or(1.0)
        });
        if let Some(amount) = amount.and_then(|own| format!("{own:.5e}").parse().ok()) {
            self.note_nanoseconds(amount);
        }
    }
}
