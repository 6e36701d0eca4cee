//! The plan file. Each value is checked as it is read, so that an error points at its line.

mod campaign;

use super::calendar::{MONTHS_A_YEAR, Period};
use super::plan::{
    Campaign, Category, Cost, Data, HeadNode, MOST_RUNS, Overhead, Payer, Payment, Plan, Uptime,
};
use super::values::{Change, Count, Days, Months, Rate};
use crate::error::{Error, Result, did_you_mean};
use crate::toml_file::{Filled, Many, One, Source, UpTo, many, one};
use crate::units::{Dollars, Gib};
use crate::worded::{alike, worded};
use campaign::CampaignTable;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use toml::Spanned;

const MOST_YEARS: u32 = 10;
const MOST_CAMPAIGNS: usize = 50;
const MOST_COSTS: usize = 100;

type Quota = One<Count<1, 1_000_000_000>>;
type When = Option<Spanned<One<Days>>>;

worded! {
    Interval as "interval" {
        Month = "month" | "monthly",
        Year = "year" | "yearly",
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PlanFile {
    title: Option<One<Filled>>,
    start: One<Days>,
    years: Option<One<Count<1, MOST_YEARS>>>,
    end: When,
    funds: Option<One<Dollars>>,
    contingency: Option<One<Rate>>,
    reruns: Option<One<Rate>>,
    price_change: Option<One<Change>>,
    overhead: Option<One<Rate>>,
    #[serde(default)]
    overhead_on: BTreeMap<Category, One<Rate>>,
    quota: Option<Quota>,
    region: Option<One<Filled>>,
    price_factor: Option<One<UpTo<10>>>,
    catalog: Option<Many<PathBuf>>,
    storage_per_gb_month: Option<One<Dollars>>,
    egress_per_gb: Option<One<Dollars>>,
    head_node: Option<HeadNodeTable>,
    #[serde(default, alias = "campaigns")]
    campaign: Vec<Spanned<CampaignTable>>,
    #[serde(default)]
    data: Vec<Spanned<DataTable>>,
    #[serde(default, alias = "costs")]
    cost: Vec<CostTable>,
    #[serde(default)]
    spent: Vec<Spanned<SpentTable>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct HeadNodeTable {
    #[serde(rename = "type", alias = "instance_type")]
    kind: Spanned<One<Filled>>,
    region: Option<One<Filled>>,
    up: Option<One<Uptime>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DataTable {
    size: Option<One<Gib>>,
    egress: Option<One<Gib>>,
    from: When,
    keep: Option<One<Months>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CostTable {
    name: One<Filled>,
    amount: One<Dollars>,
    category: Option<One<Category>>,
    every: Option<One<Interval>>,
    from: When,
    by: When,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SpentTable {
    date: Spanned<One<Days>>,
    amount: Option<One<Dollars>>,
    category: Option<One<Category>>,
    campaign: Option<One<Filled>>,
    runs: Option<One<Count<0, MOST_RUNS>>>,
    #[serde(default)]
    complete: bool,
}

fn text(value: Option<One<Filled>>) -> Option<String> {
    one(value).map(|filled| filled.0)
}

fn rate(value: Option<One<Rate>>) -> Option<f64> {
    one(value).map(|rate| rate.0)
}

fn size(value: Option<One<Gib>>) -> Gib {
    one(value).unwrap_or_default()
}

/// What a table needs to know of the file around it.
struct Reader<'a> {
    source: Source<'a>,
    period: Period,
}

impl Reader<'_> {
    fn path(&self, path: PathBuf) -> PathBuf {
        self.source.path.parent().unwrap_or(Path::new("")).join(path)
    }

    /// The part of a day or month that is within the plan.
    fn days(&self, when: &Spanned<One<Days>>) -> Result<Period> {
        let (days, Period { first, last }) = (when.get_ref().0.0, self.period);
        if days.overlap(self.period).0 == 0.0 {
            let cause = format!("this is outside the plan, which runs from {first} to {last}");
            return Err(self.source.at(when.span().start, &cause));
        }
        Ok(Period { first: days.first.max(first), last: days.last.min(last) })
    }

    fn period(&self, from: &When, by: &When) -> Result<Period> {
        let days = |when: &When| when.as_ref().map_or(Ok(self.period), |when| self.days(when));
        let period = Period { first: days(from)?.first, last: days(by)?.last };
        match by.as_ref().filter(|_| period.last < period.first) {
            Some(by) => Err(self.source.at(by.span().start, "`by` is before `from`; swap them")),
            None => Ok(period),
        }
    }

    fn data(&self, table: Spanned<DataTable>) -> Result<Data> {
        let (start, own) = (table.span().start, table.into_inner());
        if own.size.is_none() && own.egress.is_none() {
            return Err(self.source.at(start, "give its `size`, its `egress`, or both"));
        }
        Ok(Data {
            from: self.period(&own.from, &None)?.first,
            size: size(own.size),
            egress: size(own.egress),
            keep: one(own.keep).map(|months| months.0),
        })
    }

    /// One for each time that it is paid.
    fn costs(&self, own: CostTable) -> Result<Vec<Cost>> {
        let (whole, amount) = (self.period(&own.from, &own.by)?, own.amount.0);
        let on_first_day = |period: Period| (Period::day(period.first), amount);
        let payments = match one(own.every) {
            Some(Interval::Month) => vec![(whole, amount * whole.months())],
            Some(Interval::Year) => {
                whole.split(MONTHS_A_YEAR).into_iter().map(on_first_day).collect()
            }
            None if own.by.is_some() => vec![(whole, amount)],
            None => vec![on_first_day(whole)],
        };
        let (name, category) = (own.name.0.0, one(own.category).unwrap_or(Category::Other));
        let cost = |(period, amount)| Cost { name: name.clone(), category, amount, period };
        Ok(payments.into_iter().map(cost).collect())
    }

    fn payment(&self, table: Spanned<SpentTable>, campaigns: &[Campaign]) -> Result<Payment> {
        let (start, own) = (table.span().start, table.into_inner());
        let refuse = |cause: &str| Err(self.source.at(start, cause));
        let names = || campaigns.iter().map(|campaign| campaign.name.as_str());
        let (runs, category) = (one(own.runs).map_or(0, |runs| runs.0), one(own.category));
        let payer = match text(own.campaign) {
            Some(name) => match names().position(|known| alike(known, &name)) {
                Some(place) => Payer::Campaign(place),
                None => {
                    let hint = did_you_mean(&name, names());
                    return refuse(&format!("the plan has no campaign `{name}`{hint}"));
                }
            },
            None if runs > 0 => return refuse("say which `campaign` these runs are of"),
            None => Payer::Project,
        };
        if own.amount.is_none() && runs == 0 {
            return refuse("give the `amount` that was spent, the `runs` that were made, or both");
        }
        let is_for_probes = category == Some(Category::Probes);
        if runs > 0 && !is_for_probes && category.is_some_and(|own| own != Category::Compute) {
            return refuse(
                "`runs` go with the category compute or probes; give other costs their own [[spent]]",
            );
        }
        let usual = if payer == Payer::Project { Category::Other } else { Category::Compute };
        Ok(Payment {
            date: self.days(&own.date)?.first,
            category: category.unwrap_or(usual),
            amount: one(own.amount),
            payer,
            runs: if is_for_probes { 0 } else { runs },
            probes: if is_for_probes { runs } else { 0 },
            settles: own.complete.then(|| self.days(&own.date)).transpose()?.map(|days| days.last),
        })
    }
}

impl PlanFile {
    fn period(&self, source: Source) -> Result<Period> {
        let first = self.start.0.0.first;
        let of_years = |years: u32| Period::of_months(first, years as usize * MONTHS_A_YEAR);
        match (&self.years, &self.end) {
            (Some(years), None) => Ok(of_years(years.0.0)),
            (None, None) => {
                Err(Error::in_file(source.path, "give the plan's `years`, or its `end`"))
            }
            (Some(_), Some(end)) => {
                Err(source.at(end.span().start, "give `years` or `end`, not both"))
            }
            (None, Some(end)) => {
                let last = end.get_ref().0.0.last;
                let cause = format!("the end must be within {MOST_YEARS} years after the start");
                let period = of_years(MOST_YEARS).contains(last).then_some(Period { first, last });
                period.ok_or_else(|| source.at(end.span().start, &cause))
            }
        }
    }
}

impl Plan {
    /// Paths in the text are relative to the folder of `path`.
    pub fn parse(contents: &str, path: &Path) -> Result<Self> {
        let source = Source { text: contents, path };
        let file: PlanFile = source.parse("mpick init --budget")?;
        if file.campaign.len() > MOST_CAMPAIGNS || file.data.len().max(file.cost.len()) > MOST_COSTS
        {
            let limits = format!(
                "{MOST_CAMPAIGNS} campaigns, and {MOST_COSTS} each of [[cost]] and [[data]]"
            );
            return Err(Error::in_file(path, format!("a plan may have {limits}; merge some")));
        }
        let reader = Reader { source, period: file.period(source)? };
        let (mut campaigns, reruns) = (Vec::<Campaign>::new(), rate(file.reruns));
        for table in file.campaign {
            let (start, own) = (table.span().start, reader.campaign(table, reruns)?);
            if campaigns.iter().any(|other| alike(&other.name, &own.name)) {
                return Err(source
                    .at(start, &format!("two campaigns are called `{}`; rename one", own.name)));
            }
            campaigns.push(own);
        }
        let data = file.data.into_iter().map(|own| reader.data(own)).collect::<Result<Vec<_>>>()?;
        let costs =
            file.cost.into_iter().map(|own| reader.costs(own)).collect::<Result<Vec<_>>>()?;
        let spent = file.spent.into_iter().map(|own| reader.payment(own, &campaigns));
        let sizes = campaigns.iter().map(|own| [own.output, own.egress]);
        let sizes: Vec<_> = sizes.chain(data.iter().map(|own| [own.size, own.egress])).collect();
        let price = |stated: Option<One<Dollars>>, which: usize, key: &str| match one(stated) {
            None if sizes.iter().any(|sizes| sizes[which].0 > 0.0) => Err(Error::in_file(
                path,
                format!(
                    "the plan has data with no price; set `{key}` at the top, to 0 if it is free"
                ),
            )),
            stated => Ok(stated.unwrap_or_default()),
        };
        Ok(Self {
            title: text(file.title),
            period: reader.period,
            months: reader.period.months(),
            funds: one(file.funds),
            contingency: rate(file.contingency).unwrap_or(0.0),
            price_change: one(file.price_change).map_or(0.0, |change| change.0),
            overhead: Overhead {
                default: rate(file.overhead).unwrap_or(0.0),
                rates: file.overhead_on.into_iter().map(|(of, rate)| (of, rate.0.0)).collect(),
            },
            quota: one(file.quota).map(|quota| quota.0),
            region: text(file.region),
            price_factor: one(file.price_factor).map(|factor| factor.0),
            catalogs: many(file.catalog).into_iter().map(|path| reader.path(path)).collect(),
            head_node: file.head_node.map(|own| HeadNode {
                line: source.line(own.kind.span().start),
                instance_type: own.kind.into_inner().0.0,
                region: text(own.region),
                uptime: one(own.up).unwrap_or(Uptime::Always),
            }),
            storage_price: price(file.storage_per_gb_month, 0, "storage_per_gb_month")?,
            egress_price: price(file.egress_per_gb, 1, "egress_per_gb")?,
            spent: spent.collect::<Result<_>>()?,
            costs: costs.concat(),
            campaigns,
            data,
        })
    }
}
