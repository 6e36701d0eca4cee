//! Fortran's statements, loops and calls.

use super::{Reader, child, number, operator};
use crate::tune::overlap::calls::Signature;
use crate::tune::overlap::read::{MOST_DEPTH, children, span, words};
use crate::tune::overlap::syntax::*;
use tree_sitter::Node;

impl Reader<'_> {
    pub(super) fn block(&mut self, nodes: &[Node], whole: Span) -> Stmt {
        let statements = nodes.iter().filter_map(|node| self.stmt(*node)).collect();
        Stmt::new(StmtKind::Block, Vec::new(), statements, whole)
    }

    fn branches(&mut self, node: Node, later: &[Node]) -> Option<Stmt> {
        let is_clause = |own: &Node| matches!(own.kind(), "elseif_clause" | "else_clause");
        let (clauses, mut own): (Vec<_>, Vec<_>) = children(node).into_iter().partition(is_clause);
        if node.kind() == "else_clause" {
            return Some(self.block(&own, span(node)));
        }
        let test = own.remove(own.iter().position(|own| own.kind() == "parenthesized_expression")?);
        let (test, mut branches) = (self.expr(test), vec![self.block(&own, span(node))]);
        if let Some((next, rest)) =
            [&clauses, later].concat().split_first().filter(|_| later.len() < MOST_DEPTH)
        {
            branches.extend(self.branches(*next, rest));
        }
        let end = branches.iter().map(|own| own.span.end).max()?;
        Some(Stmt::new(StmtKind::If, vec![test], branches, Span { start: node.start_byte(), end }))
    }

    fn do_loop(&mut self, node: Node) -> Option<Stmt> {
        let (heading, whole) = (child(node, "do_statement")?, span(node));
        let inside: Vec<_> = children(node).into_iter().filter(|own| *own != heading).collect();
        let Some(control) = child(heading, "loop_control_expression") else {
            let test = child(heading, "while_statement").and_then(|own| own.named_child(0));
            let endless = match self.word(heading).contains('(') {
                true => ExprKind::Opaque("a kind of `do` that is not followed".to_owned()),
                false => ExprKind::Integer(1),
            };
            let test = test.map_or(Expr::leaf(endless, whole), |own| self.expr(own));
            return Some(Stmt::new(
                StmtKind::While,
                vec![test],
                vec![self.block(&inside, whole)],
                whole,
            ));
        };
        let (at, mut parts) = (
            span(control),
            children(control).into_iter().map(|own| self.expr(own)).collect::<Vec<_>>().into_iter(),
        );
        let (counter, start, limit, step) =
            (parts.next()?, parts.next()?, parts.next()?, parts.next().unwrap_or(number(1, at)));
        let assign = |operator, value| {
            Expr::new(ExprKind::Assign(operator), vec![counter.clone(), value], at)
        };
        let opening = Stmt::new(StmtKind::Expression, vec![assign("=", start)], Vec::new(), at);
        let exprs = vec![operator("<=", vec![counter.clone(), limit], at), assign("+=", step)];
        Some(Stmt::new(
            StmtKind::For,
            exprs,
            vec![opening, self.block(&inside, Span { start: at.end, ..whole })],
            whole,
        ))
    }

    pub(super) fn call(&mut self, node: Node) -> Option<Expr> {
        let name = self.word(node.child_by_field_name("subroutine")?);
        let signature = Signature::named(&name);
        let name = match (signature, name.strip_prefix("mpi_")) {
            (Some(own), _) => own.name.to_owned(),
            (_, Some(rest)) => format!("MPI_{}{}", rest.get(..1)?.to_uppercase(), &rest[1..]),
            _ => name,
        };
        let mut given = child(node, "argument_list").map(children).unwrap_or_default();
        // The error code, which `mpi_f08` lets one leave out.
        if name.starts_with("MPI_") && signature.is_none_or(|own| given.len() > own.roles.len()) {
            given.pop();
        }
        let count = given.len();
        let mut argument = |(place, own): (usize, Node)| {
            let is_output = !name.starts_with("MPI_Type_") && !name.starts_with("MPI_Comm_")
                || place + 1 == count;
            let role = signature.and_then(|own| own.roles.chars().nth(place));
            let is_place = matches!(
                own.kind(),
                "identifier" | "call_expression" | "derived_type_member_expression"
            );
            if !is_place || !role.map_or(is_output, |role| "rwsq".contains(role)) {
                return self.expr(own);
            }
            if role.is_some() && !self.is_contiguous(own) {
                let what = "the copy of a section that is not contiguous".to_owned();
                return Expr::new(ExprKind::Opaque(what), vec![self.place(own, false)], span(own));
            }
            match self.place(own, role.is_some()) {
                constant if constant.name().is_some() => constant,
                place => Expr::new(ExprKind::Address, vec![place], span(own)),
            }
        };
        let arguments = given.into_iter().enumerate().map(&mut argument).collect();
        Some(Expr::new(ExprKind::Call(name), arguments, span(node)))
    }

    fn allocation(&mut self, node: Node) {
        for (name, size) in children(node)
            .into_iter()
            .filter_map(|own| child(own, "identifier").zip(child(own, "size")))
        {
            let (id, layers) = (self.variable(&self.word(name)), self.dimensions(size));
            self.unit.variables[id].ty.layers = layers;
        }
    }

    pub(super) fn stmt(&mut self, node: Node) -> Option<Stmt> {
        let plain = |kind, exprs| Some(Stmt::new(kind, exprs, Vec::new(), span(node)));
        let is_silent = |kind: &str| {
            kind.starts_with("end_")
                || kind.starts_with("block_label")
                || [
                    "use_statement",
                    "implicit_statement",
                    "include_statement",
                    "internal_procedures",
                    "interface",
                    "statement_label",
                    "derived_type_definition",
                ]
                .contains(&kind)
        };
        self.depth += 1;
        let stmt = match node.kind() {
            _ if self.depth > MOST_DEPTH => {
                plain(StmtKind::Opaque("code nested too deeply"), Vec::new())
            }
            kind if is_silent(kind) => None,
            "variable_declaration" => {
                self.declaration(node);
                None
            }
            "assignment_statement" => {
                let sides = children(node).into_iter().enumerate().map(|(side, own)| {
                    if side == 0 { self.place(own, false) } else { self.expr(own) }
                });
                let sides: Vec<_> = sides.collect();
                let is_whole = sides.len() == 2;
                let stmt = plain(
                    StmtKind::Expression,
                    vec![Expr::new(ExprKind::Assign("="), sides, span(node))],
                );
                stmt.filter(|_| is_whole)
            }
            "subroutine_call" => {
                self.call(node).and_then(|call| plain(StmtKind::Expression, vec![call]))
            }
            "if_statement" => self.branches(node, &[]),
            "do_loop" => self.do_loop(node),
            // With a name, `exit` and `cycle` may leave more than one loop.
            "keyword_statement" => match self.word(node).trim() {
                "continue" => None,
                "exit" => plain(StmtKind::Break, Vec::new()),
                "cycle" => plain(StmtKind::Continue, Vec::new()),
                "return" => plain(StmtKind::Return, Vec::new()),
                _ => plain(StmtKind::Goto, Vec::new()),
            },
            kind => {
                if kind == "allocate_statement" {
                    self.allocation(node);
                }
                let is_compound = kind.starts_with("preproc_")
                    || kind.contains("case")
                    || kind.contains("select")
                    || kind.ends_with("_construct")
                    || kind == "associate_statement";
                let inside = is_compound
                    .then(|| self.block(&children(node), span(node)))
                    .into_iter()
                    .collect();
                let written = if is_compound { String::new() } else { self.word(node) };
                let named = words(&written).filter_map(|word| self.names.get(word));
                Some(Stmt::new(
                    StmtKind::Opaque("input, output or another statement that is not followed"),
                    named.map(|id| Expr::leaf(ExprKind::Variable(*id), span(node))).collect(),
                    inside,
                    span(node),
                ))
            }
        };
        self.depth -= 1;
        stmt
    }
}
