//! The nodes that ranks are placed on: from the flags, or else the job's pick, or else the profile.

use crate::catalog::InstanceType;
use crate::cli::common::output::{self, count};
use crate::cli::common::pick::LimitArg;
use crate::cli::common::question::QuestionArgs;
use crate::cli::common::workspace::{CatalogArg, JOB_FILE, JobArg, StoreArg};
use crate::configuration::{self, MOST_NODES, MOST_THREADS};
use crate::error::{Error, Result};
use crate::profile::Profile;
use crate::text_file;
use crate::tune::ranks::{Layout, MOST_RANKS, Node, filled, host_name, spread};
use clap::builder::RangedI64ValueParser;
use std::collections::{HashMap, HashSet};
use std::iter::{repeat, repeat_n};
use std::path::{Path, PathBuf};

const MOST_SOCKETS: u32 = 256;
const MOST_HOSTS_MIB: u64 = 64;

pub fn up_to(most: u32) -> RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(1..=i64::from(most))
}

#[derive(clap::Args)]
#[command(next_help_heading = "Nodes (by default the job's pick, or else the profile's hosts)")]
pub struct NodeArgs {
    /// How many nodes; alone, the ranks are spread evenly over them
    #[arg(long, value_name = "N", value_parser = up_to(MOST_NODES))]
    nodes: Option<u32>,
    /// The most ranks on a node, or on each in turn, such as 64,64,32
    #[arg(long, value_name = "COUNTS", value_delimiter = ',', value_parser = up_to(MOST_RANKS))]
    ranks_per_node: Vec<u32>,
    /// The nodes' instance type, for its cores and its network
    #[arg(long = "type", value_name = "TYPE")]
    instance_type: Option<String>,
    /// A node's cores [default: the type's, or as many as the fullest node needs]
    #[arg(long, value_name = "N", value_parser = up_to(MOST_RANKS))]
    cores: Option<u32>,
    /// A node's sockets, or its NUMA domains
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = up_to(MOST_SOCKETS))]
    sockets: u32,
    /// Threads in each rank, each with a core [default: 1, or the pick's if the nodes are]
    #[arg(long, value_name = "N", value_parser = up_to(MOST_THREADS))]
    threads: Option<u32>,
    /// The nodes' names
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = host_name)]
    hosts: Vec<String>,
    /// A file with a name first on each line, such as a hostfile or $PBS_NODEFILE
    #[arg(long, value_name = "FILE", conflicts_with = "hosts")]
    pub hosts_file: Option<PathBuf>,
    #[command(flatten)]
    job: JobArg,
    #[command(flatten)]
    store: StoreArg,
    #[command(flatten)]
    catalog: CatalogArg,
}

pub struct Nodes {
    pub layout: Layout,
    pub hosts: Option<Vec<String>>,
    pub kind: Option<Node>,
    pub has_known_cores: bool,
    /// Whose they are, to follow their count.
    pub origin: String,
}

/// What one source says of the nodes.
#[derive(Default)]
struct Said {
    ranks_by_node: Vec<u32>,
    hosts: Vec<String>,
    kind: Option<InstanceType>,
    threads: Option<u32>,
    /// Where ranks use hardware threads, each counts as a core.
    hardware_threads: Option<u32>,
    origin: String,
}

fn read_hosts(path: &Path) -> Result<Vec<String>> {
    let text = text_file::read(path, MOST_HOSTS_MIB)?;
    let names = (1..).zip(text.lines()).filter_map(|(number, line)| {
        let name = line.split('#').next()?.split([' ', '\t', ':']).find(|word| !word.is_empty())?;
        Some(
            host_name(name)
                .map_err(|cause| Error::in_file(path, format!("line {number}: {cause}"))),
        )
    });
    let hosts: Vec<_> = names.collect::<Result<_>>()?;
    match hosts.is_empty() {
        true => Err(Error::in_file(path, "it names no host; put one on each line")),
        false => Ok(hosts),
    }
}

/// `None` for a run on one host, which says nothing of a cluster.
fn of_profile(profile: &Profile) -> Option<Said> {
    let (mut said, mut places) = (Said::default(), HashMap::new());
    for rank in &profile.by_rank {
        let place = *places.entry(&rank.host).or_insert_with(|| {
            said.hosts.push(rank.host.clone());
            said.ranks_by_node.push(0);
            said.hosts.len() - 1
        });
        said.ranks_by_node[place] += 1;
    }
    (places.len() > 1).then(|| Said { origin: ", as in the profile".to_owned(), ..said })
}

impl NodeArgs {
    fn hosts(&self) -> Result<Vec<String>> {
        let mut hosts = self.hosts_file.as_deref().map_or(Ok(self.hosts.clone()), read_hosts)?;
        let mut seen = HashSet::new();
        hosts.retain(|host| seen.insert(host.clone()));
        Ok(hosts)
    }

