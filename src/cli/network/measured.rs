//! A measured network: putting it in the catalog, and showing it.

use crate::catalog::{Fabric, MeasuredNetwork, NetworkOf, Networks, UNLISTED};
use crate::cli::common::output::{self, Format, count, labelled};
use crate::cli::common::{prices, workspace};
use crate::error::Result;
use crate::figures::{bytes, latency_and_bandwidth, three_digits};
use crate::launch::Outcome;
use crate::launch::network::{Measurement, Size};
use serde_json::{Value, json};

/// TCP between two machines takes longer than this, in microseconds.
const LEAST_TCP_LATENCY: f64 = 4.0;
/// At this many times a fabric's usual latency, MPI is probably not using the fabric.
const SUSPECT_LATENCY: f64 = 4.0;
/// One TCP connection may be all that limits a figure above this, in Gbit/s.
const ONE_STREAM_GBPS: f64 = 4.0;

pub struct Measured {
    measurement: Measurement,
    instance_type: Option<String>,
    /// Where in the catalog it is to go.
    entry: Option<NetworkOf>,
    is_saved: bool,
}

fn size_record(size: &Size) -> Value {
    json!({
        "bytes": size.bytes,
        "one_way_us": size.one_way_us,
        "gbps": size.gbps(),
        "allreduce_us": size.allreduce_us,
    })
}

impl Measured {
    pub fn new(
        measurement: Measurement,
        instance_type: Option<String>,
        entry: Option<NetworkOf>,
    ) -> Self {
        Self { measurement, instance_type, entry, is_saved: false }
    }

    pub fn of(outcome: &Outcome) -> Result<Self> {
        let order = &outcome.task.order;
        let name = Some(order.configuration.instance_type.clone()).filter(|name| name != UNLISTED);
        Ok(Self::new(Measurement::of(outcome)?, name, order.network_of.clone()))
    }

    /// Shared memory says nothing of an interconnect, and is not saved.
    pub fn save(&mut self) -> Result<()> {
        let entry = self.entry.clone().filter(|_| !self.measurement.is_of_one_machine());
        let Some(entry) = entry else { return Ok(()) };
        let typical = self.measurement.typical();
        let figures = MeasuredNetwork {
            latency_us: typical.latency_us,
            gbps: typical.gbps,
            date: prices::today().to_string(),
        };
        Networks::record(&workspace::require_measured_networks()?, entry, figures)?;
        self.is_saved = true;
        self.doubts().for_each(|doubt| output::warn(&doubt));
        Ok(())
    }

    /// Signs that the saved figures are not what the catalog takes them to be.
    fn doubts(&self) -> impl Iterator<Item = String> {
        let (typical, streams) = (self.measurement.typical(), self.measurement.streams);
        let latency = three_digits(typical.latency_us);
        let of_fabric = self.entry.as_ref().and_then(|entry| match entry.fabric {
            Fabric::Ethernet => (typical.latency_us < LEAST_TCP_LATENCY).then(|| format!(
                "{latency} us is too fast for TCP, which the model takes {} to use; if it has a fabric, \
                 set `fabric` in your catalog file and measure again",
                entry.instance_type
            )),
            fabric => (typical.latency_us > SUSPECT_LATENCY * fabric.usual_latency_us(&entry.provider))
                .then(|| format!("{latency} us is slow for {fabric}; check that this MPI is built to use it")),
        });
        let of_streams = (streams == 1 && typical.gbps > ONE_STREAM_GBPS).then(|| {
            "one pair of ranks may not fill this link; if the nodes have more cores, measure with a rank on each".to_owned()
        });
        of_fabric.into_iter().chain(of_streams)
    }

    fn headline(&self) -> Value {
        let (own, typical) = (&self.measurement, self.measurement.typical());
        let slow: Vec<&str> = own.out_of_line().iter().map(|(end, _)| &*own.hosts[*end]).collect();
        json!({
            "instance_type": self.instance_type,
            "nodes": own.nodes,
            "ranks": own.ranks,
            "is_one_machine": own.is_of_one_machine(),
            "latency_us": typical.latency_us,
            "jitter_us": typical.jitter_us,
            "bandwidth_gbps": typical.gbps,
            "streams": own.streams,
            "out_of_line": slow,
            "is_saved": self.is_saved,
        })
    }

