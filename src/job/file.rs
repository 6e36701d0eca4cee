//! `mpick.toml`. Each value is checked as it is read, so that an error points at its line.

use super::cloud::{CloudTable, SpotTable};
use super::{Counts, Factors, Goal, Job, Licence, Needs, Probing, RankRule, Search};
use crate::configuration::MOST_RANKS;
use crate::error::Result;
use crate::text_file;
use crate::toml_file::{Filled, Many, One, Source, UpTo, many, one};
use crate::units::{Cores, Dollars, DollarsPerHour, Gib, Seconds, TimeOrZero};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use toml::Spanned;

const MOST_MIB: u64 = 1;
const NO_GPUS: &str =
    "mpick covers CPU instance types only, so it cannot place a job that needs GPUs";

struct NoGpus;

impl FromStr for NoGpus {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        if text == "0" || text == "false" { Ok(Self) } else { Err(NO_GPUS) }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct JobFile {
    name: One<Filled>,
    command: Spanned<String>,
    app: Option<String>,
    inputs: Option<Many<String>>,
    work_size: Option<One<UpTo<{ u64::MAX }>>>,
    objective: Option<One<super::Objective>>,
    deadline: Option<One<Seconds>>,
    budget: Option<One<Dollars>>,
    wait: Option<One<TimeOrZero>>,
    planned_runs: Option<One<NonZeroU32>>,
    #[serde(rename = "gpus", alias = "gpu")]
    _gpus: Option<One<NoGpus>>,
    #[serde(default)]
    search: SearchTable,
    #[serde(default)]
    needs: NeedsTable,
    #[serde(default)]
    ranks: RanksTable,
    #[serde(default, alias = "license")]
    licence: LicenceTable,
    #[serde(default)]
    probes: ProbesTable,
    #[serde(default)]
    factors: BTreeMap<String, Spanned<Many<String>>>,
    backend: Option<super::BackendName>,
    #[serde(default)]
    setup: String,
    #[serde(default)]
    prepare: String,
    profile: Option<bool>,
    #[serde(default)]
    mpi: super::Mpi,
    #[serde(default)]
    timing: super::Timing,
    steps: Option<super::Steps>,
    #[serde(default)]
    ssh: super::Ssh,
    #[serde(default)]
    slurm: super::Scheduler,
    #[serde(default)]
    pbs: super::Scheduler,
    #[serde(default)]
    cloud: CloudTable,
    #[serde(default)]
    spot: SpotTable,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct SearchTable {
    provider: Option<Many<String>>,
    region: Option<Many<String>>,
    market: Option<One<crate::catalog::Market>>,
    types: Option<Many<String>>,
    exclude: Option<Many<String>>,
    nodes: Option<One<Counts>>,
    fill: Option<Many<UpTo<1>>>,
    #[serde(default)]
    burstable: bool,
    #[serde(default)]
    hardware_threads: bool,
    catalog: Option<Many<PathBuf>>,
    price_factor: Option<One<UpTo<10>>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct NeedsTable {
    arch: Option<One<crate::catalog::Arch>>,
    instructions: Option<Many<crate::catalog::Instructions>>,
    memory_per_rank: Option<One<Gib>>,
    memory_total: Option<One<Gib>>,
    #[serde(rename = "gpus", alias = "gpu")]
    _gpus: Option<One<NoGpus>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct RanksTable {
    rule: Option<One<super::Shape>>,
    list: Option<One<Counts>>,
    multiple_of: Option<One<NonZeroU32>>,
    min: Option<One<NonZeroU32>>,
    max: Option<One<NonZeroU32>>,
    wrf_grids: Option<Many<super::WrfGrid>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct LicenceTable {
    per_core_hour: Option<One<Dollars>>,
    max_cores: Option<One<NonZeroU32>>,
    #[serde(default)]
    packs: Vec<Pack>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pack {
    cores: One<NonZeroU32>,
    per_hour: One<Dollars>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct ProbesTable {
    count: Option<One<NonZeroU32>>,
    #[serde(default)]
    foldover: bool,
    timeout: Option<One<Seconds>>,
    share: Option<One<UpTo<1>>>,
    repeats: Option<One<NonZeroU32>>,
}

impl SearchTable {
    fn resolve(self, folder: &Path) -> Search {
        let defaults = Search::default();
        let split = |lists: Option<Many<String>>| -> Vec<String> {
            many(lists).iter().flat_map(|list| list.split(',')).map(|s| s.trim().into()).collect()
        };
        let fill: Vec<f64> = many(self.fill).iter().map(|share| share.0).collect();
        Search {
            providers: split(self.provider),
            regions: split(self.region),
            market: one(self.market),
            types: split(self.types),
            exclude: split(self.exclude),
            offered: Vec::new(),
            is_for_cloud: false,
            nodes: one(self.nodes),
            fill: (!fill.is_empty()).then_some(fill),
            burstable: self.burstable,
            hardware_threads: self.hardware_threads,
            catalogs: many(self.catalog).iter().map(|path| folder.join(path)).collect(),
            price_factor: one(self.price_factor).map_or(defaults.price_factor, |factor| factor.0),
        }
    }
}

impl NeedsTable {
    fn resolve(self) -> Needs {
        Needs {
            arch: one(self.arch),
            instructions: many(self.instructions),
            memory_per_rank: one(self.memory_per_rank).unwrap_or_default(),
            memory_total: one(self.memory_total).unwrap_or_default(),
            ..Needs::default()
        }
    }
}

impl RanksTable {
    fn resolve(self) -> RankRule {
        let defaults = RankRule::default();
        RankRule {
            shape: one(self.rule).unwrap_or(defaults.shape),
            list: one(self.list),
            multiple_of: one(self.multiple_of).map_or(defaults.multiple_of, NonZeroU32::get),
            least: one(self.min).map_or(defaults.least, NonZeroU32::get),
            most: one(self.max).map(|most| most.get().min(MOST_RANKS)),
            wrf_grids: many(self.wrf_grids),
            ..defaults
        }
    }
}

impl LicenceTable {
    fn resolve(self) -> Licence {
        let pack = |pack: &Pack| (Cores(pack.cores.0.get()), DollarsPerHour(pack.per_hour.0.0));
        Licence {
            per_core: DollarsPerHour(one(self.per_core_hour).unwrap_or_default().0),
            packs: self.packs.iter().map(pack).collect(),
            most_cores: one(self.max_cores).map(|most| Cores(most.get())),
        }
    }
}

impl ProbesTable {
    fn resolve(self, steps: Option<super::Steps>) -> Probing {
        let defaults = Probing::default();
        Probing {
            budget: one(self.count).map(NonZeroU32::get),
            foldover: self.foldover,
            timeout: one(self.timeout),
            share: steps
                .map(super::Steps::share)
                .or(one(self.share).map(|share| share.0))
                .unwrap_or(defaults.share),
            repeats: one(self.repeats).map_or(defaults.repeats, NonZeroU32::get),
        }
    }
}

impl Job {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&text_file::read(path, MOST_MIB)?, path)
    }

    /// Paths in the text are relative to the folder of `path`.
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        let source = Source { text, path };
        let at = |offset: usize, cause: &str| source.at(offset, cause);
        let file: JobFile = source.parse("mpick init")?;
        let command = file.command.get_ref().trim().to_owned();
        if command.is_empty() || command.contains('\u{fffd}') {
            let cause = "the command is empty or not UTF-8; give what follows `mpirun -np N`";
            return Err(at(file.command.span().start, cause));
        }
        let program = super::program_name(&command);
        if program.as_deref().is_some_and(|name| ["mpirun", "mpiexec", "srun"].contains(&name)) {
            let cause =
                "leave the launcher out of the command; give only what follows `mpirun -np N`";
            return Err(at(file.command.span().start, cause));
        }
        let JobFile {
            backend, setup, prepare, profile, mpi, timing, steps, ssh, slurm, pbs, ..
        } = file;
        let (cloud, spot) = (file.cloud.resolve(), file.spot.resolve());
        let spot = spot.map_err(|(key, cause)| source.at_text(key, cause))?;
        let execution = super::Execution {
            backend,
            setup,
            prepare,
            profile,
            mpi,
            timing,
            steps,
            ssh,
            slurm,
            pbs,
            cloud,
            spot,
        };
        if let Some((value, cause)) = execution.fault(&command) {
            return Err(source.at_text(&value, cause));
        }
        let ranks = file.ranks.resolve();
        if ranks.most.is_some_and(|most| most < ranks.least) {
            return Err(source.at_text("max", "under [ranks], min is over max; swap them"));
        }
        let mut factors = Factors::default();
        for (name, levels) in file.factors {
            let start = levels.span().start;
            factors.declare(&name, levels.into_inner().0).map_err(|cause| at(start, &cause))?;
        }
        let defaults = Goal::default();
        Ok(Self {
            name: file.name.0.0,
            command,
            app: file.app.or(program),
            inputs: file.inputs.map(|inputs| inputs.0),
            work_size: one(file.work_size).map(|size| size.0),
            goal: Goal {
                objective: one(file.objective).unwrap_or(defaults.objective),
                deadline: one(file.deadline),
                budget: one(file.budget),
                wait: one(file.wait).map_or(defaults.wait, |wait| wait.0),
                planned_runs: one(file.planned_runs).map_or(defaults.planned_runs, NonZeroU32::get),
            },
            search: file.search.resolve(path.parent().unwrap_or(Path::new(""))),
            needs: file.needs.resolve(),
            ranks,
            licence: file.licence.resolve(),
            probing: file.probes.resolve(file.steps),
            factors,
            execution,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(rest: &str) -> Result<Job> {
        Job::parse(&format!("name = 'a'\ncommand = './a'\n{rest}"), Path::new("mpick.toml"))
    }

    #[test]
    fn values_are_read_however_they_are_typed() {
        let job = parse(
            "objective = 'Cost'\nbudget = '$40'\n[search]\nnodes = [1, 2, '4-5']\n\
             types = 'hpc*, c7a.*'\n[factors]\nthreads = [1, 2]\ncollective = [false, true]\n[spot]\nrisk = '5%'",
        )
        .unwrap();
        assert_eq!(job.goal.budget, Some(Dollars(40.0)));
        assert_eq!(job.execution.spot.risk, 0.05);
        assert_eq!(job.search.nodes.unwrap().as_slice(), [1, 2, 4, 5]);
        assert_eq!(job.search.types, ["hpc*", "c7a.*"]);
        assert_eq!(job.factors.combinations().len(), 4);
    }

    #[test]
    fn errors_name_the_line_and_the_cause() {
        for (rest, expected) in [
            ("deadline = 90", "line 3: `90` is not a time with a unit"),
            ("\ndedline = '1h'", "line 4: unknown field `dedline`"),
            ("[needs]\ngpus = 4", "line 4: mpick covers CPU instance types only"),
            ("[factors]\nnodes = [1, 2]", "line 4: the name `nodes` is taken"),
            ("[cloud]\nallow_from = '10.0.0.0/33'", "line 4: `10.0.0.0/33` is not an IPv4 address"),
            ("[spot]\nrestart = './a -r'", "line 4: under [spot], restart, checkpoint and"),
            ("# {steps} is a count\n[steps]\nfull = 9\nprobe = 3", "line 4: [steps] and a {steps}"),
            ("[search]\nmarket = 'spot' # risk\n[spot]\nrisk = 1", "line 6: under [spot], risk"),
            ("[ranks]\nmin = 8\nmax = 4", "line 5: under [ranks], min is over max"),
            ("[search]\nfill = [0.5, 2]", "line 4: `2` is not a number above 0, up to 1"),
        ] {
            let message = parse(rest).unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        }
        let message = Job::parse("name = 'a'", Path::new("j")).unwrap_err().to_string();
        assert!(message.contains("missing field `command`"), "{message}");
    }
}
