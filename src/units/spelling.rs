//! Money, time and memory as people type them. Flags, TOML files and cells are all read here.

use super::{DecimalMark, Dollars, Gib, Seconds};
use std::str::FromStr;

const MOST_DOLLARS: f64 = 1e12;
const MOST_GIB: f64 = 1e12;
/// No unit makes it overflow.
const LARGEST: f64 = 1e100;

impl Seconds {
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
        let fields: Option<Vec<f64>> = clock.split(':').map(clock_field).collect();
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

    /// With the long units, which in a heading could be other words.
    fn of_any_unit(unit: &str) -> Option<Self> {
        match unit.to_lowercase().trim_end_matches('s') {
            "w" | "week" => Some(Self::DAY * 7.0),
            "mo" | "month" => Some(Self::MONTH),
            "y" | "yr" | "year" => Some(Self::YEAR),
            _ => Self::of_unit(unit),
        }
    }
}

fn clock_field(text: &str) -> Option<f64> {
    text.trim().replace(',', ".").parse().ok().filter(|number| (0.0..LARGEST).contains(number))
}

/// The number, and the word after it in lower case.
fn split_off_unit(text: &str) -> (&str, String) {
    let digits = text.trim().trim_end_matches(char::is_alphabetic);
    (digits, text.trim()[digits.len()..].to_lowercase())
}

fn refusal(text: &str, takes_a_number: bool, wanted: &str) -> String {
    format!("`{text}` is not {}{wanted}", if takes_a_number { "a number, or " } else { "" })
}

/// `bare` is what a number with no unit counts, where a heading or a flag's name says.
impl DecimalMark {
    /// Outside a sheet a comma groups thousands where it can. `50.000` is refused, as its writer
    /// may mean the same.
    fn of_typed(text: &str) -> Self {
        if split_off_unit(text).0.trim().ends_with(".000") { Self::Unknown } else { Self::Point }
    }

    /// `malformed` is the cause, unless the number can be read two ways.
    fn amount(self, digits: &str, malformed: impl Fn() -> String) -> Result<f64, String> {
        match self.number(digits) {
            Ok(number) if (0.0..LARGEST).contains(&number) => Ok(number),
            Ok(..0.0) => {
                Err(format!("`{}` is negative; leave out an unknown value", digits.trim()))
            }
            Err(doubt) if Self::Point.number(digits).is_ok() => Err(doubt),
            _ => Err(malformed()),
        }
    }

    /// Reads `40`, `$1,500`, `5k` or `0.09 USD`.
    pub fn dollars(self, text: &str) -> Result<Dollars, String> {
        let malformed = || {
            format!(
                "`{text}` is not a sum of US dollars from 0 to a trillion, such as 0.09, \"$1,500\" or \"5k\""
            )
        };
        let plain = text.to_lowercase().replace("usd", "").replace("us$", "");
        let (digits, unit) = split_off_unit(&plain);
        let each = match unit.as_str() {
            "" => 1.0,
            "k" => 1e3,
            "m" => 1e6,
            _ => return Err(malformed()),
        };
        let sum = self.amount(digits, malformed)? * each;
        (sum <= MOST_DOLLARS).then_some(Dollars(sum)).ok_or_else(malformed)
    }

    /// Reads `90m`, `1h30m`, `2 days`, `1:30:00` or `0`. Slurm users mean minutes by any other
    /// bare number, and others mean seconds.
    pub fn time(self, text: &str, bare: Option<Seconds>) -> Result<Seconds, String> {
        let malformed =
            || refusal(text, bare.is_some(), "a time with a unit, such as 90m, 1h30m or 45s");
        if text.contains(':') {
            return Seconds::from_clock(text.trim(), None);
        } else if !text.trim().ends_with(char::is_alphabetic) {
            let number = self.amount(text, malformed)?;
            let unit = bare.or((number == 0.0).then_some(Seconds(0.0)));
            return unit.map(|unit| unit * number).ok_or_else(malformed);
        }
        let (mut total, mut rest) = (Seconds(0.0), text.trim());
        while let Some(start) = rest.find(char::is_alphabetic) {
            let (digits, after) = rest.split_at(start);
            rest = after.trim_start_matches(char::is_alphabetic);
            let unit = Seconds::of_any_unit(&after[..after.len() - rest.len()]);
            total = total + unit.ok_or_else(malformed)? * self.amount(digits, malformed)?;
        }
        Ok(total)
    }

