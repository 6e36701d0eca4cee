//! The sentences under a recommendation's table.

use super::answer::Answer;
use super::records::Rates;
use super::table::NOTABLE_RISK;
use super::{profiled, rival};
use crate::advice::{Basis, THRIFTY, Tried};
use crate::catalog::{Fabric, LOCAL, Market};
use crate::cli::common::output::count;
use crate::cli::common::prices;
use crate::cli::common::question::Question;
use crate::cli::plan;
use crate::figures::{three_digits, whole_percent};
use crate::job::{CloudName, Goal, Objective};
use crate::space::Space;
use std::collections::{BTreeMap, BTreeSet};

/// The configurations that have finished and yet are not ranked, with the reasons.
fn timed_but_left_out(question: &Question, space: &Space) -> Option<String> {
    let timed = question.evidence.timed().filter(|own| own.is_current());
    let mut by_reason = BTreeMap::<String, BTreeSet<&str>>::new();
    for Tried { configuration, .. } in timed {
        let kind = question.catalog.find(&configuration.instance_type);
        if let Some(reason) =
            kind.and_then(|kind| space.why_not_offered(&question.job, configuration, kind))
        {
            by_reason.entry(reason).or_default().insert(&configuration.instance_type);
        }
    }
    let groups = by_reason.iter().take(3).map(|(reason, types)| {
        format!("{} ({reason})", types.iter().copied().take(3).collect::<Vec<_>>().join(", "))
    });
    let groups: Vec<String> = groups.collect();
    (!groups.is_empty()).then(|| {
        format!("Runs on {} inform the forecast, but are not ranked.", groups.join(" and "))
    })
}