    fn of_flags(&self, ranks: u32, hosts: &[String]) -> Result<Option<Said>> {
        let of_catalog = |name: &String| {
            let catalog = self.catalog.load(self.job.load()?.as_ref().map(|file| &file.job))?;
            catalog.require(name).cloned().map_err(Error::bad_input)
        };
        let kind = self.instance_type.as_ref().map(of_catalog).transpose()?;
        let cores = self.cores.or(kind.as_ref().map(|kind| kind.cores.0));
        let nodes = self.nodes.or((!hosts.is_empty()).then_some(hosts.len() as u32));
        let ranks_by_node = match (&self.ranks_per_node[..], nodes, cores) {
            ([], None, None) => return Ok(None),
            ([], Some(nodes), _) => spread(ranks, nodes),
            ([], None, Some(cores)) => filled(
                ranks,
                repeat((cores / self.sockets / self.threads.unwrap_or(1) * self.sockets).max(1)),
            ),
            ([each], ..) => filled(ranks, repeat_n(*each, nodes.unwrap_or(ranks) as usize)),
            (rooms, ..) if self.nodes.is_some_and(|nodes| nodes as usize != rooms.len()) => {
                return Err(Error::bad_input(
                    "give --ranks-per-node one count, or one for each of --nodes",
                ));
            }
            (rooms, ..) => filled(ranks, rooms.iter().copied()),
        };
        let room: u32 = ranks_by_node.iter().sum();
        if room < ranks {
            return Err(Error::nothing_fits(format!(
                "these nodes hold {room} of the {ranks} ranks; give more nodes, or raise --ranks-per-node"
            )));
        }
        let origin = kind.as_ref().map_or(String::new(), |kind| format!(" of {}", kind.name));
        Ok(Some(Said { ranks_by_node, kind, origin, ..Said::default() }))
    }

    /// The best configuration that has so many ranks.
    fn of_pick(&self, ranks: u32) -> Result<Said> {
        let file = self.job.job.as_deref().unwrap_or(Path::new(JOB_FILE));
        let question = QuestionArgs::about(file, None, None)
            .using(self.store.clone(), self.catalog.clone(), None, 0)
            .load(|job| job.ranks.list = ranks.to_string().parse().ok())?;
        let pick = LimitArg::default().order(&question)?.configuration;
        let kind = question.catalog.require(&pick.instance_type).map_err(Error::bad_input)?;
        Ok(Said {
            ranks_by_node: filled(ranks, repeat(pick.ranks_per_node())),
            hosts: question.job.execution.ssh.hosts_of(kind).to_vec(),
            kind: Some(kind.clone()),
            threads: Some(configuration::threads(&pick.factors)),
            hardware_threads: (pick.threads_per_node() > kind.cores.0).then_some(kind.vcpus.0),
            origin: format!(" of {}, the job's pick", kind.name),
        })
    }

    fn by_default(&self, ranks: u32, profile: Option<&Profile>) -> Result<Said> {
        let pick = self.job.load()?.map(|_| self.of_pick(ranks)).transpose();
        let pick = pick.unwrap_or_else(|error| {
            output::warn(&format!("the job has no pick of {ranks} ranks: {error}"));
            None
        });
        pick.or_else(|| profile.and_then(of_profile)).ok_or_else(|| {
            Error::bad_input(format!(
                "nothing says which nodes the {ranks} ranks are for; give --nodes, --ranks-per-node, --hosts or --type"
            ))
        })
    }

    pub fn resolve(&self, ranks: u32, profile: Option<&Profile>) -> Result<Nodes> {
        let given = self.hosts()?;
        let said =
            self.of_flags(ranks, &given)?.map_or_else(|| self.by_default(ranks, profile), Ok)?;
        let (nodes, threads) =
            (said.ranks_by_node.len(), self.threads.or(said.threads).unwrap_or(1));
        if (1..nodes).contains(&given.len()) {
            return Err(Error::bad_input(format!(
                "the ranks need {nodes} nodes, and there are names for {}; name them all",
                count(given.len(), "host")
            )));
        }
        let hosts = if given.is_empty() { &said.hosts } else { &given };
        let hosts: Option<Vec<_>> =
            hosts.iter().take(nodes).map(|own| host_name(own).ok()).collect();
        let cores =
            self.cores.or(said.hardware_threads).or(said.kind.as_ref().map(|kind| kind.cores.0));
        Ok(Nodes {
            layout: Layout::new(said.ranks_by_node, self.sockets, threads, cores)?,
            hosts: hosts.filter(|hosts| hosts.len() == nodes),
            kind: said.kind.as_ref().map(Node::of),
            has_known_cores: cores.is_some(),
            origin: said.origin,
        })
    }
}
