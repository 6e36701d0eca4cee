//! From a source's text to its syntax tree.

mod c;
mod fortran;
mod macros;
mod text;

pub use macros::{Headers, has_main, words};
pub use text::Text;

use super::Language;
use super::syntax::{Span, Unit};
use tree_sitter::{Node, Parser};

/// Deeper nesting counts as an error, which keeps every later walk within the stack.
const MOST_DEPTH: usize = 250;

pub fn read<'a>(source: &'a str, language: Language, headers: Headers) -> (Text<'a>, Unit) {
    let (grammar, (text, unsure)) = match language {
        Language::C => (tree_sitter_c::LANGUAGE, macros::expand(source, false, headers)),
        Language::Cpp => (tree_sitter_cpp::LANGUAGE, macros::expand(source, true, headers)),
        Language::Fortran => (tree_sitter_fortran::LANGUAGE, (Text::plain(source), <_>::default())),
    };
    let mut parser = Parser::new();
    parser.set_language(&grammar.into()).expect("the grammar is of this version");
    let tree = parser.parse(&text.expanded, None).expect("the parser has a language");
    let root = tree.root_node();
    let mut unit = match language {
        Language::Fortran => fortran::read(root, &text.expanded),
        _ => c::read(root, &text.expanded, &unsure, language == Language::Cpp),
    };
    unit.error = first_error(root).or(unit.functions.iter().find_map(|own| own.error));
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
