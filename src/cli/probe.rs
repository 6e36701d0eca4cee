use crate::advice::{Forecast, Probe, TimeLimit};
use crate::cli::common::cloud::{self, CloudArgs};
use crate::cli::common::consent::YesArg;
use crate::cli::common::output::{self, Format, count};
use crate::cli::common::question::{Question, QuestionArgs, hide_if_offline};
use crate::cli::common::run_records::print_runs;
use crate::cli::common::{outcomes, shortfall, why};
use crate::cli::plan::{self, ProbingArgs};
use crate::error::{Error, Result};
use crate::launch::{self, Event, Limits, Order, Outcome, Purpose, Session, Stop};
use crate::runs::Store;
use crate::space::Space;
use crate::units::Dollars;

/// Without a count, probing stops at this many beyond the first round.
const MOST_LATER_PROBES: usize = 12;

/// Run probes until more would not pay
#[derive(clap::Args)]
#[command(
    mut_args = hide_if_offline,
    after_help = "Examples:\n  mpick probe\n  mpick probe --backend slurm --max-spend 50 --detach --yes"
)]
pub struct Args {
    /// The most to spend [default: the worst case of the plan that is shown]
    #[arg(long, value_name = "DOLLARS")]
    max_spend: Option<Dollars>,
    /// Show the next probes, and run nothing; `mpick plan` has them as JSON or CSV too
    #[arg(long, conflicts_with = "format")]
    dry_run: bool,
    /// Start the probes and return; `mpick status` collects them
    #[arg(long)]
    detach: bool,
    #[command(flatten)]
    consent: YesArg,
    #[command(flatten)]
    cloud: CloudArgs,
    #[command(flatten)]
    probing: ProbingArgs,
    #[command(flatten)]
    question: QuestionArgs,
}

fn order(question: &Question, space: &Space, probe: &Probe) -> Order {
    let (candidate, TimeLimit { run, grace, preparation }) =
        (&space.candidates[probe.candidate], probe.limit);
    Order {
        forecast: probe.forecast.map(Forecast::seconds),
        grace,
        preparation,
        ..Order::new(Purpose::Probe, &question.job, space, candidate, run)
    }
}

/// The probes that are worth making now, and the plan as text.
fn decide(question: &Question) -> Result<(Vec<Order>, String)> {
    let space = question.space()?;
    let plan = shortfall::require_advisor(question, &space)?.plan_with_finalists();
    let verdict = plan::verdict(&plan, question);
    if !plan.is_worth_probing() {
        return Ok((Vec::new(), verdict));
    }
    let orders = plan.probes.iter().map(|probe| order(question, &space, probe)).collect();
    Ok((orders, plan::summary(&plan, question, &space, &verdict)))
}

fn conclude(
    stop: Stop,
    outcomes: &[Outcome],
    overhead: Dollars,
    question: &Question,
    format: Format,
) -> Result<()> {
    let spent = outcomes.iter().fold(overhead, |sum, outcome| sum + outcome.cost);
    let has_timings = question.evidence.has_timings();
    let why = match stop {
        Stop::Done => "More would not pay. Next: mpick recommend",
        Stop::AtSpend => {
            "The next could pass the cap; raise --max-spend or lower --timeout. Next: mpick recommend"
        }
        Stop::AtCount => "That is the limit; --probes allows more. Next: mpick recommend",
        Stop::Detached => "Others are under way. Next: mpick status",
    };
    match format {
        Format::Table => {
            output::print(&format!("Made {} for {spent}. {why}", count(outcomes.len(), "probe")))?
        }
        _ => print_runs(&outcomes::records(outcomes), format)?,
    }
    match outcomes.last() {
        Some(last) if !has_timings && stop != Stop::Detached => {
            Err(Error::failed(format!("no probe finished. {}", last.report())))
        }
        None if stop == Stop::AtSpend => {
            Err(Error::nothing_fits("no probe's worst case is within --max-spend"))
        }
        _ => Ok(()),
    }
}

impl Args {
    pub fn run(self) -> Result<()> {
        let (mut question, backend) = self.question.load_to_run(|job| {
            self.probing.apply(job);
            self.cloud.apply(job);
            // A `share` is for probes that the user shortens. Without steps, these run in full.
            if job.execution.steps.is_none() {
                job.probing.share = 1.0;
            }
        })?;
        if let Some(answered) = why::answer(&self.question, &question) {
            return answered;
        }
        if self.dry_run {
            return output::print(&decide(&question)?.1);
        }
        let catalog = question.catalog.clone();
        let session = Session::new(&question.job, &catalog, question.folder(), backend)?;
        let mut store = Store::open(&self.question.store.path()?)?;
        let mut open = launch::open_tasks(&store, Some(&question.job.name))?;
        open.retain(|(task, _)| task.order.purpose == Purpose::Probe);

        let (mut orders, text) = decide(&question)?;
        if orders.is_empty() && open.is_empty() {
            output::tell(&text);
            return conclude(Stop::Done, &[], Dollars(0.0), &question, self.question.output.format);
        }
        let first_round = orders.len();
        orders.retain(|order| {
            open.iter().all(|(task, _)| task.order.configuration != order.configuration)
        });
        let planned = orders.iter().chain(open.iter().map(|(task, _)| &task.order));
        planned.clone().try_for_each(Order::require_price)?;
        let spend = self
            .max_spend
            .unwrap_or(planned.fold(Dollars(0.0), |sum, order| sum + order.worst_cost()));
        let resumed = if open.is_empty() {
            String::new()
        } else {
            format!(" {} under way will be waited for.", count(open.len(), "probe"))
        };
        output::tell(&format!(
            "{text}\nCap:    {spend} on {backend} for this command, later probes included.{resumed}\n"
        ));
        cloud::announce(&session, &question.job, &orders)?;
        self.consent.ask("Run them?")?;
        let _lock = session.lock(&store, Purpose::Probe)?;
        if !session.creates_nodes() {
            output::tell(
                "If this is interrupted, running probes go on: `mpick probe` resumes, `mpick cleanup` ends them.",
            );
        }

        let made = question.evidence.probes();
        let allowed =
            question.job.probing.budget.map(|count| (count as usize).saturating_sub(made));
        let limits = Limits {
            spend,
            probes: allowed.unwrap_or(first_round + MOST_LATER_PROBES),
            detach: self.detach,
        };
        let excluded = question.job.search.exclude.clone();
        let next = |store: &mut Store, scarce: &[String]| {
            question.job.search.exclude = [&excluded, scarce].concat();
            question.refresh(store).and_then(|()| Ok(decide(&question)?.0))
        };
        let probed = launch::probe(&session, &mut store, limits, next, |event| match event {
            Event::Started(task) => output::tell(&format!(
                "Probing {}, for up to {}",
                task.order.configuration, task.order.limit
            )),
            Event::Ended(outcome) => outcomes::tell(outcome),
        });
        let (stop, outcomes) = session.close(&mut store, probed)?;
        conclude(stop, &outcomes, session.overhead(&store)?, &question, self.question.output.format)
    }
}
