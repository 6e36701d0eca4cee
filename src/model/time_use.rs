//! What profiles say of a law's terms: how much of a run went to communication, and whether that
//! was latency or volume.
//!
//! A law's terms are fitted to timings, and are only roughly what a profiler sees. Shares are
//! therefore compared as log odds, with an error that a job's runs have in common.

use super::law::{Laws, Terms};
use super::point::Point;
use crate::profile::Digest;
use wide::f32x8;

/// Added to both sides of the odds, as a share this small decides nothing.
const SLIGHT: f32 = 0.05;
/// Of a share that was timed, and of one that is worked out from message counts and a link's specs.
const TIMED: Doubt = Doubt { common: 0.4, own: 0.4 };
const WORKED_OUT: Doubt = Doubt { common: 1.0, own: 0.7 };
/// Of the Student distribution of errors.
const FREEDOM: f32 = 4.0;
/// A law that no profile agrees with keeps this much weight, so that timings can overrule them.
const LEAST_WEIGHT: f32 = 0.005;
/// Any number of profiles count as this many, since their errors are alike.
const MOST_PROFILES: f32 = 6.0;
/// The share of a link's rated bandwidth that MPI gets.
const LINK_EFFICIENCY: f64 = 0.7;
/// Ranks talk to their neighbours most, so less leaves a node than would among random partners.
const REMOTE_PARTNERS: f64 = 0.5;
const MOST_WORKED_OUT: f32 = 0.9;

/// Standard deviations of log odds: what all runs share, and what each has alone.
#[derive(Clone, Copy, Debug)]
struct Doubt {
    common: f32,
    own: f32,
}

/// Where one configuration's time went.
#[derive(Clone, Copy, Debug)]
pub struct TimeUse {
    /// The share in MPI, and the part of that share spent waiting for busier ranks.
    pub in_mpi: f32,
    pub waiting: f32,
    /// Of the time on the network, the share that is volume and not latency.
    pub volume: Option<f32>,
    /// The share is worked out from the messages, which leaves out waiting and all software.
    is_lower_bound: bool,
    doubt: Doubt,
}

/// The shares of the time that a run's messages should take on its link: for latency, and for volume.
fn on_link(digest: &Digest, point: &Point) -> Option<[f32; 2]> {
    let messages = digest.messages_per_second.filter(|_| !point.is_one_node())?;
    let ranks_per_node = f64::from((point.ranks - point.scale.nodes).exp());
    let remote = REMOTE_PARTNERS * f64::from(1.0 - point.on_node);
    let from_sizes = digest.message_bytes.map(|size| size * messages * ranks_per_node * remote);
    let bytes = digest.network_bytes_per_second.filter(|bytes| *bytes > 0.0).or(from_sizes)?;
    let link = f64::from(point.scale.network.exp()) * 1e9 / 8.0 * LINK_EFFICIENCY;
    let latency = f64::from(point.scale.latency.exp()) * 1e-6;
    Some([messages * latency, bytes / link].map(|share| share.min(1e6) as f32))
}

impl TimeUse {
    /// `covered` is the share of the run's time that the profile is of.
    pub fn new(digest: &Digest, point: &Point, covered: f32) -> Option<Self> {
        let on_link = on_link(digest, point);
        let (in_mpi, doubt) = match digest.mpi_fraction {
            Some(share) => (share as f32, TIMED),
            None => (on_link?.iter().sum::<f32>().min(MOST_WORKED_OUT), WORKED_OUT),
        };
        let waiting = (digest.wait_fraction.unwrap_or(0.0) as f32).min(in_mpi);
        let volume = on_link.map(|[latency, volume]| volume / (latency + volume));
        let volume = volume.filter(|share| share.is_finite());
        let is_lower_bound = digest.mpi_fraction.is_none();
        Some(Self {
            in_mpi: in_mpi * covered,
            waiting: waiting * covered,
            volume,
            is_lower_bound,
            doubt,
        })
    }

    /// With another error of this standard deviation.
    pub fn doubted(self, more: f32) -> Self {
        Self { doubt: Doubt { own: self.doubt.own.hypot(more), ..self.doubt }, ..self }
    }
}

fn log_odds(part: f32x8, whole: f32x8) -> f32x8 {
    ((part + SLIGHT) / (whole - part + SLIGHT)).ln()
}

/// The sums from which errors' distance follows, once what they have in common is allowed for.
#[derive(Clone, Copy, Default)]
struct Errors {
    squares: f32x8,
    along_common: f32x8,
    common_precision: f32,
    count: f32,
}

impl Errors {
    fn add(&mut self, error: f32x8, doubt: Doubt, weight: f32) {
        let precision = weight / (doubt.own * doubt.own);
        self.squares += error * error * precision;
        self.along_common += error * (doubt.common * precision);
        self.common_precision += doubt.common * doubt.common * precision;
        self.count += weight;
    }

    /// Relative to that of errors of the usual size.
    fn likelihood(&self) -> f32x8 {
        let common = self.along_common * self.along_common / (1.0 + self.common_precision);
        let total = FREEDOM + self.count;
        let distance = (self.squares - common).fast_max(f32x8::ZERO);
        (((distance + FREEDOM) / total).ln() * (-0.5 * total)).exp()
    }
}

