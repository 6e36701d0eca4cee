//! Telling a run that is imported again from a new one that took as long.

use super::{Run, Status};
use crate::configuration::Configuration;
use crate::sheet::{squeeze, words};
use std::collections::{BTreeMap, HashMap};

/// People edit these, so they do not tell runs apart.
const REMARKS: [&str; 6] = ["note", "notes", "comment", "comments", "remark", "remarks"];

/// How the origin of a log's run begins.
pub const OF_A_LOG: &str = "log ";

type Measurement = (Option<String>, String, u32, u32, Status, Option<u64>);
type Traits = BTreeMap<String, Vec<String>>;

fn measurement(run: &Run) -> Measurement {
    let Configuration { instance_type, nodes, ranks, .. } = &run.configuration;
    let milliseconds = run.seconds.map(|seconds| (seconds.0 * 1000.0).round() as u64);
    (run.workload.clone(), instance_type.clone(), *nodes, *ranks, run.status, milliseconds)
}

/// A value without what a spreadsheet may respell: case, marks, zeros, and a date's order and
/// century.
fn essence(heading: &str, value: &str) -> Vec<String> {
    let is_date = ["date", "start", "end", "day"].iter().any(|word| heading.contains(word));
    let plain = |word: String| match word.parse::<u64>() {
        Ok(0) => None,
        Ok(number) if is_date => Some((number % 2000).to_string()),
        Ok(number) => Some(number.to_string()),
        Err(_) => Some(word),
    };
    let mut words: Vec<String> = words(value).into_iter().filter_map(plain).collect();
    if is_date {
        words.sort();
    }
    words
}

/// What sets a run apart from one with the same measurement, where both record it.
fn traits(run: &Run) -> Traits {
    let all = run.details.iter().chain(&run.configuration.factors);
    let all = all.map(|(heading, value)| (squeeze(heading), value));
    let telling = all.filter(|(heading, _)| !REMARKS.contains(&heading.as_str()));
    // No squeezed heading has a space.
    let own = [
        ("work size", run.work_size.map(|size| size.to_string())),
        ("log digest", run.origin.clone().filter(|origin| origin.starts_with(OF_A_LOG))),
    ];
    let own = own.into_iter().filter_map(|(name, value)| Some((name.to_owned(), vec![value?])));
    telling.map(|(heading, value)| (heading.clone(), essence(&heading, value))).chain(own).collect()
}

/// Failures all look alike, so one of a changed job is new unless it comes from the same file.
fn is_new_failure(new: &Run, old: &Run) -> bool {
    let versions = new.fingerprint.as_ref().zip(old.fingerprint.as_ref());
    let has_changed = || versions.is_some_and(|(new, old)| new.change_since(old).is_some());
    new.status != Status::Ok && new.source != old.source && has_changed()
}

/// The places of stored runs, oldest first.
#[derive(Default)]
struct Queue {
    places: Vec<usize>,
    /// A file, and how many of the first places it has used up.
    used: (usize, usize),
}

/// Runs by their values under some headings.
#[derive(Default)]
struct Index {
    queues: HashMap<Vec<Vec<String>>, Queue>,
    runs: usize,
}

/// Runs with one measurement and one set of headings.
#[derive(Default)]
struct Group {
    members: Vec<(usize, Traits)>,
    /// For each set of headings that they have shared with a new run.
    indexes: HashMap<Vec<String>, Index>,
}

impl Group {
    /// Those that agree with a new run in all that both record.
    fn agreeing(&mut self, headings: &[String], new: &Traits) -> Option<&mut Queue> {
        let shared: Vec<_> =
            headings.iter().filter(|own| new.contains_key(*own)).cloned().collect();
        let values = |traits: &Traits| shared.iter().map(|own| traits[own].clone()).collect();
        let index = self.indexes.entry(shared.clone()).or_default();
        for (place, traits) in &self.members[index.runs..] {
            index.queues.entry(values(traits)).or_default().places.push(*place);
        }
        index.runs = self.members.len();
        index.queues.get_mut(&values(new))
    }
}

/// Runs with one measurement. Their traits are worked out only when a new run has it too.
#[derive(Default)]
struct Alike {
    ungrouped: Vec<usize>,
    groups: BTreeMap<Vec<String>, Group>,
}

/// Stored runs, kept so that looking for one takes no longer when many are alike.
#[derive(Default)]
pub struct Known {
    runs: Vec<Run>,
    /// For each run, the last file that had a row for it.
    claimed_by: Vec<usize>,
    alike: HashMap<Measurement, Alike>,
    /// The one that is being looked through, from 1.
    file: usize,
}

impl Known {
    pub fn extend(&mut self, runs: impl IntoIterator<Item = Run>) {
        for run in runs {
            self.alike.entry(measurement(&run)).or_default().ungrouped.push(self.runs.len());
            self.runs.push(run);
            self.claimed_by.push(0);
        }
    }

    fn unclaimed_twin(&mut self, run: &Run) -> Option<usize> {
        let alike = self.alike.get_mut(&measurement(run))?;
        for place in alike.ungrouped.drain(..) {
            let traits = traits(&self.runs[place]);
            let group = alike.groups.entry(traits.keys().cloned().collect()).or_default();
            group.members.push((place, traits));
        }
        let (traits, is_claimed) =
            (traits(run), |place: &usize| self.claimed_by[*place] == self.file);
        let twins = alike.groups.iter_mut().filter_map(|(headings, group)| {
            let Queue { places, used } = group.agreeing(headings, &traits)?;
            let first = if used.0 == self.file { used.1 } else { 0 };
            *used = (
                self.file,
                first + places[first..].iter().take_while(|own| is_claimed(own)).count(),
            );
            let mut free = places[used.1..].iter().copied().filter(|place| !is_claimed(place));
            free.find(|place| !is_new_failure(run, &self.runs[*place]))
        });
        twins.min()
    }

    /// The runs of a file that are not among these. Each stands for one row, so equal rows within
    /// a file stay repeats.
    pub fn new_among(&mut self, mut file: Vec<Run>) -> Vec<Run> {
        self.file += 1;
        file.retain(|run| {
            self.unclaimed_twin(run).inspect(|place| self.claimed_by[*place] = self.file).is_none()
        });
        file
    }
}
