//! Tree-sitter's trees of a text. Parsing is most of the work, so a long C source is parsed in pieces.

use crate::tune::overlap::Language;
use rayon::prelude::*;
use tree_sitter::{Node, Parser, Point, Range, Tree};

const PIECE_BYTES: usize = 64 << 10;
/// A tree is fifty times the size of its text, so only so many are kept at once.
const PIECES_PER_THREAD: usize = 2;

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

pub fn whole(text: &str, language: Language) -> Tree {
    parse(text, language, &[])
}

/// Has a long C text read in order, while the next pieces are parsed. It gives up, perhaps midway, if the
/// text is short or has an error, as it has where a cut is not between two declarations.
pub fn in_pieces(text: &str, mut read: impl FnMut(Node) + Send) -> Option<()> {
    let ranges = Some(pieces(text)).filter(|all| all.len() > 1)?;
    let sound = |range: &Range| {
        // Without its end, a comment could pass for `/` and `*`.
        let last_comment = text[range.start_byte..range.end_byte].rsplit_once("/*");
        last_comment.is_none_or(|own| own.1.contains("*/")).then_some(())?;
        Some(parse(text, Language::C, &[*range])).filter(|own| !own.root_node().has_error())
    };
    let mut read_all = |trees: Vec<Tree>| trees.into_iter().for_each(|own| read(own.root_node()));
    let mut parsed = Vec::new();
    for batch in ranges.chunks(PIECES_PER_THREAD * rayon::current_num_threads()) {
        let parse_batch = || batch.par_iter().map(sound).collect::<Option<_>>();
        parsed = rayon::join(|| read_all(parsed), parse_batch).1?;
    }
    read_all(parsed);
    Some(())
}
