use crate::cli::common::output;
use crate::error::Result;
use clap_complete::Shell;

/// Print a script with which a shell completes commands and flags
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    mpick completions bash > ~/.local/share/bash-completion/completions/mpick\n  \
    mpick completions zsh > ~/.zfunc/_mpick   # a folder in $fpath\n  \
    mpick completions fish > ~/.config/fish/completions/mpick.fish")]
pub struct Args {
    /// Your shell
    #[arg(value_enum, ignore_case = true)]
    shell: Shell,
}

impl Args {
    pub fn run(self, mpick: clap::Command) -> Result<()> {
        // The generators would offer a hidden command too.
        let shown = mpick.get_subcommands().filter(|own| !own.is_hide_set()).cloned();
        let mut mpick =
            clap::Command::new("mpick").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut mpick, "mpick", &mut script);
        output::write(&script)
    }
}
