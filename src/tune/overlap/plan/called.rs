//! Statements that are one MPI call, and what becomes of its error code.

use crate::tune::overlap::Context;
use crate::tune::overlap::calls::{Kind, Signature};
use crate::tune::overlap::facts::{Effects, Program};
use crate::tune::overlap::finding::Obstacle;
use crate::tune::overlap::syntax::*;

/// `call;`, `code = call;`, `int code = call;`, `code += call;` or `if (call != MPI_SUCCESS) ...`.
#[derive(Clone, Copy)]
pub struct Called<'a> {
    pub stmt: &'a Stmt,
    pub call: &'a Expr,
    pub signature: &'static Signature,
    /// The assignment of the code to a variable.
    kept: Option<&'a Expr>,
}

/// The code of an `if` that runs only on an error.
fn tested_code(stmt: &Stmt) -> Option<&Expr> {
    let (StmtKind::If, [test], [_]) = (&stmt.kind, &stmt.exprs[..], &stmt.children[..]) else {
        return None;
    };
    let is_success = |own: &Expr| own.name() == Some("MPI_SUCCESS") || own.integer() == Some(0);
    match (&test.kind, &test.parts[..]) {
        (ExprKind::Operator("!="), [code, other] | [other, code]) if is_success(other) => {
            Some(code)
        }
        (ExprKind::Variable(_) | ExprKind::Call(_) | ExprKind::Assign(_), _) => Some(test),
        _ => None,
    }
}

/// Nothing may jump into its branch, and that has no transfer.
fn has_plain_branch(stmt: &Stmt) -> bool {
    let mut is_plain = true;
    for branch in &stmt.children {
        branch.walk(&mut |own| is_plain &= !matches!(own.kind, StmtKind::Opaque(_)));
        branch.walk_exprs(&mut |own| is_plain &= own.callee().and_then(Signature::named).is_none());
    }
    is_plain
}

impl<'a> Called<'a> {
    pub fn of(stmt: &'a Stmt) -> Option<Self> {
        let whole = match (&stmt.kind, &stmt.exprs[..]) {
            (StmtKind::Expression, [only]) => only,
            (StmtKind::Declaration(ids), [only]) if ids.len() == 1 => only,
            _ => tested_code(stmt)?,
        };
        let (call, kept) = match (&whole.kind, &whole.parts[..]) {
            (ExprKind::Assign(operator), [code, call]) => {
                let is_sum = ["+=", "|="].contains(operator) && stmt.kind == StmtKind::Expression;
                code.variable().filter(|id| !call.mentions(*id))?;
                (is_sum || whole.assignment().is_some()).then_some((call, Some(whole)))?
            }
            (ExprKind::Cast(ty), [call]) if ty.layers.is_empty() => (call, None),
            _ => (whole, None),
        };
        Some(Self { stmt, call, signature: Signature::of(call)?, kept })
            .filter(|_| has_plain_branch(stmt))
    }

    pub fn blocking(stmt: &'a Stmt) -> Option<Self> {
        Self::of(stmt).filter(|own| matches!(own.signature.kind, Kind::Message | Kind::Collective))
    }

    /// One that can be moved as it is.
    pub fn wait(stmt: &'a Stmt) -> Option<Self> {
        Self::of(stmt)
            .filter(|own| own.signature.kind == Kind::Wait && stmt.kind == StmtKind::Expression)
    }

    /// Whether `next` only handles an error of this call.
    pub fn is_checked_by(&self, next: &Stmt) -> bool {
        let code = self.kept.and_then(Expr::assignment).and_then(|own| own.0.variable());
        code.is_some()
            && tested_code(next).and_then(Expr::variable) == code
            && has_plain_branch(next)
    }

    /// The keeping of the code.
    pub fn effects(&self, program: &Program<'a>) -> Effects {
        let mut effects = program.effects_of(self.kept.map(|own| &own.parts[0]));
        effects.accesses.iter_mut().for_each(|own| own.is_write = true);
        effects
    }

    /// An error may come only at the wait. If errors are fatal, a call that returns has succeeded either way.
    pub fn objection(&self, program: &Program, context: &Context) -> Option<Obstacle> {
        let is_read = |id: VariableId| {
            let uses = &program.usage.variables[id];
            let set = uses.writes.iter().filter(|own| own.by.assignment().is_some()).count();
            uses.has_escaped || uses.mentions.len() > set
        };
        let is_used = self.stmt.kind == StmtKind::If
            || self.kept.and_then(|own| own.parts[0].variable()).is_some_and(is_read);
        let (why, remedy) = match (&context.error_handler, context.has_main) {
            _ if !is_used => return None,
            (Some(word), _) => (format!("the program uses {word}"), ""),
            (None, false) => {
                ("no source has `main`".to_owned(), "name all of the program's sources")
            }
            (None, true) => return None,
        };
        let cause = format!("its return value is used, and errors may not be fatal, as {why}");
        Some(Obstacle::doubt(self.call.span.start, cause, remedy))
    }
}
