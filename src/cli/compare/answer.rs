//! A comparison as JSON or CSV, and the rows that its table shares with them.

use crate::catalog::Price;
use crate::cli::common::output::{self, Format};
use crate::cli::common::prices;
use crate::compare::{
    BreakEven, Interconnect, LeftOut, Owning, Pair, Pairing, Platform, Slowdown, Start, Turnaround,
    by_scale, even_run_time,
};
use crate::error::Result;
use crate::runs::Status;
use serde_json::{Map, Value, json};

const SIDES: [&str; 2] = ["first", "second"];

pub struct Comparison {
    pub platforms: [Platform; 2],
    pub pairing: Pairing,
    pub networks: [Vec<Interconnect>; 2],
    pub starts: [Start; 2],
    pub owning: Option<Owning>,
}

/// What a set of pairs comes to: one pair, a band of scale, or all.
pub struct Summary<'a> {
    pub pairs: Vec<&'a Pair>,
    pub slowdown: Slowdown,
    pub turnarounds: [Turnaround; 2],
    pub break_even: Option<BreakEven>,
}

fn fields(object: Value) -> Map<String, Value> {
    if let Value::Object(fields) = object { fields } else { Map::new() }
}

/// The fields of both platforms, under names that start with their place.
fn of_both(of_side: impl Fn(usize) -> Value) -> Map<String, Value> {
    let named = |side: usize| {
        fields(of_side(side))
            .into_iter()
            .map(move |(name, own)| (format!("{}_{name}", SIDES[side]), own))
    };
    (0..2).flat_map(named).collect()
}

impl Summary<'_> {
    /// The least and the most.
    pub fn cores(&self) -> [u32; 2] {
        let cores = self.pairs.iter().map(|pair| pair.cores.0);
        [cores.clone().min(), cores.max()].map(Option::unwrap_or_default)
    }

    pub fn interpolated(&self) -> usize {
        self.pairs.iter().filter(|pair| pair.is_interpolated()).count()
    }

    fn figures(&self) -> Map<String, Value> {
        let Slowdown { ratio, low, high, .. } = self.slowdown;
        let utilisation = |end: usize| self.break_even.map(|own| own.utilisation[end]);
        let mut figures =
            fields(json!({"slowdown": ratio, "slowdown_low": low, "slowdown_high": high}));
        figures.extend(of_both(|side| {
            let own = &self.turnarounds[side];
            json!({
                "seconds": own.run,
                "wait_seconds": own.wait.mean,
                "boot_seconds": own.boot,
                "turnaround_seconds": own.total(),
                "turnaround_seconds_high": own.high(),
                "wait_is_of_other_sizes": own.wait.is_of_other_sizes,
            })
        }));
        figures.extend(fields(json!({
            "even_run_seconds": even_run_time(&self.turnarounds, &self.slowdown),
            "rent_per_owned_node_hour": self.break_even.map(|own| own.rent),
            "committed_rent_per_owned_node_hour": self.break_even.and_then(|own| own.committed_rent),
            "break_even_utilisation": utilisation(1),
            "break_even_utilisation_low": utilisation(0),
            "break_even_utilisation_high": utilisation(2),
        })));
        figures
    }

    fn band_record(&self) -> Map<String, Value> {
        let mut record = fields(json!({
            "least_cores": self.cores()[0],
            "most_cores": self.cores()[1],
            "jobs": self.slowdown.jobs,
            "pairs": self.pairs.len(),
            "interpolated_pairs": self.interpolated(),
            "least_job_slowdown": self.slowdown.extremes[0],
            "most_job_slowdown": self.slowdown.extremes[1],
        }));
        record.extend(self.figures());
        record
    }

    fn pair_record(&self) -> Map<String, Value> {
        let pair = self.pairs[0];
        let mut record = fields(json!({"job": pair.job, "cores": pair.cores}));
        record.extend(self.figures());
        record.extend(of_both(|side| {
            let own = &pair.timings[side];
            json!({
                "basis": if own.between.is_some() { "interpolated" } else { "measured" },
                "between_cores": own.between,
                "instance_type": own.configuration.instance_type,
                "nodes": own.between.is_none().then_some(own.configuration.nodes),
                "runs": own.runs,
            })
        }));
        record
    }
}

impl Comparison {
    fn summary<'a>(&self, pairs: Vec<&'a Pair>) -> Summary<'a> {
        Summary {
            slowdown: Slowdown::of(&pairs),
            turnarounds: [0, 1].map(|side| Turnaround::of(&pairs, side, &self.starts[side])),
            break_even: self.owning.and_then(|owning| owning.break_even(&pairs)),
            pairs,
        }
    }

    pub fn overall(&self) -> Summary<'_> {
        self.summary(self.pairing.pairs.iter().collect())
    }

    pub fn bands(&self) -> Vec<Summary<'_>> {
        by_scale(&self.pairing.pairs).into_iter().map(|pairs| self.summary(pairs)).collect()
    }

    pub fn each_pair(&self) -> Vec<Summary<'_>> {
        self.pairing.pairs.iter().map(|pair| self.summary(vec![pair])).collect()
    }

    pub fn unfinished_runs(&self, side: usize) -> usize {
        self.platforms[side].runs.iter().filter(|run| run.status != Status::Ok).count()
    }

    /// Those of the rented platform.
    pub fn prices(&self) -> impl Iterator<Item = &Price> + Clone {
        self.pairing.pairs.iter().filter_map(|pair| pair.timings[1].price.as_ref())
    }

    pub fn print(&self, format: Format, lists_pairs: bool) -> Result<()> {
        let bands = || self.bands().iter().map(Summary::band_record).collect::<Vec<_>>();
        let pairs = || self.each_pair().iter().map(Summary::pair_record).collect::<Vec<_>>();
        let left_out: &[LeftOut] = &self.pairing.left_out;
        if format != Format::Table && self.owning.is_some() {
            prices::warn_of(self.prices());
        }
        let platform = |side: usize| {
            let Platform { name, runs } = &self.platforms[side];
            json!({
                "name": name,
                "runs": runs.len(),
                "unfinished_runs": self.unfinished_runs(side),
                "networks": self.networks[side],
            })
        };
        match format {
            Format::Table => output::print(&self.text(lists_pairs)),
            Format::Csv => {
                left_out.iter().for_each(|own| output::tell(&format!("note: left out {own}")));
                output::print_csv(&[], &if lists_pairs { pairs() } else { bands() })
            }
            Format::Json => output::print_json(&json!({
                "platforms": [platform(0), platform(1)],
                "overall": self.overall().band_record(),
                "scales": bands(),
                "pairs": pairs(),
                "left_out": left_out,
                "owned_cost_per_node_hour": self.owning.map(|owning| owning.standing()),
            })),
        }
    }
}
