//! Asking before anything runs or is spent.

use crate::error::{Error, Result};
use std::io::{IsTerminal, Write};

#[derive(clap::Args)]
pub struct YesArg {
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

impl YesArg {
    pub fn ask(&self, question: &str) -> Result<()> {
        if self.yes {
            return Ok(());
        }
        let mut answer = String::new();
        if std::io::stdin().is_terminal() {
            let asked = write!(std::io::stderr(), "{question} [y/N] ");
            asked
                .and_then(|()| std::io::stdin().read_line(&mut answer))
                .map_err(|cause| Error::bad_input(cause.to_string()))?;
        }
        match answer.trim().to_lowercase().as_str() {
            "y" | "yes" => Ok(()),
            _ => Err(Error::bad_input(
                "nothing was done, as that needs a yes; in a script, pass --yes",
            )),
        }
    }
}
