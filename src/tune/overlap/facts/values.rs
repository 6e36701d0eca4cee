//! Integer expressions as polynomials, with the variables that are sure to have one value written out.

use super::Program;
use crate::tune::overlap::polynomial::Polynomial;
use crate::tune::overlap::syntax::*;

const MOST_DEFINITIONS: u32 = 6;

impl Program<'_> {
    pub fn value(&self, expr: &Expr) -> Polynomial {
        self.evaluate(expr, MOST_DEFINITIONS, None)
    }

    /// The value of an expression that was worked out once for `owner`, if it still has that value
    /// wherever `owner` is in scope.
    pub fn lasting_value(&self, expr: &Expr, owner: VariableId) -> Polynomial {
        let holder = self.variable(owner);
        match self.lasts(expr, owner) {
            true => self.evaluate(expr, MOST_DEFINITIONS, Some((holder, holder.scope.end))),
            false => Polynomial::UNKNOWN,
        }
    }

    fn lasts(&self, expr: &Expr, owner: VariableId) -> bool {
        let owner = self.variable(owner);
        self.lasts_until(expr, owner, owner.scope.end)
    }

    fn lasts_until(&self, expr: &Expr, owner: &Variable, end: usize) -> bool {
        let rest = Span { start: expr.span.start, end };
        let may_change = |id: VariableId| {
            let (variable, uses) = (self.variable(id), &self.usage.variables[id]);
            let mut writes = uses.writes.iter();
            match variable.function.filter(|_| variable.is_local()) {
                _ if uses.has_escaped => true,
                Some(function) if owner.is_local() => {
                    self.usage.functions[function].has_goto
                        || writes
                            .any(|own| own.by.span.end > rest.start && own.by.span.start < rest.end)
                }
                Some(_) => true,
                None => writes.any(|own| own.function.is_some()),
            }
        };
        !expr.any(&|part| part.variable().is_some_and(may_change))
    }

    /// The one expression that ever gives the variable its value.
    fn definition(&self, id: VariableId) -> Option<&Expr> {
        let (variable, uses) = (self.variable(id), &self.usage.variables[id]);
        let [write] = uses.writes.as_slice() else { return None };
        let (_, value) = write.by.assignment()?;
        let is_initial = matches!(write.by.kind, ExprKind::Assign(INITIALISE));
        let is_only = is_initial && variable.storage != Storage::Parameter
            || variable.storage == Storage::Automatic && !write.may_repeat;
        (is_only && !uses.has_escaped && self.lasts(value, id)).then_some(value)
    }

    /// What gives the variable its value here, as `k = i * m + j` does for the rest of a loop's body,
    /// and where that ends.
    fn local_definition(&self, id: VariableId, at: usize) -> Option<(&Expr, usize)> {
        let (variable, uses) = (self.variable(id), &self.usage.variables[id]);
        let function = variable.function.filter(|_| variable.is_local() && !uses.has_escaped)?;
        let mut reaching = uses.writes.iter().rev().filter_map(|own| Some((own.by, own.reach?)));
        let (by, reach) = reaching.find(|own| own.1.contains(at))?;
        let (_, value) = by.assignment()?;
        let is_only = !uses.writes.iter().any(|own| reach.contains(own.by.span.start))
            && !self.usage.functions[function].has_goto
            && !value.mentions(id);
        (is_only && self.lasts_until(value, variable, reach.end)).then_some((value, reach.end))
    }

    /// Within another variable's definition, `held` is that variable and how far its value is used.
    /// A definition is written out only if it lasts as far, which may be beyond its own block.
    fn evaluate(
        &self,
        expr: &Expr,
        definitions: u32,
        held: Option<(&Variable, usize)>,
    ) -> Polynomial {
        let part = |place: usize| self.evaluate(&expr.parts[place], definitions, held);
        match (&expr.kind, expr.parts.len()) {
            (ExprKind::Integer(value), _) => Polynomial::number(*value),
            (ExprKind::Variable(id), _) if self.variable(*id).ty.is_signed() => {
                let variable = self.variable(*id);
                let defined = self.definition(*id).map(|own| (own, variable.scope.end));
                let defined = defined.or_else(|| self.local_definition(*id, expr.span.start));
                let defined = defined.filter(|(own, _)| {
                    definitions > 0
                        && held.is_none_or(|(owner, end)| self.lasts_until(own, owner, end))
                });
                let value = defined.map(|(own, end)| {
                    self.evaluate(own, definitions - 1, held.or(Some((variable, end))))
                });
                value.filter(Polynomial::is_known).unwrap_or_else(|| Polynomial::symbol(*id))
            }
            (ExprKind::Cast(ty), _) if ty.is_signed() => part(0),
            (ExprKind::Operator("-"), 1) => &Polynomial::number(0) - &part(0),
            (ExprKind::Operator("+"), 2) => &part(0) + &part(1),
            (ExprKind::Operator("-"), 2) => &part(0) - &part(1),
            (ExprKind::Operator("*"), 2) => &part(0) * &part(1),
            (ExprKind::Operator("/"), 2) => {
                let quotient =
                    part(0).constant().zip(part(1).constant()).and_then(|(a, b)| a.checked_div(b));
                quotient.map_or(Polynomial::UNKNOWN, Polynomial::number)
            }
            _ => Polynomial::UNKNOWN,
        }
    }
}
