//! Splitting text into rows and cells.

use csv::StringRecord;
use std::ops::Range;

pub const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];

/// The rows that have something in them. All cells share one buffer, as there may be millions.
pub struct Records {
    cells: StringRecord,
    spans: Vec<Span>,
}

struct Span {
    line: u64,
    cells: Range<usize>,
}

/// A row's cells, trimmed, and the line it starts on.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    cells: &'a StringRecord,
    span: &'a Span,
}

impl Records {
    pub fn split(text: &str, separator: u8, most_rows: usize) -> Self {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let (mut cells, mut spans, mut row) = (StringRecord::new(), vec![], StringRecord::new());
        let (mut line, mut counted) = (1, 0);
        while spans.len() < most_rows && reader.read_record(&mut row).is_ok_and(|more| more) {
            // The reader's own line count starts a row at the blank lines above it.
            let after_last = row.position().map_or(0, |position| position.byte() as usize);
            let start = text.len() - text[after_last..].trim_start_matches(['\r', '\n']).len();
            line += line_breaks(&text.as_bytes()[counted..start]);
            counted = start;
            if !row.as_slice().trim().is_empty() {
                spans.push(Span { line, cells: cells.len()..cells.len() + row.len() });
                cells.extend(row.iter().map(str::trim));
            }
        }
        Self { cells, spans }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Record<'_>> + ExactSizeIterator {
        self.spans.iter().map(|span| Record { cells: &self.cells, span })
    }

    pub fn retain(&mut self, keeps: impl Fn(Record<'_>) -> bool) {
        self.spans.retain(|span| keeps(Record { cells: &self.cells, span }));
    }

    pub fn drop_last_while(&mut self, drops: impl Fn(Record<'_>) -> bool) {
        let kept = self.iter().rposition(|record| !drops(record)).map_or(0, |last| last + 1);
        self.spans.truncate(kept);
    }
}

fn line_breaks(text: &[u8]) -> u64 {
    let ends_line = |&i: &usize| match text[i] {
        b'\r' => text.get(i + 1) != Some(&b'\n'),
        byte => byte == b'\n',
    };
    (0..text.len()).filter(ends_line).count() as u64
}

impl<'a> Record<'a> {
    pub fn line(self) -> u64 {
        self.span.line
    }

    pub fn get(self, place: usize) -> Option<&'a str> {
        self.span.cells.clone().nth(place).map(|i| &self.cells[i])
    }

    pub fn cells(self) -> impl ExactSizeIterator<Item = &'a str> {
        self.span.cells.clone().map(|i| &self.cells[i])
    }
}
