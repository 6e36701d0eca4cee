//! What the user must say, and be told, before nodes are created.

use super::output;
use crate::error::Result;
use crate::job::{AddressRange, Job};
use crate::launch::{Order, Session};

#[derive(clap::Args)]
pub struct AllowFromArg {
    /// The addresses that may reach ssh on cloud nodes, such as 203.0.113.0/24
    #[arg(long, value_name = "RANGES", value_delimiter = ',')]
    pub allow_from: Vec<AddressRange>,
}

#[derive(clap::Args)]
pub struct CloudArgs {
    #[command(flatten)]
    pub ranges: AllowFromArg,
    /// Give cloud nodes no time at which they end themselves; they bill until they are removed
    #[arg(long)]
    pub no_lifetime: bool,
}

impl CloudArgs {
    pub fn apply(&self, job: &mut Job) {
        let cloud = &mut job.execution.cloud;
        if !self.ranges.allow_from.is_empty() {
            cloud.allow_from.clone_from(&self.ranges.allow_from);
        }
        cloud.no_lifetime |= self.no_lifetime;
    }
}

/// Refuses orders that cannot have a cluster, or says what agreeing to them means.
pub fn announce(session: &Session, job: &Job, orders: &[Order]) -> Result<()> {
    if !session.creates_nodes() {
        return Ok(());
    }
    orders.iter().try_for_each(|order| session.draft(order).map(drop))?;
    let cloud = &job.execution.cloud;
    let ranges: Vec<&str> = cloud.allow_from.iter().map(AsRef::as_ref).collect();
    let ending = match cloud.no_lifetime {
        true => "Nodes may bill until `mpick cleanup` if this machine is off.".to_owned(),
        false => format!("Nodes end themselves after {} with nothing to run.", cloud.idle),
    };
    let text = format!("ssh is open to {}. {ending} Ctrl-C removes them.", ranges.join(", "));
    output::tell(&output::labelled("Cloud: ", &text));
    Ok(())
}
