//! What the benchmark printed, and what that comes to for the network as a whole.

use crate::error::{Error, Result};
use crate::launch::outcome::Outcome;
use crate::launch::task::OUTPUT;
use crate::runs::Status;
use crate::text_file;
use serde::Deserialize;
use std::collections::BTreeSet;
use std::path::Path;

/// As in `benchmark.c`. A launcher may put more before it, and other lines between.
const MARK: &str = "mpick-network: ";
const MOST_MIB: u64 = 256;
/// A node is out of line beyond these factors. A link that has lost half its lanes is at 2, and
/// one more switch on the way adds less than that to the latency.
const LESS_BANDWIDTH: f64 = 1.5;
const MORE_LATENCY: f64 = 2.0;

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Link {
    /// Places in the hosts.
    pub ends: [usize; 2],
    /// Half the median round trip of 4 bytes between one rank on each end, as the catalog means it.
    pub latency_us: f64,
    /// How much longer than that the slowest hundredth took.
    pub jitter_us: f64,
    /// Of all streams together, in the slower direction.
    pub gbps: f64,
}

#[derive(Debug, Deserialize)]
pub struct Size {
    pub bytes: u32,
    /// Between one rank on each end of the fastest link.
    pub one_way_us: f64,
    /// Over all ranks. Absent once smaller sizes have become slow.
    pub allreduce_us: Option<f64>,
}

#[derive(Debug, Deserialize)]
pub struct Measurement {
    /// As MPI counts them.
    pub nodes: u32,
    pub ranks: u32,
    /// The pairs of ranks that filled a link.
    pub streams: u32,
    /// One for each node. A single node is there twice, as the two ranks that were timed.
    pub hosts: Vec<String>,
    pub links: Vec<Link>,
    pub sizes: Vec<Size>,
}

/// The value that half are at least as good as; of two in the middle, the better.
fn middle(values: impl Iterator<Item = f64>, is_more_better: bool) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() - usize::from(!is_more_better)) / 2]
}

impl Link {
    /// The middle figures of these links, which must not be none.
    fn typical(links: &[Self]) -> Self {
        Self {
            ends: links[0].ends,
            latency_us: middle(links.iter().map(|link| link.latency_us), false),
            jitter_us: middle(links.iter().map(|link| link.jitter_us), false),
            gbps: middle(links.iter().map(|link| link.gbps), true),
        }
    }

    fn best(self, other: Self) -> Self {
        Self {
            ends: self.ends,
            latency_us: self.latency_us.min(other.latency_us),
            jitter_us: self.jitter_us.min(other.jitter_us),
            gbps: self.gbps.max(other.gbps),
        }
    }
}

impl Size {
    pub fn gbps(&self) -> f64 {
        8e-3 * f64::from(self.bytes) / self.one_way_us
    }
}

impl Measurement {
    pub fn of(outcome: &Outcome) -> Result<Self> {
        match outcome.trouble() {
            Some(_) if outcome.run.as_ref().is_ok_and(|run| run.status == Status::Timeout) => {
                let remedy = "Check that MPI gets through between the nodes, or raise --timeout.";
                Err(Error::failed(outcome.report()).followed_by(remedy))
            }
            Some(_) => Err(Error::failed(outcome.report())),
            None => Self::read(&outcome.task.folder.join(OUTPUT)),
        }
    }

    pub(super) fn read(log: &Path) -> Result<Self> {
        Self::parse(&text_file::read(log, MOST_MIB)?).ok_or_else(|| {
            Error::failed(format!(
                "the benchmark's output is missing or cut short; see that the launcher passes on what \
                 rank 0 prints, once.{}",
                text_file::last_lines(log).unwrap_or_default()
            ))
        })
    }

    fn parse(log: &str) -> Option<Self> {
        let json: String = log.lines().filter_map(|line| Some(line.split_once(MARK)?.1)).collect();
        serde_json::from_str(&json).ok().filter(Self::is_whole)
    }

