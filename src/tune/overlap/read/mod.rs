//! From a source's text to its syntax tree.

mod c;
mod fortran;
mod macros;
mod parse;
mod skim;
mod text;
mod tokens;

pub use macros::Headers;
pub use skim::{has_main, included};
pub use text::Text;
pub use tokens::words;

use super::Language;
use super::syntax::{Span, Unit};
use tree_sitter::{Node, Tree};

/// Deeper nesting counts as an error, which keeps every later walk within the stack.
const MOST_DEPTH: usize = 250;

pub fn read<'a>(source: &'a str, language: Language, headers: Headers) -> (Text<'a>, Unit) {
    let (text, unsure) = match language {
        Language::Fortran => (Text::plain(source), <_>::default()),
        _ => macros::expand(source, language == Language::Cpp, headers),
    };
    let trees = parse::trees(&text.expanded, language);
    let roots: Vec<_> = trees.iter().map(Tree::root_node).collect();
    let mut unit = match language {
        Language::Fortran => fortran::read(roots[0], &text.expanded),
        _ => c::read(&roots, &text.expanded, &unsure, language == Language::Cpp),
    };
    let error = roots.into_iter().find_map(first_error);
    unit.error = error.or(unit.functions.iter().find_map(|own| own.error));
    // Freeing them takes a while, which another core can spend.
    rayon::spawn(|| drop(trees));
    (text, unit)
}

fn span(node: Node) -> Span {
    Span { start: node.start_byte(), end: node.end_byte() }
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

fn fields<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

fn first_error(mut node: Node) -> Option<usize> {
    if !node.has_error() {
        return None;
    }
    while let Some(child) = node.children(&mut node.walk()).find(Node::has_error) {
        node = child;
    }
    Some(node.start_byte())
}
