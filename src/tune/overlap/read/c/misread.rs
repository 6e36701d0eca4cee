//! Code that parses without an error, but as what it may not be.

use super::types::{Declared, built_in};
use super::{Meaning, Reader};
use crate::tune::overlap::calls;
use crate::tune::overlap::read::span;
use crate::tune::overlap::read::tokens::{code, is_word, tokens, words};
use crate::tune::overlap::syntax::*;
use tree_sitter::Node;

/// After these a name may follow, and not be declared.
const STATEMENT_WORDS: [&str; 4] = ["return", "goto", "else", "do"];
const CONTROL_WORDS: &str =
    "if else for while do switch case default break continue return goto sizeof";
const STORAGE_WORDS: [&str; 5] = ["static", "extern", "typedef", "volatile", "_Atomic"];

/// Each token, and how many brackets are open after it.
fn nested(text: &str) -> impl Iterator<Item = (&str, i32)> {
    code(text).scan(0, |depth, token| {
        *depth += i32::from(["(", "[", "{"].contains(&token))
            - i32::from([")", "]", "}"].contains(&token));
        Some((token, *depth))
    })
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

/// Its statements that are in no braces of its own.
fn outer_statements(body: &str) -> Vec<String> {
    let (mut all, mut depth) = (vec![String::new()], 0);
    for token in tokens(body) {
        depth += i32::from(token == "{") - i32::from(token == "}");
        match all.last_mut().filter(|_| depth == 0) {
            Some(_) if token == ";" || token == "}" => all.push(String::new()),
            last => last.into_iter().for_each(|own| own.push_str(token)),
        }
    }
    all
}

/// Whether it goes on past the end of an expression, to declare something.
fn spills(body: &str, in_declaration: bool) -> bool {
    in_declaration && nested(body).any(|own| own == (",", 0))
        || outer_statements(body)[1..].iter().any(|own| starts_as_declaration(own))
}

/// Whether it neither goes on from the statement before it, nor leaves a bracket unmatched.
fn stands_alone(body: &str) -> bool {
    code(body).next() != Some("else")
        && nested(body).all(|own| own.1 >= 0)
        && nested(body).last().is_none_or(|own| own.1 == 0)
}

impl<'a> Reader<'a> {
    /// A macro that may be more than a name, where an expression has a type, a member or a string.
    pub(super) fn macro_in_unread_part(&self, node: Node) -> Option<&'a str> {
        let part = match node.kind() {
            "cast_expression" => node.child_by_field_name("type")?,
            "field_expression" => node.child_by_field_name("field")?,
            "sizeof_expression" | "concatenated_string" => node,
            _ => return None,
        };
        code(self.text(part)).find(|own| self.may_be_statement(own))
    }

    /// All that a macro may name where it could write a function or a variable's value, as `DEFINE(float);` does.
    pub(super) fn code_outside_functions(&self, node: Node) -> Option<Expr> {
        let written = self.text(node);
        let head = match node.kind() {
            "function_definition" => {
                &written[..node.child_by_field_name("body")?.start_byte() - node.start_byte()]
            }
            "declaration"
            | "type_definition"
            | "expression_statement"
            | "macro_type_specifier"
            | "type_identifier" => written,
            _ => return None,
        };
        let is_call = node.kind() == "expression_statement" && head != ";";
        let macros = || code(head).filter(|own| self.unsure.contains_key(*own));
        let writes_code =
            || macros().next().is_some() && self.bodies(head).any(|own| own.contains(['{', '=']));
        (is_call || writes_code()).then(|| {
            let mut parts = self.names_in(node);
            parts.extend(macros().map(|name| self.unsure_macro(name, Vec::new(), span(node))));
            Expr::new(
                ExprKind::Opaque("a macro outside any function".to_owned()),
                parts,
                span(node),
            )
        })
    }

    /// Whether it is a macro that is not plainly a type in every build. `TIC k = 1;` parses as a declaration.
    pub(super) fn may_be_statement(&self, name: &str) -> bool {
        let is_type_word = |word: &str| {
            !matches!(self.look_up(word), Some(Meaning::Variable(_)))
                && !STATEMENT_WORDS.contains(&word)
                && !STORAGE_WORDS.contains(&word)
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
            let given: Vec<_> = code(self.text(node)).filter(|own| *own != "*").collect();
            let is_given_one = given.windows(3).any(|own| {
                ["(", ","].contains(&own[0]) && is_type(own[1]) && own[2].starts_with(is_word)
            });
            let declares =
                |body: &String| outer_statements(body).iter().any(|own| starts_as_declaration(own));
            return is_given_one
                || self.bodies(first).any(|body| is_type(body))
                || self.bodies(self.text(node)).any(declares);
        }
        let is_unknown = self.look_up(first).is_none() && !self.prototypes.contains(first);
        let is_plain_call = || {
            let callee = node.named_child(0).and_then(|own| own.child_by_field_name("function"));
            callee.is_some_and(|own| own.kind() == "identifier")
        };
        is_type(first) || is_unknown && starts_as_declaration(self.text(node)) && !is_plain_call()
    }

    /// What is indexed or called would still be taken to have its own type, where a declaration has hidden it.
    /// Other variables are doubted once something that is not understood has named them.
    fn must_not_be_hidden(&self, meaning: &ExprKind) -> bool {
        match meaning {
            ExprKind::Variable(id) => !self.unit.variables[*id].ty.layers.is_empty(),
            ExprKind::Name(name) => self.unit.defines(name) || calls::is_pure(name),
            _ => false,
        }
    }

    /// In a function, a declaration or a parameter must show its own name and no macro but a type.
    /// `void F77(step)(double *u)` parses as a function with one parameter, which has no name.
    pub(super) fn check_declared(&mut self, node: Node, declared: &Declared) {
        let written = node.child_by_field_name("type").map_or("", |own| self.text(own));
        let is_misnamed = match declared.name.map(|own| self.text(own)) {
            Some(name) if declared.parameters.is_some() => self.unsure.contains_key(name),
            Some(name) => self.renaming.contains(name),
            None => !self.is_cpp && node.kind() != "variadic_parameter",
        };
        if self.function.is_some()
            && (is_misnamed || words(written).any(|own| self.may_be_statement(own)))
        {
            self.misread.get_or_insert(node.start_byte());
        }
    }

    /// `KERNEL(step) {` has no list of parameters but the one that the macro writes. A keyword may be a macro too.
    pub(super) fn is_unclear_function(&self, node: Node, head: &Declared) -> bool {
        let mut renamed = CONTROL_WORDS.split(' ').filter(|own| self.renaming.contains(*own));
        self.restores_macros
            || !self.is_cpp && head.parameters.is_none()
            || renamed.any(|word| code(self.text(node)).any(|own| own == word))
    }

    /// `stmt` is what the node was read as.
    pub(super) fn check_reading(&mut self, node: Node, stmt: &Stmt) {
        let text = self.text(node);
        let first = code(text).next().unwrap_or_default();
        let has = |test: &dyn Fn(&ExprKind) -> bool| {
            stmt.exprs.iter().any(|own| own.any(&|part| test(&part.kind)))
        };
        let has_unknown = has(&|own| matches!(own, ExprKind::Opaque(_)));
        let is_expression = stmt.kind == StmtKind::Expression;
        let may_declare = || {
            is_expression && self.may_be_declaration(node, first)
                || has_unknown && self.bodies(text).any(|own| spills(own, !is_expression))
        };
        // A directive may cut an `else` off from its `if`, and the parser then takes it for a type.
        let is_misread = first == "else"
            || (has_unknown || self.unsure.contains_key(first))
                && !self.bodies(text).all(|own| stands_alone(own))
            || stmt.children.is_empty()
                && may_declare()
                && has(&|own| self.must_not_be_hidden(own));
        self.misread = self.misread.or(is_misread.then_some(stmt.span.start));
    }
}
