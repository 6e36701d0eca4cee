use crate::advice::{Advisor, Basis, Effect, Mark, Plan, Ranking, Recommendation, Row};
use crate::catalog::Market;
use crate::cli::common::output::{self, Format, count, labelled, rounded};
use crate::cli::common::question::{Question, QuestionArgs};
use crate::cli::common::reasons;
use crate::cli::plan::{self, ProbeRecord};
use crate::configuration::Configuration;
use crate::error::{Error, Result};
use crate::space::{Candidate, Exclusion, Space};
use crate::units::{Dollars, DollarsPerHour, Seconds};
use serde::Serialize;

/// A smaller chance of failing is not worth a note in the table.
const NOTABLE_RISK: f32 = 0.1;
const CSV_COLUMNS: [&str; 8] =
    ["instance_type", "nodes", "ranks", "seconds", "seconds_low", "seconds_high", "cost", "basis"];
pub const HEADINGS: [&str; 10] = [
    "instance type",
    ">nodes",
    ">ranks",
    ">time",
    "80% range",
    ">cost",
    "80% range",
    "basis",
    ">best",
    "",
];

/// Rank the configurations from the job's runs
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mpick recommend --example cmaq\n  \
                        mpick recommend --runs timings.csv --objective cost --deadline 90m")]
pub struct Args {
    /// List every configuration, not a shortlist
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    question: QuestionArgs,
}

#[derive(Serialize)]
struct RowRecord<'a> {
    #[serde(flatten)]
    configuration: &'a Configuration,
    seconds: Seconds,
    seconds_low: Seconds,
    seconds_high: Seconds,
    cost: Option<Dollars>,
    cost_low: Option<Dollars>,
    cost_high: Option<Dollars>,
    basis: Basis,
    runs: usize,
    chance_best: f64,
    failure_chance: f64,
    tie: bool,
    within_limits: bool,
    marks: &'a [Mark],
    provider: &'a str,
    region: Option<&'a str>,
    market: Market,
    price_per_hour: Option<DollarsPerHour>,
    price_date: Option<&'a str>,
    ranks_per_node: u32,
    quota_vcpus: u64,
}

#[derive(Serialize)]
struct EffectRecord<'a> {
    factor: &'a str,
    levels: &'a [String; 2],
    time_ratio: f64,
    time_ratio_low: f64,
    time_ratio_high: f64,
}

#[derive(Serialize)]
struct Record<'a> {
    ranking: Vec<RowRecord<'a>>,
    excluded: &'a [Exclusion],
    nearest_miss: Option<RowRecord<'a>>,
    why: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    limit: Option<String>,
    next: Option<String>,
    effects: Vec<EffectRecord<'a>>,
    probes: Vec<ProbeRecord<'a>>,
    worth_probing: bool,
}

pub struct Answer<'a> {
    question: &'a Question,
    space: &'a Space<'a>,
    /// Absent when there are no timings.
    recommendation: Option<Recommendation>,
    pub ranking: Option<Ranking>,
    pub effects: Vec<Effect>,
    pub plan: Plan,
}

fn record<'a>(row: &'a Row, candidates: &'a [Candidate]) -> RowRecord<'a> {
    let candidate = &candidates[row.candidate];
    let cost = |end: usize| row.cost.map(|cost| cost[end]);
    RowRecord {
        configuration: &candidate.configuration,
        seconds: row.seconds[1],
        seconds_low: row.seconds[0],
        seconds_high: row.seconds[2],
        cost: cost(1),
        cost_low: cost(0),
        cost_high: cost(2),
        basis: row.basis,
        runs: row.runs,
        chance_best: rounded(row.chance_best),
        failure_chance: rounded(row.failure_chance),
        tie: row.ties_with_pick,
        within_limits: row.is_within_limits,
        marks: &row.marks,
        provider: &candidate.kind.provider,
        region: candidate.price.and_then(|price| price.region.as_deref()),
        market: candidate.market(),
        price_per_hour: candidate.tariff.map(|tariff| tariff.hourly()),
        price_date: candidate.price.and_then(|price| price.date.as_deref()),
        ranks_per_node: candidate.configuration.ranks_per_node(),
        quota_vcpus: candidate.quota_vcpus(),
    }
}

fn notes(row: &Row, candidate: &Candidate) -> String {
    let ends = row.marks.iter().filter(|mark| **mark != Mark::Front || row.marks.len() == 1);
    let risk = match row.failure_chance {
        1.0.. => Some("did not finish".to_owned()),
        chance @ NOTABLE_RISK.. => Some(format!("{:.0}% may fail", 100.0 * chance)),
        _ => None,
    };
    let notes = (row.ties_with_pick.then(|| "tie".to_owned()).into_iter())
        .chain(ends.map(Mark::to_string))
        .chain(risk)
        .chain((candidate.market() == Market::Spot).then(|| Market::Spot.to_string()))
        .chain((!row.is_within_limits).then(|| "over limit".to_owned()))
        .chain(Some(candidate.configuration.levels_text()).filter(|levels| !levels.is_empty()));
    notes.collect::<Vec<_>>().join(", ")
}

