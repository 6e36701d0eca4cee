//! What `mpick network` has measured. It has a file of its own, so that a user's is never rewritten.

use super::instance_type::{Fabric, Figure, MeasuredNetwork};
use super::stored::{self, Stored, damaged, unwritable};
use super::{Catalog, lookup_key};
use crate::error::{Error, Result};
use crate::text_file;
use serde::{Deserialize, Serialize};
use std::path::Path;

const FORMAT: u32 = 1;
const MOST_MIB: u64 = 16;

/// Whose network it is. The figures lapse if the type is later given another fabric.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NetworkOf {
    pub provider: String,
    pub instance_type: String,
    pub fabric: Fabric,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    of: NetworkOf,
    #[serde(flatten)]
    figures: MeasuredNetwork,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Networks(Vec<Entry>);

impl NetworkOf {
    fn is_called(&self, name: &str) -> bool {
        lookup_key(&self.instance_type) == lookup_key(name)
    }
}

impl Networks {
    /// With no such file, nothing has been measured.
    pub fn read(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Ok(Self::default());
        }
        Self::parse(&text_file::read(path, MOST_MIB)?)
            .map_err(|cause| Error::in_file(path, format!("{cause}; delete it, and measure again")))
    }

    fn parse(text: &str) -> std::result::Result<Self, String> {
        let networks: Self = stored::parse(text, FORMAT)?;
        let is_absurd = |entry: &&Entry| entry.figures.latency_us.min(entry.figures.gbps) <= 0.0;
        match networks.0.iter().find(is_absurd) {
            Some(Entry { of, .. }) => {
                Err(damaged(format!("a figure of {} is not above 0", of.instance_type)))
            }
            None => Ok(networks),
        }
    }

    fn change<T>(path: &Path, change: impl FnOnce(&mut Vec<Entry>) -> T) -> Result<T> {
        let _lock = stored::lock(path).map_err(|cause| unwritable(path, cause))?;
        let mut networks = Self::read(path)?;
        let result = change(&mut networks.0);
        let text = serde_json::to_vec_pretty(&Stored { format: FORMAT, catalog: networks });
        stored::replace(path, &text.expect("it holds numbers and names"))
            .map_err(|cause| unwritable(path, cause))?;
        Ok(result)
    }

    /// In place of the type's earlier figures.
    pub fn record(path: &Path, of: NetworkOf, figures: MeasuredNetwork) -> Result<()> {
        Self::change(path, |entries| {
            entries.retain(|own| {
                own.of.provider != of.provider || !own.of.is_called(&of.instance_type)
            });
            entries.push(Entry { of, figures });
        })
    }

    /// Returns whether there was anything to forget.
    pub fn forget(path: &Path, name: &str) -> Result<bool> {
        Self::change(path, |entries| {
            entries.extract_if(.., |own| own.of.is_called(name)).count() > 0
        })
    }

    /// Over the built-in, refreshed and estimated figures, and under those in a user's files.
    pub fn lay_over(self, catalog: &mut Catalog) {
        for Entry { of, figures } in self.0 {
            let place = catalog.place_at(&of.provider, &of.instance_type);
            let kind = place.map(|place| &mut catalog.types[place]);
            let Some(kind) = kind.filter(|kind| kind.fabric == of.fabric) else { continue };
            if !kind.has_users_link {
                kind.link_gbps = Figure::Known(figures.gbps);
            }
            kind.measured_network = Some(figures);
        }
    }
}
