mod nodes;

use crate::cli::common::draft::{Draft, check_outputs};
use crate::cli::common::output::{self, Format, FormatArg, count};
use crate::error::{Error, Result};
use crate::figures::{bytes, grouped};
use crate::launch::quote;
use crate::profile::Profile;
use crate::sheet::{self, Sheet};
use crate::text_file::TextFile;
use crate::tune::ranks::{self, Crossings, Gain, MOST_RANKS, RankMap, Traffic, Verdict};
use nodes::{NodeArgs, Nodes, up_to};
use serde::Serialize;
use std::path::{Path, PathBuf};

const HEAD_BYTES: u64 = 256;

/// Keep ranks that talk most on one node and socket, and write the map for a launcher
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    mpick place ranks profile.json --nodes 4 --sockets 2 --rankfile ranks.txt\n  \
    mpick place ranks traffic.csv --hosts n1,n2,n3 --host-list hosts.txt\n  \
    mpick place ranks profile.json --type hpc6a.48xlarge --format csv")]
pub struct Args {
    /// What `mpick profile --output` wrote, a profiled run's folder, or a CSV file of from,to,bytes
    profile: PathBuf,
    /// How many ranks a CSV file is of [default: up to the highest that it names]
    #[arg(long, value_name = "N", value_parser = up_to(MOST_RANKS))]
    ranks: Option<u32>,
    /// Write an Open MPI rankfile, with each rank's node and cores
    #[arg(long, value_name = "FILE")]
    rankfile: Option<PathBuf>,
    /// Write each rank's host, for Slurm's srun or Intel MPI
    #[arg(long, value_name = "FILE", alias = "hostlist")]
    host_list: Option<PathBuf>,
    #[command(flatten)]
    output: FormatArg,
    #[command(flatten)]
    nodes: NodeArgs,
}

#[derive(Serialize)]
struct Record<'a> {
    rank: usize,
    node: u32,
    host: Option<&'a str>,
    socket: u32,
    core: u32,
}

#[derive(Serialize)]
struct Answer<'a> {
    ranks: u32,
    ranks_by_node: &'a [u32],
    sockets: u32,
    threads: u32,
    bytes: u128,
    block: Crossings,
    placed: Crossings,
    worth_using: bool,
    reason: String,
    map: Vec<Record<'a>>,
}

fn word(path: &Path) -> String {
    quote(&path.to_string_lossy())
}

fn table(answer: &Answer) -> String {
    let row = |name: &str, of: fn(&Crossings) -> u128| {
        vec![name.to_owned(), bytes(of(&answer.block) as f64), bytes(of(&answer.placed) as f64)]
    };
    let rows = [
        Some(row("between nodes", |own| own.between_nodes)),
        Some(row("to and from the busiest node", |own| own.busiest_node)),
        (answer.sockets > 1).then(|| row("between a node's sockets", |own| own.between_sockets)),
    ];
    output::table(&["bytes", ">block", ">this map"], rows.into_iter().flatten())
}

impl Args {
    fn read(&self) -> Result<(Traffic, Option<Profile>)> {
        let path = &self.profile;
        let of_profile = |profile: Profile| -> Result<_> {
            let traffic = Traffic::of_profile(&profile);
            Ok((traffic.map_err(|cause| Error::in_file(path, cause))?, Some(profile)))
        };
        let (traffic, profile) = if path.is_dir() {
            of_profile(Profile::read(path)?)?
        } else {
            let mut file = TextFile::open(path)?;
            if file.head(HEAD_BYTES)?.trim_start().starts_with('{') {
                of_profile(Profile::of_json(file)?)?
            } else {
                let sheet = Sheet::parse(&file.whole(sheet::MOST_MIB)?, path, &Traffic::columns())?;
                (Traffic::of_sheet(&sheet, self.ranks.unwrap_or(0))?, None)
            }
        };
        if let Some(ranks) = self.ranks.filter(|ranks| *ranks != traffic.ranks()) {
            let cause = format!(
                "it is of {} ranks, not {ranks}; a map holds only for its own count",
                traffic.ranks()
            );
            return Err(Error::in_file(path, cause));
        }
        Ok((traffic, profile))
    }