    pub fn record(&self) -> Value {
        let (own, mut record) = (&self.measurement, self.headline());
        let links = own.links.iter().map(|link| {
            json!({
                "hosts": link.ends.map(|end| &own.hosts[end]),
                "latency_us": link.latency_us,
                "jitter_us": link.jitter_us,
                "bandwidth_gbps": link.gbps,
            })
        });
        record["sizes"] = own.sizes.iter().map(size_record).collect();
        record["links"] = links.collect();
        record
    }

    fn remark_on_nodes(&self) -> Option<String> {
        let own = &self.measurement;
        let slow = own.out_of_line().into_iter().map(|(end, best)| {
            let best = latency_and_bandwidth(best.latency_us, best.gbps);
            format!(
                "{} is out of line, with {best} at best, and is left out of these figures.",
                own.hosts[end]
            )
        });
        let slow = slow.collect::<Vec<_>>().join(" ");
        let links = count(own.links.len(), "link");
        (own.nodes > 2).then(|| {
            if slow.is_empty() { format!("None is out of line, over {links}.") } else { slow }
        })
    }

    fn remark_on_catalog(&self) -> String {
        match &self.instance_type {
            _ if self.measurement.nodes == 1 => {
                "Unchanged: this is one node's shared memory, not an interconnect.".to_owned()
            }
            _ if self.measurement.is_of_one_machine() => {
                format!("Unchanged: every node is the machine {}.", self.measurement.hosts[0])
            }
            Some(name) if self.is_saved => {
                format!("The latency and bandwidth are saved for {name}.")
            }
            Some(_) => "Unchanged.".to_owned(),
            None => "Unchanged; --types names the type to save them for.".to_owned(),
        }
    }

    pub fn text(&self) -> String {
        let (own, typical) = (&self.measurement, self.measurement.typical());
        let nodes = match &self.instance_type {
            Some(name) => format!("{} x {name}", own.nodes),
            None => count(own.nodes as usize, "node"),
        };
        let medium = if own.nodes == 1 { "Shared memory" } else { "The network" };
        let rows = own.sizes.iter().map(|size| {
            let allreduce = size.allreduce_us.map_or("-".to_owned(), three_digits);
            vec![
                bytes(size.bytes.into()),
                three_digits(size.one_way_us),
                three_digits(size.gbps()),
                allreduce,
            ]
        });
        let [latency, jitter, gbps] =
            [typical.latency_us, typical.jitter_us, typical.gbps].map(three_digits);
        let pairs = count(own.streams as usize, "pair");
        let remarks = [
            ("Latency:  ", Some(format!("{latency} us one way"))),
            ("Jitter:   ", Some(format!("1 message in 100 takes over {jitter} us more"))),
            ("Bandwidth:", Some(format!("{gbps} Gbit/s, with {pairs} of ranks streaming"))),
            ("Nodes:    ", self.remark_on_nodes()),
            ("Catalog:  ", Some(self.remark_on_catalog())),
        ];
        let remarks = remarks.into_iter().filter_map(|(label, text)| Some(labelled(label, &text?)));
        format!(
            "{medium} of {nodes} ({} ranks)\n\n{}\n\n{}",
            own.ranks,
            output::table(&[">message", ">one way, us", ">Gbit/s", ">allreduce, us"], rows),
            remarks.collect::<Vec<_>>().join("\n")
        )
    }
}

pub fn print(results: &[Measured], format: Format) -> Result<()> {
    match format {
        Format::Table if results.is_empty() => Ok(()),
        Format::Table => {
            let text = results.iter().map(Measured::text).collect::<Vec<_>>().join("\n\n");
            output::print(&format!("{text}\nNext:      mpick recommend"))
        }
        Format::Json => {
            let networks: Vec<Value> = results.iter().map(Measured::record).collect();
            output::print_json(&json!({ "networks": networks }))
        }
        Format::Csv => {
            let rows = results.iter().flat_map(|result| {
                let sizes = result.measurement.sizes.iter();
                sizes.map(|size| json!({ "size": size_record(size), "all": result.headline() }))
            });
            output::print_csv(
                &["instance_type", "nodes", "ranks", "bytes"],
                &rows.collect::<Vec<_>>(),
            )
        }
    }
}
