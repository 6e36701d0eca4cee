//! The table of VMs that run already. A plan's own CSV is one.

use super::cells::{self, MEMORY, required};
use crate::error::{Result, did_you_mean};
use crate::sheet::{Column, Sheet};
use crate::tune::vms::cpu_list;
use crate::tune::vms::host::Host;
use std::collections::HashMap;

pub fn columns() -> Vec<Column> {
    let mut columns = vec![
        Column::optional("vm", &["name", "vmname", "domain", "server", "instance"]),
        Column::required("host", &["hostname", "hypervisor", "hypervisorhostname"]),
        Column::required("cpus", &["cpuset", "pinnedcpus", "pins", "cpuaffinity"]),
        Column::optional("vcpus", &[]).of_numbers(),
        Column::optional("numa_node", &["numa", "nodeset"]).of_numbers(),
        cells::remaining_column(),
        // A plan's CSV has these too.
        Column::optional("cluster", &[]),
        Column::optional("threads_per_core", &[]),
    ];
    columns.extend(MEMORY.columns());
    columns
}

/// Takes the VMs' CPUs and memory from their hosts, and returns their names.
pub fn read(sheet: &Sheet, hosts: &mut [Host]) -> Result<Vec<String>> {
    const MOST_HINTS: usize = 20;
    MEMORY.require_in(sheet)?;
    let places: HashMap<String, usize> =
        hosts.iter().map(|host| host.name.to_lowercase()).zip(0..).collect();
    let mut hints = 0..MOST_HINTS;
    let names = sheet.read_rows(|row| {
        let name = required(row.text("host"), "host")?;
        let place = places.get(&name.to_lowercase()).ok_or_else(|| {
            let hint = hints.next().map(|_| did_you_mean(name, hosts.iter().map(|host| host.name.as_str())));
            format!("the hosts file has no `{name}`{}; add it there, or remove this row", hint.unwrap_or_default())
        })?;
        let cpus = row.text("cpus").ok_or("cpus is empty; for a VM that is not pinned, reserve the CPUs that it floats on and its memory")?;
        if cpus.parse::<u32>().is_ok() && cells::whole(row, "vcpus")?.is_none() {
            return Err(format!("cpus `{cpus}` could be a count; list the host's CPU numbers, such as 4-7, or {cpus}-{cpus} for that one"));
        }
        let cpus = cpu_list::parse(cpus).map_err(|cause| format!("cpus {cause}"))?;
        if let Some(vcpus) = cells::whole(row, "vcpus")?.filter(|vcpus| *vcpus as usize > cpus.len()) {
            return Err(format!("cpus lists {} for {vcpus} vCPUs; list the host's CPU numbers, such as 4-7", cpus.len()));
        }
        let memory_mib = MEMORY.positive_mib(row)?.ceil() as u64;
        hosts[*place].run(&cpus, memory_mib, cells::whole(row, "numa_node")?, cells::remaining(sheet, row)?)?;
        Ok(row.text("vm").map(str::to_owned))
    })?;
    Ok(names.into_iter().flatten().collect())
}
