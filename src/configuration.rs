//! One way to run a job.

use crate::figures::count;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt::{self, Display};

/// The level of each of a job's own factors, by the factor's name.
pub type Levels = BTreeMap<String, String>;

/// The factor whose level is the number of threads in each rank.
pub const THREADS: &str = "threads";

pub const MOST_NODES: u32 = 100_000;
pub const MOST_RANKS: u32 = 10_000_000;
pub const MOST_THREADS: u32 = 1024;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Configuration {
    pub instance_type: String,
    pub nodes: u32,
    pub ranks: u32,
    #[serde(default, skip_serializing_if = "Levels::is_empty")]
    pub factors: Levels,
}

/// Threads in each rank at these levels.
pub fn threads(levels: &Levels) -> u32 {
    levels.get(THREADS).and_then(|level| level.parse().ok()).unwrap_or(1)
}

impl Configuration {
    pub fn new(instance_type: &str, nodes: u32, ranks: u32) -> Self {
        Self { instance_type: instance_type.to_owned(), nodes, ranks, factors: Levels::new() }
    }

    /// Ranks on the fullest node.
    pub fn ranks_per_node(&self) -> u32 {
        self.ranks.div_ceil(self.nodes)
    }

    /// Threads of all ranks on the fullest node.
    pub fn threads_per_node(&self) -> u32 {
        self.ranks_per_node().saturating_mul(threads(&self.factors))
    }

    /// The job's own factors, as `name=level` words.
    pub fn levels_text(&self) -> String {
        let words: Vec<_> =
            self.factors.iter().map(|(name, level)| format!("{name}={level}")).collect();
        words.join(" ")
    }
}

impl Display for Configuration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} x {} ({}", self.nodes, self.instance_type, count(self.ranks, "rank"))?;
        if !self.factors.is_empty() {
            write!(f, ", {}", self.levels_text())?;
        }
        write!(f, ")")
    }
}