    fn is_whole(&self) -> bool {
        let ends: BTreeSet<usize> = self.links.iter().flat_map(|link| link.ends).collect();
        let figures = self.links.iter().flat_map(|link| [link.latency_us, link.gbps]);
        let mut figures = figures.chain(self.sizes.iter().map(|size| size.one_way_us));
        self.hosts.len() > 1
            && ends.into_iter().eq(0..self.hosts.len())
            && !self.sizes.is_empty()
            && figures.all(|figure| figure > 0.0)
    }

    /// Nodes of one name are one machine, whatever the launcher has told MPI.
    pub fn is_of_one_machine(&self) -> bool {
        self.hosts.iter().all(|host| *host == self.hosts[0])
    }

    /// For each host, the best figures of its links. A slow node spoils its partners' links too, but
    /// not their best.
    fn best_of_hosts(&self) -> Vec<Link> {
        let mut best = vec![None; self.hosts.len()];
        for link in &self.links {
            for end in link.ends {
                best[end] = Some(best[end].map_or(*link, |so_far| link.best(so_far)));
            }
        }
        best.into_iter().flatten().collect()
    }

    /// The hosts, by their places, whose every link is well behind the other hosts' best.
    pub fn out_of_line(&self) -> Vec<(usize, Link)> {
        let best = self.best_of_hosts();
        let usual = Link::typical(&best);
        let is_behind = |(_, own): &(usize, Link)| {
            own.gbps * LESS_BANDWIDTH < usual.gbps
                || own.latency_us > usual.latency_us * MORE_LATENCY
        };
        best.into_iter().enumerate().filter(is_behind).collect()
    }

    /// The type's figures, which one faulty node must not set.
    pub fn typical(&self) -> Link {
        let faulty: BTreeSet<usize> = self.out_of_line().into_iter().map(|(end, _)| end).collect();
        let is_sound = |link: &Link| link.ends.iter().all(|end| !faulty.contains(end));
        let sound: Vec<Link> = self.links.iter().copied().filter(is_sound).collect();
        Link::typical(if sound.is_empty() { &self.links } else { &sound })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every pair of hosts, each link as slow as its slower end.
    fn among(hosts: &[(f64, f64)]) -> Measurement {
        let pairs = (0..hosts.len()).flat_map(|b| (0..b).map(move |a| [a, b]));
        let links = pairs.map(|[a, b]| Link {
            ends: [a, b],
            latency_us: hosts[a].0.max(hosts[b].0),
            jitter_us: 0.0,
            gbps: hosts[a].1.min(hosts[b].1),
        });
        let (nodes, links) = (hosts.len() as u32, links.collect());
        let hosts = (0..nodes).map(|i| i.to_string()).collect();
        Measurement { nodes, ranks: nodes, streams: 1, hosts, links, sizes: Vec::new() }
    }

    #[test]
    fn a_slow_node_is_named_and_not_its_partners_and_it_does_not_set_the_figures() {
        let (sound, narrow, late) = ((2.0, 100.0), (2.0, 50.0), (9.0, 100.0));
        for (hosts, faulty) in [
            (&[narrow, sound, sound][..], &[0][..]),
            (&[sound, late, sound], &[1]),
            (&[sound, narrow, sound, narrow], &[1, 3]),
            (&[sound, sound, sound, late, narrow], &[3, 4]),
            (&[sound, sound, (3.0, 80.0), sound, sound], &[]),
        ] {
            let measurement = among(hosts);
            let named: Vec<usize> = measurement.out_of_line().iter().map(|own| own.0).collect();
            let typical = measurement.typical();
            assert_eq!((&*named, (typical.latency_us, typical.gbps)), (faulty, sound));
        }
    }

    #[test]
    fn of_two_nodes_neither_can_be_blamed() {
        let measurement = among(&[(2.0, 100.0), (2.0, 1.0)]);
        assert_eq!((measurement.out_of_line().len(), measurement.typical().gbps), (0, 1.0));
    }
}
