use crate::advice::{FirstRound, Plan, Probe, Repeat};
use crate::cli::common::output::{self, Format, count, labelled, rounded};
use crate::cli::common::question::{Question, QuestionArgs};
use crate::cli::common::{prices, shortfall, warnings, why};
use crate::configuration::Configuration;
use crate::error::Result;
use crate::job::{Job, Objective};
use crate::space::{Candidate, Space};
use crate::units::{Dollars, DollarsPerHour, Seconds};
use serde::Serialize;
use std::collections::BTreeMap;

const LONG_PROBE: Seconds = Seconds(4.0 * 3600.0);

/// Name the next probes and what they will cost; run nothing
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mpick plan --types 'hpc*,c7a.*' --nodes 1-8\n  \
                        mpick plan --format csv > probes.csv   # fill in the seconds, then import it")]
pub struct Args {
    #[command(flatten)]
    probing: ProbingArgs,
    #[command(flatten)]
    question: QuestionArgs,
}

#[derive(clap::Args)]
pub struct ProbingArgs {
    /// How many probes you will pay for; half may go to the first round
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(4..))]
    probes: Option<u32>,
    /// Double the first round, so that interactions cannot pass for main effects
    #[arg(long)]
    foldover: bool,
    /// When a probe is cut off [default: 1h or the deadline; later, once it cannot be the pick]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Seconds>,
}

impl ProbingArgs {
    pub fn apply(&self, job: &mut Job) {
        job.probing.budget = self.probes.or(job.probing.budget);
        job.probing.timeout = self.timeout.or(job.probing.timeout);
        job.probing.foldover |= self.foldover;
    }
}

#[derive(Serialize)]
pub struct ProbeRecord<'a> {
    #[serde(flatten)]
    configuration: &'a Configuration,
    provider: &'a str,
    ranks_per_node: u32,
    quota_vcpus: u64,
    price_per_hour: Option<DollarsPerHour>,
    expected_cost: Option<Dollars>,
    timeout_seconds: Seconds,
    worst_cost: Option<Dollars>,
    levels: BTreeMap<String, &'static str>,
}

#[derive(Serialize)]
struct Answer<'a> {
    probes: Vec<ProbeRecord<'a>>,
    worth_probing: bool,
    reason: String,
    worst_cost: Option<Dollars>,
    expected_saving_in_runs: f64,
    expected_cost_in_runs: f64,
    design: Option<FirstRound>,
}

pub fn records<'a>(plan: &Plan, candidates: &'a [Candidate]) -> Vec<ProbeRecord<'a>> {
    let record = |probe: &Probe| {
        let candidate = &candidates[probe.candidate];
        let levels = plan.factors.iter().zip(&probe.levels).map(|(factor, is_high)| {
            (
                format!("{}_level", factor.name.replace(' ', "_")),
                if *is_high { "high" } else { "low" },
            )
        });
        ProbeRecord {
            configuration: &candidate.configuration,
            provider: &candidate.kind.provider,
            ranks_per_node: candidate.configuration.ranks_per_node(),
            quota_vcpus: candidate.quota_vcpus(),
            price_per_hour: candidate.tariff.map(|tariff| tariff.hourly()),
            expected_cost: probe.expected_cost,
            timeout_seconds: probe.limit.run,
            worst_cost: probe.worst_cost,
            levels: levels.collect(),
        }
    };
    plan.probes.iter().map(record).collect()
}

fn worst_cost(plan: &Plan) -> Option<Dollars> {
    plan.probes.iter().try_fold(Dollars(0.0), |sum, probe| Some(sum + probe.worst_cost?))
}

