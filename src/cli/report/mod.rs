mod file;

use crate::cli::budget::{BudgetArgs, lateness, require_on_time};
use crate::cli::common::output::{FormatArg, count};
use crate::cli::common::question::QuestionArgs;
use crate::cli::common::why;
use crate::cli::common::workspace::PLAN_FILE;
use crate::cli::pool;
use crate::cli::pool::PoolArgs;
use crate::cli::profile;
use crate::cli::recommend::{self, Answer};
use crate::error::{Error, Result};
use crate::launch::full_run;
use crate::profile::Profile;
use crate::report::{JobReport, Measured, ProfileReport, Table, budget_page, pool_page};
use file::FileArgs;
use std::path::PathBuf;

/// Write one HTML page with charts, for a job, a budget, a pool or a profile
#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
#[command(after_help = "Examples:\n  mpick report --example cmaq\n  \
                        mpick report --chart scaling   # or time-and-cost, effects, heat, traffic\n  \
                        mpick report budget grant.toml\n  \
                        mpick report pool jobs.swf --output pool.html\n  \
                        mpick report profile profile.json")]
pub struct Args {
    #[command(subcommand)]
    subject: Option<Subject>,
    #[command(flatten)]
    question: QuestionArgs,
    #[command(flatten)]
    file: FileArgs,
}

#[derive(clap::Subcommand)]
enum Subject {
    /// The page for a budget, with the flags of `mpick budget`
    Budget(BudgetReportArgs),
    /// The page for a group's shared cluster, with the flags of `mpick pool`
    Pool(PoolReportArgs),
    /// The page for one profiled run, with its noise and its traffic
    Profile(ProfileReportArgs),
}

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    mpick report budget\n  \
    mpick report budget grant.toml --funds 50k -o grant.html\n  \
    mpick report budget --chart spend   # or lines")]
struct BudgetReportArgs {
    /// The plan; `mpick init --budget` writes one
    #[arg(value_name = "PLAN", default_value = PLAN_FILE)]
    plan: PathBuf,
    #[command(flatten)]
    budget: BudgetArgs,
    #[command(flatten)]
    output: FormatArg,
    #[command(flatten)]
    file: FileArgs,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    mpick report pool jobs.swf --wait-limit 15m -o pool.html\n  \
    mpick report pool jobs.swf --chart demand   # or references, spend, users")]
struct PoolReportArgs {
    #[command(flatten)]
    pool: PoolArgs,
    #[command(flatten)]
    output: FormatArg,
    #[command(flatten)]
    file: FileArgs,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    mpick report profile profile.json\n  \
    mpick report profile profile.json --chart heat   # or traffic, time-by-rank, message-sizes")]
struct ProfileReportArgs {
    /// A profile in JSON, records that `mpick profile` kept, or a probe's folder
    path: PathBuf,
    #[command(flatten)]
    output: FormatArg,
    #[command(flatten)]
    file: FileArgs,
}

fn report_budget(args: &BudgetReportArgs) -> Result<()> {
    args.file.check()?;
    let budget = args.budget.budget(&args.plan)?;
    let remarks = lateness(&budget).into_iter().map(|text| ("Late".to_owned(), text));
    args.file.write(&budget_page(&budget, remarks.collect()), args.output.format)?;
    require_on_time(&budget)
}

fn report_pool(args: &PoolReportArgs) -> Result<()> {
    args.file.check()?;
    let answer = args.pool.answer()?;
    let study = &answer.study;
    let summary = format!(
        "{} of {} over {}, replayed on one resizable cluster. Skipped: {}.",
        count(study.jobs, "job"),
        count(study.users.len(), "user"),
        count(study.days.len(), "day"),
        count(study.skipped_jobs, "job"),
    );
    let remarks =
        [("Commitments", pool::text::commitment(study)), ("Prices", pool::text::prices(&answer))];
    let short = pool::text::short_trace(study).map(|warning| ("Warning", warning));
    let remarks = short.into_iter().chain(remarks).map(|(label, text)| (label.to_owned(), text));
    let title = format!("A pool of {}", answer.instance_type);
    args.file.write(&pool_page(study, title, summary, remarks.collect()), args.output.format)
}

fn report_profile(args: &ProfileReportArgs) -> Result<()> {
    args.file.check()?;
    let (path, profile) = (&args.path, Profile::read(&args.path)?);
    let report = ProfileReport {
        measured: Measured::of(&profile),
        // A page is for sharing, and the folders above are nobody's business.
        name: path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned(),
        summary: profile::text::heading(&profile),
        remarks: profile::text::remarks(&profile),
        calls_table: Table::new(&profile::text::CALL_HEADINGS, profile::text::call_cells(&profile)),
    };
    args.file.write(&report.page(), args.output.format)
}

fn report_job(args: &QuestionArgs, file: &FileArgs) -> Result<()> {
    file.check()?;
    let question = args.load(|_| {})?;
    if let Some(answered) = why::answer(args, &question) {
        return answered;
    }
    let space = question.space()?;
    if question.job.command.is_empty() && question.runs.is_empty() && question.runs_file.is_none() {
        return Err(Error::bad_input(
            "there is no job file and no run to report on; give --job, --workload or --runs, \
             or try `mpick report --example cmaq`",
        ));
    }
    let (advisor, candidates) = (question.advisor(&space), &space.candidates);
    let answer = Answer::new(&question, &space, advisor.as_ref(), false);
    let ranked = advisor.as_ref().zip(answer.ranking.as_ref());
    let ranked = ranked.map(|(advisor, ranking)| advisor.recommend(ranking, true).rows);
    let probes = answer.plan.probes.iter().filter(|_| answer.plan.is_worth_probing());
    let shortfall = answer.shortfall();
    let limits = shortfall.iter().map(|error| ("Limits", error.to_string()));
    let pick = answer.shown().first().filter(|row| row.is_within_limits);
    let pick = pick.map(|row| &candidates[row.candidate].configuration);
    let telling = full_run::telling_profile(question.history(), pick);
    let report = JobReport {
        name: answer.name(),
        summary: match ranked {
            Some(_) => format!("Ranked by {}.", answer.title()),
            None if candidates.is_empty() => "No configuration can run the job.".to_owned(),
            None => "No run has finished yet.".to_owned(),
        },
        remarks: limits
            .chain(answer.remarks())
            .map(|(label, text)| (label.to_owned(), text))
            .collect(),
        goal: question.job.goal,
        candidates,
        ranked: ranked.as_deref().unwrap_or_default(),
        shortlist: answer.shown(),
        shortlist_table: Table::new(
            &recommend::HEADINGS,
            recommend::cells(answer.shown(), candidates),
        ),
        effects: &answer.effects,
        effects_table: Table::new(
            &["factor", "levels", ">time", "80% range", ""],
            recommend::effect_cells(&answer.effects),
        ),
        tried: &question.evidence.tried,
        next_probes: probes.map(|probe| &candidates[probe.candidate]).collect(),
        profiled: telling
            .as_ref()
            .and_then(|(profile, which)| Some((Measured::of(profile)?, which.clone()))),
    };
    file.write(&report.page(), args.output.format)?;
    shortfall.map_or(Ok(()), Err)
}

impl Args {
    pub fn run(self) -> Result<()> {
        match &self.subject {
            None => report_job(&self.question, &self.file),
            Some(Subject::Budget(args)) => report_budget(args),
            Some(Subject::Pool(args)) => report_pool(args),
            Some(Subject::Profile(args)) => report_profile(args),
        }
    }
}
