//! The few figures of a profile that are stored with its run, each as a column of its own.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

/// Any may be missing from an imported run. Rates and fractions are over `profiled_seconds`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Digest {
    /// From the end of `MPI_Init` to the start of `MPI_Finalize`.
    pub profiled_seconds: Option<f64>,
    /// The mean rank's share of time in MPI calls, without MPI-IO.
    pub mpi_fraction: Option<f64>,
    /// The part of that share that was spent waiting for busier ranks.
    pub wait_fraction: Option<f64>,
    pub io_fraction: Option<f64>,
    /// The mean rank's sends and collectives.
    pub messages_per_second: Option<f64>,
    /// Their mean size.
    pub message_bytes: Option<f64>,
    /// What the mean node sent to other nodes.
    pub network_bytes_per_second: Option<f64>,
    /// The largest rank's peak.
    pub rank_memory_gib: Option<f64>,
    /// The sum of all ranks' peaks.
    pub total_memory_gib: Option<f64>,
    /// The share of the time that was lost to noise.
    pub noise_fraction: Option<f64>,
}

impl Digest {
    /// From a run's details.
    pub fn read(details: &BTreeMap<String, String>) -> Self {
        let figures = details.iter().filter_map(|(name, text)| {
            let figure = text.parse().ok().filter(|own: &f64| own.is_finite() && *own >= 0.0)?;
            Some((name.clone(), Value::from(figure)))
        });
        serde_json::from_value(figures.collect()).unwrap_or_default()
    }

    pub fn details(&self) -> impl Iterator<Item = (String, String)> + use<> {
        let fields = serde_json::to_value(self).and_then(serde_json::from_value);
        let fields: BTreeMap<String, Option<f64>> = fields.unwrap_or_default();
        fields.into_iter().filter_map(|(name, figure)| Some((name, (figure? as f32).to_string())))
    }
}