impl Answer<'_> {
    pub(super) fn why(&self) -> Option<String> {
        self.pick()?;
        rival::why_it_wins(self.rows(), &self.space.candidates, self.question.job.goal.objective)
    }

    pub(super) fn limit(&self) -> Option<String> {
        profiled::what_limits(&self.question.evidence, self.picked()?)
    }

    fn how_to_run(&self) -> &'static str {
        let Some(kind) =
            self.picked().map(|pick| pick.kind).filter(|_| self.question.has_job_file())
        else {
            return "`mpick init` writes the job file for `mpick submit`";
        };
        if self.question.job.execution.backend.is_some() || kind.name == LOCAL {
            "`mpick submit`"
        } else if kind.provider.parse::<CloudName>().is_ok() {
            "`mpick submit --backend cloud` or `mpick export`"
        } else {
            "`mpick export` writes a script"
        }
    }

    pub(super) fn next(&self) -> Option<String> {
        let named = |i: usize| &self.space.candidates[i].configuration;
        let (verdict, run) = (plan::verdict(&self.plan, self.question), self.how_to_run());
        let probe = self.plan.probes.first().filter(|_| self.plan.is_worth_probing());
        match (self.pick(), probe) {
            (None, _) if self.has_only_probes() => Some(format!(
                "No run has finished yet, so there is nothing to rank. Time the probes, and {}.",
                plan::feedback(self.question)
            )),
            (_, Some(_)) if self.plan.first_round.is_some() => {
                Some("Finish the first round; `mpick plan` lists what is left of it.".to_owned())
            }
            (None, Some(probe)) => Some(format!(
                "Probe {}, as `mpick plan` shows; it may yet fit.",
                named(probe.candidate)
            )),
            (_, Some(probe)) => {
                Some(format!("Probe {}, as `mpick plan` shows. {verdict}", named(probe.candidate)))
            }
            (Some(pick), None) if pick.basis == Basis::Measured => {
                Some(format!("Run the job on the pick ({run}). {verdict}"))
            }
            (Some(_), None) => Some(format!(
                "Run the job on the pick ({run}); its time will confirm the forecast. {verdict}"
            )),
            (None, None) => None,
        }
    }

    fn nodes(&self) -> Option<String> {
        let pick = &self.picked()?.configuration;
        let searched = || self.space.candidates.iter().map(|own| own.configuration.nodes);
        let is_at_edge =
            searched().max() == Some(pick.nodes) && searched().min() != Some(pick.nodes);
        let edge = "The pick has the most nodes in the search; --nodes can try more.";
        let scaling = self.scaling.map(|own| {
            let near =
                format!("stay within {} of their least", whole_percent(f64::from(THRIFTY) - 1.0));
            let thrifty = match (own.thrifty_from, own.thrifty_nodes) {
                (None, 1) => "be least on 1 node".to_owned(),
                (None, most) => format!("{near} up to {most} nodes"),
                (Some(fewest), most) if fewest == most => format!("be least on {most} nodes"),
                (Some(fewest), most) => format!("{near} from {fewest} to {most} nodes"),
            };
            format!(
                "On {}, a run's node-hours should {thrifty}{}{}.",
                pick.instance_type,
                own.wasteful_nodes
                    .map_or(String::new(), |nodes| format!(", and double by {nodes}")),
                own.fastest_nodes
                    .map_or(String::new(), |nodes| format!("; more than {nodes} gain no time")),
            )
        });
        let sentences: Vec<_> =
            scaling.as_deref().into_iter().chain(is_at_edge.then_some(edge)).collect();
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }

    fn risk(&self) -> Option<String> {
        let pick = self.pick().filter(|pick| pick.failure_chance >= NOTABLE_RISK)?;
        let cause = match pick.may_lack_memory {
            true => "as the job has not run in so little memory; declare its memory under [needs]",
            false => "judging by the runs that failed or were cut off",
        };
        let chance = whole_percent(pick.failure_chance.into());
        Some(format!("The pick has a {chance} chance of failing, {cause}."))
    }

    fn rate(&self) -> Option<String> {
        let (pick, work) = (self.pick()?, self.question.evidence.work_done.as_ref()?);
        let (own, unit) = (Rates::of(pick, work), &work.unit);
        let mut said = format!("The pick does about {} {unit} a day", three_digits(own.per_day));
        if let Some(per_dollar) = own.per_dollar {
            said += &format!(" and {} {unit} a dollar", three_digits(per_dollar));
            if self.question.job.goal.objective != Objective::Cost {
                said += "; --objective cost finds the most for a dollar";
            }
        }
        Some(said + ".")
    }

    fn build(&self) -> Option<String> {
        let (arch, question) = (self.picked()?.kind.arch, self.question);
        let kinds = question.evidence.timed().map(|own| &own.configuration.instance_type);
        let mut built = kinds.filter_map(|name| question.catalog.find(name)).map(|kind| kind.arch);
        let other = built.clone().next().filter(|_| built.all(|own| own != arch))?;
        question.job.needs.arch.is_none().then(|| {
            format!(
                "The job has run only on {other}, and the pick needs a build for {arch}; \
                 --arch {other} keeps to what you have."
            )
        })
    }

    fn spot(&self) -> Option<String> {
        let (pick, spot) = (self.picked()?, &self.question.job.execution.spot);
        let run = self.pick()?.seconds[1];
        (pick.market() == Market::Spot && spot.restart.is_none()).then(|| {
            format!(
                "With no `restart` under [spot], a reclaimed node loses the whole run. At a risk of \
                 {:.1}% a node-hour, it should take {} in all.",
                100.0 * spot.risk,
                pick.elapsed(run)
            )
        })
    }

    /// Only for a count of runs that the user gave.
    fn total(&self) -> Option<String> {
        let runs = self.question.job.goal.planned_runs;
        let cost = self.pick()?.cost.filter(|cost| cost[1].0 > 0.0)?[1] * f64::from(runs);
        (runs > 1 && runs != Goal::default().planned_runs).then(|| {
            format!("About {cost} for {runs} runs. `mpick budget` fits them to a quota, and weighs spot.")
        })
    }

    /// Names the types with a fabric that lack only a price, since those are what one misses.
    fn types(&self) -> Option<String> {
        let excluded = Some(&self.space.excluded).filter(|own| !own.is_empty())?;
        let is_missed = |name: &&str| {
            self.question.catalog.find(name).is_some_and(|kind| {
                kind.fabric != Fabric::Ethernet
                    && kind.prices.is_empty()
                    && !self.space.is_outside(kind)
            })
        };
        let missed = excluded.iter().map(|own| own.instance_type.as_str()).find(is_missed);
        let missed = missed.map_or(String::new(), |name| {
            format!(" {name} has a fast network but no known price; --catalog can give it one.")
        });
        Some(format!(
            "{} left out; --why TYPE gives the reason.{missed}",
            count(excluded.len(), "type")
        ))
    }

    /// Each with its label.
    pub fn remarks(&self) -> impl Iterator<Item = (&'static str, String)> {
        let (question, space) = (self.question, self.space);
        let prices =
            prices::sources(self.shown().iter().map(|row| &space.candidates[row.candidate]));
        let prices = format!("{prices}. Boot time and minimum billing are included.");
        let remarks = [
            ("Why", self.why()),
            ("Rate", self.rate()),
            ("Nodes", self.nodes()),
            ("Limit", self.limit()),
            (
                "Memory",
                self.picked().and_then(|pick| profiled::measured_memory(&question.job, pick)),
            ),
            ("Risk", self.risk()),
            ("Build", self.build()),
            ("Spot", self.spot()),
            ("Total", self.total()),
            ("Next", self.next()),
            (
                "Steps",
                plan::shortening(&self.plan, question).filter(|_| self.plan.is_worth_probing()),
            ),
            ("Prices", (!self.shown().is_empty()).then_some(prices)),
            ("Types", self.types()),
            ("Also", timed_but_left_out(question, space)),
            ("Runs", question.credit.map(str::to_owned)),
        ];
        remarks.into_iter().filter_map(|(label, text)| Some((label, text?)))
    }
}
