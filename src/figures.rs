//! Figures as tables and proposals give them.

use crate::units::Dollars;
use std::fmt::Display;

/// A whole number, with commas between its thousands.
pub fn grouped(number: f64) -> String {
    let digits = format!("{:.0}", number.abs());
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{}{}", if number <= -0.5 { "-" } else { "" }, groups.join(","))
}

pub fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// In whole dollars, unless that would hide it.
pub fn money(amount: Dollars) -> String {
    let (sign, size) = (if amount.0 < 0.0 { "-" } else { "" }, amount.0.abs());
    if size < 9.995 {
        format!("{sign}{}", Dollars(size))
    } else {
        format!("{sign}${}", grouped(size))
    }
}

pub fn whole_percent(share: f64) -> String {
    // Adding zero turns -0 into 0.
    format!("{:.0}%", (100.0 * share).round() + 0.0)
}

/// In the largest binary unit that leaves a whole one.
pub fn bytes(count: f64) -> String {
    let units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
    let power = ((count.max(1.0).log2() / 10.0) as usize).min(units.len() - 1);
    let size = count / 1024f64.powi(power as i32);
    format!("{size:.*} {}", usize::from(power > 0 && size < 9.95), units[power])
}

/// With at least three significant digits, and no exponent.
pub fn three_digits(number: f64) -> String {
    match number {
        99.95.. => grouped(number),
        1e-9.. => format!("{number:.*}", (2.0 - number.log10().floor()) as usize),
        _ => "0".to_owned(),
    }
}

pub fn latency_and_bandwidth(latency_us: f64, gbps: f64) -> String {
    format!("{} us and {} Gbit/s", three_digits(latency_us), three_digits(gbps))
}