/// Whether the probes are worth their price, and why.
pub fn verdict(plan: &Plan, question: &Question) -> String {
    let worth = plan.worth;
    let amount = |runs: f64| match worth.run_cost.filter(|cost| cost.0 > 0.0) {
        Some(cost) => format!("about {}", cost * runs),
        None if runs < 0.1 => "under a tenth of a run".to_owned(),
        None => format!("about {runs:.1} runs' worth"),
    };
    let (cost, saving) = (amount(worth.cost_in_runs), amount(worth.saving_in_runs));
    let planned = count(question.job.goal.planned_runs as usize, "planned run");
    if plan.probes.is_empty() {
        "Every configuration has been tried.".to_owned()
    } else if plan.is_at_count {
        "The job has had as many probes as it allows.".to_owned()
    } else if plan.repeat == Some(Repeat::OfFinalist) {
        "This confirms a finalist.".to_owned()
    } else if plan.repeat == Some(Repeat::OfNoisyRun) {
        format!("This repeats a noisy run, for {cost}.")
    } else if question.job.goal.objective == Objective::Time && plan.first_round.is_none() {
        let share = worth.saving_in_runs / f64::from(question.job.goal.planned_runs);
        let gain = format!("{:.1}% off the time of {planned}", 100.0 * share);
        match plan.is_worth_probing() {
            true => format!("Probing should cost {cost} and take about {gain}."),
            false => format!("Probing would not pay: {cost} to take {gain}."),
        }
    } else if plan.is_worth_probing() {
        format!("Probing should cost {cost} and save {saving} over {planned}.")
    } else {
        let probing = if question.runs.is_empty() { "Probing" } else { "More probing" };
        format!(
            "{probing} would cost more than it could save: {cost} against {saving} over {planned}."
        )
    }
}

/// For probes that would be the whole of a long job.
pub fn shortening(plan: &Plan, question: &Question) -> Option<String> {
    let times = plan.probes.iter().filter_map(|probe| Some(probe.forecast?.seconds()[1].0));
    let longest = Seconds(times.reduce(f64::max)?);
    (longest > LONG_PROBE && question.job.probing.share == 1.0).then(|| {
        format!(
            "A probe would be a full run, of up to {longest}. Shorten it with [steps] in the job \
             file or, if you time it yourself, with `share` under [probes]."
        )
    })
}

/// How to hand the timings back.
pub fn feedback(question: &Question) -> String {
    match &question.runs_file {
        Some(path) => format!("add the seconds to {}", path.display()),
        None if question.credit.is_some() => "start on your own job with `mpick init`".to_owned(),
        None if question.job.name.is_empty() => {
            "pass the timings to `mpick recommend --runs FILE`".to_owned()
        }
        None => "store the timings with `mpick import FILE`; `mpick probe` does both".to_owned(),
    }
}

fn design_line(round: FirstRound, plan: &Plan) -> String {
    let factors = count(plan.factors.len(), "factor");
    let compromise = match round.moved_rows {
        _ if round.filled_rows < round.rows => {
            "; there are too few configurations to fill it".to_owned()
        }
        0 => String::new(),
        moved => format!(
            "; {moved} of them had no configuration at their levels and took the nearest (imbalance {:.2})",
            round.imbalance
        ),
    };
    let done = match round.filled_rows - plan.probes.len() {
        0 => String::new(),
        done => format!(" {done} of them done."),
    };
    format!("Plackett-Burman, {} rows for {factors}{compromise}.{done}", round.rows)
}

/// Nothing says how large the job is until it has run, or the user has said.
fn scale(plan: &Plan, question: &Question) -> Option<&'static str> {
    let (job, evidence) = (&question.job, &question.evidence);
    if evidence.has_timings() || plan.first_round.is_none() {
        None
    } else if evidence.current().any(|tried| tried.timeouts > 0) {
        Some("No run has finished in its time. Shorten the probes with [steps], or set --timeout.")
    } else {
        (job.ranks.list.is_none() && job.search.nodes.is_none() && job.search.offered.is_empty())
            .then_some("If the job needs another scale than these, say so with --ranks or --nodes.")
    }
}

fn steps(question: &Question) -> Option<String> {
    let steps = question.job.execution.steps.filter(|steps| steps.share() < 1.0)?;
    Some(format!("A probe runs {} of the job's {} steps.", steps.probe, steps.full))
}

