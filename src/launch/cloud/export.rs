//! A cluster as a folder that OpenTofu applies with no mpick.

use super::cluster::Cluster;
use super::{node, tofu};
use crate::error::Result;
use crate::launch::shell::write_private;
use crate::units::Seconds;
use std::path::{Path, PathBuf};

/// `job` is the script that the first node runs, on a copy of `files`.
pub fn write_folder(
    cluster: &Cluster,
    lifetime: Seconds,
    job: &str,
    files: &[PathBuf],
    folder: &Path,
) -> Result<()> {
    let boot_script = node::write_files(cluster, folder, None, lifetime, false)?;
    let variables =
        tofu::variables(cluster, (&cluster.machine, cluster.nodes), &boot_script, lifetime);
    tofu::write_module(cluster.place.cloud, folder)?;
    write_private(&folder.join("terraform.tfvars.json"), &variables)?;
    write_private(&folder.join(".gitignore"), "# The keys are in most of these files.\n*\n")?;
    write_private(&folder.join("job.sh"), job)?;
    let files: String = files.iter().map(|file| format!("./{}\n", file.display())).collect();
    write_private(&folder.join("files"), &files)?;
    write_private(&folder.join("run.sh"), include_str!("node/exported_run.sh"))
}
