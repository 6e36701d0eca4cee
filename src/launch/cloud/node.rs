//! The keys and scripts that turn bare nodes into a cluster.

use super::cluster::Cluster;
use super::provider;
use crate::error::{Error, Result};
use crate::launch::shell::{make_private_folder, output, quote, write_private};
use crate::units::Seconds;
use std::path::Path;
use std::process::Command;

/// In a cluster's folder. It takes the first node's address, the disk's paths and the private addresses.
pub const CONNECT: &str = "connect.sh";

/// A script, after the values that it uses.
fn with_values(values: &[(&str, &str)], script: &str) -> String {
    let lines = values.iter().map(|(name, value)| format!("{name}={}\n", quote(value)));
    format!("#!/bin/bash\n{}{script}", lines.collect::<String>())
}

/// The private and the public half.
fn fresh_key(path: &Path) -> Result<(String, String)> {
    let mut keygen = Command::new("ssh-keygen");
    output(
        keygen.args(["-q", "-t", "ed25519", "-N", "", "-C", "mpick", "-f"]).arg(path),
        "make a key",
    )?;
    let read =
        |path: &Path| std::fs::read_to_string(path).map_err(|cause| Error::in_file(path, cause));
    Ok((read(path)?, read(&path.with_extension("pub"))?))
}

/// Makes the folder, with fresh keys and what connects to the nodes. Returns their boot script.
/// Their times count from `began`, or without it from their first boot.
pub fn write_files(
    cluster: &Cluster,
    folder: &Path,
    began: Option<Seconds>,
    lifetime: Seconds,
    is_reader: bool,
) -> Result<String> {
    make_private_folder(folder)?;
    let (settings, traits) = (&cluster.settings, provider::of(cluster.place.cloud).traits());
    let (login_key, login_public) = fresh_key(&folder.join("login_key"))?;
    let (host_key, host_public) = fresh_key(&folder.join("host_key"))?;
    let known_hosts = format!("mpick {host_public}");
    // An export may be moved, so its paths are relative.
    let in_folder = |name: &str| {
        let path = if began.is_some() { folder.join(name) } else { name.into() };
        format!("\"{}\"", path.to_string_lossy().replace('%', "%%").replace(['"'], "\\\""))
    };
    let ssh_config = |key: &str, known_hosts: &str| {
        format!(
            "Host node*\nUser mpick\nIdentityFile {key}\nIdentitiesOnly yes\nBatchMode yes\n\
             HostKeyAlias mpick\nStrictHostKeyChecking yes\nUserKnownHostsFile {known_hosts}\n"
        )
    };
    let whole = |time: Seconds| format!("{:.0}", time.0.ceil());
    let platform = format!("{} {}", std::env::consts::OS, std::env::consts::ARCH);
    let join = [
        ("login_key", &*login_key),
        ("setup", if is_reader { "" } else { &settings.setup }),
        ("is_disk_new", if cluster.disk.is_none() { "yes" } else { "" }),
        ("needs_mpi", if is_reader { "" } else { "yes" }),
        ("profiler_is_for", if settings.is_profiled && !is_reader { &platform } else { "" }),
        ("needs_lifetime", if settings.no_lifetime { "" } else { "yes" }),
    ];
    let own_config = ssh_config(&in_folder("login_key"), &in_folder("known_hosts"));
    write_private(&folder.join("ssh_config"), &own_config)?;
    write_private(&folder.join("known_hosts"), &known_hosts)?;
    write_private(&folder.join("join.sh"), &with_values(&join, include_str!("node/join.sh")))?;
    write_private(&folder.join(CONNECT), include_str!("node/connect.sh"))?;
    let boot = [
        ("began", &*began.map(whole).unwrap_or_default()),
        ("lifetime", &whole(lifetime)),
        ("ready_within", &whole(settings.ready_within)),
        ("idle", &whole(settings.idle)),
        ("host_key", &host_key),
        ("known_hosts", &known_hosts),
        ("login_public", &login_public),
        ("ssh_config", &ssh_config("~/.ssh/login_key", "~/.ssh/known_hosts")),
        ("end_script", traits.end_script),
        ("node_script", include_str!("node/node.sh")),
    ];
    Ok(with_values(&boot, include_str!("node/boot.sh")))
}
