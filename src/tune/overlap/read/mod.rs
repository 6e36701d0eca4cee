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
use tree_sitter::Node;

/// Deeper nesting counts as an error, which keeps every later walk within the stack.
const MOST_DEPTH: usize = 250;

pub fn read<'a>(source: &'a str, language: Language, headers: Headers) -> (Text<'a>, Unit) {
    let (text, mut unit) = match language {
        Language::Fortran => {
            let tree = parse::whole(source, language);
            let mut unit = fortran::read(tree.root_node(), source);
            unit.error = first_error(tree.root_node());
            (Text::plain(source), unit)
        }
        _ => {
            let (text, unsure) = macros::expand(source, language == Language::Cpp, headers);
            let unit = read_c(&text, &unsure, language);
            (text, unit)
        }
    };
    unit.error = unit.error.or(unit.functions.iter().find_map(|own| own.error));
    (text, unit)
}

fn read_c(text: &Text, unsure: &macros::Unsure, language: Language) -> Unit {
    let new_reader = || c::Reader::new(text, unsure, language == Language::Cpp);
    let mut reader = new_reader();
    if language == Language::C
        && parse::in_pieces(&text.expanded, |root| reader.top_level(root)).is_some()
    {
        return reader.finish();
    }
    let (tree, mut reader) = (parse::whole(&text.expanded, language), new_reader());
    reader.top_level(tree.root_node());
    let mut unit = reader.finish();
    unit.error = first_error(tree.root_node());
    unit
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