    /// `GB` is read as `GiB`, as Slurm and the providers' listings mean it; for a memory floor
    /// that errs on the safe side.
    pub fn memory(self, text: &str, bare: Option<Gib>) -> Result<Gib, String> {
        let malformed =
            || refusal(text, bare.is_some(), "a size with a unit, such as 2GiB or 500MB");
        let (digits, unit) = split_off_unit(text);
        let number = self.amount(digits, malformed)?;
        let prefix = unit.trim_end_matches('b').trim_end_matches('i');
        let each = match ["k", "m", "g", "t", "p"].iter().position(|own| *own == prefix) {
            Some(place) => Some(Gib(1024_f64.powi(place as i32 - 2))),
            None if unit.is_empty() => bare.or((number == 0.0).then_some(Gib(0.0))),
            None => None,
        };
        each.map(|each| each * number).filter(|size| size.0 <= MOST_GIB).ok_or_else(malformed)
    }
}

/// A wait or a delay, of which there may be none.
#[derive(Clone, Copy, Debug)]
pub struct TimeOrZero(pub Seconds);

impl FromStr for TimeOrZero {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Logs give `12.000s`, and `1,500s` could be either.
        let mark = if text.contains(',') { DecimalMark::Unknown } else { DecimalMark::Point };
        mark.time(text, None).map(Self)
    }
}

impl FromStr for Seconds {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let TimeOrZero(time) = text.parse()?;
        let refusal = || format!("`{text}` is no time at all; give one such as 90m");
        (time.0 > 0.0).then_some(time).ok_or_else(refusal)
    }
}

impl FromStr for Dollars {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        DecimalMark::of_typed(text).dollars(text)
    }
}

impl FromStr for Gib {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        DecimalMark::of_typed(text).memory(text, None)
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
            ("1,5 h", 5400.0),
            ("12.000s", 12.0),
            ("2 weeks", 1_209_600.0),
            ("1:02:03", 3723.0),
            ("1-02:03:04", 93_784.0),
            ("1-02:03", 93_780.0),
        ] {
            assert_eq!(text.parse(), Ok(Seconds(seconds)), "{text}");
        }
    }

    #[test]
    fn ambiguous_or_empty_times_are_refused() {
        for text in ["90", "1:30", "", "0s", "-5m", "1:75:00", "5 parsecs", "1h30", "inf", "1,500s"]
        {
            assert!(text.parse::<Seconds>().is_err(), "{text}");
        }
        assert!(Seconds::from_clock("1e308:03:04", None).is_err());
    }

    #[test]
    fn memory_takes_any_usual_unit() {
        for (text, gib) in [
            ("2GiB", 2.0),
            ("2 gb", 2.0),
            ("512M", 0.5),
            ("1T", 1024.0),
            ("2,000 GB", 2000.0),
            ("0", 0.0),
        ] {
            assert_eq!(text.parse(), Ok(Gib(gib)), "{text}");
        }
        assert!("2".parse::<Gib>().is_err());
    }

    #[test]
    fn sums_are_read_as_typed_unless_they_could_be_two() {
        for text in ["50000", "$50,000", "$ 50,000.00", "50k", "USD 50 000", "0.05M", "50.000,00"] {
            assert_eq!(text.parse(), Ok(Dollars(50_000.0)), "{text}");
        }
        for text in ["50.000", "50.000 USD", "€50", "50 EUR", "-5", "1e13", "nan", ""] {
            assert!(text.parse::<Dollars>().is_err(), "{text}");
        }
    }
}
