//! The head node, with its price.

use super::layout::Offer;
use super::plan::{HeadNode, Plan, Uptime};
use crate::catalog::{Catalog, Price};
use crate::cost::Tariff;
use crate::error::{Error, Result};
use crate::job::Search;
use crate::space::listed_price;

#[derive(Clone, Debug)]
pub struct Head {
    pub provider: String,
    pub instance_type: String,
    pub listed: Price,
    pub offer: Offer,
    pub uptime: Uptime,
}

impl Head {
    pub fn new(plan: &Plan, node: &HeadNode, catalog: &Catalog) -> Result<Self> {
        let kind = catalog.require(&node.instance_type).map_err(Error::bad_input)?;
        let (regions, providers) =
            (Vec::from_iter(node.region.clone()), vec![kind.provider.clone()]);
        let mut search = Search { regions, providers, ..Search::default() };
        plan.settle_region(&mut search, catalog, &[]);
        let (listed, _) = listed_price(kind, search.regions.first().map(String::as_str), catalog)?;
        let price = listed.per_hour * plan.price_factor.unwrap_or(1.0);
        Ok(Self {
            provider: kind.provider.clone(),
            instance_type: kind.name.clone(),
            listed: listed.clone(),
            offer: Offer { price, tariff: Tariff::new(kind, 1, price) },
            uptime: node.uptime,
        })
    }
}
