//! The few figures of a profile that are stored with its run, each as a column of its own.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::convert::Infallible;

/// The detail that names where a run's noise was worst.
pub const NOISY_HOST: &str = "noisy_host";
/// A run that lost this share of its time is noisy.
const NOISY_FROM: f64 = 0.05;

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
    /// The sum of all ranks' peaks, with a host's shared pages counted once.
    pub total_memory_gib: Option<f64>,
    /// The share of the time that was lost to noise.
    pub noise_fraction: Option<f64>,
}

impl Digest {
    fn figures(&mut self) -> [(&'static str, &mut Option<f64>); 10] {
        macro_rules! named {
            ($($field:ident),*) => {{
                let Self { $($field),* } = self;
                [$((stringify!($field), $field)),*]
            }};
        }
        named!(
            profiled_seconds,
            mpi_fraction,
            wait_fraction,
            io_fraction,
            messages_per_second,
            message_bytes,
            network_bytes_per_second,
            rank_memory_gib,
            total_memory_gib,
            noise_fraction
        )
    }

    pub fn names() -> [&'static str; 10] {
        Self::default().figures().map(|(name, _)| name)
    }

    /// Whether the figure of this name is at most 1.
    pub fn is_fraction(name: &str) -> bool {
        name.ends_with("_fraction")
    }

    /// Asks for each figure by its name. What cannot be such a figure is left out.
    pub fn gather<E>(ask: impl Fn(&str) -> Result<Option<f64>, E>) -> Result<Self, E> {
        let mut digest = Self::default();
        for (name, figure) in digest.figures() {
            let most = if Self::is_fraction(name) { 1.0 } else { f32::MAX.into() };
            *figure = ask(name)?.filter(|own| (0.0..=most).contains(own));
        }
        Ok(digest)
    }

    /// From a run's details.
    pub fn read(details: &BTreeMap<String, String>) -> Self {
        let ask = |name: &str| Ok(details.get(name).and_then(|text| text.parse().ok()));
        let Ok(digest) = Self::gather::<Infallible>(ask);
        digest
    }

    pub fn details(&self) -> impl Iterator<Item = (String, String)> + use<> {
        let figures = { *self }.figures().map(|(name, figure)| (name, *figure));
        let text = |(name, figure): (&str, Option<f64>)| {
            Some((name.to_owned(), (figure.filter(|own| own.is_finite())? as f32).to_string()))
        };
        figures.into_iter().filter_map(text)
    }

    /// The share of the time that was lost, if that makes the run noisy.
    pub fn noise(&self) -> Option<f64> {
        self.noise_fraction.filter(|lost| *lost >= NOISY_FROM)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn details_are_read_back_without_what_cannot_be_right() {
        let digest =
            Digest { mpi_fraction: Some(0.25), message_bytes: Some(4096.0), ..Digest::default() };
        let wrong = [("io_fraction", "35"), ("rank_memory_gib", "-1"), ("profiled_seconds", "NaN")];
        let wrong = wrong.map(|(name, text)| (name.to_owned(), text.to_owned()));
        assert_eq!(Digest::read(&digest.details().chain(wrong).collect()), digest);
    }
}
