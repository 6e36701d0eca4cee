//! Creating a cluster's parts with OpenTofu, or Terraform.

use super::cluster::Cluster;
use super::guarded;
use super::provider::{self, Machine, Refusal, Traits};
use crate::catalog::Market;
use crate::checksum::hex;
use crate::error::{Error, Result};
use crate::job::CloudName;
use crate::launch::shell::{attempt, write_private};
use crate::lock_file;
use crate::text_file;
use crate::units::Seconds;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

const VARIABLES: &str = include_str!("modules/variables.tf");
/// The cloud's own timer comes this long after the node's, which leaves a note of why it ended.
const BACKSTOP_DELAY: Seconds = Seconds(180.0);
const MOST_LOG_MIB: u64 = 64;
const MOST_ERRORS_SHOWN: usize = 3;

/// A module whose providers are installed.
pub struct Tofu {
    program: &'static str,
    folder: PathBuf,
    traits: &'static Traits,
}

#[derive(Deserialize)]
pub struct Created {
    pub address: String,
    pub private_addresses: Vec<String>,
    pub disk: String,
    pub disk_paths: Vec<String>,
}

pub fn write_module(cloud: CloudName, folder: &Path) -> Result<()> {
    write_private(&folder.join("variables.tf"), VARIABLES)?;
    write_private(&folder.join("main.tf"), provider::of(cloud).traits().module)
}

/// The module's variables, as JSON, in which no text is taken for an expression.
pub fn variables(
    cluster: &Cluster,
    (machine, nodes): (&Machine, u32),
    boot_script: &str,
    lifetime: Seconds,
) -> String {
    let settings = &cluster.settings;
    let image = settings.images.get(&machine.arch);
    let variables = json!({
        "name": cluster.id,
        "account": cluster.place.account,
        "region": cluster.place.region,
        "zone": cluster.zone,
        "instance_type": machine.instance_type,
        "arch": machine.arch,
        "nodes": nodes,
        "fabric": machine.has_fabric && nodes > 1,
        "spot": machine.market == Market::Spot,
        "image": image.map_or("", String::as_str),
        "network": settings.network.as_deref().unwrap_or_default(),
        "public_network": settings.public_network.as_deref().unwrap_or_default(),
        "allow_from": settings.allow_from,
        "trusted": if cluster.is_pool_node { &settings.allow_from[..] } else { &[] },
        "lifetime_seconds": if settings.no_lifetime { 0 } else { (lifetime + BACKSTOP_DELAY).0 as u64 },
        "disk_gib": settings.disk.0.ceil() as u64,
        "disk": cluster.disk.as_deref().unwrap_or_default(),
        "boot_script": boot_script,
    });
    format!("{variables:#}\n")
}

/// A quota or a permission is not worth another try; a shortage is.
fn refusal(traits: &Traits, errors: &BTreeSet<String>) -> Error {
    let quoted: String =
        errors.iter().take(MOST_ERRORS_SHOWN).map(|error| format!("\n  | {error}")).collect();
    match traits.classify(&errors.iter().map(String::as_str).collect::<String>()) {
        Refusal::Quota => Error::failed(format!(
            "over quota; ask the cloud for more, or use fewer nodes:{quoted}"
        )),
        Refusal::Permission => {
            Error::failed(format!("no permission; ask the account's owner for it:{quoted}"))
        }
        Refusal::Shortage => Error::shortage(format!("no capacity:{quoted}")),
        Refusal::Other => Error::failed(format!("the nodes could not be created:{quoted}")),
    }
}

impl Tofu {
    /// Providers are large, so all clusters of a cloud share one installed copy of its module.
    pub fn prepare(root: &Path, cloud: CloudName) -> Result<Self> {
        let runs = |program: &&str| {
            attempt(Command::new(program).arg("-help").env("CHECKPOINT_DISABLE", "1")).is_ok()
        };
        let program = ["tofu", "terraform"].into_iter().find(runs).ok_or_else(|| {
            Error::failed(
                "backend down: neither `tofu` nor `terraform` is on PATH; install OpenTofu",
            )
        })?;
        let traits = provider::of(cloud).traits();
        let version = hex(Sha256::new_with_prefix(VARIABLES).chain_update(traits.module));
        let folder = root.join(format!("{program}-{cloud}-{version}"));
        let tofu = Self { program, folder, traits };
        let (installed, log) = (tofu.folder.join("installed"), tofu.folder.join("init.log"));
        let _lock = lock_file::wait_for(&tofu.folder.join("lock"))
            .map_err(|cause| Error::in_file(&tofu.folder, cause))?;
        if !installed.exists() {
            log::info!("Installing {program}'s provider for {cloud}");
            write_module(cloud, &tofu.folder)?;
            if !guarded::run(&mut tofu.command("init"), &log, || Ok(()))? {
                let said = text_file::last_lines(&log).unwrap_or_default();
                return Err(Error::failed(format!("backend down: `{program} init` failed:{said}")));
            }
            write_private(&installed, "")?;
        }
        Ok(tofu)
    }

    fn command(&self, verb: &str) -> Command {
        let mut command = guarded::command(self.program);
        command.args([verb, "-input=false", "-no-color"]).current_dir(&self.folder);
        // Settings for the user's own projects could redirect the state, or log credentials.
        for (name, _) in std::env::vars_os() {
            let starts = |start: &&str| name.to_string_lossy().starts_with(start);
            if ["TF_LOG", "TF_DATA_DIR", "TF_WORKSPACE", "TF_CLI_ARGS"].iter().any(starts) {
                command.env_remove(name);
            }
        }
        command.env("TF_IN_AUTOMATION", "1").env("CHECKPOINT_DISABLE", "1");
        command
    }

    /// `folder` takes the variables and the state.
    pub fn apply(
        &self,
        folder: &Path,
        variables: &str,
        watch: impl FnMut() -> Result<()>,
    ) -> Result<Created> {
        let (values, log) = (folder.join("cluster.tfvars.json"), folder.join("apply.log"));
        write_private(&values, variables)?;
        let mut apply = self.command("apply");
        apply.args(["-auto-approve", "-json", "-parallelism=32", "-var-file"]).arg(values);
        let is_done = guarded::run(apply.arg("-state").arg(folder.join("state")), &log, watch)?;
        let (text, mut errors) = (text_file::read(&log, MOST_LOG_MIB)?, BTreeSet::new());
        for event in text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
            let said = |part: &str| event["diagnostic"][part].as_str().unwrap_or_default();
            if said("severity") == "error" {
                errors.insert(format!("{} {}", said("summary"), said("detail")).trim().to_owned());
            } else if let Ok(created) = Created::deserialize(&event["outputs"]["cluster"]["value"])
                && is_done
            {
                return Ok(created);
            }
        }
        if errors.is_empty() {
            errors.extend(text.lines().next_back().map(str::to_owned));
        }
        Err(refusal(self.traits, &errors))
    }
}
