//! `catalog update`: reads feeds, and stores what they say only when all of them are sound.

mod changes;
mod feeds;
mod harvest;
mod http;
mod request;

pub use changes::{Changes, ListChanges, PriceChange};
pub use request::{FeedHosts, FlavourTerms, Request};

use super::refreshed::{PriceList, Refreshed};
use super::stored::{lock, unwritable};
use super::{Catalog, InstanceType, OPENSTACK, names};
use crate::error::Result;
use harvest::Harvest;
use std::fs;
use std::io;
use std::path::Path;

/// Is told which feed is being read, and how many bytes more have come.
pub trait Watcher {
    fn begin(&self, feed: &str);
    fn advance(&self, bytes: u64);
}

/// Azure bills a constrained size as its parent, and does not always list it.
fn price_constrained_sizes(list: &mut PriceList, catalog: &Catalog) {
    for kind in catalog.types().iter().filter(|kind| kind.provider == "azure") {
        let parent = names::azure_parent(&kind.name);
        if let Some(price) = parent.and_then(|parent| list.prices.get(&parent).copied()) {
            list.prices.entry(kind.name.clone()).or_insert(price);
        }
    }
}

fn merge(harvest: Harvest, stored: &mut Refreshed) -> Changes {
    let before = stored.over_built_in();
    let has_flavours = harvest.has_flavours();
    let (mut lists, mut warnings) = (harvest.lists(), harvest.warnings);
    for ((provider, name), specs) in harvest.specs {
        stored.add_specs(provider, name, specs);
    }
    let described = stored.over_built_in();
    for list in &mut lists {
        price_constrained_sizes(list, &described);
        stored.add_list(list.clone());
    }
    let after = stored.over_built_in();
    let is_unpriced = |kind: &InstanceType| kind.provider == OPENSTACK && kind.prices.is_empty();
    if has_flavours && after.types().iter().any(is_unpriced) {
        let text = "flavours are not searched until they have a price; repeat this with \
                    --price-per-vcpu DOLLARS (0 if they are free), or price them with --catalog FILE";
        warnings.insert(text.to_owned());
    }
    Changes::between(&before, &after, &lists, warnings)
}

/// Refreshes the catalog at `path`; a dry run only says what would change.
pub fn update(
    request: &Request,
    path: &Path,
    is_dry_run: bool,
    watcher: &dyn Watcher,
) -> Result<Changes> {
    let sources = request.sources()?;
    // A damaged file is reported before a long download, and read again after it.
    Refreshed::read(path)?;
    let harvest = feeds::read_all(&sources, request, watcher)
        .map_err(|error| error.followed_by("The catalog is as it was."))?;
    let unwritable = |cause| unwritable(path, cause);
    let lock = (!is_dry_run).then(|| lock(path)).transpose().map_err(unwritable)?;
    let mut stored = Refreshed::read(path)?;
    let changes = merge(harvest, &mut stored);
    if lock.is_some() {
        stored.write(path).map_err(unwritable)?;
    }
    Ok(changes)
}

/// Goes back to the built-in catalog.
pub fn reset(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(unwritable(path, cause)),
        _ => Ok(()),
    }
}
