//! Where a report goes.

use crate::cli::common::draft::Draft;
use crate::cli::common::output::{self, Format};
use crate::error::{Error, Result};
use crate::report::{Page, is_mpicks};
use crate::text_file;
use std::path::{Path, PathBuf};

const HEAD_BYTES: u64 = 256;

#[derive(clap::Args)]
#[command(next_help_heading = "Report")]
pub struct FileArgs {
    /// Where to write the page, or - for stdout; a name that ends in .svg gets one chart
    #[arg(long, short, value_name = "FILE", default_value = "report.html")]
    output: PathBuf,
    /// Write only this chart, as SVG [default for a .svg file: the first]
    #[arg(long, value_name = "NAME")]
    chart: Option<String>,
    /// Replace the file even if mpick did not write it
    #[arg(long)]
    force: bool,
}

impl FileArgs {
    fn is_stdout(&self) -> bool {
        self.output == Path::new("-")
    }

    fn is_svg(&self) -> bool {
        self.output.extension().is_some_and(|own| own.eq_ignore_ascii_case("svg"))
    }

    pub fn check(&self) -> Result<()> {
        let path = &self.output;
        if self.is_stdout() {
            return Ok(());
        }
        let objection = match path.metadata() {
            _ if self.chart.is_some() && !self.is_svg() => "a chart is SVG; give --output NAME.svg",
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
        if self.chart.is_none() && !self.is_svg() {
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
        if self.is_stdout() {
            return output::print_script(&text);
        }
        // Again, as a file may have appeared while the page was worked out.
        self.check()?;
        // A link stays a link, and what it points to is replaced.
        let target = self.output.canonicalize().unwrap_or_else(|_| self.output.clone());
        Draft::of(&target)?.finish(&text)?;
        let record =
            serde_json::json!({"report": self.output.display().to_string(), "bytes": text.len()});
        match format {
            Format::Table => output::print(&format!("Wrote {}.", self.output.display())),
            Format::Json => output::print_json(&record),
            Format::Csv => output::print_csv(&[], &[record]),
        }
    }
}
