//! Values that every flag of their kind reads alike.

use crate::budget::Money;
use crate::units::{Dollars, Seconds};

/// Such as `40`, `$1,500` or `5k`.
pub fn dollars(text: &str) -> Result<Dollars, String> {
    text.parse().map(|sum: Money| sum.0)
}

pub fn time_or_zero(text: &str) -> Result<Seconds, String> {
    let is_zero = text.trim_end_matches(char::is_alphabetic).trim().parse() == Ok(0.0);
    if is_zero { Ok(Seconds(0.0)) } else { text.parse() }
}