/// The probes, their design and their bill.
pub fn summary(plan: &Plan, question: &Question, space: &Space, verdict: &str) -> String {
    let or_unknown = |sum: Option<String>| sum.unwrap_or_else(|| "unknown".to_owned());
    let has_levels = question.job.factors.names().next().is_some();
    let rows = plan.probes.iter().map(|probe| {
        let candidate = &space.candidates[probe.candidate];
        let Configuration { instance_type, nodes, ranks, .. } = &candidate.configuration;
        let signs = probe.levels.iter().map(|is_high| if *is_high { '+' } else { '-' });
        let mut cells =
            vec![instance_type.clone(), nodes.to_string(), ranks.to_string(), signs.collect()];
        cells.push(or_unknown(candidate.tariff.map(|tariff| tariff.hourly().to_string())));
        cells.extend(
            plan.first_round
                .is_none()
                .then(|| or_unknown(probe.expected_cost.map(|c| c.to_string()))),
        );
        cells.extend([
            probe.limit.run.to_string(),
            or_unknown(probe.worst_cost.map(|c| c.to_string())),
        ]);
        cells.extend(has_levels.then(|| candidate.configuration.levels_text()));
        cells
    });
    let mut headings = vec!["instance type", ">nodes", ">ranks", "levels", ">price"];
    headings.extend(plan.first_round.is_none().then_some(">expected"));
    headings.extend([">timeout", ">worst case"]);
    headings.extend(has_levels.then_some("factors"));
    let legend =
        plan.factors.iter().map(|f| format!("{}: - {}, + {}", f.name, f.levels[0], f.levels[1]));
    let legend = legend.collect::<Vec<_>>().join("\n");
    let bill = worst_cost(plan)
        .filter(|sum| sum.0 > 0.0)
        .map_or(String::new(), |sum| format!(" The bill is at most {sum}."));
    let lines = [
        plan.first_round.map(|round| labelled("Design:", &design_line(round, plan))),
        (!legend.is_empty()).then(|| labelled("Levels:", &legend)),
        scale(plan, question).map(|text| labelled("Scale: ", text)),
        steps(question)
            .or_else(|| shortening(plan, question))
            .map(|text| labelled("Steps: ", &text)),
        Some(labelled(
            "Prices:",
            &prices::sources(plan.probes.iter().map(|p| &space.candidates[p.candidate])),
        )),
        Some(labelled("Worth: ", &format!("{verdict}{bill}"))),
    ];
    format!(
        "{}\n\n{}",
        output::table(&headings, rows),
        lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
    )
}

pub fn text(plan: &Plan, question: &Question, space: &Space) -> String {
    if plan.probes.is_empty() {
        return format!("{} `mpick recommend` ranks them.", verdict(plan, question));
    }
    let next = match plan.is_worth_probing() {
        true => format!(
            "Time the job on {}, and {}.",
            if plan.probes.len() == 1 { "it" } else { "each" },
            feedback(question)
        ),
        false if plan.first_round.is_some() && !plan.is_at_count => {
            "Shorten the probes with [steps] in the job file, or raise --planned-runs.".to_owned()
        }
        false => "Take the pick of `mpick recommend`.".to_owned(),
    };
    format!(
        "{}\n{}",
        summary(plan, question, space, &verdict(plan, question)),
        labelled("Next:  ", &next)
    )
}

/// With `steps`, the seconds that are filled in may be a short probe's own.
fn print_runs_to_fill_in(probes: &[ProbeRecord], job: &Job) -> Result<()> {
    #[derive(Serialize)]
    struct Row<'a> {
        #[serde(skip_serializing_if = "Option::is_none")]
        steps: Option<u32>,
        #[serde(skip_serializing_if = "Option::is_none")]
        full_steps: Option<u32>,
        #[serde(flatten)]
        probe: &'a ProbeRecord<'a>,
    }
    let short = job.execution.steps.filter(|steps| !steps.stop && steps.share() < 1.0);
    let (steps, full_steps) = short.map(|own| (own.probe.get(), own.full.get())).unzip();
    let rows = probes.iter().map(|probe| Row { steps, full_steps, probe });
    output::print_csv(
        &["instance_type", "nodes", "ranks", "seconds", "status"],
        &Vec::from_iter(rows),
    )
}

impl Args {
    pub fn run(mut self) -> Result<()> {
        self.question.may_be_new = true;
        let question = self.question.load(|job| self.probing.apply(job))?;
        if let Some(answered) = why::answer(&self.question, &question) {
            return answered;
        }
        let space = question.space()?;
        let advisor = shortfall::require_advisor(&question, &space)?;
        warnings::warn_of_runs(&question, &advisor);
        let plan = advisor.plan();
        let probes = records(&plan, &space.candidates);
        let planned = plan.probes.iter().map(|probe| &space.candidates[probe.candidate]);
        crate::cli::common::prices::warn_in(self.question.output.format, planned);
        match self.question.output.format {
            Format::Table => output::print(&text(&plan, &question, &space)),
            Format::Csv => print_runs_to_fill_in(&probes, &question.job),
            Format::Json => output::print_json(&Answer {
                probes,
                worth_probing: plan.is_worth_probing(),
                reason: verdict(&plan, &question),
                worst_cost: worst_cost(&plan),
                expected_saving_in_runs: rounded(plan.worth.saving_in_runs),
                expected_cost_in_runs: rounded(plan.worth.cost_in_runs),
                design: plan.first_round,
            }),
        }
    }
}
