//! A whole job's profile. Users keep it as JSON, so a field may be added with a default, but not renamed.

use super::digest::Digest;
use super::noise::{Heat, Noise};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Figures that are `None`, and lists, are empty where the profiler did not load.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Profile {
    pub ranks: Option<u32>,
    /// Of the whole command, where mpick ran it.
    pub wall_seconds: Option<f64>,
    pub exit_code: Option<u8>,
    pub has_finished: bool,
    #[serde(flatten)]
    pub digest: Digest,
    /// How much more the busiest rank computed than the mean one.
    pub imbalance: Option<f64>,
    pub step: Option<Step>,
    /// In plain words, the weightiest first.
    pub limits: Vec<String>,
    /// What the figures leave out.
    pub notes: Vec<String>,
    pub noise: Vec<Noise>,
    pub calls: BTreeMap<String, CallTotal>,
    pub message_sizes: Vec<SizeClass>,
    pub heat: Heat,
    pub by_rank: Vec<RankTotal>,
}

/// Of all ranks together.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct CallTotal {
    pub count: u64,
    pub bytes: u64,
    pub seconds: f64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SizeClass {
    pub least_bytes: u64,
    pub most_bytes: u64,
    pub count: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Step {
    pub count: u64,
    pub seconds: f64,
    /// Of the profiled time.
    pub fraction: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RankTotal {
    pub rank: u32,
    pub host: String,
    pub compute_seconds: f64,
    pub communication_seconds: f64,
    pub waiting_seconds: f64,
    pub io_seconds: f64,
    pub peak_memory_bytes: u64,
    pub sent_bytes: u64,
    /// Its row of the traffic matrix, as rank, bytes and messages.
    pub sent_to: Vec<(u32, u64, u64)>,
}

impl RankTotal {
    /// In compute, communication, waiting and I/O.
    pub fn seconds(&self) -> [f64; 4] {
        [self.compute_seconds, self.communication_seconds, self.waiting_seconds, self.io_seconds]
    }
}

impl Profile {
    /// For a run whose ranks left no records.
    pub fn timing_alone(has_library: bool) -> Self {
        let cause = match has_library {
            true => {
                "no rank left a record. The program may be linked statically, run in a container or on hosts that do not share the folder, or have ended before MPI_Init did"
            }
            false => {
                "the profiler does not load there. It needs Linux, and rustc on a platform other than mpick's own"
            }
        };
        Self { notes: vec![format!("The run was only timed: {cause}.")], ..Self::default() }
    }

    pub fn worst_noise_first(&self) -> Vec<&Noise> {
        let mut noise: Vec<_> = self.noise.iter().collect();
        noise.sort_by(|a, b| b.lost_seconds.total_cmp(&a.lost_seconds));
        noise
    }

    /// The host on which the most time was lost.
    pub fn noisy_host(&self) -> Option<&str> {
        let mut lost = BTreeMap::<&str, f64>::new();
        for noise in &self.noise {
            noise.host.iter().for_each(|host| *lost.entry(host).or_default() += noise.lost_seconds);
        }
        lost.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(host, _)| host)
    }
}
