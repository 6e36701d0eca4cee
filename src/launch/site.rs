//! Where one run executes.

use super::launcher::Hosts;
use super::node_layout;
use crate::catalog::InstanceType;
use crate::error::{Error, Result};
use crate::job::{BackendName, Job, PbsDialect};
use serde::{Deserialize, Serialize};

const REMOTE_FOLDER: &str = "/var/tmp";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Site {
    Local,
    Ssh {
        hosts: Vec<String>,
        options: Vec<String>,
        folder: String,
    },
    Slurm,
    Pbs(PbsDialect),
    /// As for ssh, but the hosts share the folder, and only the first can be reached.
    Cloud {
        cluster: String,
        hosts: Vec<String>,
        options: Vec<String>,
        folder: String,
    },
}

impl Site {
    pub fn new(
        backend: BackendName,
        job: &Job,
        kind: &InstanceType,
        nodes: u32,
        token: &str,
    ) -> Result<Self> {
        let ssh = &job.execution.ssh;
        Ok(match backend {
            BackendName::Local => Self::Local,
            BackendName::Cloud => Self::Cloud {
                cluster: String::new(),
                hosts: node_layout::host_names(nodes),
                options: Vec::new(),
                folder: format!("{}/{token}", node_layout::SHARED_FOLDER),
            },
            BackendName::Slurm => Self::Slurm,
            BackendName::Pbs => Self::Pbs(job.execution.pbs.dialect.unwrap_or(PbsDialect::Pro)),
            BackendName::Ssh => {
                let hosts = ssh.hosts_of(kind).get(..nodes as usize);
                let too_few =
                    || Error::bad_input(format!("list {nodes} hosts of {} under [ssh]", kind.name));
                let folder = format!("{}/{token}", ssh.folder.as_deref().unwrap_or(REMOTE_FOLDER));
                // It is quoted on the hosts, where a login starts in the home folder anyway.
                let folder = folder.strip_prefix("~/").unwrap_or(&folder).to_owned();
                Self::Ssh {
                    hosts: hosts.ok_or_else(too_few)?.to_vec(),
                    options: ssh.options.clone(),
                    folder,
                }
            }
        })
    }

    /// Refuses settings under which a run could not be found again.
    pub fn check(&self, job: &Job) -> Result<()> {
        let is_elsewhere = |own: &&String| {
            own.starts_with("-M") || own.starts_with("--cluster=") || own.starts_with("--clusters")
        };
        match job.execution.slurm.options.iter().find(is_elsewhere) {
            Some(option) if matches!(self, Self::Slurm) => Err(Error::bad_input(format!(
                "mpick cannot follow a job on another Slurm cluster; take `{option}` out of [slurm], and run it on that cluster's login node"
            ))),
            _ => Ok(()),
        }
    }

    pub fn cluster(&self) -> Option<&str> {
        if let Self::Cloud { cluster, .. } = self { Some(cluster) } else { None }
    }

    pub fn hosts(&self) -> Hosts<'_> {
        match self {
            Self::Local | Self::Slurm => Hosts::Implied,
            Self::Ssh { hosts, .. } | Self::Cloud { hosts, .. } => Hosts::Listed(hosts),
            Self::Pbs(_) => Hosts::File("\"$PBS_NODEFILE\""),
        }
    }

    /// Whether two runs would disturb each other. A scheduler keeps its own apart.
    pub fn is_shared_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Local, Self::Local) => true,
            (Self::Ssh { hosts, .. }, Self::Ssh { hosts: others, .. }) => {
                hosts.iter().any(|host| others.contains(host))
            }
            _ => false,
        }
    }
}
