//! Rates, counts and dates as people type them into a proposal.

use super::calendar::Period;
use crate::units::{DecimalMark, Seconds, TimeOrZero};
use jiff::civil::Date;
use std::str::FromStr;

const MOST_MONTHS: f64 = 1200.0;
const YEARS: std::ops::RangeInclusive<i16> = 2000..=2200;

/// A share that may be negative, such as a fall in prices.
pub struct Change(pub f64);

impl FromStr for Change {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let bare = text.trim().replace('\u{2212}', "-");
        let percent = bare.strip_suffix('%');
        let value = percent.unwrap_or(&bare).trim().replace(',', ".").parse::<f64>().ok();
        let share = match (value, percent) {
            (Some(value), Some(_)) => value / 100.0,
            (Some(value), None) if value.abs() >= 1.0 => {
                return Err(format!(
                    "`{text}` could be a share or a percentage; write \"{text}%\""
                ));
            }
            (value, _) => value.unwrap_or(f64::NAN),
        };
        let share = (share > -1.0 && share <= 10.0).then_some(Self(share));
        share.ok_or_else(|| {
            format!("`{text}` is not a rate up to 1000%, such as \"55.5%\" or 0.555")
        })
    }
}

pub struct Rate(pub f64);

impl FromStr for Rate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Change(share) = text.parse()?;
        (share >= 0.0).then_some(Self(share)).ok_or_else(|| format!("`{text}` is below 0%"))
    }
}

pub struct Count<const LEAST: u32, const MOST: u32>(pub u32);

impl<const LEAST: u32, const MOST: u32> FromStr for Count<LEAST, MOST> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let count = DecimalMark::Point.whole_number(text).ok();
        let count = count.filter(|count| (f64::from(LEAST)..=f64::from(MOST)).contains(count));
        let refusal = || format!("`{text}` is not a whole number from {LEAST} to {MOST}");
        count.map(|count| Self(count as u32)).ok_or_else(refusal)
    }
}

pub struct Months(pub f64);

impl FromStr for Months {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Whoever writes `6m` here does not mean minutes.
        let is_meant = |time: &Seconds| time.0 == 0.0 || *time >= Seconds::DAY * 0.5;
        let time = text.parse().ok().map(|TimeOrZero(time)| time).filter(is_meant);
        let months = time.map(|time| time.0 / Seconds::MONTH.0).filter(|own| *own <= MOST_MONTHS);
        let refusal = || format!("`{text}` is not a time up to 100 years, such as \"18 months\"");
        months.map(Self).ok_or_else(refusal)
    }
}

/// A day, or a whole month.
#[derive(Clone, Copy, Debug)]
pub struct Days(pub Period);

impl FromStr for Days {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let words = text.split(['-', '/', '.', ',', ' ']).filter(|word| !word.is_empty());
        let words = words.map(|word| match word.starts_with(|c: char| c.is_ascii_digit()) {
            true => word.trim_end_matches(char::is_alphabetic),
            false => word.get(..3).unwrap_or(word),
        });
        let plain = words.collect::<Vec<_>>().join(" ");
        let readings = |text: &str, forms: &[&str]| {
            let dates = forms.iter().filter_map(|form| Date::strptime(form, text).ok());
            let mut dates: Vec<Date> = dates.filter(|date| YEARS.contains(&date.year())).collect();
            dates.dedup();
            dates
        };
        let days = readings(&plain, &["%Y %m %d", "%d %b %Y", "%b %d %Y", "%d %m %Y", "%m %d %Y"]);
        let months = readings(&format!("1 {plain}"), &["%d %Y %m", "%d %b %Y", "%d %m %Y"]);
        match (plain.split(' ').count(), &days[..], &months[..]) {
            (3, [day], _) => Ok(Self(Period::day(*day))),
            (3, [one, other], _) => {
                Err(format!("`{text}` could be {one} or {other}; write one of those"))
            }
            (2, _, [first]) => Ok(Self(Period::of_months(*first, 1))),
            _ => Err(format!("`{text}` is not a date such as 2027-07-01 or \"July 2027\"")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use jiff::civil::date;

    #[test]
    fn rates_and_months_are_read_as_typed() {
        for text in ["55.5%", "55,5 %", "0.555", " 55.50% "] {
            assert_eq!(text.parse::<Rate>().unwrap().0, 0.555, "{text}");
        }
        assert_eq!("\u{2212}5%".parse::<Change>().unwrap().0, -0.05);
        assert_eq!("1.5 Years".parse::<Months>().unwrap().0, 18.0);
    }

    #[test]
    fn what_is_ambiguous_or_impossible_is_refused() {
        for text in ["55.5", "1", "-3%", "nan%", "inf%", "%"] {
            assert!(text.parse::<Rate>().is_err(), "{text}");
        }
        for text in ["07/01/2027", "2027", "2027-02-30", "1 July 27", "soon", "9999-12-31"] {
            assert!(text.parse::<Days>().is_err(), "{text}");
        }
        assert!("6m".parse::<Months>().is_err());
    }

    #[test]
    fn dates_are_read_in_any_clear_spelling() {
        let days = |text: &str| text.parse::<Days>().unwrap().0;
        for text in [
            "2027-09-21",
            "2027/9/21",
            "21 september 2027",
            "Sept. 21st, 2027",
            "9/21/2027",
            "21.9.2027",
        ] {
            assert_eq!(days(text), Period::day(date(2027, 9, 21)), "{text}");
        }
        for text in ["2028-02", "FEB 2028", "2/2028"] {
            assert_eq!(days(text), Period { first: date(2028, 2, 1), last: date(2028, 2, 29) });
        }
    }
}
