mod ranks;
mod vms;

use crate::error::Result;

/// Place ranks on nodes, or VMs on hosts, by their traffic
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    subject: Subject,
}

#[derive(clap::Subcommand)]
enum Subject {
    Ranks(ranks::Args),
    Vms(vms::Args),
}

impl Args {
    pub fn run(self) -> Result<()> {
        match self.subject {
            Subject::Ranks(args) => args.run(),
            Subject::Vms(args) => args.run(),
        }
    }
}
