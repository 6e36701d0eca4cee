mod sources;
mod text;

use crate::cli::common::output::{self, Format};
use crate::cli::common::question::{Question, QuestionArgs};
use crate::configuration::Configuration;
use crate::error::{Error, Result};
use crate::profile::Profile;
use crate::tune::overlap::{Context, Finding, Saving};
use crate::units::Seconds;
use serde::Serialize;
use std::path::PathBuf;

/// Find communication that could run beside computation, and write the patch for C
#[derive(clap::Args)]
#[command(mut_arg("why", |why| why.hide(true).conflicts_with("sources")))]
#[command(
    after_help = "Sources are never changed in place. The job's flags matter only with --profile.\n\n\
                        Examples:\n  mpick overlap src\n  \
                        mpick overlap --patch -I include src > overlap.patch && patch -p1 < overlap.patch\n  \
                        mpick overlap --profile profile.json src"
)]
pub struct Args {
    /// All of one program's C, C++ and free-form Fortran files, or their folders
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// Print a unified diff for the C sources, in place of the findings
    #[arg(long, conflicts_with_all = ["format", "profile", "all"])]
    patch: bool,
    /// Also patch where a floating-point reduction may change its order, and so its last bits
    #[arg(long)]
    reorder_reductions: bool,
    /// A folder of the program's own headers; may be repeated
    #[arg(short = 'I', long, value_name = "FOLDER")]
    include: Vec<PathBuf>,
    /// Order the findings by this profile, and show whether the job's pick would change
    #[arg(long, value_name = "PATH")]
    profile: Option<PathBuf>,
    /// Also list the calls that are needed at once
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    question: QuestionArgs,
}

#[derive(Serialize)]
pub struct Pick {
    #[serde(flatten)]
    pub configuration: Configuration,
    pub seconds: Seconds,
}

#[derive(Serialize)]
pub struct Change {
    pub now: Pick,
    pub overlapped: Pick,
    pub changes: bool,
}

#[derive(Serialize)]
pub struct Answer {
    pub files: usize,
    pub lines: usize,
    pub findings: Vec<Finding>,
    pub saving: Option<Saving>,
    pub recommendation: Option<Change>,
}

fn pick(question: &Question) -> Result<Option<Pick>> {
    let space = question.space()?;
    let Some(advisor) = question.advisor(&space).filter(|own| own.has_timings()) else {
        return Ok(None);
    };
    let ranking = advisor.ranking();
    let (best, outlook) = (ranking.order[0], &ranking.outlooks[ranking.order[0]]);
    let configuration = space.candidates[best].configuration.clone();
    Ok(outlook
        .is_eligible()
        .then(|| Pick { configuration, seconds: outlook.forecast.seconds()[1] }))
}

impl Args {
    fn change(&self, saving: &Saving) -> Result<Option<Change>> {
        let mut question = self.question.load(|_| {})?;
        let Some(now) = pick(&question)? else { return Ok(None) };
        question.suppose(|run| saving.applied_to(run));
        Ok(pick(&question)?.map(|overlapped| Change {
            changes: now.configuration != overlapped.configuration,
            now,
            overlapped,
        }))
    }

    pub fn run(self) -> Result<()> {
        let profile = self
            .profile
            .as_deref()
            .map(|path| Profile::read(path).map(|own| (path, own)))
            .transpose()?;
        let sources = sources::read(&self.sources)?;
        let analyses =
            sources::analyse_all(&sources, &self.include, Context::new(self.reorder_reductions))?;
        let (mut findings, mut diff) = (Vec::new(), Vec::new());
        for (source, analysis) in sources.iter().zip(analyses) {
            if let Some(line) = analysis.error_line {
                output::warn(&format!(
                    "{}:{line}: this does not parse, so calls may be missed; -I names folders of headers",
                    source.path.display()
                ));
            }
            if let Some(patched) = analysis.patched.filter(|_| self.patch) {
                diff.extend(source.diff(&patched)?);
            }
            findings.extend(analysis.findings);
        }
        let analysed = || sources.iter().filter(|own| own.language.is_some());
        let lines = analysed().map(|own| own.text.lines().count()).sum();
        let mut answer = Answer {
            files: analysed().count(),
            lines,
            findings,
            saving: None,
            recommendation: None,
        };
        if self.patch {
            output::write(&diff)?;
            output::tell(&text::after_patch(&answer));
            return Ok(());
        }
        answer.findings.sort_by_key(|own| own.verdict);
        if let Some((path, profile)) = &profile {
            let cause = "this profile has no MPI calls, as the profiler did not load; profile the job again";
            let saving = Saving::rank(&mut answer.findings, profile)
                .ok_or_else(|| Error::in_file(path, cause))?;
            (answer.saving, answer.recommendation) = (Some(saving), self.change(&saving)?);
        }
        match self.question.output.format {
            Format::Table => output::print(&text::text(&answer, self.all)),
            Format::Json => output::print_json(&answer),
            Format::Csv => output::print_csv(
                &["file", "line", "function", "call", "verdict"],
                &answer.findings,
            ),
        }
    }
}
