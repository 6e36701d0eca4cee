//! Results on stdout as a table, JSON or CSV; everything else on stderr.

use crate::error::{Error, Result};
use crate::sheet;
use comfy_table::{CellAlignment, presets};
use serde::Serialize;
use serde_json::{Map, Value};
use std::io::{self, Write};

const JSON_FORMAT: u32 = 1;
const LINE_WIDTH: usize = 100;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
    Csv,
}

#[derive(Default, clap::Args)]
pub struct FormatArg {
    /// How to print the results
    #[arg(long, value_enum, default_value_t, ignore_case = true, global = true)]
    pub format: Format,
}

/// Keeps users' text from steering the terminal.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', " ")
}

pub fn write(text: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text).and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::bad_input(format!("cannot write the results: {cause}")))
        }
        _ => Ok(()),
    }
}

pub fn plain(text: &str) -> String {
    printable(text.trim_end()) + "\n"
}

pub fn print(text: &str) -> Result<()> {
    write(plain(text).as_bytes())
}

/// Byte for byte.
pub fn print_script(text: &str) -> Result<()> {
    write(text.as_bytes())
}

pub fn tell(text: &str) {
    // With stderr gone there is nowhere to report that it is.
    let _ = writeln!(io::stderr(), "{}", printable(text));
}

pub fn warn(text: &str) {
    tell(&format!("warning: {text}"));
}

/// Passes on what the library says of slow steps.
pub fn show_progress() {
    struct Progress;
    impl log::Log for Progress {
        fn enabled(&self, about: &log::Metadata) -> bool {
            about.target().starts_with("mpick")
        }

        fn log(&self, record: &log::Record) {
            if self.enabled(record.metadata()) {
                let say = if record.level() == log::Level::Warn { warn } else { tell };
                say(&record.args().to_string());
            }
        }

        fn flush(&self) {}
    }
    log::set_logger(&Progress).expect("it is set once");
    log::set_max_level(log::LevelFilter::Info);
}

/// A paragraph that hangs from its label.
pub fn labelled(label: &str, text: &str) -> String {
    let (first, rest) = (format!("{label} "), " ".repeat(label.len() + 1));
    let options = textwrap::Options::new(LINE_WIDTH)
        .initial_indent(&first)
        .subsequent_indent(&rest)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false);
    textwrap::fill(text, options)
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A heading that starts with `>` is of a column that is set flush right.
pub fn table<H: AsRef<str>>(headings: &[H], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = comfy_table::Table::new();
    table.load_style(presets::NOTHING);
    table.set_header(headings.iter().map(|heading| heading.as_ref().trim_start_matches('>')));
    table.add_rows(rows);
    for (column, heading) in table.column_iter_mut().zip(headings) {
        column.set_padding((0, 2));
        if heading.as_ref().starts_with('>') {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}

pub fn json(body: &impl Serialize) -> String {
    #[derive(Serialize)]
    struct Versioned<'a, T> {
        format: u32,
        #[serde(flatten)]
        body: &'a T,
    }
    let text = serde_json::to_string(&Versioned { format: JSON_FORMAT, body });
    text.expect("results are numbers and names") + "\n"
}

pub fn print_json(body: &impl Serialize) -> Result<()> {
    write(json(body).as_bytes())
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => sheet::guard(text),
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(" "),
        _ => value.to_string(),
    }
}

/// The fields of a record. Those of a nested one follow, where their names are free.
fn flattened(record: impl Serialize) -> Map<String, Value> {
    let Ok(Value::Object(fields)) = serde_json::to_value(record) else { return Map::new() };
    let (nested, mut flat): (Map<_, _>, Map<_, _>) =
        fields.into_iter().partition(|f| f.1.is_object());
    for (name, value) in nested.values().filter_map(Value::as_object).flatten() {
        flat.entry(name).or_insert_with(|| value.clone());
    }
    flat
}

/// The same records as JSON has, the `first` columns first, and those even with no records.
pub fn csv<T: Serialize>(first: &[&str], records: &[T]) -> String {
    let mut names: Vec<String> = first.iter().map(|name| (*name).to_owned()).collect();
    for (name, _) in records.iter().flat_map(flattened) {
        names.extend((!names.contains(&name)).then_some(name));
    }
    let mut csv = csv::Writer::from_writer(Vec::new());
    let in_memory = "writing to memory cannot fail";
    csv.write_record(names.iter().map(|name| sheet::guard(name))).expect(in_memory);
    for record in records.iter().map(flattened) {
        let cells = names.iter().map(|name| record.get(name).map(cell).unwrap_or_default());
        csv.write_record(cells).expect(in_memory);
    }
    String::from_utf8(csv.into_inner().expect(in_memory)).expect("the cells are text")
}

pub fn print_csv<T: Serialize>(first: &[&str], records: &[T]) -> Result<()> {
    write(csv(first, records).as_bytes())
}

/// For a chance or a ratio, of which more digits are noise.
pub fn rounded(value: impl Into<f64>) -> f64 {
    (value.into() * 1000.0).round() / 1000.0
}
