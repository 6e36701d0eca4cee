//! What one job takes on one platform at a number of cores: measured, or interpolated.

use crate::advice::{Evidence, Tried};
use crate::catalog::{Catalog, Market, Price, Term};
use crate::configuration::{Configuration, Levels};
use crate::cost::Tariff;
use crate::job::Job;
use crate::space::{Scope, busy_cores, offer_in};
use crate::units::{Cores, Dollars, Seconds};
use std::collections::{BTreeMap, BTreeSet};
use std::f64::consts::FRAC_PI_2;

/// No time is interpolated between core counts that are further apart than this factor.
pub const WIDEST_GAP: f64 = 4.0;
/// The doubt about the second derivative of log time by log cores. Amdahl's law bends by up to a
/// quarter, and communication adds to it.
const BEND: f64 = 0.5;

/// Where types and their prices are looked up.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub catalog: &'a Catalog,
    pub scope: &'a Scope,
    /// For its discounts and tax.
    pub job: &'a Job,
}

#[derive(Clone, Debug)]
pub struct Timing {
    pub seconds: Seconds,
    /// The standard deviation of its log.
    pub doubt: f64,
    /// Of an interpolated time, the nearer of the two that it rests on.
    pub configuration: Configuration,
    pub runs: usize,
    /// The measured core counts on either side, if it is interpolated.
    pub between: Option<[Cores; 2]>,
    pub node_hours: f64,
    pub boot: Seconds,
    pub price: Option<Price>,
    /// The bill for one run on demand.
    pub rent: Option<Dollars>,
    /// The run's hours at the rate of a three-year commitment.
    pub committed_rent: Option<Dollars>,
}

impl Timing {
    fn measured(tried: &Tried, noise: f32, setting: Setting) -> Option<Self> {
        let kind = setting.catalog.find(&tried.configuration.instance_type)?;
        let (seconds, runs) = (Seconds(tried.median()?), tried.seconds.len());
        let (nodes, region) = (tried.configuration.nodes, setting.scope.region(kind));
        let offer = offer_in(setting.job, kind, region, nodes, Market::OnDemand);
        let price_factor = setting.job.search.price_factor;
        let committed = kind.committed_price(region, Term::ThreeYears);
        let committed = committed.map(|rate| Tariff::new(kind, nodes, rate * price_factor));
        // The median of two is their mean; that of more varies more than a mean does.
        let variance = if runs > 2 { FRAC_PI_2 } else { 1.0 } / runs as f64;
        let dispute = tried.dispute().map_or(0.0, |[fast, slow]| (slow / fast).ln() / 2.0);
        let scatter = (f64::from(tried.noise(noise)) * variance.sqrt()).max(dispute);
        Some(Self {
            seconds,
            doubt: scatter.hypot(tried.bias().into()),
            configuration: tried.configuration.clone(),
            runs,
            between: None,
            node_hours: f64::from(nodes) * seconds.hours(),
            boot: kind.boot,
            price: offer.map(|(price, _)| price.clone()),
            rent: offer.map(|(_, tariff)| tariff.cost(seconds)),
            committed_rent: committed.map(|tariff| tariff.charges(seconds, seconds)[0]),
        })
    }

    /// On a straight line in log time and log cores, which is exact for a constant efficiency.
    fn interpolated(cores: Cores, ends: [(&Cores, &Self); 2]) -> Option<Self> {
        let [(fewer, below), (more, above)] = ends;
        let gap = |a: Cores, b: Cores| (f64::from(b.0) / f64::from(a.0)).ln();
        let (behind, ahead) = (gap(*fewer, cores), gap(cores, *more));
        let share = behind / (behind + ahead);
        let blend = |a: f64, b: f64| a.powf(1.0 - share) * b.powf(share);
        let sum = |a: Option<Dollars>, b: Option<Dollars>| Some(Dollars(blend(a?.0, b?.0)));
        let scatter = ((1.0 - share) * below.doubt).hypot(share * above.doubt);
        (f64::from(more.0) <= WIDEST_GAP * f64::from(fewer.0)).then(|| Self {
            seconds: Seconds(blend(below.seconds.0, above.seconds.0)),
            doubt: scatter.hypot(BEND * behind * ahead / 2.0),
            runs: below.runs + above.runs,
            between: Some([*fewer, *more]),
            node_hours: blend(below.node_hours, above.node_hours),
            rent: sum(below.rent, above.rent),
            committed_rent: sum(below.committed_rent, above.committed_rent),
            ..if share < 0.5 { below } else { above }.clone()
        })
    }
}

type Curve = BTreeMap<Cores, Timing>;

/// A job's timings on a platform, as one curve for each provider's family of types at each set of levels.
pub struct Timings {
    curves: BTreeMap<((String, String), Levels), Curve>,
    /// At some core count, several configurations have run.
    pub has_choices: bool,
}

fn fastest(timings: impl Iterator<Item = Timing>) -> Option<Timing> {
    timings.min_by(|a, b| a.seconds.0.total_cmp(&b.seconds.0))
}

impl Timings {
    pub fn of(evidence: &Evidence, setting: Setting) -> Self {
        let (mut curves, mut count) = (BTreeMap::<_, Curve>::new(), 0);
        for tried in evidence.tried.iter().filter(|tried| tried.is_current()) {
            let configuration = &tried.configuration;
            let kind = setting.catalog.find(&configuration.instance_type);
            if let Some((kind, own)) = kind.zip(Timing::measured(tried, evidence.noise, setting)) {
                let family = (kind.provider.clone(), kind.family.clone());
                let curve = curves.entry((family, configuration.factors.clone()));
                let (curve, cores) = (curve.or_default(), busy_cores(configuration, kind));
                let best = fastest(curve.remove(&cores).into_iter().chain([own]));
                curve.extend(best.map(|best| (cores, best)));
                count += 1;
            }
        }
        let timings = Self { curves, has_choices: false };
        Self { has_choices: timings.cores().len() < count, ..timings }
    }

    /// The core counts that were measured, ascending.
    pub fn cores(&self) -> BTreeSet<Cores> {
        self.curves.values().flat_map(Curve::keys).copied().collect()
    }

    /// The fastest that was measured there, else the fastest that can be interpolated.
    pub fn at(&self, cores: Cores) -> Option<Timing> {
        let between = |curve: &Curve| {
            Timing::interpolated(
                cores,
                [curve.range(..cores).next_back()?, curve.range(cores..).next()?],
            )
        };
        fastest(self.curves.values().filter_map(|curve| curve.get(&cores)).cloned())
            .or_else(|| fastest(self.curves.values().filter_map(between)))
    }
}
