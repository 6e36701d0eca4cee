//! Sentences, broken into lines where that spoils nothing that a user might copy.

use super::LINE_WIDTH;
use textwrap::core::{Word, display_width};
use textwrap::{Options, WordSeparator, WordSplitter};

pub const NEXT: &str = "Next:";
/// Those that a next step may call.
const PROGRAMS: [&str; 5] = ["mpick ", "bash ", "man ", "open ", "xdg-open "];

/// A line of a log or of a user's file.
pub fn is_quotation(line: &str) -> bool {
    line.starts_with("  | ") || line.starts_with("    ")
}

/// Words with the spaces after them. What stands in backticks is one word, and so is a command that
/// ends the line after `Next:`.
fn words(line: &str) -> Box<dyn Iterator<Item = Word<'_>> + '_> {
    let (mut words, mut start, mut is_quoted) = (Vec::new(), 0, false);
    for (at, letter) in line.char_indices() {
        let (before, after) = line.split_at(at);
        if !is_quoted && letter != ' ' && before.ends_with(' ') {
            words.push(&line[start..at]);
            start = at;
            if before.trim_end().ends_with(NEXT)
                && PROGRAMS.iter().any(|own| after.starts_with(own))
            {
                break;
            }
        }
        if letter == '`' {
            is_quoted = !is_quoted && after[1..].contains('`');
        }
    }
    words.push(&line[start..]);
    Box::new(words.into_iter().map(Word::from))
}

fn filled(text: &str, first: &str, rest: &str) -> String {
    let options = Options::new(LINE_WIDTH)
        .initial_indent(first)
        .subsequent_indent(rest)
        .word_separator(WordSeparator::Custom(words))
        .word_splitter(WordSplitter::NoHyphenation)
        .break_words(false);
    textwrap::fill(text, options)
}

/// A paragraph that hangs from its label.
pub fn labelled(label: &str, text: &str) -> String {
    filled(text, &format!("{label} "), &" ".repeat(display_width(label) + 1))
}

/// Breaks the lines that are too long, and leaves the others as they are.
pub fn wrapped(text: &str) -> String {
    let lines = text.split('\n').map(|line| {
        if display_width(line) <= LINE_WIDTH || is_quotation(line) {
            return line.to_owned();
        }
        let (indent, text) = line.split_at(line.len() - line.trim_start().len());
        let hanging = match line.split_once(' ') {
            Some((label @ ("error:" | "warning:" | NEXT), _)) => " ".repeat(label.len() + 1),
            _ => indent.repeat(2),
        };
        filled(text, indent, &hanging)
    });
    lines.collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_paths_and_quoted_lines_stay_whole() {
        let (path, log) = ("/long-name".repeat(12), format!("  | {}", "step 1 ".repeat(30)));
        for length in 0..40 {
            let filler = "so ".repeat(length);
            let text = wrapped(&format!(
                "error: {filler}`mpick catalog update --region x` at {path}\n{log}\n\
                 {filler}done. Next: mpick recommend --model lab"
            ));
            let whole = ["`mpick catalog update --region x`", "mpick recommend --model lab"];
            assert!(
                whole.into_iter().chain([&*path, &log]).all(|own| text.contains(own)),
                "{text}"
            );
            assert_eq!(text.lines().filter(|line| line.len() > LINE_WIDTH).count(), 2, "{text}");
        }
    }

    #[test]
    fn a_lone_backtick_does_not_stop_the_wrapping() {
        assert_eq!(wrapped(&format!("a ` {}", "word ".repeat(30))).lines().count(), 2);
    }
}