    fn check_files(&self, nodes: &Nodes) -> Result<()> {
        if self.host_list.is_some() && nodes.hosts.is_none() {
            return Err(Error::bad_input(
                "a host list needs the nodes' names; give --hosts, or in a Slurm job --hosts-file <(scontrol show hostnames)",
            ));
        }
        if self.rankfile.is_some() && nodes.layout.sockets() > 1 && !nodes.has_known_cores {
            return Err(Error::bad_input(
                "a rankfile numbers the cores, so it must know where a socket ends; give --cores or --type",
            ));
        }
        let inputs = [&self.profile].into_iter().chain(&self.nodes.hosts_file);
        check_outputs(inputs, self.rankfile.iter().chain(&self.host_list))
    }

    fn write_files(&self, map: &RankMap, hosts: Option<&[String]>) -> Result<()> {
        let rankfile = self.rankfile.as_ref().map(|path| (path, ranks::rankfile(map, hosts)));
        let host_list = self.host_list.as_ref().zip(hosts.map(|own| ranks::host_list(map, own)));
        rankfile
            .into_iter()
            .chain(host_list)
            .try_for_each(|(path, text)| Draft::of(path)?.finish(&text))
    }

    fn next_steps(&self, answer: &Answer, nodes: &Nodes) -> String {
        let ranks = answer.ranks;
        let names = "It numbers the nodes, which needs a scheduler's job; elsewhere give --hosts.";
        let threads =
            if answer.threads > 1 { format!(" -c {}", answer.threads) } else { String::new() };
        let open_mpi = (self.rankfile.iter()).map(|path| word(path)).flat_map(|path| {
            let lines = [
                format!("Open MPI 4: mpirun -np {ranks} --rankfile {path} PROGRAM"),
                format!("Open MPI 5: mpirun -np {ranks} --map-by rankfile:file={path} PROGRAM"),
            ];
            lines.into_iter().chain(nodes.hosts.is_none().then(|| names.to_owned()))
        });
        let others = self.host_list.iter().map(|path| word(path)).flat_map(|path| {
            [
                format!("Slurm:      SLURM_HOSTFILE={path} srun -n {ranks}{threads} --distribution=arbitrary PROGRAM"),
                format!("Intel MPI:  mpirun -n {ranks} -machinefile {path} PROGRAM"),
            ]
        });
        let steps: Vec<_> = open_mpi.chain(others).collect();
        let helps_sockets = answer.placed.between_sockets < answer.block.between_sockets;
        match steps.is_empty() {
            false => steps.join("\n"),
            true if answer.worth_using || helps_sockets => {
                "Next: add --rankfile FILE for Open MPI, or --host-list FILE for Slurm or Intel MPI.".to_owned()
            }
            true => "Next: run the job as it is.".to_owned(),
        }
    }

    fn text(&self, answer: &Answer, nodes: &Nodes) -> String {
        let heading = format!(
            "{} ranks that send {}, on {}{}",
            grouped(answer.ranks.into()),
            bytes(answer.bytes as f64),
            count(answer.ranks_by_node.len(), "node"),
            nodes.origin
        );
        let reason = output::labelled("Gain:", &answer.reason);
        format!("{heading}\n\n{}\n\n{reason}\n{}", table(answer), self.next_steps(answer, nodes))
    }

    pub fn run(self) -> Result<()> {
        let (traffic, profile) = self.read()?;
        let nodes = self.nodes.resolve(traffic.ranks(), profile.as_ref())?;
        self.check_files(&nodes)?;
        let (layout, hosts) = (&nodes.layout, nodes.hosts.as_deref());
        let map = RankMap::by_traffic(&traffic, layout);
        let gain = Gain::of(&map, &traffic, layout, profile.as_ref());
        let verdict = gain.verdict(profile.as_ref(), nodes.kind);
        self.write_files(&map, hosts)?;
        let records = map.seats.iter().enumerate().map(|(rank, seat)| Record {
            rank,
            node: seat.node,
            host: hosts.map(|hosts| hosts[seat.node as usize].as_str()),
            socket: seat.socket,
            core: seat.core,
        });
        let answer = Answer {
            ranks: traffic.ranks(),
            ranks_by_node: layout.ranks_by_node(),
            sockets: layout.sockets(),
            threads: layout.threads(),
            bytes: traffic.bytes(),
            block: gain.block,
            placed: gain.placed,
            worth_using: verdict == Verdict::Real,
            reason: format!("The map {}.", gain.in_words(verdict)),
            map: records.collect(),
        };
        match self.output.format {
            Format::Table => output::print_unbroken(&self.text(&answer, &nodes)),
            Format::Json => output::print_json(&answer),
            Format::Csv => output::print_csv(&[], &answer.map),
        }
    }
}
