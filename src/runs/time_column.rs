//! The time column of a sheet, in whatever unit its heading and cells give.

use super::{Status, WorkDone};
use crate::sheet::{self, Row, RowResult};
use crate::units::Seconds;
use crate::worded::worded;

pub const LONGEST: Seconds = Seconds(1e9);
const SHORTEST: Seconds = Seconds(1e-6);

worded! {
    /// What the first field of a time such as `1:30` counts.
    ClockUnit as "clock unit" {
        Hours = "hours" | "h:mm",
        Minutes = "minutes" | "m:ss",
    }
}

/// What the heading of the time column says of its cells.
pub struct TimeColumn {
    /// What a cell of 1 means.
    unit: Seconds,
    /// More is faster.
    is_rate: bool,
    first_of_two: Option<Seconds>,
    pub work_done: Option<WorkDone>,
}

impl TimeColumn {
    /// `amount` is how much one run does, for a heading such as `ns/day` or `hours/ns`.
    pub fn new(
        heading: &str,
        clock: Option<ClockUnit>,
        amount: Option<f64>,
    ) -> Result<Self, String> {
        let words = sheet::words(&heading.replace('/', " per "));
        let says = |word: &str| words.iter().any(|said| said == word);
        let first_of_two = match clock {
            Some(ClockUnit::Hours) => Some(Seconds::HOUR),
            Some(ClockUnit::Minutes) => Some(Seconds::MINUTE),
            None if says("mm") && !says("ss") => Some(Seconds::HOUR),
            None if says("mm") && !says("hh") && !says("h") => Some(Seconds::MINUTE),
            None => None,
        };
        let (above, below) =
            words.split_at(words.iter().position(|word| word == "per").unwrap_or(words.len()));
        let unit_in = |words: &[String]| {
            words.iter().rev().find_map(|word| Seconds::of_unit(word)).filter(|_| !says("mm"))
        };
        let unit = unit_in(below).or(unit_in(above)).unwrap_or(Seconds(1.0));
        let is_time = above.iter().any(|word| word.ends_with("time"));
        let is_rate = unit_in(below).is_some() && !is_time;
        let is_unit = |word: &String| Seconds::of_unit(word).is_some();
        // `Time / s` is a unit as physicists write it, and `s/run` is a whole run's time.
        let is_plain =
            below.is_empty() || says("run") || is_time && below.get(1).is_some_and(is_unit);
        let counted = if is_rate { above.last() } else { below.get(1) };
        let work_done =
            amount.zip(counted.cloned()).map(|(amount, unit)| WorkDone { amount, unit });
        match (is_plain, amount) {
            (true, None) => Ok(Self { unit, is_rate: false, first_of_two, work_done }),
            (false, Some(amount)) => {
                Ok(Self { unit: unit * amount, is_rate, first_of_two, work_done })
            }
            (true, Some(_)) => Err(format!(
                "--rate-amount needs a heading that gives the rate's unit, such as ns/day, not `{heading}`"
            )),
            (false, None) => Err(format!(
                "`{heading}` is a rate; say how much one run does, such as `mpick import --rate-amount 500` for 500 ns"
            )),
        }
    }

    fn read(&self, row: Row, cell: &str) -> RowResult<Seconds> {
        if self.is_rate {
            return Ok(self.unit * row.number_in(cell, "the rate")?.recip());
        }
        if cell.contains(':') {
            return Seconds::from_clock(cell, self.first_of_two).map_err(|cause| {
                format!("{cause}; write all three fields, or import with --clock hours|minutes")
            });
        }
        Ok(row.time("seconds", Some(self.unit))?.unwrap_or_default())
    }

    pub fn seconds(&self, row: Row, status: Status) -> RowResult<Option<Seconds>> {
        let read = row.text("seconds").map(|cell| {
            let seconds = self.read(row, cell)?;
            if SHORTEST <= seconds && seconds <= LONGEST {
                Ok(seconds)
            } else {
                Err(format!(
                    "the time `{cell}` cannot be right; if the run failed, set its status to failed"
                ))
            }
        });
        match (status, read) {
            (Status::Ok, None) => {
                Err("the time is empty; fill it in, or set the status to failed".to_owned())
            }
            // Tools write 0 or -1 as the time of a failure.
            (Status::Failed, read) => Ok(read.and_then(RowResult::ok)),
            (_, read) => read.transpose(),
        }
    }
}
