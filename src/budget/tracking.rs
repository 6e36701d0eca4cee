//! The forecast against what was spent, and what the rest will cost.

use super::basket::Basket;
use super::calendar::Period;
use super::charge::{self, Charge, FAR, sum, to_cents};
use super::plan::{Category, Payer, Payment, Plan};
use super::purchase::Purchase;
use super::result::{LineKind, Progress, Reach, SpentLine, Tracking};
use crate::units::Dollars;
use jiff::civil::Date;
use std::collections::BTreeSet;

/// What a campaign has done.
#[derive(Clone, Copy, Default)]
struct Done {
    runs: u32,
    /// A bill may pay for a part of one.
    probes: f64,
    /// The runs whose cost is known, and that cost at the first year's prices.
    priced_runs: u32,
    cost: Dollars,
}

/// A payment as it counts.
struct Entry {
    date: Date,
    category: Category,
    amount: Dollars,
    is_assumed: bool,
}

pub struct Books<'a> {
    plan: &'a Plan,
    purchases: &'a [Purchase<'a>],
    /// The likely ones, of the whole plan.
    charges: &'a [Charge],
    as_of: Date,
    entries: Vec<Entry>,
    done: Vec<Done>,
}

impl<'a> Books<'a> {
    /// `stored` are the payments that the store knows of.
    pub fn new(
        plan: &'a Plan,
        purchases: &'a [Purchase<'a>],
        charges: &'a [Charge],
        stored: &[Payment],
        as_of: Date,
    ) -> Self {
        let counts = |own: &&Payment| (plan.period.first..=as_of).contains(&own.date);
        let done = vec![Done::default(); purchases.len()];
        let mut books = Self { plan, purchases, charges, as_of, entries: Vec::new(), done };
        let mut payments: Vec<&Payment> = plan.spent.iter().chain(stored).filter(counts).collect();
        payments.sort_by_key(|payment| payment.date);
        payments.into_iter().for_each(|payment| books.enter(payment));
        books
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Of a job's campaigns, one that has runs left: under way if possible, and due first.
    fn campaign_of(&self, payment: &Payment) -> Option<usize> {
        match &payment.payer {
            Payer::Project => None,
            Payer::Campaign(place) => Some(*place),
            Payer::Workload(name) => {
                let own = (0..self.done.len()).filter(|i| self.purchases[*i].of.workload == name);
                own.min_by_key(|i| {
                    let campaign = self.purchases[*i].of.campaign;
                    let is_full = self.done[*i].runs >= campaign.runs;
                    (is_full, !campaign.period.contains(payment.date), campaign.period.last)
                })
            }
        }
    }

    fn price_level(&self, day: Date) -> f64 {
        self.plan.price_level(self.plan.period.place(Period::day(day)).start)
    }

    /// A bill with no count pays for as many of the planned probes as its sum would, and a complete
    /// one for all those of campaigns that have begun.
    fn enter_bill_for_probes(&mut self, payment: &Payment) {
        let amount = payment.amount.filter(|_| payment.probes == 0).unwrap_or_default();
        let mut unmatched = amount.0 / self.price_level(payment.date);
        let is_its =
            |place: &usize| [Payer::Project, Payer::Campaign(*place)].contains(&payment.payer);
        let mut places: Vec<usize> = (0..self.done.len()).filter(is_its).collect();
        places.sort_by_key(|place| self.purchases[*place].of.campaign.period.first);
        for place in places {
            let (purchase, done) = (&self.purchases[place], &mut self.done[place]);
            let left = (f64::from(purchase.of.probes) - done.probes).max(0.0);
            let each = purchase.cost_per_probe().0;
            let paid = if each > 0.0 { left.min(unmatched / each) } else { 0.0 };
            let is_settled = payment.settles >= Some(purchase.of.campaign.period.first);
            done.probes += if is_settled { left } else { paid };
            unmatched = (unmatched - paid * each).max(0.0);
        }
    }

    fn enter(&mut self, payment: &Payment) {
        let Payment { date, category, runs, probes, .. } = *payment;
        if category == Category::Probes {
            self.enter_bill_for_probes(payment);
        }
        let mut amount = payment.amount.unwrap_or_default();
        if let Some(place) = self.campaign_of(payment) {
            let level = self.price_level(date);
            let (purchase, done) = (&self.purchases[place], &mut self.done[place]);
            done.runs = done.runs.saturating_add(runs);
            done.probes += f64::from(probes);
            if payment.amount.is_none() {
                let likely = match category {
                    Category::Probes => purchase.cost_per_probe() * f64::from(probes),
                    _ => purchase.cost_per_run() * f64::from(runs.max(1)),
                };
                amount = likely * level;
            } else if runs > 0 && amount.0 > 0.0 {
                // A free run, such as one on this machine, says nothing of what the others cost.
                done.priced_runs = done.priced_runs.saturating_add(runs);
                done.cost = done.cost + amount * level.recip();
            }
            // The store and the forecast price a run as if there were no commitment.
            let is_billed = payment.amount.is_some() && payment.payer == Payer::Campaign(place);
            if !is_billed && matches!(category, Category::Compute | Category::Reruns) {
                amount = amount * purchase.uncovered_share();
            }
            let has_licences = payment.amount.is_some() && payment.payer != Payer::Campaign(place);
            let is_unreported = |(category, amount): &(Category, Dollars)| {
                let is_unseen = matches!(category, Category::HeadNode | Category::Egress)
                    || *category == Category::Licences && !has_licences;
                is_unseen && amount.0 > 0.0
            };
            let assumed = |(category, amount)| Entry {
                date,
                category,
                amount: amount * level,
                is_assumed: true,
            };
            self.entries.extend(purchase.added_by(runs).filter(is_unreported).map(assumed));
        }
        self.entries.push(Entry { date, category, amount, is_assumed: payment.amount.is_none() });
    }

    /// The end of that day, in the plan's months.
    fn time(&self, day: Date) -> f64 {
        self.plan.period.place(Period::day(day)).end.clamp(0.0, FAR - 1.0)
    }

    /// What the forecast stands in for up to that day.
    fn unseen(&self, category: Category, day: Date) -> Dollars {
        let standing =
            self.charges.iter().filter(|own| own.category == category && !own.comes_with_runs);
        let assumed = self
            .entries
            .iter()
            .filter(|own| own.category == category && own.is_assumed && own.date <= day);
        sum(standing.map(|own| own.direct(self.plan, &(0.0..self.time(day)))))
            + sum(assumed.map(|own| own.amount))
    }

    /// One bill need not be all that its category has cost, so it only counts towards what is unseen.
    fn line(&self, category: Category, day: Date) -> SpentLine {
        let stated =
            || self.plan.spent.iter().filter(|own| own.category == category && own.date <= day);
        let settled = stated().filter_map(|own| own.settles).max().map(|last| last.min(day));
        let bills = stated().filter(|own| own.runs + own.probes == 0 && Some(own.date) > settled);
        let covered = settled.map_or(Dollars(0.0), |last| self.unseen(category, last))
            + sum(bills.filter_map(|own| own.amount));
        let assumed = Dollars((self.unseen(category, day).0 - covered.0).max(0.0));
        let known = self
            .entries
            .iter()
            .filter(|own| own.category == category && !own.is_assumed && own.date <= day);
        let charges = self.charges.iter().filter(|own| own.category == category);
        SpentLine {
            name: category.to_string(),
            forecast: to_cents(sum(
                charges.map(|own| own.direct(self.plan, &(0.0..self.time(day))))
            )),
            spent: to_cents(assumed + sum(known.map(|own| own.amount))),
            assumed: to_cents(assumed),
        }
    }

    fn lines(&self, day: Date) -> Vec<SpentLine> {
        let categories = self.charges.iter().map(|own| own.category);
        let categories: BTreeSet<_> =
            categories.chain(self.entries.iter().map(|own| own.category)).collect();
        let direct: Vec<_> = categories.into_iter().map(|own| (own, self.line(own, day))).collect();
        let overhead = |part: fn(&SpentLine) -> Dollars| {
            sum(direct
                .iter()
                .map(|(category, line)| part(line) * self.plan.overhead.rate(*category)))
        };
        let reserve = sum(direct.iter().map(|(_, line)| line.forecast)) * self.plan.contingency;
        let added = [
            (LineKind::Contingency, [reserve, Dollars(0.0), Dollars(0.0)]),
            (
                LineKind::Overhead,
                [
                    overhead(|line| line.forecast) * (1.0 + self.plan.contingency),
                    overhead(|line| line.spent),
                    overhead(|line| line.assumed),
                ],
            ),
        ];
        let added = added.map(|(kind, sums)| {
            let [forecast, spent, assumed] = sums.map(to_cents);
            SpentLine { name: kind.to_string(), forecast, spent, assumed }
        });
        let all = direct.into_iter().map(|(_, line)| line).chain(added);
        all.filter(|line| line.forecast.0 + line.spent.0 > 0.0).collect()
    }

    /// With overhead, up to the end of a month that has begun.
    pub fn spent_by(&self, month: Period) -> Option<Dollars> {
        let lines = (month.first <= self.as_of).then(|| self.lines(month.last.min(self.as_of)))?;
        Some(to_cents(sum(lines.iter().map(|line| line.spent))))
    }

    /// `standing` is what is paid however many runs there are.
    pub fn tracking(
        &self,
        standing: &[Charge],
        reach: impl Fn(&Basket, Dollars) -> Reach,
    ) -> Tracking {
        let (lines, now) = (self.lines(self.as_of), self.time(self.as_of));
        let spent = to_cents(sum(lines.iter().map(|line| line.spent)));
        let (mut campaigns, mut rest) = (Vec::new(), Vec::new());
        for (purchase, done) in self.purchases.iter().zip(&self.done) {
            let (campaign, forecast) = (purchase.of.campaign, purchase.cost_per_run());
            let each =
                (done.priced_runs > 0).then(|| done.cost * f64::from(done.priced_runs).recip());
            // The time model has learned from the runs; a stated time has not.
            let is_stated = purchase.of.layout.basis.is_none();
            let is_comparable = is_stated && forecast.0 > 0.0 && purchase.commitment.is_none();
            let pace = each.filter(|_| is_comparable).map_or(1.0, |each| each.0 / forecast.0);
            let past =
                campaign.period.overlap(Period { first: self.plan.period.first, last: self.as_of });
            campaigns.push(Progress {
                name: campaign.name.clone(),
                runs_due: (f64::from(campaign.runs) * past.0 / campaign.period.length().0) as u32,
                runs_done: done.runs,
                runs_left: campaign.runs.saturating_sub(done.runs),
                forecast_per_run: forecast,
                spent_per_run: each,
            });
            rest.push(purchase.rest(now, done.runs, done.probes, pace));
        }
        let rest = Basket::new(rest, charge::total(self.plan, standing, &(now..FAR)));
        Tracking {
            as_of: self.as_of,
            forecast: to_cents(sum(lines.iter().map(|line| line.forecast))),
            spent,
            lines,
            at_end: rest.outcomes.figures().map(|rest| to_cents(spent + rest)),
            campaigns,
            funds_left: self
                .plan
                .funds
                .map(|funds| reach(&rest, to_cents(Dollars(funds.0 - spent.0)))),
        }
    }
}
