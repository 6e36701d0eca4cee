//! Whether a scalar is always set again before it is read.

use crate::tune::overlap::calls;
use crate::tune::overlap::facts::Program;
use crate::tune::overlap::syntax::*;

/// Whether nothing reads the value that a statement leaves in a variable.
pub fn is_left_behind(program: &Program, function: usize, id: VariableId, stmt: &Stmt) -> bool {
    let settled = Settled { program, id, unsettled_by: Some(stmt.span) };
    let is_seen_by_caller =
        program.unit.passes_by_reference && program.variable(id).storage == Storage::Parameter;
    program.variable(id).is_local()
        && !is_seen_by_caller
        && !program.usage.variables[id].has_escaped
        && !program.usage.functions[function].has_goto
        && settled.stmt(&program.unit.functions[function].body, true).is_some()
}

/// Whether the statement reads no value that the variable had before.
pub fn is_set_first(program: &Program, id: VariableId, stmt: &Stmt) -> bool {
    Settled { program, id, unsettled_by: None }.stmt(stmt, false).is_some()
}

/// Follows whether a scalar surely holds a value that a patch leaves as it was.
struct Settled<'a, 'p> {
    program: &'p Program<'a>,
    id: VariableId,
    /// The statement after which it does not.
    unsettled_by: Option<Span>,
}

impl Settled<'_, '_> {
    fn is_status_of(&self, call: &Expr, name: &str) -> bool {
        calls::ends_in_status(name)
            && call.parts.last().and_then(Expr::addressed).and_then(Expr::variable) == Some(self.id)
    }

    fn expr(&self, expr: &Expr, is_settled: bool) -> Option<bool> {
        match (expr.assignment(), &expr.kind) {
            (Some((left, right)), _) if left.variable() == Some(self.id) => {
                self.expr(right, is_settled).map(|_| true)
            }
            (_, ExprKind::Operator(",")) => {
                expr.parts.iter().try_fold(is_settled, |own, part| self.expr(part, own))
            }
            (_, ExprKind::Assign(_)) if !expr.parts[0].mentions(self.id) => {
                self.expr(&expr.parts[1], is_settled)
            }
            (_, ExprKind::Operator("!=")) if !expr.parts[1].mentions(self.id) => {
                self.expr(&expr.parts[0], is_settled)
            }
            (_, ExprKind::Call(name)) if self.is_status_of(expr, name) => {
                let (_, given) = expr.parts.split_last()?;
                let is_read = given.iter().any(|own| own.mentions(self.id));
                (is_settled || !is_read).then_some(is_settled || calls::always_sets_status(name))
            }
            _ => (is_settled || !expr.mentions(self.id)).then_some(is_settled),
        }
    }

    /// Whether it is settled afterwards; `None` if it may be read while it is not.
    fn stmt(&self, stmt: &Stmt, is_settled: bool) -> Option<bool> {
        let holds_loop = self.unsettled_by.is_some_and(|own| stmt.span.contains(own.start));
        let exprs = |start| stmt.exprs.iter().try_fold(start, |own, expr| self.expr(expr, own));
        if self.unsettled_by == Some(stmt.span) {
            // A call's arguments may read what it left the time before.
            return (stmt.is_loop() || exprs(is_settled).is_some()).then_some(false);
        } else if !holds_loop && self.program.usage.mentions_in(self.id, stmt.span) == 0 {
            return Some(is_settled);
        }
        match stmt.kind {
            StmtKind::Block => {
                stmt.children.iter().try_fold(is_settled, |own, child| self.stmt(child, own))
            }
            StmtKind::Expression | StmtKind::Declaration(_) => exprs(is_settled),
            StmtKind::If => {
                let start = exprs(is_settled)?;
                let ends: Option<Vec<bool>> =
                    stmt.children.iter().map(|own| self.stmt(own, start)).collect();
                ends.map(|ends| ends.iter().all(|own| *own) && (start || ends.len() == 2))
            }
            _ => {
                let opening = stmt.children.first().filter(|_| stmt.kind == StmtKind::For);
                let start = opening.map_or(Some(is_settled), |own| self.stmt(own, is_settled))?
                    && !holds_loop;
                stmt.exprs.iter().try_for_each(|own| self.expr(own, start).map(drop))?;
                stmt.children.iter().try_for_each(|own| self.stmt(own, start).map(drop))?;
                Some(start)
            }
        }
    }
}
