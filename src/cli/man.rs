use crate::cli::common::draft::Draft;
use crate::cli::common::output::{self, count};
use crate::error::{Error, Result, did_you_mean};
use crate::launch::quote;
use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use std::path::{Path, PathBuf};

/// Print a manual page, or write one for every command
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mpick man place ranks | man -l -\n  \
                        mpick man --output ~/.local/share/man/man1   # for `man mpick-plan` and so on")]
pub struct Args {
    /// Whose page [default: mpick's own]
    #[arg(value_name = "COMMAND")]
    words: Vec<String>,
    /// Write all the pages into this folder
    #[arg(long, short, value_name = "FOLDER", conflicts_with = "words")]
    output: Option<PathBuf>,
}

fn subcommands(command: &Command) -> impl Iterator<Item = &Command> {
    command.get_subcommands().filter(|own| !own.is_hide_set())
}

/// What follows the flags in `--help`. A paragraph with a heading keeps its lines, as examples must.
fn closing_sections(command: &Command) -> Roff {
    let text = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let mut roff = Roff::new();
    for paragraph in text.split("\n\n") {
        let Some((heading, lines)) = paragraph.split_once(":\n") else {
            roff.control("SH", ["NOTES"]).text([roman(paragraph)]);
            continue;
        };
        roff.control("SH", [heading.to_uppercase().as_str()]).control("nf", []);
        for line in lines.lines() {
            roff.text([roman(line.strip_prefix("  ").unwrap_or(line))]);
        }
        roff.control("fi", []);
    }
    roff
}

/// Its file's name, and its text.
fn page(command: &Command) -> (String, String) {
    let man = Man::new(command.clone().after_help(None::<&str>))
        .source(concat!("mpick ", env!("CARGO_PKG_VERSION")))
        .date(r#""""#);
    let mut text = Vec::new();
    man.render(&mut text).expect("writing to memory cannot fail");
    (
        man.get_filename(),
        String::from_utf8_lossy(&text).into_owned() + &closing_sections(command).render(),
    )
}

/// Returns how many.
fn write_pages(command: &Command, folder: &Path) -> Result<usize> {
    let (name, text) = page(command);
    Draft::of(&folder.join(name))?.finish(&text)?;
    subcommands(command).map(|own| write_pages(own, folder)).chain([Ok(1)]).sum()
}

fn subcommand<'a>(command: &'a Command, word: &String) -> Result<&'a Command> {
    subcommands(command).find(|own| own.get_name() == word).ok_or_else(|| {
        let hint = did_you_mean(word, subcommands(command).map(Command::get_name));
        Error::bad_input(format!("there is no command `{word}`{hint}; `mpick --help` lists them"))
    })
}

impl Args {
    pub fn run(self, mpick: Command) -> Result<()> {
        let mut mpick = mpick.disable_help_subcommand(true);
        mpick.build();
        let Some(folder) = &self.output else {
            return output::print_script(&page(self.words.iter().try_fold(&mpick, subcommand)?).1);
        };
        std::fs::create_dir_all(folder)
            .map_err(|cause| Error::in_file(folder, format!("cannot make it: {}", cause.kind())))?;
        output::print(&format!(
            "Wrote {}. Next: man -l {}",
            count(write_pages(&mpick, folder)?, "page"),
            quote(&folder.join("mpick.1").to_string_lossy())
        ))
    }
}
