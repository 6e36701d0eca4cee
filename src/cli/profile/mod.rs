pub mod text;

use crate::cli::common::draft::{Draft, check_outputs};
use crate::cli::common::output::{self, Format};
use crate::error::{Error, Result};
use crate::job::Job;
use crate::launch;
use crate::profile::{CallTotal, Profile};
use serde::Serialize;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Show where an MPI run spends its time, and warn of noise while it runs
#[derive(clap::Args)]
#[command(after_help = "It exits with the command's own status.\n\n\
                        Examples:\n  mpick profile -- mpirun -np 4 lmp -in in.melt\n  \
                        mpick profile --output profile.json -- srun ./solver")]
pub struct Args {
    /// How to print the results [default: table, or as --output's name ends]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// Write the results to this file, apart from the program's own output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Leave the ranks' records in this folder, which their hosts must share
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// Run nothing, and read a probe's folder, kept records, or a profile in JSON
    #[arg(long, value_name = "PATH", conflicts_with_all = ["keep", "command"])]
    read: Option<PathBuf>,
    /// The launcher, its flags and the program, as you would type them
    #[arg(trailing_var_arg = true, required_unless_present = "read")]
    command: Vec<OsString>,
}

#[derive(Serialize)]
struct CallRow<'a> {
    call: &'a str,
    #[serde(flatten)]
    total: &'a CallTotal,
}

fn render(profile: &Profile, format: Format) -> String {
    match format {
        Format::Table => output::plain(&text::text(profile)),
        Format::Json => output::json(profile),
        Format::Csv => {
            let rows: Vec<_> =
                profile.calls.iter().map(|(call, total)| CallRow { call, total }).collect();
            output::csv(&["call", "count", "bytes", "seconds"], &rows)
        }
    }
}

/// An earlier run's records would be taken for this one's.
fn empty_folder(folder: &Path) -> Result<PathBuf> {
    launch::make_private_folder(folder)?;
    std::path::absolute(folder).map_err(|cause| Error::in_file(folder, cause))
}

impl Args {
    fn format(&self) -> Format {
        let ending = self.output.as_deref().and_then(Path::extension).and_then(|own| own.to_str());
        self.format.or_else(|| clap::ValueEnum::from_str(ending?, true).ok()).unwrap_or_default()
    }

    fn next_step(&self, profile: &Profile) -> String {
        let text = match self.read.as_ref().or(self.keep.as_ref()) {
            _ if profile.calls.is_empty() => return String::new(),
            Some(path) => format!(
                "`mpick report profile {}` draws it.",
                launch::quote(&path.to_string_lossy())
            ),
            None => "With --output profile.json, `mpick report profile` can draw a run, and \
                     `mpick place ranks` and `mpick overlap` can use it."
                .to_owned(),
        };
        output::labelled("Next:    ", &text)
    }

    fn run_command(&self) -> Result<Profile> {
        let keep = self.keep.as_deref().map(empty_folder).transpose()?;
        let homes = [Some(".".into()), std::env::home_dir(), Some(std::env::temp_dir())];
        let homes: Vec<PathBuf> = homes.into_iter().flatten().collect();
        launch::profile_command(&self.command, &homes, keep.as_deref(), |noise| {
            output::tell(&format!("mpick: noise: {noise}"));
        })
    }

    pub fn run(self) -> Result<ExitCode> {
        // Before the run, which a name that cannot be written would waste.
        let words = self.command.iter().map(|word| launch::quote(&word.to_string_lossy()));
        let job = Job { command: words.collect::<Vec<_>>().join(" "), ..Job::default() };
        let inputs =
            job.possible_inputs().into_iter().map(PathBuf::from).filter(|own| own.exists());
        check_outputs(Vec::from_iter(inputs).iter().chain(&self.read), self.output.iter())?;
        let profile = self.read.as_deref().map_or_else(|| self.run_command(), Profile::read)?;
        let (format, text) = (self.format(), render(&profile, self.format()));
        if format != Format::Table || self.output.is_some() {
            profile.notes.iter().for_each(|note| output::warn(note));
        }
        let written = match &self.output {
            Some(path) => Draft::of(path).and_then(|draft| draft.finish(&text)),
            None if format == Format::Table => output::print(&(text + &self.next_step(&profile))),
            None => output::print_script(&text),
        };
        let Some(status) = profile.exit_code.filter(|_| self.read.is_none()) else {
            return written.map(|()| ExitCode::SUCCESS);
        };
        written.unwrap_or_else(|error| output::warn(&error.to_string()));
        Ok(ExitCode::from(status))
    }
}
