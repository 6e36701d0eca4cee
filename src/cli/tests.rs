//! What holds for the help of every command.

use super::definition;
use clap::Command;

fn with_subcommands(command: &Command) -> Vec<Command> {
    let shown =
        command.get_subcommands().filter(|own| !own.is_hide_set() && own.get_name() != "help");
    shown.flat_map(with_subcommands).chain([command.clone()]).collect()
}

fn commands() -> Vec<Command> {
    let mut mpick = definition();
    mpick.build();
    with_subcommands(&mpick)
}

/// The calls of mpick in the examples, without the shell's pipes and redirections.
fn examples(command: &Command) -> Vec<Vec<String>> {
    let text = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let lines = text.split_once("Examples:\n").map_or("", |parts| parts.1).lines();
    let lines: Vec<Vec<String>> = lines.map(|line| shlex::split(line).unwrap()).collect();
    let calls =
        lines.iter().flat_map(|line| line.split(|word| ["|", ">", "&&"].contains(&&**word)));
    calls.filter(|call| call.first().is_some_and(|word| word == "mpick")).map(Vec::from).collect()
}

#[test]
fn every_command_has_examples_of_itself_that_parse() {
    for command in commands() {
        let (name, examples) = (command.get_bin_name().unwrap_or("mpick"), examples(&command));
        assert!(examples.iter().any(|call| call.join(" ").starts_with(name)), "{name}");
        for call in examples {
            definition()
                .try_get_matches_from(&call)
                .unwrap_or_else(|error| panic!("{call:?}: {error}"));
        }
    }
}

#[test]
fn every_argument_is_described() {
    for command in commands() {
        for argument in command.get_arguments() {
            let help = argument.get_help().map(ToString::to_string).unwrap_or_default();
            assert!(help.starts_with(|first| first != '['), "{command} {argument}");
        }
    }
}

#[test]
fn a_flag_is_taken_under_the_name_that_another_command_gives_it() {
    for line in [
        "mpick recommend --type c7a.large --regions us-east-2 --providers aws --budget 1k",
        "mpick import log --types c7a.large",
        "mpick place ranks traffic.csv --types c7a.large",
        "mpick submit --timeout 1h --max-spend $1,500",
        "mpick probe --time-limit 1h",
        "mpick pool jobs.swf --idle 0m",
    ] {
        definition()
            .try_get_matches_from(line.split(' '))
            .unwrap_or_else(|error| panic!("{error}"));
    }
}
