//! Tables as people save them: any usual separator, titles above the header, blank and total rows.

mod formula;
mod header;
mod records;
mod row;

pub use formula::guard;
pub use header::{Column, squeeze, words};
pub use row::{Row, RowResult};

use crate::error::{Error, Result, shortened};
use crate::figures::grouped;
use crate::text_file;
use crate::units::DecimalMark;
use header::{Header, Heading, MOST_TITLE_ROWS, find_header};
use records::{Record, Records};
use std::path::{Path, PathBuf};

pub const MOST_MIB: u64 = 64;
const MOST_ROWS: usize = 5_000_000;
/// As in a spreadsheet.
const MOST_COLUMNS: usize = 16_384;
/// A heading may be stored with every row.
const MOST_HEADING_BYTES: usize = 1024;
const MOST_PROBLEMS_SHOWN: usize = 20;
const SUMMARY_WORDS: [&str; 9] =
    ["total", "totals", "subtotal", "grand", "sum", "average", "avg", "mean", "median"];
const UNITS_ROW: &str = "this row has no data; if it gives units, put them in the headings, such as `Time (min)` or `memory_gib`, and delete it";

pub struct Sheet {
    path: PathBuf,
    headings: Vec<String>,
    /// Up to the last heading that is not empty.
    width: usize,
    places: Vec<(String, usize)>,
    records: Records,
    mark: DecimalMark,
}

impl Sheet {
    pub fn read(path: &Path, columns: &[Column]) -> Result<Self> {
        Self::parse(&text_file::read(path, MOST_MIB)?, path, columns)
    }

    pub fn parse(text: &str, path: &Path, columns: &[Column]) -> Result<Self> {
        if text.len() as u64 > MOST_MIB << 20 {
            return Err(text_file::too_large(path, MOST_MIB));
        } else if text.contains('\0') {
            return Err(Error::in_file(path, "this is not a text table; save it as CSV (UTF-8)"));
        }
        let Some(Header { separator, line, cells: headings }) = find_header(text, columns) else {
            let required = columns.iter().filter(|column| column.is_required());
            let names: Vec<_> = required.map(Column::wanted_heading).collect();
            let cause = format!("it is empty; start it with the header {}", names.join(","));
            return Err(Error::in_file(path, cause));
        };
        let forms = Heading::all_of(&headings);
        let at_header = |cause: String| Error::in_file(path, format!("line {line}: {cause}"));
        if headings.len() > MOST_COLUMNS
            || headings.iter().any(|own| own.len() > MOST_HEADING_BYTES)
        {
            return Err(at_header(format!(
                "a header's limits are {} columns, and {} bytes for each; check that this is the table",
                grouped(MOST_COLUMNS as f64),
                grouped(MOST_HEADING_BYTES as f64)
            )));
        }
        let mut places = Vec::new();
        for column in columns {
            let name = column.wanted_heading();
            match column.places(&forms, columns)[..] {
                [] if column.is_required() => {
                    let found: String = headings.join(", ").chars().take(200).collect();
                    return Err(at_header(format!(
                        "no column is called `{name}` among: {found}; add it, or rename the one that holds it"
                    )));
                }
                [] => {}
                [place] => places.push((column.name.clone(), place)),
                [first, second, ..] => {
                    let (a, b) = (&headings[first], &headings[second]);
                    return Err(at_header(format!(
                        "both `{a}` and `{b}` could be the `{name}` column; give only the right one that name"
                    )));
                }
            }
        }
        let mut records = Records::split(text, separator, MOST_TITLE_ROWS + MOST_ROWS + 1);
        records.retain(|record| record.line() > line);
        if records.iter().len() > MOST_ROWS {
            let limit = grouped(MOST_ROWS as f64);
            return Err(Error::in_file(
                path,
                format!("it is over the limit of {limit} rows; split it"),
            ));
        }
        let width = headings.iter().rposition(|own| !own.is_empty()).map_or(0, |last| last + 1);
        let mut sheet = Self {
            path: path.to_owned(),
            headings,
            width,
            places,
            records,
            mark: DecimalMark::Unknown,
        };
        sheet.drop_rows_without_data();
        let numeric = columns.iter().filter(|column| column.holds_numbers);
        let numeric: Vec<usize> = numeric.filter_map(|column| sheet.place(&column.name)).collect();
        let cells =
            sheet.records.iter().flat_map(|row| numeric.iter().filter_map(move |i| row.get(*i)));
        sheet.mark = DecimalMark::of_sheet(cells, separator);
        Ok(sheet)
    }

    /// Drops comments, totals, repeated headers and the notes below the table.
    fn drop_rows_without_data(&mut self) {
        let filled = |record: Record| record.cells().filter(|cell| !cell.is_empty()).count();
        let key_place = self.places.first().map_or(0, |(_, place)| *place);
        let is_summary = |cell: &str| {
            let mut words = header::words_as_typed(cell);
            words.next().is_some_and(|word| is_one_of(&SUMMARY_WORDS, word))
                && (words.next().is_none() || cell.contains(' '))
        };
        self.records.retain(|record| {
            let first = record.cells().find(|cell| !cell.is_empty()).unwrap_or_default();
            let key = record.get(key_place).unwrap_or_default();
            // A job may be called "mean flow", so a row with a key of its own is data.
            let is_label = key.is_empty() || key == first;
            let is_rule = first.len() > 2 && first.chars().all(|c| "-=:`".contains(c));
            let is_header = record.cells().eq(self.headings.iter().map(String::as_str));
            !(is_header || is_rule || is_label && (is_comment(first) || is_summary(first)))
        });
        // A row typed with the wrong separator is one cell too, but it is not prose.
        let is_prose = |cell: &str| {
            let mut words = cell.split([' ', ',', ';', '\t']).filter(|word| !word.is_empty());
            let has_digit = |word: &str| word.contains(|c: char| c.is_ascii_digit());
            !words.next().is_some_and(has_digit)
                && words.next().is_some_and(|word| !has_digit(word) || cell.contains(':'))
        };
        if self.places.len() > 1 {
            self.records
                .drop_last_while(|row| row.get(0).is_some_and(is_prose) && filled(row) == 1);
        }
    }

