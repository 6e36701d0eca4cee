//! Statements that parse without an error, but as what they may not be.

use super::types::built_in;
use super::{Meaning, Reader};
use crate::tune::overlap::calls;
use crate::tune::overlap::read::tokens::{is_blank, is_word, tokens, words};
use crate::tune::overlap::syntax::*;
use tree_sitter::Node;

/// After these a name may follow, and not be declared.
const STATEMENT_WORDS: [&str; 4] = ["return", "goto", "else", "do"];

fn code(text: &str) -> impl Iterator<Item = &str> {
    tokens(text).filter(|own| !is_blank(own))
}

/// Whether it starts with `type name`, `type *` or `type (*`.
fn starts_as_declaration(text: &str) -> bool {
    let mut code = code(text);
    let is_name = |own: &str| own.starts_with(is_word);
    code.next().is_some_and(|own| is_name(own) && !STATEMENT_WORDS.contains(&own))
        && match code.next() {
            Some("(") => code.next() == Some("*"),
            next => next.is_some_and(|own| own == "*" || is_name(own)),
        }
}

impl Reader<'_> {
    /// Whether it is a macro that is not plainly a type in every build. `TIC k = 1;` parses as a declaration.
    pub(super) fn may_be_statement(&self, name: &str) -> bool {
        let is_type_word = |word: &str| {
            !matches!(self.look_up(word), Some(Meaning::Variable(_)))
                && !STATEMENT_WORDS.contains(&word)
                && (word == name || !self.unsure.contains_key(word))
        };
        let is_type = |body: &String| {
            body.starts_with(|c: char| c.is_alphabetic() || c == '_')
                && body.chars().all(|c| c.is_alphanumeric() || "_ *".contains(c))
                && words(body).all(is_type_word)
        };
        let is_number = matches!(self.look_up(name), Some(Meaning::Variable(_)));
        !is_number && self.unsure.get(name).is_some_and(|bodies| !bodies.iter().all(is_type))
    }

    /// Whether an expression's statement may be a declaration: `real (*u)[m] = v;` parses as a call.
    fn may_be_declaration(&self, node: Node, first: &str) -> bool {
        let is_type = |name: &str| match self.look_up(name) {
            Some(meaning) => matches!(meaning, Meaning::Type(_)),
            None => built_in(name) != Base::Opaque,
        };
        if self.unsure.contains_key(first) {
            let declares = |body: &String| {
                // What a block of the macro's own declares is gone at its end.
                let outside = body.split_once('{').map_or(&**body, |own| own.0);
                is_type(body) || outside.split(';').any(starts_as_declaration)
            };
            let names = self.named_through(first);
            return names.iter().filter_map(|own| self.unsure.get(*own)).flatten().any(declares);
        }
        let is_unknown = self.look_up(first).is_none()
            && !self.prototypes.contains(first)
            && !calls::is_standard(first);
        let is_plain_call = || {
            let callee = node.named_child(0).and_then(|own| own.child_by_field_name("function"));
            callee.is_some_and(|own| own.kind() == "identifier")
        };
        is_type(first) || is_unknown && starts_as_declaration(self.text(node)) && !is_plain_call()
    }

    /// An array or a function would still be taken for itself, where the statement has hidden it.
    /// Other variables are doubted once something that is not understood has named them.
    fn may_hide(&self, expr: &Expr) -> bool {
        let is_array = |id: VariableId| self.unit.variables[id].ty.is_array();
        let is_function = |name: &str| self.unit.defines(name) || calls::is_pure(name);
        expr.any(&|own| own.variable().is_some_and(is_array) || own.name().is_some_and(is_function))
    }

    /// `stmt` is what the node was read as.
    pub(super) fn is_misread(&self, node: Node, stmt: &Stmt) -> bool {
        match code(self.text(node)).next() {
            // A directive has cut it off from its `if`, and the parser took it for a type.
            Some("else") => true,
            Some(first) => stmt
                .expression()
                .is_some_and(|own| self.may_be_declaration(node, first) && self.may_hide(own)),
            None => false,
        }
    }
}
