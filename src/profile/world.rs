//! The records of one MPI job, out of a folder that may hold those of several.

use super::record::{self, Record};
use rayon::prelude::*;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

/// Fewer files than this are not worth starting threads for.
const PARALLEL_FROM: usize = 512;
/// A smaller excess of busy threads over CPUs delays a rank by less than is taken for noise.
const CROWDED_FROM: f64 = 1.07;

pub struct World {
    /// By rank. There is at least one, but some may be missing.
    pub records: Vec<Record>,
    pub hosts: Vec<Host>,
    /// For each record, its host's place.
    pub host_of: Vec<usize>,
    /// Shorter jobs that the same command ran.
    pub other_jobs: usize,
}

pub struct Host {
    pub name: String,
    /// Its ranks and their threads outnumber their CPUs, so they take each other's time.
    pub is_crowded: bool,
    /// The sum of its ranks' peaks, with the pages that they may share counted once.
    pub peak_bytes: f64,
}

fn are_crowded(records: &[&Record]) -> bool {
    let words = (0..16).map(|i| records.iter().fold(0, |all, own| all | own.header.cpus[i]));
    let cpus: u32 = words.map(u64::count_ones).sum();
    let wanted: f64 =
        records.iter().map(|own| f64::from(own.header.busy_cpus.max(100)) / 100.0).sum();
    cpus > 0 && wanted > f64::from(cpus) * CROWDED_FROM
}

impl Host {
    fn of(records: &[&Record]) -> Self {
        let shared = |own: &&Record| own.header.shared_bytes.min(own.header.peak_bytes) as f64;
        let private: f64 =
            records.iter().map(|own| own.header.peak_bytes as f64 - shared(own)).sum();
        Self {
            name: records[0].host(),
            is_crowded: are_crowded(records) || records.chunks(1).any(are_crowded),
            peak_bytes: private + records.iter().map(shared).fold(0.0, f64::max),
        }
    }
}

/// A rank's `n`th record among those of one size of job belongs to the `n`th such job.
fn jobs(mut records: Vec<Record>) -> Vec<Vec<Record>> {
    records.sort_by_cached_key(|Record { header, .. }| (header.ranks, header.rank, header.began));
    let (mut jobs, mut last, mut turn) = (BTreeMap::<_, Vec<Record>>::new(), None, 0);
    for record in records {
        let own = Some((record.header.ranks, record.header.rank));
        (turn, last) = (if own == last { turn + 1 } else { 0 }, own);
        jobs.entry((record.header.ranks, turn)).or_default().push(record);
    }
    jobs.into_values().collect()
}

impl World {
    /// The job that took the most time. `None` if there are no records.
    pub fn of(records: Vec<Record>) -> Option<Self> {
        let jobs = jobs(records);
        let other_jobs = jobs.len().checked_sub(1)?;
        let time = |job: &Vec<Record>| job.iter().map(Record::seconds).sum::<f64>();
        let records = jobs.into_iter().max_by(|a, b| time(a).total_cmp(&time(b)))?;
        let mut places = HashMap::new();
        let place = |record: &Record| {
            let next = places.len();
            *places.entry(record.header.host).or_insert(next)
        };
        let host_of: Vec<usize> = records.iter().map(place).collect();
        let mut on_host = vec![Vec::new(); places.len()];
        records.iter().zip(&host_of).for_each(|(record, host)| on_host[*host].push(record));
        let hosts = on_host.iter().map(|records| Host::of(records)).collect();
        Some(Self { records, hosts, host_of, other_jobs })
    }

    pub fn read(folder: &Path) -> Option<Self> {
        let paths = folder.read_dir().ok()?.filter_map(|entry| Some(entry.ok()?.path()));
        let paths: Vec<PathBuf> =
            paths.filter(|path| path.extension().is_some_and(|own| own == "rank")).collect();
        Self::of(each(paths.len(), |i| Record::read(&paths[i])).into_iter().flatten().collect())
    }

    /// Whether or not they left a record.
    pub fn ranks(&self) -> u32 {
        self.records[0].header.ranks
    }

    pub fn has_finished(&self) -> bool {
        self.records.iter().all(|record| record.header.has_finished != 0)
    }

    /// Whether a thread may have waited in MPI while the rest of its rank worked.
    pub fn has_listeners(&self) -> bool {
        2 * self.records.iter().filter(|record| record.header.has_listener != 0).count()
            > self.records.len()
    }

    pub fn seconds(&self) -> f64 {
        self.records.iter().map(Record::seconds).fold(0.0, f64::max)
    }

    /// When the first rank left `MPI_Init`, in seconds since 1970.
    pub fn began(&self) -> f64 {
        record::seconds(self.records[0].header.began)
    }

    /// `i` is a record's place.
    pub fn host(&self, i: usize) -> &Host {
        &self.hosts[self.host_of[i]]
    }
}

pub fn each<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
    match count < PARALLEL_FROM {
        true => (0..count).map(work).collect(),
        false => (0..count).into_par_iter().map(work).collect(),
    }
}
