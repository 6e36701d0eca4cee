//! The table of requests. Rows with one cluster's name add up, so a row may be a cluster or one VM.

use super::cells::{self, MEMORY, required};
use crate::error::Result;
use crate::profile::Profile;
use crate::sheet::{Column, Row, RowResult, Sheet};
use crate::tune::vms::cluster::{Cluster, Shape};
use crate::tune::vms::cpu_list::MOST_CPUS;
use crate::tune::vms::traffic::Traffic;
use crate::units::Seconds;
use crate::worded::worded;
use std::collections::{BTreeSet, HashMap, HashSet};

const MOST_VMS: u32 = 1_000_000;
const MOST_CLUSTERS: usize = 100_000;
const MOST_SHAPES: usize = 2_000;

worded! {
    Pattern as "traffic" {
        AllToAll = "all-to-all" | "all2all" | "a2a",
        Ring = "ring",
        None = "none",
    }
}

pub fn columns() -> Vec<Column> {
    let mut columns = vec![
        Column::required("cluster", &["name", "clustername", "request", "job", "jobid", "jobname"]),
        // Not `cpus`, which in a scheduler's listing is the whole job's.
        Column::required("vcpus", &["vcpu", "vcpuspervm", "cpuspervm"]).of_numbers(),
        Column::optional(
            "vms",
            &["count", "vmcount", "numberofvms", "numvms", "nodes", "instances"],
        )
        .of_numbers(),
        Column::optional("vm", &["vmname"]),
        cells::remaining_column(),
        Column::optional("traffic", &["pattern", "trafficpattern", "profile"]),
        Column::optional("weight", &["trafficweight"]).of_numbers(),
    ];
    columns.extend(MEMORY.columns());
    columns
}

/// What all rows of a cluster must agree on.
#[derive(PartialEq)]
struct Terms {
    shape: Shape,
    remaining: Option<Seconds>,
    /// A pattern, or else the path of a profile.
    traffic: std::result::Result<Pattern, String>,
    weight: f64,
}

impl Terms {
    fn of(sheet: &Sheet, row: Row) -> RowResult<Self> {
        let vcpus = required(row.count("vcpus", MOST_CPUS)?, "vcpus")?;
        let traffic = row.text("traffic").map(|cell| cell.parse().map_err(|_| cell.to_owned()));
        Ok(Self {
            shape: Shape { vcpus, memory_mib: MEMORY.positive_mib(row)?.ceil() as u64 },
            remaining: cells::remaining(sheet, row)?,
            traffic: traffic.unwrap_or(Ok(Pattern::AllToAll)),
            weight: if row.number("weight")? == Some(0.0) {
                0.0
            } else {
                row.positive("weight")?.unwrap_or(1.0)
            },
        })
    }
}

struct Request {
    name: String,
    line: u64,
    terms: Terms,
    vm_names: Vec<String>,
}

#[derive(Default)]
struct Requests {
    all: Vec<Request>,
    places: HashMap<String, usize>,
    vms: u32,
}

impl Requests {
    fn add(&mut self, sheet: &Sheet, row: Row) -> RowResult<()> {
        let name = required(cells::name(row, "cluster")?, "cluster")?;
        let (terms, own_name) = (Terms::of(sheet, row)?, cells::name(row, "vm")?);
        let vms = match (row.count("vms", MOST_VMS)?, own_name) {
            (Some(vms @ 2..), Some(own)) => {
                return Err(format!(
                    "{vms} VMs cannot all be called {own}; leave vm empty, or give each a row"
                ));
            }
            (None, None) if sheet.heading("vms").is_some() => required(None, "vms")?,
            (vms, _) => vms.unwrap_or(1),
        };
        self.vms = self.vms.saturating_add(vms);
        if self.vms > MOST_VMS {
            return Ok(());
        }
        let place = *self.places.entry(name.to_owned()).or_insert(self.all.len());
        match self.all.get(place) {
            None => self.all.push(Request {
                name: name.to_owned(),
                line: row.line,
                terms,
                vm_names: Vec::new(),
            }),
            Some(first) if first.terms != terms => {
                return Err(format!(
                    "{name} has another size, time, traffic or weight on line {}; a cluster's VMs are alike, so give these a cluster of their own",
                    first.line
                ));
            }
            Some(_) => {}
        }
        let names = &mut self.all[place].vm_names;
        let numbers = names.len() + 1..=names.len() + vms as usize;
        names.extend(
            numbers
                .map(|number| own_name.map_or_else(|| format!("{name}-{number}"), str::to_owned)),
        );
        Ok(())
    }

    fn check(&self, running: &[String]) -> std::result::Result<(), String> {
        if self.all.is_empty() {
            return Err("it lists no request; add one below the header".to_owned());
        }
        if self.vms > MOST_VMS {
            return Err(format!(
                "it is over the limit of {MOST_VMS} VMs; place one zone at a time"
            ));
        }
        if self.all.len() > MOST_CLUSTERS {
            return Err(format!(
                "it is over the limit of {MOST_CLUSTERS} clusters; place one zone at a time"
            ));
        }
        if self.all.iter().map(|own| own.terms.shape).collect::<BTreeSet<_>>().len() > MOST_SHAPES {
            return Err(format!(
                "it is over the limit of {MOST_SHAPES} sizes of VM; round their memory up to fewer"
            ));
        }
        let mut taken: HashSet<&String> = running.iter().collect();
        for Request { line, vm_names, .. } in &self.all {
            if let Some(name) = vm_names.iter().find(|name| !taken.insert(name)) {
                return Err(format!(
                    "line {line}: a running or requested VM is already called {name}; rename one, or remove the request if it runs"
                ));
            }
        }
        Ok(())
    }
}

/// `running` has the names that are taken. `profile` reads what a `traffic` cell names.
pub fn read(
    sheet: &Sheet,
    running: &[String],
    profile: impl Fn(&str) -> Result<Profile>,
) -> Result<Vec<Cluster>> {
    MEMORY.require_in(sheet)?;
    let mut requests = Requests::default();
    sheet.read_rows(|row| requests.add(sheet, row))?;
    requests.check(running).map_err(|cause| sheet.error(cause))?;
    let mut recorded = HashMap::<(String, u32), Traffic>::new();
    let cluster = |Request { name, line, terms, vm_names }| {
        let traffic = match terms.traffic {
            Ok(Pattern::AllToAll) => Traffic::AllToAll,
            Ok(Pattern::Ring) => Traffic::Ring,
            Ok(Pattern::None) => Traffic::None,
            Err(path) => {
                let key = (path, vm_names.len() as u32);
                if !recorded.contains_key(&key) {
                    let (path, vms) = &key;
                    let refused = |cause| sheet.error(format!("line {line}: {cause}"));
                    let profile = profile(path).map_err(|cause| {
                        refused(format!(
                            "traffic `{path}` is not ring, all-to-all, none or a profile: {cause}"
                        ))
                    })?;
                    let traffic = Traffic::of_profile(&profile, *vms)
                        .map_err(|cause| refused(format!("{path}: {cause}")))?;
                    recorded.insert(key.clone(), traffic);
                }
                recorded[&key].clone()
            }
        };
        Ok(Cluster {
            name,
            vm_names,
            shape: terms.shape,
            remaining: terms.remaining,
            traffic,
            weight: terms.weight,
        })
    };
    requests.all.into_iter().map(cluster).collect()
}
