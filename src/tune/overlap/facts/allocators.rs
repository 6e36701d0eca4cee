//! The functions that return only memory that they have just allocated.

use crate::tune::overlap::calls;
use crate::tune::overlap::syntax::*;
use std::collections::{BTreeSet, HashMap};

pub struct Allocators<'a> {
    unit: &'a Unit,
    /// For each, by its place in the unit, the variables that the memory passes through.
    holders: HashMap<usize, Vec<VariableId>>,
}

impl<'a> Allocators<'a> {
    pub fn of(unit: &'a Unit) -> Self {
        let mut all = Self { unit, holders: HashMap::new() };
        for (place, function) in unit.functions.iter().enumerate() {
            if let Some(holders) = all.allocations_of(function) {
                all.holders.insert(place, holders);
            }
        }
        all
    }

    pub fn contains(&self, function: usize) -> bool {
        self.holders.contains_key(&function)
    }

    /// Whether it is memory that nothing else points to yet.
    pub fn is_fresh(&self, value: &Expr) -> bool {
        value.uncast().callee().is_some_and(|name| match self.unit.function(name) {
            Some(own) => self.contains(own),
            None => calls::allocates(name) && !self.unit.defines(name),
        })
    }

    /// The variables that fresh memory has passed through in the allocators that gave it.
    pub fn holders(&self, value: &Expr) -> Vec<VariableId> {
        let maker = value.uncast().callee().and_then(|name| self.unit.function(name));
        maker.and_then(|own| self.holders.get(&own).cloned()).unwrap_or_default()
    }

    fn allocations_of(&self, function: &Function) -> Option<Vec<VariableId>> {
        let (mut returned, mut is_sure) = (Vec::new(), function.error.is_none());
        let is_new = |value: &Expr| self.is_fresh(value) || value.is_null();
        let (mut inner, mut gives_memory) = (BTreeSet::new(), false);
        function.body.walk(&mut |stmt| {
            for value in stmt.exprs.iter().filter(|_| stmt.kind == StmtKind::Return) {
                // A function that returns only 0 may be giving a number.
                gives_memory |= !value.is_null();
                if is_new(value) {
                    inner.extend(self.holders(value));
                    continue;
                }
                let variable = value.uncast().variable().map(|id| (id, &self.unit.variables[id]));
                match variable
                    .filter(|own| own.1.storage == Storage::Automatic && own.1.ty.is_pointer())
                {
                    Some((id, _)) => returned.push(id),
                    None => is_sure = false,
                }
            }
        });
        let is_returned = |expr: &Expr| expr.variable().is_some_and(|id| returned.contains(&id));
        function.body.walk_exprs(&mut |expr| {
            is_sure &= match expr.kind {
                ExprKind::Assign(_) if is_returned(&expr.parts[0]) => {
                    expr.assignment().is_some_and(|own| is_new(own.1))
                }
                ExprKind::Address => !is_returned(&expr.parts[0]),
                ExprKind::Opaque(_) => false,
                _ => true,
            }
        });
        (is_sure && gives_memory).then(|| returned.iter().copied().chain(inner).collect())
    }
}
