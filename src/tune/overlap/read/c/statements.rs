//! Statements, and the directives that govern them.

use super::Reader;
use crate::tune::overlap::read::{children, span};
use crate::tune::overlap::syntax::*;
use tree_sitter::Node;

const BRANCH: &str = "a preprocessor branch";

impl Reader<'_> {
    /// A directive is taken to govern the statement after it.
    fn statements(&mut self, parent: Node) -> Vec<Stmt> {
        let (mut all, mut lead, mut last_row) =
            (Vec::<Stmt>::new(), None, parent.start_position().row);
        for node in parent.named_children(&mut parent.walk()) {
            let starts_line = node.start_position().row > last_row;
            last_row = node.end_position().row;
            if node.kind() == "comment" {
                lead = lead.or(starts_line.then(|| node.start_byte()));
                continue;
            }
            let mut stmt = self.stmt(node);
            stmt.lead = lead.take().unwrap_or(stmt.lead);
            let mut last = all.last_mut().filter(|own| matches!(own.kind, StmtKind::Opaque(_)));
            match last.take_if(|own| ends_in_directive(own)) {
                Some(directive) => {
                    directive.span.end = stmt.span.end;
                    directive.kind = StmtKind::Opaque(PRAGMA);
                    directive.children.push(stmt);
                }
                None => all.push(stmt),
            }
        }
        all
    }

    pub(super) fn stmt(&mut self, node: Node) -> Stmt {
        let (kind, exprs, children) = self
            .deeper(node, |reader| reader.stmt_parts(node))
            .unwrap_or((StmtKind::Opaque("code that does not parse"), Vec::new(), Vec::new()));
        let stmt = Stmt::new(kind, exprs, children, span(node));
        self.check_reading(node, &stmt);
        stmt
    }

    fn stmt_parts(&mut self, node: Node) -> Option<(StmtKind, Vec<Expr>, Vec<Stmt>)> {
        let field = |name| node.child_by_field_name(name);
        let plain = |kind| Some((kind, Vec::new(), Vec::new()));
        match node.kind() {
            "compound_statement" => {
                Some((StmtKind::Block, Vec::new(), self.within(node, |own| own.statements(node))))
            }
            "expression_statement" => Some((StmtKind::Expression, self.exprs(node), Vec::new())),
            "return_statement" => Some((StmtKind::Return, self.exprs(node), Vec::new())),
            "declaration" | "type_definition" => {
                let own = self.declaration(node);
                Some((own.kind, own.exprs, Vec::new()))
            }
            "if_statement" => {
                let other = field("alternative").and_then(|own| children(own).pop());
                let (test, branches) =
                    (self.expr(field("condition")?), [field("consequence"), other]);
                Some((
                    StmtKind::If,
                    vec![test],
                    branches.into_iter().flatten().map(|own| self.stmt(own)).collect(),
                ))
            }
            "for_statement" => self.within(node, |reader| {
                let start = match field("initializer") {
                    Some(own) if own.kind() == "declaration" => reader.stmt(own),
                    own => {
                        let exprs = own.map(|own| reader.expr(own)).into_iter().collect();
                        let whole = span(own.unwrap_or(node));
                        let start = Stmt::new(StmtKind::Expression, exprs, Vec::new(), whole);
                        own.into_iter().for_each(|own| reader.check_reading(own, &start));
                        start
                    }
                };
                if let StmtKind::Declaration(ids) = &start.kind {
                    // The loop needs its semicolon.
                    ids.iter().for_each(|id| reader.unit.variables[*id].lone_declaration = None);
                }
                let absent = Expr::leaf(ExprKind::Literal, span(node));
                let exprs = ["condition", "update"]
                    .map(|name| field(name).map_or(absent.clone(), |own| reader.expr(own)));
                Some((StmtKind::For, exprs.into(), vec![start, reader.stmt(field("body")?)]))
            }),
            "while_statement" | "do_statement" => Some((
                StmtKind::While,
                vec![self.expr(field("condition")?)],
                vec![self.stmt(field("body")?)],
            )),
            "break_statement" => plain(StmtKind::Break),
            "continue_statement" => plain(StmtKind::Continue),
            "goto_statement" => plain(StmtKind::Goto),
            "preproc_call" => {
                Some((StmtKind::Opaque(PRAGMA), self.read_by_pragma(node), Vec::new()))
            }
            "enum_specifier" => {
                self.definition(node);
                plain(StmtKind::Opaque("a type declaration"))
            }
            kind if kind.starts_with("preproc_") => {
                let outer = std::mem::replace(&mut self.conditional_scope, self.scopes.len());
                let branches = self.statements(node);
                self.conditional_scope = outer;
                Some((StmtKind::Opaque(BRANCH), Vec::new(), branches))
            }
            "switch_statement" => {
                let mut parts = self.statements(node);
                // Its body is entered at any label, so it is no block that runs from top to bottom.
                for body in parts.iter_mut().filter(|own| own.kind == StmtKind::Block) {
                    body.kind = StmtKind::Opaque("a switch");
                }
                Some((StmtKind::Opaque("a switch"), Vec::new(), parts))
            }
            kind @ ("case_statement"
            | "labeled_statement"
            | "for_range_loop"
            | "try_statement"
            | "catch_clause"
            | "attributed_statement") => {
                let what = match kind {
                    "case_statement" | "labeled_statement" => LABEL,
                    _ => "a kind of statement that is not followed",
                };
                Some((StmtKind::Opaque(what), Vec::new(), self.statements(node)))
            }
            _ => Some((
                StmtKind::Opaque("a kind of statement that is not followed"),
                vec![self.expr(node)],
                Vec::new(),
            )),
        }
    }
}

/// Also where an `#if` holds the directive.
fn ends_in_directive(stmt: &Stmt) -> bool {
    match (&stmt.kind, stmt.children.last()) {
        (StmtKind::Opaque(what), None) => *what == PRAGMA,
        // What follows it may be an `#else`, or a branch that is left out.
        (StmtKind::Opaque(PRAGMA), Some(last)) if last.kind == StmtKind::Opaque(BRANCH) => true,
        (StmtKind::Opaque(_), Some(last)) => ends_in_directive(last),
        _ => false,
    }
}
