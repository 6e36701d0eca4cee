//! One row of a sheet, and its cells as values.

use super::formula::unguard;
use super::records::{Record, SEPARATORS};
use super::{Sheet, is_one_of};
use crate::units::{DecimalMark, Dollars, Gib, Seconds};

const EMPTY_MARKS: [&str; 10] = ["", "-", "--", "–", "—", "n/a", "#n/a", "na", "null", "nan"];

/// What is wrong with one row; the sheet adds the file and line.
pub type RowResult<T> = std::result::Result<T, String>;

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub(super) sheet: &'a Sheet,
    pub(super) record: Record<'a>,
    pub line: u64,
}

impl<'a> Row<'a> {
    pub(super) fn has_only_units(self) -> bool {
        let is_unit = |cell: &str| cell.len() <= 12 && !cell.contains(|c: char| c.is_numeric());
        let key = self.sheet.places.first().and_then(|(_, place)| self.record.get(*place));
        key.is_some_and(|key| is_one_of(&EMPTY_MARKS, key) || key.starts_with(['(', '[']))
            && self.record.cells().all(is_unit)
    }

    pub(super) fn check_shape(self) -> RowResult<()> {
        let width = self.sheet.width;
        if self.record.cells().skip(self.sheet.headings.len()).any(|c| !c.is_empty()) {
            return Err(format!(
                "it has {} cells under {width} headings; put quotes round a cell that holds the separator",
                self.record.cells().len()
            ));
        }
        for (name, place) in &self.sheet.places {
            if self
                .record
                .get(*place)
                .is_some_and(|cell| !cell.is_ascii() && cell.contains('\u{fffd}'))
            {
                return Err(format!("its {name} is not UTF-8; save the file as CSV (UTF-8)"));
            }
        }
        // An unclosed quote swallows the rows below it into one cell.
        let swallowed = |cell: &str| {
            cell.lines().skip(1).any(|line| {
                SEPARATORS.iter().any(|s| line.matches(char::from(*s)).count() + 1 >= width.max(3))
            })
        };
        if self.record.cells().any(|cell| cell.bytes().any(|b| b == b'\n') && swallowed(cell)) {
            return Err("a quote opens here and takes in the rows below; close it".to_owned());
        }
        Ok(())
    }

    /// The cell, unless it is empty or the sheet lacks the column.
    pub fn text(self, column: &str) -> Option<&'a str> {
        let cell = self.record.get(self.sheet.place(column)?)?;
        (!is_one_of(&EMPTY_MARKS, cell)).then(|| unguard(cell))
    }

    pub fn number(self, column: &str) -> RowResult<Option<f64>> {
        self.text(column).map(|cell| self.number_in(cell, column)).transpose()
    }

    /// Reads part of a cell with the sheet's decimal mark.
    pub fn number_in(self, text: &str, column: &str) -> RowResult<f64> {
        match self.sheet.mark.number(text) {
            Ok(number) if number >= 0.0 => Ok(number),
            Ok(_) => Err(format!("{column} `{text}` is negative; leave an unknown value empty")),
            Err(cause) => Err(format!("{column} {cause}")),
        }
    }

    fn quantity<T>(
        self,
        column: &str,
        read: impl FnOnce(DecimalMark, &str) -> RowResult<T>,
    ) -> RowResult<Option<T>> {
        let value = self.text(column).map(|cell| read(self.sheet.mark, cell));
        value.transpose().map_err(|cause| format!("{column} {cause}"))
    }

    pub fn dollars(self, column: &str) -> RowResult<Option<Dollars>> {
        self.quantity(column, DecimalMark::dollars)
    }

    /// `bare` is what a number with no unit counts, if the heading says.
    pub fn time(self, column: &str, bare: Option<Seconds>) -> RowResult<Option<Seconds>> {
        self.quantity(column, |mark, cell| mark.time(cell, bare))
    }

    pub fn memory(self, column: &str, bare: Option<Gib>) -> RowResult<Option<Gib>> {
        self.quantity(column, |mark, cell| mark.memory(cell, bare))
    }

    pub fn positive(self, column: &str) -> RowResult<Option<f64>> {
        match self.number(column)? {
            Some(number) if !(1e-9..1e18).contains(&number) => Err(format!(
                "{column} is {number}, which cannot be right; leave an unknown value empty"
            )),
            number => Ok(number),
        }
    }

    pub fn count(self, column: &str, most: u32) -> RowResult<Option<u32>> {
        let Some(cell) = self.text(column) else { return Ok(None) };
        let number =
            self.sheet.mark.whole_number(cell).map_err(|cause| format!("{column} {cause}"))?;
        if (1.0..=f64::from(most)).contains(&number) {
            Ok(Some(number as u32))
        } else {
            Err(format!("{column} `{cell}` is not between 1 and {most}"))
        }
    }

    /// The cell as one of a few words, in any letter case.
    pub fn parsed<T: std::str::FromStr<Err = String>>(self, column: &str) -> RowResult<Option<T>> {
        self.text(column).map(str::parse).transpose()
    }

    /// The headings and cells that no column claimed.
    pub fn other_cells(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let cells = self.sheet.headings.iter().zip(self.record.cells()).enumerate();
        let others =
            cells.filter(move |(place, (_, cell))| !cell.is_empty() && self.sheet.is_other(*place));
        others.map(|(_, (heading, cell))| (heading.as_str(), unguard(cell)))
    }
}