pub fn cells(rows: &[Row], candidates: &[Candidate]) -> Vec<Vec<String>> {
    let cells = rows.iter().map(|row| {
        let (candidate, [low, time, high]) = (&candidates[row.candidate], row.seconds);
        let Configuration { instance_type, nodes, ranks, .. } = &candidate.configuration;
        let range = |[low, _, high]: [Dollars; 3]| format!("{low}-{high}").replace('$', "");
        vec![
            instance_type.clone(),
            nodes.to_string(),
            ranks.to_string(),
            time.to_string(),
            format!("{low}-{high}"),
            row.cost.map_or("unknown".to_owned(), |cost| cost[1].to_string()),
            row.cost.filter(|cost| cost[2].0 > 0.0).map_or(String::new(), range),
            row.basis.to_string(),
            match row.chance_best {
                ..0.005 => "<1%".to_owned(),
                chance => format!("{:.0}%", 100.0 * chance),
            },
            notes(row, candidate),
        ]
    });
    cells.collect()
}

impl<'a> Answer<'a> {
    pub fn new(
        question: &'a Question,
        space: &'a Space,
        advisor: Option<&Advisor>,
        all: bool,
    ) -> Self {
        let (recommendation, ranking, effects, plan) = Default::default();
        let mut answer = Self { question, space, recommendation, ranking, effects, plan };
        match advisor.inspect(|advisor| reasons::warn_of_runs(question, advisor)) {
            Some(advisor) if advisor.has_timings() => {
                let ranking = answer.ranking.insert(advisor.ranking());
                answer.recommendation = Some(advisor.recommend(ranking, all));
                answer.effects = advisor.effects(ranking);
                answer.plan = advisor.plan_after(ranking);
            }
            Some(advisor) => answer.plan = advisor.plan(),
            None => {}
        }
        answer
    }

    fn rows(&self) -> &[Row] {
        self.recommendation.as_ref().map_or(&[], |own| &own.rows)
    }

    fn pick(&self) -> Option<&Row> {
        self.recommendation.as_ref().filter(|own| own.anything_fits)?.rows.first()
    }

    fn nearest_miss(&self) -> Option<&Row> {
        self.recommendation.as_ref()?.nearest_miss.as_ref()
    }

    fn has_only_probes(&self) -> bool {
        self.recommendation.is_none() && !self.plan.probes.is_empty()
    }

    fn is_at_edge(&self) -> bool {
        let nodes = || self.space.candidates.iter().map(|candidate| candidate.configuration.nodes);
        let own = self.picked().map(|pick| pick.configuration.nodes);
        own == nodes().max() && own != nodes().min()
    }

    fn why(&self) -> Option<String> {
        self.pick().and_then(|_| reasons::why_it_wins(self.rows(), &self.space.candidates))
    }

