//! Colour for headings and labels. It is laid over finished text, after control characters have
//! gone, so that no escape sequence ever travels beside users' text.

use super::prose::{NEXT, is_quotation};
use anstyle::{AnsiColor, Style};

const BOLD: Style = Style::new().bold();
const MOST_LABEL_WORDS: usize = 2;

/// With its colon.
fn label_of(line: &str) -> Option<&str> {
    let label = &line[..=line.find(": ")?];
    (!label.starts_with(' ') && label.split(' ').count() <= MOST_LABEL_WORDS).then_some(label)
}

fn paint(text: &str) -> String {
    let style = match text {
        "error:" => AnsiColor::Red.on_default().bold(),
        "warning:" => AnsiColor::Yellow.on_default().bold(),
        NEXT => AnsiColor::Green.on_default().bold(),
        _ => BOLD,
    };
    format!("{style}{text}{style:#}")
}

fn painted_block(block: &str) -> String {
    let mut lines = block.split('\n').peekable();
    // Only a table's first line has gaps between its words, and no label.
    let is_headings = |line: &&str| {
        block.contains('\n') && line.trim_start().contains("  ") && label_of(line).is_none()
    };
    let headings = lines.next_if(is_headings).map(paint);
    let rest = lines.map(|line| {
        if is_quotation(line) {
            return line.to_owned();
        }
        let label = label_of(line).map(|label| (paint(label), &line[label.len()..]));
        let (label, text) = label.unwrap_or((String::new(), line));
        label + &text.replace(&format!(". {NEXT}"), &format!(". {}", paint(NEXT)))
    });
    headings.into_iter().chain(rest).collect::<Vec<_>>().join("\n")
}

pub fn painted(text: &str) -> String {
    text.split("\n\n").map(painted_block).collect::<Vec<_>>().join("\n\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headings_and_labels_are_painted_and_nothing_else() {
        let text =
            "job: a title\n\ntype  nodes\nc7a       2\n\nWhy:    it is so: fast\n  | Step: 3";
        assert_eq!(
            painted(text).replace("\x1b[1m", "<").replace("\x1b[0m", ">"),
            "<job:> a title\n\n<type  nodes>\nc7a       2\n\n<Why:>    it is so: fast\n  | Step: 3"
        );
    }
}
