mod ranks;
mod vms;

use crate::error::Result;

/// Place ranks on nodes, or VMs on hosts, by their traffic
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    mpick place ranks profile.json --nodes 4 --rankfile ranks.txt\n  \
    mpick place vms hosts.csv requests.csv")]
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
