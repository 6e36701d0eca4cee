//! Tree-sitter's trees of a text. Parsing is most of the work, so a long C source is parsed in pieces.

use crate::tune::overlap::Language;
use rayon::prelude::*;
use tree_sitter::{Parser, Point, Range, Tree};

const PIECE_BYTES: usize = 256 << 10;

/// Of all the text if there are no ranges.
fn parse(text: &str, language: Language, ranges: &[Range]) -> Tree {
    let grammar = match language {
        Language::C => tree_sitter_c::LANGUAGE,
        Language::Cpp => tree_sitter_cpp::LANGUAGE,
        Language::Fortran => tree_sitter_fortran::LANGUAGE,
    };
    let mut parser = Parser::new();
    parser.set_language(&grammar.into()).expect("the grammar is of this version");
    parser.set_included_ranges(ranges).expect("there is at most one range");
    parser.parse(text, None).expect("the parser has a language")
}

/// Each but the last ends with a brace on a line of its own, as a function does.
fn pieces(text: &str) -> Vec<Range> {
    let (mut all, mut start_byte, mut start_point) = (Vec::new(), 0, Point::new(0, 0));
    let (mut end_byte, mut lines) = (0, text.split_inclusive('\n').zip(1..).peekable());
    while let Some((line, row)) = lines.next() {
        end_byte += line.len();
        if end_byte - start_byte >= PIECE_BYTES && line.trim_end() == "}" || lines.peek().is_none()
        {
            let end_point = Point::new(row, 0);
            all.push(Range { start_byte, end_byte, start_point, end_point });
            (start_byte, start_point) = (end_byte, end_point);
        }
    }
    all
}

/// In order. A cut that is not between two declarations leaves an error, and then the text is parsed whole.
pub fn trees(text: &str, language: Language) -> Vec<Tree> {
    let ranges = if language == Language::C { pieces(text) } else { Vec::new() };
    let sound = |range: &Range| {
        // Without its end, a comment could pass for `/` and `*`.
        let last_comment = text[range.start_byte..range.end_byte].rsplit_once("/*");
        last_comment.is_none_or(|own| own.1.contains("*/")).then_some(())?;
        Some(parse(text, language, &[*range])).filter(|own| !own.root_node().has_error())
    };
    let trees = (ranges.len() > 1).then(|| ranges.par_iter().map(sound).collect()).flatten();
    trees.unwrap_or_else(|| vec![parse(text, language, &[])])
}
