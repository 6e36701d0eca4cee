//! What mpick asks of a cloud's own command-line tool. Only OpenTofu creates things; finding and
//! removing them goes by tag, so that it never depends on OpenTofu's state.

mod aws;
mod azure;
mod gcp;
mod openstack;
#[cfg(all(test, feature = "system-tests"))]
mod real_tools;
#[cfg(test)]
mod samples;
mod tags;

use crate::catalog::{Arch, Market};
use crate::error::{Error, Result};
use crate::job::{Cloud, CloudName};
use crate::launch::shell::output;
use crate::units::{Dollars, DollarsPerHour, Seconds, Vcpus};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

/// The tag whose value is the cluster's id.
pub const TAG: &str = "mpick-cluster";
/// Powers off at once. An orderly shutdown can wait for ever on a shared folder that is gone.
const POWER_OFF: &str = "[ \"$1\" = check ] || poweroff --force --no-sync\n";

/// Where a cluster is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Place {
    pub cloud: CloudName,
    /// The account, subscription or project. It is no secret.
    pub account: String,
    /// Empty where the user's own settings choose it, as on OpenStack.
    pub region: String,
}

/// One kind of node.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Machine {
    pub instance_type: String,
    pub arch: Arch,
    pub has_fabric: bool,
    pub quota_vcpus: Vcpus,
    pub market: Market,
    pub price: DollarsPerHour,
    /// The shortest time that is billed.
    pub minimum: Seconds,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A node that is running, or on its way to.
    Running,
    /// A node that does no work, but is still charged for.
    Halted,
    /// A node that is not charged for, though its disk may be.
    Off,
    /// The shared disk, or what holds it.
    Disk,
    /// Anything else, such as an address or a security group.
    Fitting,
}

impl Kind {
    pub fn is_node(self) -> bool {
        matches!(self, Self::Running | Self::Halted | Self::Off)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    pub id: String,
    pub kind: Kind,
    /// The provider's word for it, such as `volume`.
    pub sort: &'static str,
}

/// One limit that a cluster draws on.
#[derive(Debug, PartialEq)]
pub struct Quota {
    /// As the user must name it to ask for more, with its unit.
    pub name: String,
    pub limit: u64,
    pub used: u64,
    pub needed: u64,
}

/// What differs between clouds without asking them.
pub struct Traits {
    pub module: &'static str,
    /// A root shell script that ends the billing of the node that it runs on, given `end`, or that
    /// succeeds only if it could, given `check`.
    pub end_script: &'static str,
    /// Whether that script, or the cloud itself, is sure to end the billing.
    pub has_lifetime: bool,
    /// The shared disk's list price for a GiB and a month, in the default region.
    pub disk_price: Option<Dollars>,
    /// Cheap types that can mount the shared disk, to fetch what is on it.
    pub small_types: &'static [&'static str],
    /// What OpenTofu's errors hold, in lower case, for each kind of refusal.
    pub quota_signs: &'static [&'static str],
    pub permission_signs: &'static [&'static str],
    pub shortage_signs: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    Quota,
    Permission,
    Shortage,
    Other,
}

impl Traits {
    /// By the first kind of sign that OpenTofu's errors show.
    pub fn classify(&self, errors: &str) -> Refusal {
        let said = errors.to_lowercase();
        let kinds = [
            (Refusal::Quota, self.quota_signs),
            (Refusal::Permission, self.permission_signs),
            (Refusal::Shortage, self.shortage_signs),
        ];
        let shown = kinds.iter().find(|(_, signs)| signs.iter().any(|sign| said.contains(sign)));
        shown.map_or(Refusal::Other, |(kind, _)| *kind)
    }
}

pub trait Provider {
    fn traits(&self) -> &'static Traits;

    /// Refuses settings that cannot work on this cloud.
    fn check(&self, _settings: &Cloud) -> Result<()> {
        Ok(())
    }

    /// The account, subscription or project that the tool is signed in to now.
    fn account(&self, region: &str) -> Result<String>;

    /// The zones that offer the machine. One with no name stands for a region that has none.
    fn zones(&self, place: &Place, machine: &Machine) -> Result<Vec<String>>;

    fn quotas(&self, place: &Place, machine: &Machine, nodes: u32) -> Result<Vec<Quota>>;

    /// All that exists of this cluster and nothing else. It fails rather than leave anything out.
    fn list(&self, place: &Place, cluster: &str) -> Result<Vec<Resource>>;

    /// The commands that remove these, which are all nodes or all not, in an order that can work.
    /// They need not wait, and may be given again.
    fn removals(&self, place: &Place, doomed: &[Resource]) -> Vec<Command>;
}

pub fn of(cloud: CloudName) -> &'static dyn Provider {
    match cloud {
        CloudName::Aws => &aws::Aws,
        CloudName::Azure => &azure::Azure,
        CloudName::Gcp => &gcp::Gcp,
        CloudName::OpenStack => &openstack::OpenStack,
    }
}

/// A cloud's tool. It is in a process group of its own, so that a second Ctrl-C cannot stop a teardown.
fn tool(program: &str) -> Command {
    let mut command = Command::new(program);
    command.stdin(Stdio::null()).process_group(0);
    command
}

/// The JSON that a tool prints. `doing` completes "cannot ...".
fn reply<T: DeserializeOwned>(command: &mut Command, doing: &str) -> Result<T> {
    serde_json::from_str(&output(command, doing)?).map_err(|cause| {
        let program = command.get_program().display();
        Error::failed(format!("cannot {doing}: `{program}` gave an unexpected reply ({cause})"))
    })
}

/// Asks several things at once, since each tool takes about a second to start.
fn at_once<I: Sync, T: Send>(items: &[I], ask: impl Fn(&I) -> Result<T> + Sync) -> Result<Vec<T>> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = items.iter().map(|item| scope.spawn(|| ask(item))).collect();
        threads.into_iter().map(|thread| thread.join().expect("asking does not panic")).collect()
    })
}

fn ids_of<'a>(resources: &'a [Resource], sort: &str) -> Vec<&'a str> {
    resources.iter().filter(|own| own.sort == sort).map(|own| &*own.id).collect()
}

fn quota_vcpus(machine: &Machine, nodes: u32) -> u64 {
    u64::from(machine.quota_vcpus.0) * u64::from(nodes)
}
