//! The command line: arguments, one file or folder for each command, and exit codes.

mod budget;
mod catalog;
mod common;
mod compare;
mod completions;
mod evaluate;
mod export;
mod import;
mod init;
mod man;
mod network;
mod overlap;
mod place;
mod plan;
mod pool;
mod probe;
mod profile;
mod recommend;
mod report;
mod runs;
mod status;
mod submit;
mod synonyms;
#[cfg(test)]
mod tests;
mod train;

use crate::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use common::output;
use std::process::ExitCode;

/// Picks the instance type and node count for an MPI job from a few probe runs.
#[derive(Parser)]
#[command(name = "mpick", version, max_term_width = 100)]
#[command(after_help = "Exit codes:\n  \
    0 done, 2 bad input, 3 nothing fits, 4 a backend or the job failed, 5 something may still bill\n\n\
    Examples:\n  mpick recommend --example cmaq   # a first answer, with no files\n  \
    mpick init -- lmp -in in.melt    # your own job; then probe, recommend and submit")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Args),
    Plan(plan::Args),
    Probe(probe::Args),
    Import(import::Args),
    Recommend(recommend::Args),
    Submit(submit::Args),
    Export(export::Args),
    Status(status::Args),
    Cleanup(status::CleanupArgs),
    Profile(profile::Args),
    Network(network::Args),
    Place(place::Args),
    Overlap(overlap::Args),
    Budget(budget::Args),
    Pool(pool::Args),
    PoolHook(pool::export::HookArgs),
    Runs(runs::Args),
    Compare(compare::Args),
    Report(report::Args),
    Catalog(catalog::Args),
    Train(train::Args),
    Evaluate(evaluate::Args),
    Completions(completions::Args),
    Man(man::Args),
}

/// What the parser, the help, the completions and the manual are all made from.
fn definition() -> clap::Command {
    synonyms::added_to(Cli::command())
}

/// Runs the command that the process's arguments name, and gives its exit code.
///
/// It prints results and errors itself, and installs a logger and signal handlers, so call it once.
pub fn run() -> ExitCode {
    output::show_progress();
    let parsed = definition().try_get_matches().and_then(|own| Cli::from_arg_matches(&own));
    let command = match parsed {
        Ok(cli) => cli.command,
        // It quotes what was typed, so it is told as any other error is.
        Err(error) if error.to_string().starts_with("error:") => {
            output::tell(error.to_string().trim_end());
            return ExitCode::from(2);
        }
        Err(help) => help.exit(),
    };
    let outcome = match command {
        Command::Init(args) => args.run(),
        Command::Plan(args) => args.run(),
        Command::Import(args) => args.run(),
        Command::Recommend(args) => args.run(),
        Command::Probe(args) => args.run(),
        Command::Submit(args) => args.run(),
        Command::Export(args) => args.run(),
        Command::Status(args) => args.run(),
        Command::Cleanup(args) => args.run(),
        Command::Profile(args) => match args.run() {
            Ok(status_of_program) => return status_of_program,
            Err(error) => Err(error),
        },
        Command::Network(args) => args.run(),
        Command::Place(args) => args.run(),
        Command::Overlap(args) => args.run(),
        Command::Budget(args) => args.run(),
        Command::Pool(args) => args.run(),
        Command::PoolHook(args) => args.run(),
        Command::Runs(args) => args.run(),
        Command::Compare(args) => args.run(),
        Command::Report(args) => args.run(),
        Command::Catalog(args) => args.run(),
        Command::Train(args) => args.run(),
        Command::Evaluate(args) => args.run(),
        Command::Completions(args) => args.run(definition()),
        Command::Man(args) => args.run(definition()),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    output::tell(&format!("error: {error}"));
    ExitCode::from(match error.kind() {
        ErrorKind::BadInput => 2,
        ErrorKind::NothingFits => 3,
        ErrorKind::Failed | ErrorKind::Shortage => 4,
        ErrorKind::Billing => 5,
    })
}
