//! What the providers' tests share.

use super::{Kind, Machine, Place, Resource, of};
use crate::catalog::{Arch, Market};
use crate::job::CloudName;
use crate::units::{DollarsPerHour, Seconds, Vcpus};
use std::process::Command;

/// No provider reads which cloud a place is in.
pub fn place(account: &str, region: &str) -> Place {
    Place { cloud: CloudName::Aws, account: account.into(), region: region.into() }
}

pub fn machine(instance_type: &str, vcpus: u32, market: Market) -> Machine {
    Machine {
        instance_type: instance_type.into(),
        arch: Arch::X86_64,
        has_fabric: false,
        quota_vcpus: Vcpus(vcpus),
        market,
        price: DollarsPerHour(1.0),
        minimum: Seconds(60.0),
    }
}

pub fn resource(id: &str, sort: &'static str) -> Resource {
    Resource { id: id.into(), kind: Kind::Fitting, sort }
}

pub fn lines(commands: Vec<Command>) -> Vec<String> {
    let line = |command: &Command| {
        let words = [command.get_program()].into_iter().chain(command.get_args());
        words.map(|word| word.to_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    commands.iter().map(line).collect()
}

#[test]
fn every_end_script_is_bash() {
    for cloud in [CloudName::Aws, CloudName::Azure, CloudName::Gcp, CloudName::OpenStack] {
        let script = of(cloud).traits().end_script;
        assert!(Command::new("bash").args(["-n", "-c", script]).status().unwrap().success());
    }
}
