//! A cluster that a campaign could run on, with its time and its prices.

use super::estimate::Estimate;
use super::plan::{Buying, Campaign};
use crate::advice::Basis;
use crate::catalog::{Market, Price};
use crate::configuration::Configuration;
use crate::cost::Tariff;
use crate::job::Job;
use crate::space::{Candidate, Space, offer_in};
use crate::units::{DollarsPerHour, Seconds};

#[derive(Clone, Copy, Debug)]
pub struct Offer {
    /// Of one node, as it is paid.
    pub price: DollarsPerHour,
    pub tariff: Tariff,
}

#[derive(Clone, Debug)]
pub struct Layout {
    pub configuration: Configuration,
    pub provider: String,
    pub quota_vcpus: u64,
    /// Booting and waiting, for each run.
    pub delay: Seconds,
    pub time: Estimate,
    pub basis: Option<Basis>,
    /// As a share of the runs.
    pub reruns: f64,
    pub buying: Buying,
    /// The list price, with its region and date.
    pub listed: Price,
    /// In the order of `Buying::ALL`.
    pub(super) offers: [Option<Offer>; Buying::ALL.len()],
}

impl Layout {
    /// `None` if it has no price in the campaign's market.
    pub(super) fn new(
        campaign: &Campaign,
        job: &Job,
        space: &Space,
        own: &Candidate,
        time: Estimate,
    ) -> Option<Self> {
        let (kind, nodes, region) = (own.kind, own.configuration.nodes, space.region(own.kind));
        let offer = |buying: Buying| {
            let (listed, tariff) = offer_in(job, kind, region, nodes, buying.market())?;
            let paid = |price: DollarsPerHour| price * job.search.price_factor;
            Some(match buying.term() {
                None => Offer {
                    price: paid(listed.per_hour),
                    tariff: tariff.with_licences(own.tariff?.licences),
                },
                Some(term) => {
                    let price = paid(kind.committed_price(region, term)?);
                    Offer { price, tariff: Tariff::new(kind, nodes, price) }
                }
            })
        };
        let offers = Buying::ALL.map(offer);
        let usual = if own.market() == Market::Spot { Buying::Spot } else { Buying::OnDemand };
        Some(Self {
            configuration: own.configuration.clone(),
            provider: kind.provider.clone(),
            quota_vcpus: own.quota_vcpus(),
            delay: kind.boot + job.goal.wait,
            time,
            basis: None,
            reruns: campaign.reruns.unwrap_or(0.0),
            buying: Some(campaign.buying.unwrap_or(usual))
                .filter(|own| offers[*own as usize].is_some())?,
            listed: own.price?.clone(),
            offers,
        })
    }

    pub fn offer(&self, buying: Buying) -> Option<Offer> {
        self.offers[buying as usize]
    }

    /// For the runs that no commitment covers. There must be an offer for `buying`.
    pub fn uncommitted(&self, buying: Buying) -> Offer {
        self.offer(buying.uncommitted()).expect("a commitment has an on-demand price beside it")
    }
}
