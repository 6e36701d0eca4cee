//! Measured executions: the record, its store and its importers.

mod accounting;
mod bill;
mod clusters;
mod configurations_csv;
pub(crate) mod import;
mod intake;
mod launches;
mod length;
mod logs;
mod repeats;
mod row;
mod runs_csv;
mod schema;
mod store;
mod time_column;
mod work_done;

pub use accounting::{Accounting, Trace, TraceJob};
pub use bill::{Bill, FORECAST, PURPOSE};
pub use configurations_csv::read_configurations;
pub use length::lengthen;
pub use logs::{Log, MOST_LOG_MIB, StepTimes};
pub use row::StoredRun;
pub use runs_csv::{CsvOptions, RunsFile, parse_csv, read_csv};
pub use store::Store;
pub use time_column::ClockUnit;
pub use work_done::WorkDone;

use crate::configuration::Configuration;
use crate::job::{Factors, Fingerprint};
use crate::sheet::squeeze;
use crate::units::Seconds;
use crate::worded::worded;
use std::collections::BTreeMap;

/// The detail of a run whose ranks followed a map.
pub const PLACED: &str = "ranks_placed";
/// That of a run which shared its machine with another.
pub const CROWDED: &str = "shared_machine";

worded! {
    Status as "status" {
        Ok = "ok" | "success" | "succeeded" | "completed" | "complete" | "done" | "finished",
        Failed = "failed" | "fail" | "failure" | "error" | "crashed" | "oom" | "out of memory",
        /// Cut off, so its seconds are a lower bound.
        Timeout = "timeout" | "timed out" | "time limit",
    }
}

worded! {
    /// Why a run failed, where that is known.
    Failure as "failure" {
        Crash = "crash",
        OutOfMemory = "out of memory",
        IllegalInstruction = "illegal instruction",
        ImpossibleRanks = "impossible rank count",
        Preparation = "failed preparation",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub app: Option<String>,
    /// The job: one program on one input.
    pub workload: Option<String>,
    pub provider: String,
    pub configuration: Configuration,
    /// Always present when the status is `Ok`.
    pub seconds: Option<Seconds>,
    pub status: Status,
    pub failure: Option<Failure>,
    /// For a short probe, the share of the steps that ran. Its seconds are still a full run's.
    pub probe_share: Option<f64>,
    /// Its id with the scheduler or tool that ran it, which keeps it from being stored twice.
    pub origin: Option<String>,
    /// The size of the case, in the job's own unit.
    pub work_size: Option<f64>,
    /// The command and inputs that were timed; absent when they are not known.
    pub fingerprint: Option<Fingerprint>,
    /// Whatever else the source said, such as the date, build or region.
    pub details: BTreeMap<String, String>,
    pub source: String,
    pub line: u64,
}

impl Run {
    /// The run with its levels as the job now spells them. A factor that was declared after the run
    /// was stored is looked for among its details.
    pub fn with_levels_of(mut self, factors: &Factors) -> Self {
        let known = self.configuration.factors.iter().chain(&self.details);
        let said = |name: &str| {
            let own = known.clone().find(|(heading, _)| squeeze(heading) == squeeze(name));
            own.map(|(_, level)| level.as_str())
        };
        self.configuration.factors = factors.levels_of(said);
        self
    }

    fn is_marked(&self, detail: &str) -> bool {
        self.details.get(detail).is_some_and(|said| said.eq_ignore_ascii_case("true"))
    }

    pub fn is_placed(&self) -> bool {
        self.is_marked(PLACED)
    }

    pub fn is_crowded(&self) -> bool {
        self.is_marked(CROWDED)
    }

    pub fn new(configuration: Configuration, status: Status, seconds: Option<Seconds>) -> Self {
        Self {
            app: None,
            workload: None,
            provider: String::new(),
            configuration,
            seconds,
            status,
            failure: None,
            probe_share: None,
            origin: None,
            work_size: None,
            fingerprint: None,
            details: BTreeMap::new(),
            source: String::new(),
            line: 0,
        }
    }
}
