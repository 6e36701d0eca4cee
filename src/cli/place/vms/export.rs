//! The files in which a placement goes to OpenStack and libvirt.

use crate::cli::common::draft::{Draft, check_outputs};
use crate::cli::common::output;
use crate::error::{Error, Result};
use crate::tune::vms::Plan;
use crate::tune::vms::export::{libvirt, openstack};
use std::path::{Path, PathBuf};
use std::{fs, io};

#[derive(clap::Args)]
#[command(next_help_heading = "Starting the VMs")]
pub struct ExportArgs {
    /// Write each VM's libvirt domain, with its pins, as HOST/VM.xml in this new folder
    #[arg(long, value_name = "FOLDER")]
    libvirt: Option<PathBuf>,
    /// Write a script of `openstack` commands. Nova takes the hosts, and chooses the pins itself.
    #[arg(long, value_name = "FILE")]
    openstack: Option<PathBuf>,
    /// Write the same as a Heat template
    #[arg(long, value_name = "FILE")]
    heat: Option<PathBuf>,
}

fn write_domains(plan: &Plan, folder: &Path) -> io::Result<()> {
    plan.vms.iter().try_for_each(|vm| {
        let of_host = folder.join(&vm.host);
        fs::create_dir_all(&of_host)?;
        fs::write(of_host.join(format!("{}.xml", vm.vm)), libvirt::domain(vm))
    })
}

impl ExportArgs {
    pub fn check(&self, inputs: &[&PathBuf], whole_cores: bool) -> Result<()> {
        let for_nova = self.openstack.iter().chain(&self.heat);
        if whole_cores && for_nova.clone().next().is_some() {
            return Err(Error::bad_input(
                "Nova pins vCPUs to a core's threads wherever it has them, so --whole-cores holds only for --libvirt; \
                 list one thread of each core in cpu_dedicated_set, and set threads_per_core to 1 here",
            ));
        }
        check_outputs(inputs.iter().copied(), for_nova)?;
        // Domains left from another plan would pin the same CPUs.
        let is_taken = |folder: &&PathBuf| {
            folder.read_dir().map_or(folder.exists(), |mut own| own.next().is_some())
        };
        match self.libvirt.as_ref().filter(is_taken) {
            Some(folder) => Err(Error::in_file(
                folder,
                "it is not an empty folder; remove it, or name a new one",
            )),
            None => Ok(()),
        }
    }

    /// Returns what to do with each thing that was written.
    pub fn write(&self, plan: &Plan) -> Result<Vec<String>> {
        let mut next_steps = Vec::new();
        if plan.vms.is_empty() {
            return Ok(next_steps);
        }
        if let Some(folder) = &self.libvirt {
            write_domains(plan, folder)
                .map_err(|cause| Error::in_file(folder, format!("cannot write in it: {cause}")))?;
            let domains = output::count(plan.vms.len(), "domain");
            next_steps.push(format!("Wrote {domains} in {}. On each host: virsh define VM.xml, then attach a disk and a network.", folder.display()));
        }
        if let Some(path) = &self.openstack {
            Draft::of(path)?.finish(&openstack::script(plan))?;
            next_steps.push(format!(
                "Wrote {0}. As an admin: sh {0} --image IMAGE --network NETWORK",
                path.display()
            ));
        }
        if let Some(path) = &self.heat {
            Draft::of(path)?.finish(&openstack::heat_template(plan))?;
            next_steps.push(format!(
                "Wrote {}. Its first lines say how to create the stack.",
                path.display()
            ));
        }
        Ok(next_steps)
    }
}
