//! Finding the header row, and which of its cells is which column.

use super::records::{Records, SEPARATORS};

pub const MOST_TITLE_ROWS: usize = 50;
const MOST_BYTES_SEARCHED: usize = 1 << 20;

/// A column that a reader looks for, under its own name or another usual one.
#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    aliases: &'static [&'static str],
    /// The user named the heading, so no other will do.
    chosen: Option<String>,
    required: bool,
    is_time: bool,
    pub(super) holds_numbers: bool,
}

impl Column {
    pub fn optional(name: &str, aliases: &'static [&'static str]) -> Self {
        Self {
            name: name.to_owned(),
            aliases,
            chosen: None,
            required: false,
            is_time: false,
            holds_numbers: false,
        }
    }

    pub fn required(name: &str, aliases: &'static [&'static str]) -> Self {
        Self { required: true, ..Self::optional(name, aliases) }
    }

    /// Lets the heading end in a unit of time, which the column's reader must then apply.
    pub fn of_time(self) -> Self {
        Self { is_time: true, ..self.of_numbers() }
    }

    /// Lets its cells show which decimal mark the sheet uses.
    pub fn of_numbers(self) -> Self {
        Self { holds_numbers: true, ..self }
    }

    pub fn choose(&mut self, heading: &str) {
        self.chosen = Some(heading.to_owned());
        self.required = true;
    }

    pub fn is_required(&self) -> bool {
        self.required
    }

    pub fn wanted_heading(&self) -> &str {
        self.chosen.as_deref().unwrap_or(&self.name)
    }

    /// The places of the headings that fit best: the column's own name wins over an alias.
    /// A heading that is another column's own name is no alias.
    pub fn places(&self, headings: &[Heading], all: &[Self]) -> Vec<usize> {
        let matching = |fits: &dyn Fn(&Heading) -> bool| -> Vec<usize> {
            (0..headings.len()).filter(|&i| fits(&headings[i])).collect()
        };
        let wanted = squeeze(self.wanted_heading());
        let exact = matching(&|heading| heading.squeezed == wanted);
        if !exact.is_empty() || self.chosen.is_some() {
            return exact;
        }
        let is_free =
            |heading: &str| all.iter().all(|other| squeeze(other.wanted_heading()) != heading);
        matching(&|Heading { squeezed, without_unit }| {
            let bare = if self.is_time { without_unit } else { squeezed };
            let is_alias = self.aliases.iter().any(|alias| alias == squeezed || alias == bare);
            (*bare == wanted || is_alias) && is_free(squeezed)
        })
    }
}

/// A cell in the forms in which it is compared with columns' names.
pub struct Heading {
    squeezed: String,
    without_unit: String,
}

impl Heading {
    pub fn all_of(cells: &[String]) -> Vec<Self> {
        let heading = |cell| Self { squeezed: squeeze(cell), without_unit: without_unit(cell) };
        cells.iter().map(String::as_str).map(heading).collect()
    }
}

pub struct Header {
    pub separator: u8,
    pub line: u64,
    pub cells: Vec<String>,
}

/// The first row that has the required columns and at least two in all; failing that, the row that
/// comes nearest.
pub fn find_header(text: &str, columns: &[Column]) -> Option<Header> {
    let end = (0..=MOST_BYTES_SEARCHED.min(text.len())).rfind(|end| text.is_char_boundary(*end))?;
    let (text, mut nearest) = (&text[..end], None);
    for separator in SEPARATORS {
        for record in Records::split(text, separator, MOST_TITLE_ROWS).iter() {
            let (line, cells) = (record.line(), Vec::from_iter(record.cells().map(str::to_owned)));
            let headings = Heading::all_of(&cells);
            let missing: Vec<_> =
                columns.iter().filter(|own| own.places(&headings, columns).is_empty()).collect();
            let distance = (missing.iter().filter(|own| own.required).count(), missing.len(), line);
            let header = Header { separator, line, cells };
            if distance.0 == 0 && missing.len() + 2 <= columns.len() {
                return Some(header);
            }
            if nearest.as_ref().is_none_or(|(least, _)| distance < *least) {
                nearest = Some((distance, header));
            }
        }
    }
    nearest.map(|(_, header)| header)
}

pub fn words_as_typed(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// The lower-case words of a heading: `Wall time (min)` is `wall`, `time`, `min`.
pub fn words(heading: &str) -> Vec<String> {
    words_as_typed(heading).map(str::to_lowercase).collect()
}

/// A heading with case, spaces and punctuation removed.
pub fn squeeze(heading: &str) -> String {
    words(heading).concat()
}

/// A squeezed heading without the unit of time at its end.
fn without_unit(heading: &str) -> String {
    const CLOCK_PARTS: [&str; 4] = ["hh", "mm", "ss", "in"];
    let mut words = words(heading);
    while words.len() > 1
        && words.last().is_some_and(|word| {
            crate::units::Seconds::of_unit(word).is_some() || CLOCK_PARTS.contains(&word.as_str())
        })
    {
        words.pop();
    }
    words.concat()
}
