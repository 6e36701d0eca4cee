//! Where a report goes.

use crate::cli::common::draft::{Draft, is_stream};
use crate::cli::common::output::{self, Format};
use crate::error::{Error, Result};
use crate::launch::quote;
use crate::report::{Page, is_mpicks};
use crate::text_file;
use std::path::{Path, PathBuf};

const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
const STDOUT: &str = "-";
const USUAL_FILE: &str = "report.html";
const HEAD_BYTES: u64 = 4096;

#[derive(clap::Args)]
#[command(next_help_heading = "Report")]
pub struct FileArgs {
    /// Where to write the page, or - for stdout; a name that ends in .svg gets one chart
    /// [default: report.html]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write only this chart, as SVG [default for a .svg file: the first; with no --output, NAME.svg]
    #[arg(long, value_name = "NAME")]
    chart: Option<String>,
    /// Replace the file even if mpick did not write it
    #[arg(long)]
    force: bool,
}

fn is_svg(path: &Path) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case("svg"))
}

impl FileArgs {
    fn is_chart(&self) -> bool {
        self.chart.is_some() || self.output.as_deref().is_some_and(is_svg)
    }

    fn path(&self) -> PathBuf {
        let usual = self.chart.as_ref().map_or(USUAL_FILE.to_owned(), |name| format!("{name}.svg"));
        self.output.clone().unwrap_or(usual.into())
    }

    /// Before the work, which a file that cannot be written would waste.
    pub fn check(&self) -> Result<()> {
        self.check_path(&self.path())
    }

    fn check_path(&self, path: &Path) -> Result<()> {
        if path == Path::new(STDOUT) || is_stream(path) {
            return Ok(());
        }
        let objection = match path.metadata() {
            _ if self.chart.is_some() && !is_svg(path) => "a chart is SVG; give --output NAME.svg",
            Ok(found) if !found.is_file() => "it is not a plain file; name one, or - for stdout",
            Ok(found)
                if found.len() > 0
                    && !self.force
                    && !is_mpicks(&text_file::head(path, HEAD_BYTES)?) =>
            {
                "it is not an mpick report; give another --output, or --force to replace it"
            }
            _ => return Ok(()),
        };
        Err(Error::in_file(path, objection))
    }

    fn text(&self, page: &Page) -> Result<String> {
        if !self.is_chart() {
            return Ok(page.html());
        }
        let is_wanted = |name: &str| self.chart.as_ref().is_none_or(|wanted| wanted == name);
        page.charts().find(|(name, _)| is_wanted(name)).map(|(_, svg)| svg).ok_or_else(|| {
            let names: Vec<_> = page.charts().map(|(name, _)| name).collect();
            Error::bad_input(match &self.chart {
                Some(wanted) if !names.is_empty() => {
                    format!("this report has no chart `{wanted}`; it has {}", names.join(", "))
                }
                _ => "this report has no chart; write the page, to a .html file".to_owned(),
            })
        })
    }

    pub fn write(&self, page: &Page, format: Format) -> Result<()> {
        let text = self.text(page)?;
        let path = self.path();
        if path == Path::new(STDOUT) {
            return output::print_script(&text);
        }
        // Again, as a file may have appeared while the page was worked out.
        self.check_path(&path)?;
        Draft::of(&path)?.finish(&text)?;
        let name = path.to_string_lossy();
        let record = serde_json::json!({"report": name, "bytes": text.len()});
        match format {
            _ if is_stream(&path) => Ok(()),
            Format::Table => {
                output::print(&format!("Wrote {name}. Next: {OPENER} {}", quote(&name)))
            }
            Format::Json => output::print_json(&record),
            Format::Csv => output::print_csv(&[], &[record]),
        }
    }
}
