//! Results on stdout as a table, JSON or CSV; everything else on stderr.

mod colour;
mod prose;
mod records;
mod table;

pub use crate::figures::count;
pub use prose::labelled;
pub use records::{csv, json, rounded};
pub use table::{keeps_words_whole, table};

use crate::error::{Error, Result};
use anstream::stream::RawStream;
use anstream::{AutoStream, ColorChoice};
use serde::Serialize;
use std::io::{self, Write};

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

/// Off a terminal a message keeps to its line, where grep can find it.
fn shown_on(stream: &impl RawStream, text: &str) -> String {
    let text = printable(text);
    coloured_for(stream, if stream.is_terminal() { prose::wrapped(&text) } else { text })
}

fn coloured_for(stream: &impl RawStream, text: String) -> String {
    if AutoStream::choice(stream) == ColorChoice::Never { text } else { colour::painted(&text) }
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

/// For a file.
pub fn plain(text: &str) -> String {
    printable(text.trim_end()) + "\n"
}

pub fn print(text: &str) -> Result<()> {
    write((shown_on(&io::stdout(), text.trim_end()) + "\n").as_bytes())
}

/// For lines that are there to be copied.
pub fn print_unbroken(text: &str) -> Result<()> {
    write(coloured_for(&io::stdout(), plain(text)).as_bytes())
}

/// Byte for byte.
pub fn print_script(text: &str) -> Result<()> {
    write(text.as_bytes())
}

pub fn tell(text: &str) {
    // With stderr gone there is nowhere to report that it is.
    let _ = writeln!(io::stderr(), "{}", shown_on(&io::stderr(), text));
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

pub fn print_json(body: &impl Serialize) -> Result<()> {
    write(json(body).as_bytes())
}

pub fn print_csv<T: Serialize>(first: &[&str], records: &[T]) -> Result<()> {
    write(csv(first, records).as_bytes())
}