    fn place(&self, column: &str) -> Option<usize> {
        self.places.iter().find(|(name, _)| name == column).map(|(_, place)| *place)
    }

    /// The heading of a column as the file spells it, if the file has the column.
    pub fn heading(&self, column: &str) -> Option<&str> {
        self.place(column).map(|place| self.headings[place].as_str())
    }

    /// The headings that no column claimed.
    pub fn other_headings(&self) -> impl Iterator<Item = (usize, &str)> {
        let headings = self.headings.iter().map(String::as_str).enumerate();
        headings.filter(|(place, _)| self.is_other(*place))
    }

    fn is_other(&self, place: usize) -> bool {
        !self.headings[place].is_empty() && self.places.iter().all(|(_, own)| *own != place)
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::in_file(&self.path, cause)
    }

    /// Reads every row, or names the rows that cannot be read.
    pub fn read_rows<T>(&self, mut read: impl FnMut(Row<'_>) -> RowResult<T>) -> Result<Vec<T>> {
        let (mut values, mut problems) = (Vec::new(), Vec::new());
        for (place, record) in self.records.iter().enumerate() {
            let row = Row { sheet: self, record, line: record.line() };
            match row.check_shape().and_then(|()| read(row)) {
                Ok(value) => values.push(value),
                // Finding what a misspelt name may mean is too slow for a million rows.
                Err(_) if problems.len() == MOST_PROBLEMS_SHOWN => {
                    problems.push(format!("and more rows, from line {}", row.line));
                    break;
                }
                Err(cause) => {
                    let cause = if place == 0 && row.has_only_units() { UNITS_ROW } else { &cause };
                    problems.push(format!(
                        "{}: line {}: {}",
                        self.path.display(),
                        row.line,
                        shortened(cause)
                    ));
                }
            }
        }
        if problems.is_empty() {
            return Ok(values);
        }
        Err(Error::bad_input(problems.join("\n")))
    }
}

/// A spreadsheet's errors, such as `#REF!` and `#N/A`, stand in rows of data.
fn is_comment(cell: &str) -> bool {
    let is_error = || {
        let is_shouted = !cell.contains(|c: char| c.is_lowercase() || c == ' ');
        is_shouted && cell.ends_with(['!', '?']) || ["#N/A", "#NV", "#N/D"].contains(&cell)
    };
    cell.starts_with('#') && !is_error()
}

fn is_one_of(words: &[&str], text: &str) -> bool {
    words.iter().any(|word| text.eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Vec<(u64, String, f64)>> {
        let columns =
            [Column::required("name", &[]), Column::required("seconds", &["time"]).of_time()];
        Sheet::parse(text, Path::new("t.csv"), &columns)?.read_rows(|row| {
            let seconds = row.number("seconds")?.ok_or("no seconds")?;
            Ok((row.line, row.text("name").unwrap_or_default().to_owned(), seconds))
        })
    }

    #[test]
    fn titles_blanks_totals_and_notes_are_passed_over() {
        let text =
            "My runs\r\n\r\nNAME;Time (s)\r\na;1,5\r\n;\r\n\r\nb;2\r\nTotal;3,5\r\nSaved by me\r\n";
        assert_eq!(read(text).unwrap(), [(4, "a".into(), 1.5), (7, "b".into(), 2.0)]);
    }

    #[test]
    fn every_bad_row_is_named_by_its_line() {
        let message = read("name,seconds\n\na,x\rb,2\n\nc,1,5\n").unwrap_err().to_string();
        assert!(message.contains("t.csv: line 3: seconds `x` is not a number"), "{message}");
        assert!(message.contains("t.csv: line 6: it has 3 cells under 2 headings"), "{message}");
    }

    #[test]
    fn an_unclosed_quote_loses_no_rows() {
        let text = "name,seconds,note\na,1,\"oops\nb,2,\nc,3,\n";
        assert!(read(text).unwrap_err().to_string().contains("line 2: a quote opens"));
    }

    #[test]
    fn two_columns_with_one_meaning_are_refused() {
        let message = read("name,time,Time (min)\na,60,1\n").unwrap_err().to_string();
        assert!(message.contains("both `time` and `Time (min)`"), "{message}");
    }

    #[test]
    fn guarded_text_reads_back_unchanged() {
        let rows = read(&format!("name,seconds\n{},1\n", guard("=1+1"))).unwrap();
        assert_eq!(rows[0].1, "=1+1");
    }

    #[test]
    fn a_spreadsheets_error_is_no_comment() {
        for cell in ["#DIV/0!", "#NAME?", "#N/A", "#BEZUG!"] {
            let error = read(&format!("seconds,name\n1,a\n{cell},\n2,b\n")).unwrap_err();
            assert!(error.to_string().contains("line 3"), "{cell}");
        }
        assert_eq!(read("name,seconds\n# Again!\n#a,1\n####\nb,2\n").unwrap().len(), 1);
    }

    #[test]
    fn a_row_of_units_is_refused_as_one() {
        let message = read("name,seconds\n,min\na,1\n").unwrap_err().to_string();
        assert!(message.contains("line 2: this row has no data; if it gives units"), "{message}");
    }
}
