//! Flags that one command names in one way and another in another. Each takes both.

use clap::Command;

const SYNONYMS: [[&str; 2]; 4] = [
    ["type", "types"],
    ["provider", "providers"],
    ["region", "regions"],
    ["timeout", "time-limit"],
];

pub fn added_to(command: Command) -> Command {
    let taken: Vec<String> =
        command.get_arguments().filter_map(|flag| Some(flag.get_long()?.to_owned())).collect();
    let command = command.mut_args(|flag| {
        let words =
            SYNONYMS.iter().filter(|words| words.iter().any(|own| flag.get_long() == Some(own)));
        let free: Vec<_> =
            words.flatten().filter(|word| !taken.iter().any(|own| own == *word)).collect();
        flag.aliases(free)
    });
    command.mut_subcommands(added_to)
}
