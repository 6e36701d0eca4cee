//! The table of hosts.

use super::cells::{self, MEMORY, RESERVED_MEMORY, required};
use crate::error::Result;
use crate::sheet::{Column, Row, RowResult, Sheet};
use crate::tune::vms::cpu_list::{self, MOST_CPUS};
use crate::tune::vms::host::{Host, Numbering, Topology};
use std::collections::HashMap;

const MOST_HOSTS: usize = 50_000;
const MOST_NODES: u32 = 64;
const MOST_THREADS: u32 = 8;

pub fn columns() -> Vec<Column> {
    let mut columns = vec![
        Column::required("host", &["hostname", "name", "hypervisor", "hypervisorhostname"]),
        Column::required("cores", &["physicalcores", "totalcores", "ncores", "corecount"])
            .of_numbers(),
        Column::optional("numa_nodes", &["numa", "numanode", "numacells"]).of_numbers(),
        Column::optional("threads_per_core", &["threadspercore", "smt"]).of_numbers(),
        Column::optional("numbering", &["cpunumbering"]),
        Column::optional("reserved_cores", &[]).of_numbers(),
        Column::optional("reserved_cpus", &[]),
    ];
    columns.extend(MEMORY.columns().into_iter().chain(RESERVED_MEMORY.columns()));
    columns
}

fn topology(row: Row) -> RowResult<Topology> {
    let cores = required(row.count("cores", MOST_CPUS)?, "cores")?;
    let nodes = row.count("numa_nodes", MOST_NODES)?.unwrap_or(1);
    let threads_per_core = row.count("threads_per_core", MOST_THREADS)?.unwrap_or(1);
    if cores % nodes != 0 {
        return Err(format!(
            "{cores} cores do not divide among {nodes} NUMA nodes; give the cores of the whole host, reserved ones included"
        ));
    }
    if cores * threads_per_core > MOST_CPUS {
        return Err(format!(
            "{cores} cores of {threads_per_core} threads are over the limit of {MOST_CPUS} CPUs"
        ));
    }
    let numbering = row.parsed("numbering")?.unwrap_or(Numbering::Split);
    Ok(Topology { nodes, cores_per_node: cores / nodes, threads_per_core, numbering })
}

fn host(row: Row) -> RowResult<Host> {
    let name = required(cells::name(row, "host")?, "host")?;
    let memory_mib = MEMORY.positive_mib(row)? - RESERVED_MEMORY.mib(row)?.unwrap_or(0.0);
    if memory_mib < 0.0 {
        return Err("it reserves more memory than it has; check both, and their units".to_owned());
    }
    let mut host = Host::new(name, topology(row)?, memory_mib as u64);
    match (cells::whole(row, "reserved_cores")?, row.text("reserved_cpus")) {
        (Some(1..), Some(_)) => {
            return Err("it has both reserved_cores and reserved_cpus; leave one empty".to_owned());
        }
        (_, Some(cpus)) => host.reserve_cpus(
            &cpu_list::parse(cpus).map_err(|cause| format!("reserved_cpus {cause}"))?,
        )?,
        (count, None) => host.reserve_cores(count.unwrap_or(0))?,
    }
    Ok(host)
}

pub fn read(sheet: &Sheet) -> Result<Vec<Host>> {
    MEMORY.require_in(sheet)?;
    let mut lines = HashMap::new();
    let hosts = sheet.read_rows(|row| {
        if lines.len() > MOST_HOSTS {
            return Ok(None);
        }
        let host = host(row)?;
        match lines.insert(host.name.to_lowercase(), row.line) {
            Some(line) => Err(format!("{} is on line {line} too; list each host once", host.name)),
            None => Ok(Some(host)),
        }
    })?;
    match hosts.len() {
        0 => Err(sheet.error("it lists no host; add one below the header")),
        1..=MOST_HOSTS => Ok(hosts.into_iter().flatten().collect()),
        _ => Err(sheet.error(format!(
            "it is over the limit of {MOST_HOSTS} hosts; place one zone at a time"
        ))),
    }
}
