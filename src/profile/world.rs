//! The records of one MPI job, out of a folder that may hold those of several.

use super::record::{self, Record};
use rayon::prelude::*;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

/// Fewer files than this are not worth starting threads for.
const PARALLEL_FROM: usize = 512;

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
    /// It has more ranks than they have CPUs, so they take each other's time.
    pub is_crowded: bool,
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
        let (mut places, mut seen) = (HashMap::new(), Vec::new());
        let place = |record: &Record| {
            let place = *places.entry(record.header.host).or_insert_with(|| {
                seen.push((record.host(), 0, [0; 16]));
                seen.len() - 1
            });
            let (_, ranks, cpus) = &mut seen[place];
            *ranks += 1;
            cpus.iter_mut()
                .zip(record.header.cpus)
                .for_each(|(all, own): (&mut u64, _)| *all |= own);
            place
        };
        let host_of = records.iter().map(place).collect();
        let hosts = seen.into_iter().map(|(name, ranks, cpus)| {
            let cpus: u32 = cpus.iter().map(|bits| bits.count_ones()).sum();
            Host { name, is_crowded: cpus > 0 && ranks > cpus }
        });
        Some(Self { records, hosts: hosts.collect(), host_of, other_jobs })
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
