//! Time, money, memory and processor counts, as types that cannot be mixed up.

mod number;
mod spelling;

pub use number::DecimalMark;
pub use spelling::TimeOrZero;

use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};
use std::ops::{Add, Mul};

macro_rules! quantities {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
        pub struct $name(pub f64);

        impl Add for $name {
            type Output = Self;
            fn add(self, other: Self) -> Self {
                Self(self.0 + other.0)
            }
        }

        impl Mul<f64> for $name {
            type Output = Self;
            fn mul(self, factor: f64) -> Self {
                Self(self.0 * factor)
            }
        }
    )*};
}

quantities! {
    Seconds;
    /// US dollars.
    Dollars;
    DollarsPerHour;
    /// Memory, in units of 2^30 bytes.
    Gib;
}

/// Physical cores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Cores(pub u32);

/// Hardware threads, which is what providers sell and count against quotas.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Vcpus(pub u32);

impl Seconds {
    pub const MINUTE: Self = Self(60.0);
    pub const HOUR: Self = Self(3600.0);
    pub const DAY: Self = Self(86_400.0);
    pub const YEAR: Self = Self(365.0 * 86_400.0);
    pub const MONTH: Self = Self(Self::YEAR.0 / 12.0);

    pub fn hours(self) -> f64 {
        self.0 / Self::HOUR.0
    }
}

impl Gib {
    pub fn bytes(self) -> f64 {
        self.0 * f64::from(1 << 30)
    }
}

impl Mul<Seconds> for DollarsPerHour {
    type Output = Dollars;
    fn mul(self, time: Seconds) -> Dollars {
        Dollars(self.0 * time.hours())
    }
}

impl Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (seconds, minutes) = (self.0.round() as u64, (self.0 / 60.0).round() as u64);
        let hours = self.hours().round() as u64;
        match self.0 {
            0.0 => write!(f, "0s"),
            ..0.095 => write!(f, "{:.3}s", self.0),
            ..9.95 => write!(f, "{:.1}s", self.0),
            ..99.5 => write!(f, "{seconds}s"),
            ..599.5 => write!(f, "{}m{:02}s", seconds / 60, seconds % 60),
            ..3570.0 => write!(f, "{minutes}m"),
            ..172_770.0 => write!(f, "{}h{:02}m", minutes / 60, minutes % 60),
            _ => write!(f, "{}d{:02}h", hours / 24, hours % 24),
        }
    }
}

impl Display for Dollars {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            0.0 => write!(f, "$0"),
            ..0.00095 => write!(f, "<$0.001"),
            ..0.0995 => write!(f, "${:.3}", self.0),
            ..99.995 => write!(f, "${:.2}", self.0),
            _ => write!(f, "${:.0}", self.0),
        }
    }
}

impl Display for DollarsPerHour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/h", Dollars(self.0))
    }
}

impl Display for Gib {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} GiB", (self.0 * 100.0).round() / 100.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_carries_into_the_next_unit() {
        let shown = [9.97, 119.7, 3599.0, 7199.0, 259_000.0].map(|s| Seconds(s).to_string());
        assert_eq!(shown, ["10s", "2m00s", "1h00m", "2h00m", "3d00h"]);
    }
}
