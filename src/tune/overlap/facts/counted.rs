//! Loops that count from one bound to another.

use super::{Effects, Program, Root};
use crate::tune::overlap::polynomial::{Fact, Polynomial};
use crate::tune::overlap::syntax::*;

pub struct Counted<'a> {
    pub stmt: &'a Stmt,
    pub counter: VariableId,
    pub start: &'a Expr,
    pub limit: &'a Expr,
    pub includes_limit: bool,
    pub step: i64,
    pub least: Polynomial,
    pub most: Polynomial,
}

impl<'a> Counted<'a> {
    pub fn body(&self) -> &'a Stmt {
        &self.stmt.children[1]
    }

    pub fn range(&self, margin: i64) -> [Fact; 3] {
        Fact::between(self.counter, &self.least.plus(margin), &self.most.plus(-margin))
    }

    pub fn trips(&self) -> Polynomial {
        (&self.most - &self.least).plus(1)
    }

    pub fn bound_variables(&self) -> Vec<VariableId> {
        let mut all = Vec::new();
        [self.start, self.limit]
            .iter()
            .for_each(|own| own.walk(&mut |part| all.extend(part.variable())));
        all
    }
}

fn step_of(expr: &Expr, counter: VariableId) -> Option<i64> {
    let ExprKind::Assign(operator) = expr.kind else { return None };
    let size = expr.parts[1]
        .integer()
        .filter(|size| *size > 0 && expr.parts[0].variable() == Some(counter))?;
    match operator {
        "++" | "+=" => Some(size),
        "--" | "-=" => Some(-size),
        _ => None,
    }
}

impl<'a> Program<'a> {
    /// `body` is what the loop's body does.
    pub fn counted(&self, stmt: &'a Stmt, body: &Effects) -> Option<Counted<'a>> {
        let ([test, step], [opening, _], StmtKind::For) =
            (&stmt.exprs[..], &stmt.children[..], &stmt.kind)
        else {
            return None;
        };
        let declares_more = matches!(&opening.kind, StmtKind::Declaration(ids) if ids.len() > 1);
        let ([opening], false) = (&opening.exprs[..], declares_more) else { return None };
        let (counter, start) = opening.assignment()?;
        let counter = counter.variable().filter(|id| self.variable(*id).ty.is_signed())?;
        let (ExprKind::Operator(order), [left, limit]) = (&test.kind, &test.parts[..]) else {
            return None;
        };
        let step = step_of(step, counter).filter(|_| left.variable() == Some(counter))?;
        let (from, to) = (self.value(start), self.value(limit));
        let (least, most) = match (*order, step > 0) {
            ("<", true) => (from, to.plus(-1)),
            ("<=", true) => (from, to),
            (">", false) => (to.plus(1), from),
            (">=", false) => (to, from),
            _ => return None,
        };
        let counted = Counted {
            stmt,
            counter,
            start,
            limit,
            includes_limit: order.ends_with('='),
            step,
            least,
            most,
        };
        let bounds = counted.bound_variables();
        let is_steady = |id: &VariableId| !self.may_write(body, Root::Variable(*id));
        (!bounds.contains(&counter) && bounds.iter().chain([&counter]).all(is_steady))
            .then_some(counted)
    }
}
