//! MPI launchers: finding the one that suits a program, and their flags for a layout.

use super::shell::quote;
use crate::configuration::{self, Configuration};
use crate::error::{Error, Result};
use crate::job::{Flavour, Mpi};

/// Debian installs each MPI's launcher under a name of its own.
const USUAL: [&str; 4] = ["mpirun", "mpirun.openmpi", "mpirun.mpich", "mpiexec"];

#[derive(Clone, Debug)]
pub struct Launcher {
    pub program: String,
    pub flavour: Flavour,
}

/// Where a launcher learns its hosts.
pub enum Hosts<'a> {
    /// This machine, or the scheduler's allocation.
    Implied,
    Listed(&'a [String]),
    /// A shell word that names a file of them.
    File(&'a str),
}

/// How ranks are shared out among the hosts.
#[derive(Clone, Copy)]
pub enum Ranks<'a> {
    InBlocks,
    /// By the map that these flags name. For Open MPI they bind the ranks too.
    Mapped(&'a str),
}

/// Whether a program that loads these libraries is built with Open MPI, if it loads a known MPI.
/// MPICH and Intel MPI share an ABI and a start-up protocol.
pub fn is_open_mpi(libraries: &str) -> Option<bool> {
    let loads = |names: &[&str]| names.iter().any(|name| libraries.contains(name));
    match (loads(&["libmpi.so.40", "libmpi.so.20"]), loads(&["libmpich.so", "libmpi.so.12"])) {
        (open_mpi, mpich) if open_mpi != mpich => Some(open_mpi),
        _ => None,
    }
}

pub fn flavour(version: &str) -> Option<Flavour> {
    let marks = [
        ("Intel(R) MPI", Flavour::Intel),
        ("HYDRA", Flavour::Mpich),
        ("Open MPI", Flavour::OpenMpi),
        ("OpenRTE", Flavour::OpenMpi),
    ];
    marks.into_iter().find(|(mark, _)| version.contains(mark)).map(|(_, flavour)| flavour)
}

impl Launcher {
    /// What the job file says, or else the most usual.
    pub fn assumed(mpi: &Mpi) -> Self {
        let program = mpi.launcher.clone().unwrap_or_else(|| USUAL[0].to_owned());
        Self { program, flavour: mpi.flavour.unwrap_or(Flavour::OpenMpi) }
    }

    /// `run` executes shell text where the job will run, which may take as long as its `setup`, so
    /// all is asked at once. `show_libraries` is shell text that prints the program's.
    pub fn find(
        mpi: &Mpi,
        show_libraries: &str,
        run: impl FnOnce(&str) -> Result<String>,
    ) -> Result<Self> {
        if mpi.launcher.is_some() && mpi.flavour.is_some() {
            return Ok(Self::assumed(mpi));
        }
        let programs = mpi.launcher.as_deref().map_or(USUAL.to_vec(), |own| vec![own]);
        let versions = programs.iter().map(|own| format!("{} --version", quote(own)));
        let questions = [show_libraries.to_owned()].into_iter().chain(versions);
        let said =
            run(&questions.map(|own| format!("{own} 2>&1; printf '\\0'\n")).collect::<String>())?;
        let mut answers = said.split('\0');
        let (libraries, mut unsuited) = (answers.next().unwrap_or_default(), None);
        for (program, version) in programs.into_iter().zip(answers) {
            let Some(flavour) =
                flavour(version).filter(|own| mpi.flavour.is_none_or(|wanted| wanted == *own))
            else {
                continue;
            };
            if is_open_mpi(libraries)
                .is_none_or(|open_mpi| open_mpi == (flavour == Flavour::OpenMpi))
            {
                return Ok(Self { program: program.to_owned(), flavour });
            }
            unsuited = Some(format!(
                "`{program}` is {flavour}'s launcher, but the program is built with another MPI, so its ranks would not form one world"
            ));
        }
        let cause = unsuited
            .unwrap_or_else(|| "no Open MPI, MPICH or Intel MPI launcher was found".to_owned());
        Err(Error::failed(format!("{cause}; set `launcher` under [mpi], or load it in `setup`")))
    }

    /// The words before the program. `variables` are passed on to the ranks, and `cores` is a node's.
    pub fn line(
        &self,
        mpi: &Mpi,
        configuration: &Configuration,
        cores: u32,
        hosts: &Hosts,
        sharing: Ranks,
        variables: &[&str],
    ) -> String {
        let (ranks, per_node) = (configuration.ranks, configuration.ranks_per_node());
        let threads = configuration::threads(&configuration.factors);
        let cpus = configuration.threads_per_node();
        let (is_pinned, uses_threads) = (mpi.is_pinned(), cpus > cores);
        let unit = if uses_threads { "hwthread" } else { "core" };
        let mut words = vec![quote(&self.program), format!("-np {ranks}")];
        let share = |in_blocks: String| match sharing {
            Ranks::InBlocks => in_blocks,
            Ranks::Mapped(flags) => flags.to_owned(),
        };
        if self.flavour == Flavour::OpenMpi {
            let each =
                if threads > 1 && is_pinned { format!(":PE={threads}") } else { String::new() };
            words.extend(uses_threads.then(|| "--use-hwthread-cpus".to_owned()));
            words.push(share(format!(
                "--map-by ppr:{per_node}:node{each} --bind-to {}",
                if is_pinned { unit } else { "none" }
            )));
            words.extend(variables.iter().map(|name| format!("${{{name}+-x {name}}}")));
        } else {
            words.push(share(format!("-ppn {per_node}")));
            words.push(match (self.flavour, is_pinned) {
                (Flavour::Intel, false) => "-genv I_MPI_PIN 0".to_owned(),
                (Flavour::Intel, true) if uses_threads => {
                    format!("-genv I_MPI_PIN_DOMAIN {threads}")
                }
                (Flavour::Intel, true) if threads > 1 => "-genv I_MPI_PIN_DOMAIN auto".to_owned(),
                (Flavour::Intel, true) => "-genv I_MPI_PIN_DOMAIN core".to_owned(),
                (_, false) => "-bind-to none".to_owned(),
                (_, true) => format!("-bind-to {unit}:{threads}"),
            });
        }
        words.extend(match (hosts, self.flavour) {
            (Hosts::Implied, _) => None,
            (Hosts::Listed(hosts), Flavour::OpenMpi) => {
                let slots: Vec<_> = hosts.iter().map(|host| format!("{host}:{}", cpus)).collect();
                Some(format!("--host {}", slots.join(",")))
            }
            (Hosts::Listed(hosts), _) => Some(format!("-hosts {}", hosts.join(","))),
            (Hosts::File(file), Flavour::OpenMpi) => Some(format!("--hostfile {file}")),
            (Hosts::File(file), _) => Some(format!("-f {file}")),
        });
        words.extend(mpi.args.iter().map(|word| quote(word)));
        words.join(" ")
    }
}
