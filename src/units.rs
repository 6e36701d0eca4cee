//! Time, money, memory and processor counts, as types that cannot be mixed up.

use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};
use std::ops::{Add, Mul};
use std::str::FromStr;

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

    pub fn hours(self) -> f64 {
        self.0 / Self::HOUR.0
    }

    /// The length of a unit such as `min` or `hours`.
    pub fn of_unit(unit: &str) -> Option<Self> {
        match unit.to_lowercase().as_str() {
            "ms" | "millisecond" | "milliseconds" => Some(Self(0.001)),
            "s" | "sec" | "secs" | "second" | "seconds" => Some(Self(1.0)),
            "m" | "min" | "mins" | "minute" | "minutes" => Some(Self::MINUTE),
            "h" | "hr" | "hrs" | "hour" | "hours" => Some(Self::HOUR),
            "d" | "day" | "days" => Some(Self::DAY),
            _ => None,
        }
    }

    /// Reads `H:MM:SS` or Slurm's `D-HH:MM:SS`. Two fields can be `H:MM` or `M:SS`, so they need
    /// the unit of the first.
    pub fn from_clock(text: &str, first_of_two: Option<Self>) -> Result<Self, String> {
        let malformed = || format!("`{text}` is not a time such as 1:02:03");
        let (days, clock) = match text.split_once('-') {
            Some((days, clock)) => (Some(days.parse::<u32>().map_err(|_| malformed())?), clock),
            None => (None, text),
        };
        let fields: Option<Vec<f64>> =
            clock.split(':').map(|field| plain_number(&field.replace(',', "."))).collect();
        let fields = fields.ok_or_else(malformed)?;
        if fields[1..].iter().any(|field| *field >= 60.0) {
            return Err(malformed());
        }
        let clock = match (fields.as_slice(), days.map(|_| Self::HOUR).or(first_of_two)) {
            ([hours, minutes, seconds], _) => hours * 3600.0 + minutes * 60.0 + seconds,
            ([first, second], Some(unit)) => first * unit.0 + second * (unit.0 / 60.0),
            ([_, _], None) => {
                return Err(format!(
                    "`{text}` could be hours and minutes ({text}:00) or minutes and seconds (0:{text})"
                ));
            }
            _ => return Err(malformed()),
        };
        Ok(Self::DAY * f64::from(days.unwrap_or(0)) + Self(clock))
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

fn plain_number(text: &str) -> Option<f64> {
    /// No unit makes it overflow.
    const LARGEST: f64 = 1e100;
    text.trim().parse().ok().filter(|number| (0.0..LARGEST).contains(number))
}

/// Splits `1.5 GiB rest` into the number, its unit and the rest.
fn number_and_unit(text: &str) -> Option<(f64, &str, &str)> {
    let (number, rest) = text.split_at(text.find(char::is_alphabetic)?);
    let (unit, rest) = rest.split_at(rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len()));
    Some((plain_number(number)?, unit, rest.trim_start()))
}

impl FromStr for Seconds {
    type Err = String;

    /// Reads `90m`, `1h30m`, `2 days` or `1:30:00`. A bare number is refused, because Slurm users
    /// mean minutes by it and others mean seconds.
    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let malformed = || format!("`{text}` is not a time with a unit, such as 90m, 1h30m or 45s");
        let mut total = Self(0.0);
        if text.contains(':') {
            total = Self::from_clock(text, None)?;
        } else {
            let mut rest = text;
            while !rest.is_empty() {
                let (number, unit, after) = number_and_unit(rest).ok_or_else(malformed)?;
                total = total + Self::of_unit(unit).ok_or_else(malformed)? * number;
                rest = after;
            }
        }
        if total.0 > 0.0 && total.0.is_finite() {
            Ok(total)
        } else {
            Err(format!("`{text}` is no time at all; give one such as 90m"))
        }
    }
}

impl FromStr for Dollars {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        plain_number(text.trim().trim_start_matches('$'))
            .map(Self)
            .ok_or_else(|| format!("`{text}` is not a sum in dollars, such as 40 or 12.50"))
    }
}

impl FromStr for Gib {
    type Err = String;

    /// `GB` is read as `GiB`, as Slurm and the providers' listings mean it; for a memory floor
    /// that errs on the safe side.
    fn from_str(text: &str) -> Result<Self, String> {
        let malformed = || format!("`{text}` is not an amount of memory, such as 2GiB or 500MB");
        let Some((number, unit, "")) = number_and_unit(text.trim()) else {
            return Err(malformed());
        };
        let power = match unit.to_lowercase().trim_end_matches('b').trim_end_matches('i') {
            "k" => -2,
            "m" => -1,
            "g" => 0,
            "t" => 1,
            _ => return Err(malformed()),
        };
        Ok(Self(number * 1024_f64.powi(power)))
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
    fn times_are_read_as_people_type_them() {
        for (text, seconds) in [
            ("90m", 5400.0),
            ("1h30m", 5400.0),
            ("1 H 30 min", 5400.0),
            ("1.5 hours", 5400.0),
            ("1:02:03", 3723.0),
            ("1-02:03:04", 93_784.0),
            ("1-02:03", 93_780.0),
        ] {
            assert_eq!(text.parse(), Ok(Seconds(seconds)), "{text}");
        }
    }

    #[test]
    fn ambiguous_or_empty_times_are_refused() {
        for text in ["90", "1:30", "", "0s", "-5m", "1:75:00", "5 parsecs", "1h30", "inf"] {
            assert!(text.parse::<Seconds>().is_err(), "{text}");
        }
        assert!(Seconds::from_clock("1e308:03:04", None).is_err());
    }

    #[test]
    fn memory_takes_any_usual_unit() {
        for (text, gib) in [("2GiB", 2.0), ("2 gb", 2.0), ("512M", 0.5), ("1T", 1024.0)] {
            assert_eq!(text.parse(), Ok(Gib(gib)), "{text}");
        }
        assert!("2".parse::<Gib>().is_err());
    }

    #[test]
    fn rounding_carries_into_the_next_unit() {
        let shown = [9.97, 119.7, 3599.0, 7199.0, 259_000.0].map(|s| Seconds(s).to_string());
        assert_eq!(shown, ["10s", "2m00s", "1h00m", "2h00m", "3d00h"]);
    }
}
