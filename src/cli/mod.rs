//! The command line: arguments, one file for each command, and exit codes.

mod budget;
mod budget_inputs;
mod budget_spending;
mod budget_tables;
mod catalog;
mod catalog_update;
mod cloud;
mod clusters;
mod compare;
mod compare_output;
mod compare_text;
mod consent;
mod draft;
mod evaluate;
mod example;
mod export;
mod import;
mod init;
mod network;
mod network_orders;
mod network_result;
mod old_prices;
mod outcomes;
mod output;
mod overlap;
mod overlap_sources;
mod overlap_text;
mod overrides;
mod pick;
mod place;
mod place_ranks;
mod place_ranks_nodes;
mod place_ranks_run;
mod place_vms;
mod place_vms_export;
mod place_vms_text;
mod plan;
mod pool;
mod pool_export;
mod pool_text;
mod probe;
mod profile;
mod profile_text;
mod progress;
mod question;
mod reasons;
mod recommend;
mod report;
mod report_file;
mod runs;
mod sources;
mod status;
mod submit;
mod telling_run;
mod train;
mod workspace;

use clap::{Parser, Subcommand};
use mpick::error::ErrorKind;
use std::process::ExitCode;

/// Picks the instance type and node count for an MPI job from a few probe runs.
#[derive(Parser)]
#[command(name = "mpick", version, max_term_width = 100)]
#[command(after_help = "Start with:  mpick recommend --example cmaq\n\
                        Exit codes:  0 done, 2 bad input, 3 nothing fits, 4 a backend or the job failed,\n             \
                        5 something may still be billing")]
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
    PoolHook(pool_export::HookArgs),
    Runs(runs::Args),
    Compare(compare::Args),
    Report(report::Args),
    Catalog(catalog::Args),
    Train(train::Args),
    Evaluate(evaluate::Args),
}

pub fn run() -> ExitCode {
    output::show_progress();
    let outcome = match Cli::parse().command {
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