    fn picked(&self) -> Option<&Candidate<'_>> {
        self.pick().map(|pick| &self.space.candidates[pick.candidate])
    }

    fn limit(&self) -> Option<String> {
        reasons::what_limits(&self.question.evidence, self.picked()?)
    }

    fn next(&self) -> Option<String> {
        let named = |i: usize| &self.space.candidates[i].configuration;
        let verdict = plan::verdict(&self.plan, self.question);
        let probe = self.plan.probes.first().filter(|_| self.plan.is_worth_probing());
        match (self.pick(), probe) {
            (None, _) if self.has_only_probes() => Some(format!(
                "No run has finished yet, so there is nothing to rank. Time the probes, and {}.",
                plan::feedback(self.question)
            )),
            (_, Some(_)) if self.plan.first_round.is_some() => {
                Some("Finish the first round; `mpick plan` lists what is left of it.".to_owned())
            }
            (_, Some(probe)) => Some(format!("Probe {}. {verdict}", named(probe.candidate))),
            (Some(pick), None) if pick.basis == Basis::Measured => {
                Some(format!("Run the job on the pick. {verdict}"))
            }
            (Some(_), None) => Some(format!(
                "Run the job on the pick, and import its time to confirm the forecast. {verdict}"
            )),
            (None, None) => None,
        }
    }

    pub fn name(&self) -> &str {
        Some(self.question.job.name.as_str()).filter(|name| !name.is_empty()).unwrap_or("The job")
    }

    pub fn title(&self) -> String {
        format!(
            "{} of {}, from {}",
            reasons::objective(&self.question.job.goal, self.pick()),
            count(self.space.candidates.len(), "configuration"),
            count(self.question.runs.len(), "run"),
        )
    }

    pub fn shown(&self) -> &[Row] {
        match self.nearest_miss() {
            Some(miss) if self.rows().is_empty() => std::slice::from_ref(miss),
            _ => self.rows(),
        }
    }

    /// Each with its label.
    pub fn remarks(&self) -> impl Iterator<Item = (&'static str, String)> {
        let (question, space) = (self.question, self.space);
        let prices =
            reasons::prices(self.shown().iter().map(|row| &space.candidates[row.candidate]));
        let prices = format!("{prices}. Boot time and minimum billing are included.");
        let left_out =
            count(space.excluded.len(), "type") + " left out; --why TYPE gives the reason.";
        let edge = "The pick has the most nodes in the search; --nodes can try more.";
        let remarks = [
            ("Why", self.why()),
            ("Limit", self.limit()),
            (
                "Memory",
                self.picked().and_then(|pick| reasons::measured_memory(&question.job, pick)),
            ),
            ("Next", self.next()),
            ("Prices", (!self.shown().is_empty()).then_some(prices)),
            ("Types", (!space.excluded.is_empty()).then_some(left_out)),
            ("Nodes", self.is_at_edge().then(|| edge.to_owned())),
            ("Also", reasons::timed_but_left_out(question, space)),
            ("Runs", question.credit.map(str::to_owned)),
        ];
        remarks.into_iter().filter_map(|(label, text)| Some((label, text?)))
    }

    fn text(&self) -> String {
        if self.recommendation.is_none() {
            let plan = plan::text(&self.plan, self.question, self.space);
            return format!(
                "No run has finished yet, so there is nothing to rank. Probe these first:\n\n{plan}"
            );
        }
        let rows = cells(self.shown(), &self.space.candidates);
        let line =
            |(label, text): (&str, String)| labelled(&format!("{:7}", format!("{label}:")), &text);
        let blocks = [
            Some(labelled(&format!("{}:", self.name()), &self.title())),
            (!rows.is_empty()).then(|| output::table(&HEADINGS, rows)),
            (!self.effects.is_empty()).then(|| reasons::effects_table(&self.effects)),
            Some(self.remarks().map(line).collect::<Vec<_>>().join("\n")),
        ];
        blocks.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
    }

    fn print(&self, format: Format) -> Result<()> {
        let candidates = &self.space.candidates;
        let ranking: Vec<_> = self.rows().iter().map(|row| record(row, candidates)).collect();
        let ranked = self.rows().iter().map(|row| &candidates[row.candidate]);
        crate::cli::common::old_prices::warn_in(format, ranked);
        let effects = self.effects.iter().map(|effect| EffectRecord {
            factor: &effect.factor.name,
            levels: &effect.factor.levels,
            time_ratio: rounded(effect.ratio),
            time_ratio_low: rounded(effect.low),
            time_ratio_high: rounded(effect.high),
        });
        match format {
            Format::Table if self.recommendation.is_none() && self.plan.probes.is_empty() => Ok(()),
            Format::Table => output::print(&self.text()),
            Format::Csv => {
                if self.has_only_probes() {
                    output::tell("There is nothing to rank yet; `mpick plan` says what to probe.");
                }
                output::print_csv(&CSV_COLUMNS, &ranking)
            }
            Format::Json => output::print_json(&Record {
                ranking,
                excluded: &self.space.excluded,
                nearest_miss: self.nearest_miss().map(|row| record(row, candidates)),
                why: self.why(),
                limit: self.limit(),
                next: self.next(),
                effects: effects.collect(),
                probes: plan::records(&self.plan, candidates),
                worth_probing: self.plan.is_worth_probing(),
            }),
        }
    }

    /// The error that goes with an answer that has no pick and no first round.
    pub fn shortfall(&self) -> Option<Error> {
        if self.pick().is_some() || self.has_only_probes() {
            return None;
        }
        let Some(miss) = self.nearest_miss() else {
            return Some(match self.space.candidates[..] {
                [] => reasons::nothing_can_run(self.question, self.space),
                _ => Error::nothing_fits(
                    "no run has finished on any configuration in this search; widen it",
                ),
            });
        };
        let (candidate, goal) = (&self.space.candidates[miss.candidate], self.question.job.goal);
        let cost = miss.cost.map_or("an unknown sum".to_owned(), |cost| cost[2].to_string());
        let limits = [
            goal.deadline.map(|d| format!("deadline of {d}")),
            goal.budget.map(|b| format!("budget of {b}")),
        ];
        Some(Error::nothing_fits(format!(
            "nothing fits the {}. The nearest miss is {}: at the upper end {} with boot and waiting, for {cost}. \
             Ease the limit, widen the search, or probe to narrow the ranges.",
            limits.into_iter().flatten().collect::<Vec<_>>().join(" and the "),
            candidate.configuration,
            miss.seconds[2] + candidate.kind.boot + goal.wait,
        )))
    }
}

impl Args {
    pub fn run(self) -> Result<()> {
        let question = self.question.load(|_| {})?;
        let space = question.space()?;
        if let Some(name) = &self.question.why {
            return reasons::print_why(name, &question, &space, self.question.output.format);
        }
        let answer = Answer::new(&question, &space, question.advisor(&space).as_ref(), self.all);
        answer.print(self.question.output.format)?;
        answer.shortfall().map_or(Ok(()), Err)
    }
}
