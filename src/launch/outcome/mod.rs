//! How a run went, what it cost, and the record that is stored of it.

mod folder;
mod verdict;

pub use verdict::Stay;

use super::cloud::Fate;
use super::mapped::was_followed;
use super::profiled::Profiled;
use super::task::{OUTPUT, Purpose, SCHEDULERS_LOG, Task};
use crate::profile::Profile;
use crate::runs::{Bill, CROWDED, FORECAST, PLACED, PURPOSE, Run, Status};
use crate::text_file;
use crate::units::{Dollars, Seconds};
use folder::{Remains, logs};
use verdict::{Verdict, judge, judge_stay};

pub struct Outcome {
    pub task: Task,
    /// What there is to store; otherwise why the run says nothing of its configuration.
    pub run: Result<Run, String>,
    /// From the launcher's start to its end.
    pub wall: Seconds,
    pub cost: Dollars,
    /// A full run did its work, whether or not its time is one to store.
    is_done: bool,
    pub has_lost_a_node: bool,
    /// Present if the run was to be profiled.
    pub profile: Option<Profile>,
}

impl Outcome {
    pub(super) fn of(task: Task, stay: Option<Stay>) -> Self {
        let remains = Remains::of(&task, stay.as_ref().and_then(|stay| stay.seen));
        let (wall, preparation) = (remains.wall.unwrap_or_default(), remains.preparation);
        let licences = task.order.tariff.map_or(Dollars(0.0), |tariff| match &stay {
            // Only the last attempt was timed.
            Some(stay) if stay.restarts > 0 && tariff.machines.0 > 0.0 => {
                stay.cost * (tariff.licences.0 / tariff.machines.0)
            }
            _ => tariff.licences * wall,
        });
        let cost =
            stay.as_ref().map_or(task.order.cost(preparation + wall), |stay| stay.cost + licences);
        let bill = Bill { wall, preparation, spent: task.order.tariff.map(|_| cost) };
        let mut details = vec![(PURPOSE, task.order.purpose.to_string())];
        details.extend(bill.details());
        details.extend(
            task.order.forecast.iter().flat_map(|range| {
                FORECAST.into_iter().zip(range.map(|end| format!("{:.3}", end.0)))
            }),
        );
        details.extend((was_followed(&task) == Some(true)).then(|| (PLACED, "true".to_owned())));
        details.extend(task.own_file(CROWDED).exists().then(|| (CROWDED, "true".to_owned())));
        let (has_finished, mut run) = match judge(&task, &remains) {
            Verdict::Store(run) => (run.status == Status::Ok, Ok(run)),
            Verdict::Untimed(cause) => (true, Err(cause)),
            Verdict::Void(cause) => (false, Err(cause)),
        };
        let is_done = task.order.purpose == Purpose::Full && has_finished;
        if let Some(stay) = &stay {
            details.push(("market", task.order.market.to_string()));
            run = judge_stay(&task, &remains, run, stay);
        }
        let details = details.into_iter().map(|(name, value)| (name.to_owned(), value));
        let mut run = run.map(|run| Run {
            app: task.app.clone(),
            workload: Some(task.workload.clone()),
            provider: task.provider.clone(),
            origin: Some(task.token.clone()),
            work_size: task.work_size,
            fingerprint: Some(task.fingerprint.clone()),
            details: details.chain(remains.profiled.iter().flat_map(Profiled::details)).collect(),
            source: task.folder.display().to_string(),
            ..run
        });
        if let (Ok(run), Ok(Some(log))) = (&mut run, &remains.log) {
            run.note_work_done(log);
        }
        let has_lost_a_node = stay.is_some_and(|stay| stay.fate == Fate::Lost);
        let profile = remains.profiled.map(|own| own.profile);
        Self { task, run, wall, cost, is_done, has_lost_a_node, profile }
    }

    /// A measurement of the network says nothing of the job's time, however it ends.
    pub(super) fn run_to_store(&self) -> Option<&Run> {
        self.run.as_ref().ok().filter(|_| self.task.order.purpose != Purpose::Network)
    }

    /// In a few words; `None` if it finished.
    pub fn trouble(&self) -> Option<String> {
        match &self.run {
            _ if self.is_done => None,
            Err(cause) => Some(cause.clone()),
            Ok(Run { status: Status::Ok, .. }) => None,
            Ok(Run { failure: Some(failure), .. }) => Some(failure.to_string()),
            Ok(Run { seconds, .. }) => {
                let lasted = seconds.filter(|_| self.task.order.purpose == Purpose::Full);
                Some(format!("timeout after {}", lasted.unwrap_or(self.wall)))
            }
        }
    }

    /// What went wrong, with the end of the log and where the rest is.
    pub fn report(&self) -> String {
        let (trouble, task) = (self.trouble().unwrap_or_default(), &self.task);
        let paths =
            [task.folder.join(OUTPUT), task.own_file(SCHEDULERS_LOG)].into_iter().chain(logs(task));
        let mut ends = paths.filter_map(|path| Some((text_file::last_lines(&path)?, path)));
        let Some((last, path)) = ends.next() else {
            return format!(
                "{}: {trouble}. It wrote nothing; its folder is {}",
                task.order.configuration,
                task.folder.display()
            );
        };
        format!("{}: {trouble}. The end of {}:{last}", task.order.configuration, path.display())
    }
}