/// How well eight laws agree with the profiles of some runs; `None` if there are none.
pub fn log_likelihood<'p>(
    laws: &Laws,
    profiled: impl Iterator<Item = (&'p Point, TimeUse)> + Clone,
) -> Option<f32x8> {
    let count = Some(profiled.clone().count()).filter(|count| *count > 0)?;
    let weight = (MOST_PROFILES / count as f32).min(1.0);
    let (mut of_shares, mut of_split) = ([Errors::default(); 3], Errors::default());
    for (point, seen) in profiled {
        let Terms { serial, sync, latency, volume, .. } = laws.shares_at(point);
        let (network, one) = (latency + volume, f32x8::ONE);
        // Waiting may come of an uneven share of the work, of synchronisation, or of a serial part
        // that one rank does. A profile cannot tell which, so each is given a third.
        let readings = [
            (sync + network, seen.in_mpi - seen.waiting),
            (sync + network, seen.in_mpi),
            (sync + network + serial, seen.in_mpi),
        ];
        for (errors, (of_law, share)) in of_shares.iter_mut().zip(readings) {
            let error = log_odds(of_law, one) - log_odds(f32x8::splat(share), one);
            let error = if seen.is_lower_bound { error.fast_min(f32x8::ZERO) } else { error };
            errors.add(error, seen.doubt, weight);
        }
        if let Some(share) = seen.volume {
            let error = log_odds(volume, network) - log_odds(network * share, network);
            of_split.add(error, WORKED_OUT, weight);
        }
    }
    let of_shares = of_shares.iter().map(Errors::likelihood).sum::<f32x8>() / 3.0;
    Some((of_shares * of_split.likelihood() + LEAST_WEIGHT).ln())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;
    use crate::configuration::Configuration;
    use crate::model::law::PARAMETERS;

    fn point(nodes: u32) -> Point {
        let configuration = Configuration::new("c6i.8xlarge", nodes, 16 * nodes);
        Point::new(&configuration, Catalog::built_in().find("c6i.8xlarge").unwrap())
    }

    /// Of a law whose overheads are negligible, but for one that is as large as its work.
    fn support(term: &str, digest: Digest, profiles: usize) -> f32 {
        let values = std::array::from_fn(|i| match PARAMETERS[i].name {
            name if name == term => 0.0,
            "serial" | "sync" | "latency" | "volume" | "spill" => -9.0,
            _ => PARAMETERS[i].mean,
        });
        let point = point(4);
        let laws = Laws::new(values.map(f32x8::splat), point.scale.to_array().map(f32x8::splat));
        let seen = (&point, TimeUse::new(&digest, &point, 1.0).unwrap());
        log_likelihood(&laws, std::iter::repeat_n(seen, profiles)).unwrap().as_array()[0]
    }

    fn in_mpi(share: f64) -> Digest {
        Digest { mpi_fraction: Some(share), ..Digest::default() }
    }

    fn sending(messages: f64, bytes: f64) -> Digest {
        Digest { messages_per_second: Some(messages), message_bytes: Some(bytes), ..in_mpi(0.5) }
    }

    #[test]
    fn the_share_in_mpi_favours_laws_with_as_much_overhead() {
        assert!(support("latency", in_mpi(0.5), 1) > support("none", in_mpi(0.5), 1) + 2.0);
        assert!(support("none", in_mpi(0.01), 1) > support("latency", in_mpi(0.01), 1) + 2.0);
    }

    #[test]
    fn message_sizes_tell_latency_from_volume() {
        let (small, large) = (sending(1e4, 8.0), sending(20.0, 4e6));
        assert!(support("latency", small, 1) > support("volume", small, 1) + 2.0);
        assert!(support("volume", large, 1) > support("latency", large, 1) + 2.0);
    }

    #[test]
    fn waiting_may_be_uneven_work_or_a_serial_part() {
        let waiting = Digest { wait_fraction: Some(0.5), ..in_mpi(0.5) };
        assert!(["none", "serial", "sync"].iter().all(|term| support(term, waiting, 1) > -1.0));
    }

    #[test]
    fn no_number_of_profiles_rules_a_law_out() {
        let spread = support("none", in_mpi(0.0), 100) - support("none", in_mpi(1.0), 100);
        assert!((5.0..11.0).contains(&spread), "{spread}");
    }

    #[test]
    fn message_counts_alone_are_a_lower_bound_and_only_across_nodes() {
        let counts = Digest { mpi_fraction: None, ..sending(5e3, 8.0) };
        assert!((0.2..0.4).contains(&TimeUse::new(&counts, &point(4), 1.0).unwrap().in_mpi));
        assert!(support("sync", counts, 1) > support("none", counts, 1) + 1.0);
        let few = Digest { messages_per_second: Some(1.0), ..counts };
        assert!((support("sync", few, 1) - support("none", few, 1)).abs() < 0.01);
        assert!(TimeUse::new(&counts, &point(1), 1.0).is_none());
        assert_eq!(TimeUse::new(&sending(0.0, 0.0), &point(4), 1.0).unwrap().volume, None);
    }
}
