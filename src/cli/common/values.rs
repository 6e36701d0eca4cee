//! Values that every flag of their kind reads alike.

use crate::units::{Seconds, TimeOrZero};

pub fn time_or_zero(text: &str) -> Result<Seconds, String> {
    text.parse().map(|TimeOrZero(time)| time)
}
