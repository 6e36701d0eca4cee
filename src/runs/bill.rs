//! What a run that mpick made was billed for, which is kept among its details.

use super::{Run, Status};
use crate::units::{Dollars, Seconds};

pub const PURPOSE: &str = "purpose";
/// The details with the range that was forecast for it.
pub const FORECAST: [&str; 3] = ["forecast_low", "forecast", "forecast_high"];
pub(super) const WALL: &str = "wall_seconds";
const PREPARATION: &str = "prepare_seconds";
const SPENT: &str = "spent";

pub struct Bill {
    pub wall: Seconds,
    pub preparation: Seconds,
    pub spent: Option<Dollars>,
}

impl Bill {
    /// The text that a time is kept as, by which it is found again.
    pub fn text_of(time: Seconds) -> String {
        format!("{:.3}", time.0)
    }

    pub fn details(&self) -> impl Iterator<Item = (&'static str, String)> {
        let times = [(WALL, self.wall), (PREPARATION, self.preparation)];
        let spent = self.spent.map(|spent| (SPENT, format!("{:.4}", spent.0)));
        times.map(|(name, time)| (name, Self::text_of(time))).into_iter().chain(spent)
    }
}

impl Run {
    /// An imported run may have any text under these names.
    fn amount(&self, name: &str) -> Option<f64> {
        self.details
            .get(name)?
            .parse()
            .ok()
            .filter(|value: &f64| value.is_finite() && *value >= 0.0)
    }

    /// From the launcher's start to its end.
    pub fn wall(&self) -> Option<Seconds> {
        self.amount(WALL).map(Seconds)
    }

    pub fn preparation(&self) -> Option<Seconds> {
        self.amount(PREPARATION).map(Seconds)
    }

    /// Whether it is a full run that was cut off with no reason to think it overdue.
    pub fn was_hurried(&self) -> bool {
        let top = self.amount(FORECAST[2]).zip(self.seconds);
        self.status == Status::Timeout
            && self.details.get(PURPOSE).is_some_and(|purpose| purpose == "full")
            && top.is_none_or(|(top, seconds)| seconds.0 < top)
    }

    /// On nodes and licences together.
    pub fn spent(&self) -> Option<Dollars> {
        self.amount(SPENT).map(Dollars)
    }
}
