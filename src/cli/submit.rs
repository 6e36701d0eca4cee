use crate::cli::common::cloud::{self, CloudArgs};
use crate::cli::common::consent::YesArg;
use crate::cli::common::outcomes;
use crate::cli::common::output::{self, Format};
use crate::cli::common::pick::LimitArg;
use crate::cli::common::placing::{PlaceArg, place};
use crate::cli::common::question::{Question, QuestionArgs, hide_if_offline};
use crate::cli::common::run_records::print_runs;
use crate::cli::common::why;
use crate::error::{Error, Result};
use crate::job::BackendName;
use crate::launch::full_run::Choices;
use crate::launch::{self, Outcome, Purpose, Session, Task};
use crate::runs::Store;
use crate::units::Dollars;

/// Run the full job on the pick, and record how the forecast compared
#[derive(clap::Args)]
#[command(
    mut_args = hide_if_offline,
    after_help = "Examples:\n  mpick submit --dry-run\n  mpick submit --backend slurm --deadline 6h --detach"
)]
pub struct Args {
    /// Print the script that would run, and start no job
    #[arg(long)]
    dry_run: bool,
    /// Start the job and return; `mpick status` collects it
    #[arg(long)]
    detach: bool,
    /// Start another run, though one is under way
    #[arg(long)]
    again: bool,
    /// Profile the run, and warn of noise while it goes on
    #[arg(long)]
    profile: bool,
    /// The most to spend [default: the worst case that is shown]
    #[arg(long, value_name = "DOLLARS")]
    max_spend: Option<Dollars>,
    #[command(flatten)]
    placing: PlaceArg,
    #[command(flatten)]
    cloud: CloudArgs,
    #[command(flatten)]
    consent: YesArg,
    #[command(flatten)]
    limit: LimitArg,
    #[command(flatten)]
    question: QuestionArgs,
}

/// The job's open full runs. One of an earlier version is collected, and is not this run.
fn own_runs(session: &Session, store: &mut Store, question: &Question) -> Result<Vec<Task>> {
    let (own, earlier): (Vec<_>, Vec<_>) = (session.resume(store, Purpose::Full)?.into_iter())
        .partition(|task| !question.has_changed_since(&task.fingerprint));
    for task in earlier {
        let under_way = "a run of this job as it was before is under way; --again starts another";
        outcomes::tell(&launch::check_on(store, &task, true)?.1.ok_or(Error::failed(under_way))?);
        session.remove_idle_clusters(store)?;
    }
    Ok(own)
}

impl Args {
    fn choices(&self, session: &Session, question: &Question) -> Result<Choices> {
        let has_limit = self.limit.time_limit.is_some();
        Choices::under(self.max_spend, has_limit, session, self.limit.orders(question)?)
    }

    /// What may be run, best first, and the most that may be spent, once the user has agreed.
    fn agree(
        &self,
        session: &Session,
        question: &Question,
        backend: BackendName,
    ) -> Result<Choices> {
        let mut choices = self.choices(session, question)?;
        let Choices { orders, spend } = &mut choices;
        output::tell(&orders[0].prospect());
        if let Some(bound) = orders[0].bound {
            output::tell(&format!("It is cut off after {bound} at the latest."));
        }
        place(question, &mut orders[0]);
        if session.creates_nodes() {
            let others = orders[1..]
                .iter()
                .map(|order| format!(" If there is no room: {}.", order.configuration));
            output::tell(&format!(
                "Cap:    {spend}; the run is cut off after {}.{}",
                orders[0].limit,
                others.collect::<String>()
            ));
        }
        cloud::announce(session, &question.job, orders)?;
        self.consent.ask(&format!("Run it on {backend}?")).map(|()| choices)
    }

    /// `None` if the run is left to go on alone.
    fn follow(&self, session: &Session, store: &mut Store, task: Task) -> Result<Option<Outcome>> {
        let afterwards = match task.site.cluster() {
            _ if self.detach => " `mpick status` collects it.",
            Some(_) => "",
            None => " If this is interrupted, it goes on: `mpick status` collects it.",
        };
        output::tell(&format!("Its folder is {}.{afterwards}", task.folder.display()));
        (!self.detach).then(|| session.wait(store, &mut vec![task])).transpose()
    }

    pub fn run(self) -> Result<()> {
        let (question, backend) = self.question.load_to_run(|job| {
            self.cloud.apply(job);
            self.placing.apply(job);
            job.execution.profile = self.profile.then_some(true).or(job.execution.profile);
        })?;
        if let Some(answered) = why::answer(&self.question, &question) {
            return answered;
        }
        let session = Session::new(&question.job, &question.catalog, question.folder(), backend)?;
        if self.dry_run {
            let mut order = self.choices(&session, &question)?.orders.remove(0);
            place(&question, &mut order);
            output::tell(&format!(
                "{} This would run on {backend}, in a fresh copy of the job's files:",
                order.prospect()
            ));
            return output::print_script(&session.script(&order)?);
        }
        let mut store = Store::open(&self.question.store.path()?)?;
        // A run is in the store only once its nodes are up, which can take many minutes.
        let starting = (!self.again).then(|| session.lock(&store, Purpose::Full)).transpose()?;
        let running =
            if self.again { Vec::new() } else { own_runs(&session, &mut store, &question)? };
        let task = match running.into_iter().next() {
            None => {
                let choices = self.agree(&session, &question, backend)?;
                choices.start(&session, &mut store, |next| place(&question, next))
            }
            Some(task) => {
                output::tell(
                    "A run of this job is under way or not yet collected, so no other is started; --again starts one.",
                );
                Ok(task)
            }
        };
        drop(starting);
        let followed = task.and_then(|task| self.follow(&session, &mut store, task));
        let format = self.question.output.format;
        let Some(outcome) = session.close(&mut store, followed)? else {
            return if format == Format::Table { Ok(()) } else { print_runs(&[], format) };
        };
        outcomes::tell_of_profile(&outcome);
        let outcomes = [outcome];
        if outcomes[0].run.is_err() && outcomes[0].trouble().is_none() && format != Format::Table {
            output::warn(&outcomes::line(&outcomes[0]));
        }
        match (format, outcomes[0].trouble()) {
            (Format::Table, None) => output::print(&format!(
                "{}\nNext: `mpick recommend` ranks the configurations again.",
                outcomes::line(&outcomes[0])
            ))?,
            (Format::Table, Some(_)) => {}
            _ => print_runs(&outcomes::records(&outcomes), format)?,
        }
        outcomes[0].trouble().map_or(Ok(()), |_| Err(Error::failed(outcomes[0].report())))
    }
}
