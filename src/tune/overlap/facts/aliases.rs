//! Whether two roots may be the same memory. The answer is no only with a reason.

use super::Program;
use super::places::{Root, root_of_target};
use crate::tune::overlap::syntax::*;
use std::collections::BTreeSet;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    /// Allocated for this variable.
    Fresh(VariableId),
    Object(VariableId),
    /// What the caller gave.
    Parameter(VariableId),
    /// Whatever a `restrict` pointer of a function's outermost block was given.
    Promised(VariableId),
    Unknown,
}

/// `restrict` says nothing of memory that is only read, and two names may well read one table of rows.
fn is_restricted(variable: &Variable) -> bool {
    variable.is_restrict
        && variable.ty.layers.iter().skip(1).all(|own| matches!(own, Layer::Array(_)))
}

impl Program<'_> {
    /// The pointers whose values go round with this one's.
    fn ring(&self, id: VariableId) -> BTreeSet<VariableId> {
        self.usage.closure(id, |uses| uses.swaps.iter().map(|own| own.0).collect::<Vec<_>>())
    }

    /// What it is given other than in a swap. `seen` holds the pointers that are accounted for.
    fn own_origins(&self, id: VariableId, seen: &mut BTreeSet<VariableId>) -> Vec<Origin> {
        let (variable, uses) = (self.variable(id), &self.usage.variables[id]);
        let is_unlike =
            |other: &(VariableId, usize)| self.variable(other.0).is_local() != variable.is_local();
        if uses.has_escaped || uses.swaps.iter().any(is_unlike) {
            return vec![Origin::Unknown];
        }
        let mut origins = Vec::from_iter(
            (variable.storage == Storage::Parameter).then_some(Origin::Parameter(id)),
        );
        for write in &uses.writes {
            let Some((_, mut value)) = write.by.assignment() else {
                origins.push(match write.by.callee() {
                    Some("posix_memalign") => Origin::Fresh(id),
                    _ => Origin::Unknown,
                });
                continue;
            };
            let root = root_of_target(self.unit, value);
            while let ExprKind::Operator("+") = value.uncast().kind {
                value = &value.uncast().parts[0];
            }
            match root {
                _ if write.by.parts[1].is_null() => {}
                _ if self.usage.allocators.is_fresh(value) => origins.push(Origin::Fresh(id)),
                Root::Variable(object) => origins.push(Origin::Object(object)),
                Root::Target(other) if variable.is_local() => {
                    origins.extend(self.ring_origins(other, seen))
                }
                _ if self.is_promised(id) => origins.push(Origin::Promised(id)),
                _ => origins.push(Origin::Unknown),
            }
        }
        origins
    }

    fn is_promised(&self, id: VariableId) -> bool {
        let (variable, uses) = (self.variable(id), &self.usage.variables[id]);
        let is_outermost = variable
            .function
            .is_some_and(|own| self.unit.functions[own].body.span.end == variable.scope.end);
        is_restricted(variable)
            && is_outermost
            && variable.is_local()
            && matches!(&uses.writes[..], [only] if !only.may_repeat)
    }

    fn ring_origins(&self, id: VariableId, seen: &mut BTreeSet<VariableId>) -> Vec<Origin> {
        let unseen: Vec<_> = self.ring(id).into_iter().filter(|own| seen.insert(*own)).collect();
        unseen.into_iter().flat_map(|own| self.own_origins(own, seen)).collect()
    }

    fn origins(&self, root: Root) -> Rc<Vec<Origin>> {
        match root {
            Root::Variable(id) => Rc::new(vec![Origin::Object(id)]),
            Root::Target(id) => {
                let find = || Rc::new(self.ring_origins(id, &mut BTreeSet::new()));
                self.origins.borrow_mut().entry(id).or_insert_with(find).clone()
            }
            Root::Rows(_) | Root::Unknown => Rc::new(vec![Origin::Unknown]),
        }
    }

    /// Swaps keep apart what starts apart, so long as nothing old is handed out again after one.
    fn ring_stays_apart(&self, ring: &BTreeSet<VariableId>) -> bool {
        let uses = || ring.iter().map(|id| &self.usage.variables[*id]);
        let first_swap = uses().flat_map(|own| &own.swaps).map(|swap| swap.1).min().unwrap_or(0);
        let origins: Vec<_> =
            ring.iter().map(|id| self.own_origins(*id, &mut BTreeSet::new())).collect();
        let starts_well = |(id, origins): (&VariableId, &Vec<Origin>)| {
            let mut writes = self.usage.variables[*id].writes.iter();
            origins.iter().all(|own| *own == Origin::Fresh(*id))
                || writes.all(|own| {
                    own.function.is_none()
                        || self.variable(*id).is_local()
                            && !own.may_repeat
                            && own.by.span.end <= first_swap
                })
        };
        ring.iter().zip(&origins).all(starts_well)
            && origins
                .iter()
                .enumerate()
                .all(|(place, own)| origins[..place].iter().all(|other| !self.may_meet(own, other)))
    }

    fn may_meet(&self, a: &[Origin], b: &[Origin]) -> bool {
        a.iter().any(|a| b.iter().any(|b| self.may_be_same(*a, *b)))
    }

    /// What each call gives for a parameter; `None` if there may be calls out of sight.
    fn arguments(&self, parameter: VariableId) -> Option<Vec<Root>> {
        let place = self.variable(parameter).function?;
        let (function, uses) = (&self.unit.functions[place], &self.usage.functions[place]);
        let is_in_view = function.is_static
            && !uses.has_escaped
            && self.unit.error.is_none()
            && self.unit.function(&function.name).is_some();
        let position = function
            .parameters
            .iter()
            .position(|own| *own == parameter)
            .filter(|_| is_in_view && !uses.calls.is_empty())?;
        uses.calls
            .iter()
            .map(|call| Some(root_of_target(self.unit, call.parts.get(position)?)))
            .collect()
    }

    fn may_be_same(&self, a: Origin, b: Origin) -> bool {
        let (parameter, other) = match (a, b) {
            (Origin::Unknown, _) | (_, Origin::Unknown) => return true,
            _ if a == b => return true,
            (Origin::Promised(_), Origin::Promised(_)) => return false,
            (Origin::Promised(_), _) | (_, Origin::Promised(_)) => return true,
            (Origin::Parameter(id), other) | (other, Origin::Parameter(id)) => (id, other),
            _ => return false,
        };
        let (Origin::Fresh(id) | Origin::Object(id) | Origin::Parameter(id)) = other else {
            return true;
        };
        let (own, variable, is_parameter) =
            (self.variable(parameter), self.variable(id), matches!(other, Origin::Parameter(_)));
        if variable.is_local() && variable.function != own.function {
            return true;
        }
        if is_restricted(own)
            || if is_parameter { is_restricted(variable) } else { variable.is_local() }
        {
            return false;
        }
        let Some(given) = self.arguments(parameter) else { return true };
        let others = match other {
            Origin::Parameter(_) => self.arguments(id),
            Origin::Fresh(_) => Some(vec![Root::Target(id); given.len()]),
            _ => Some(vec![Root::Variable(id); given.len()]),
        };
        // A global pointer may be swapped between the call and the access, so its whole ring counts.
        let is_in_ring = |root: Root| !is_parameter && self.origins(root).contains(&other);
        others.is_none_or(|others| {
            given.into_iter().zip(others).any(|(a, b)| is_in_ring(a) || self.may_overlap(a, b))
        })
    }

    /// Whether each row of the table was allocated by itself.
    fn owns_its_rows(&self, table: VariableId) -> bool {
        let is_sound = |origin: &Origin| match origin {
            Origin::Fresh(_) => true,
            Origin::Parameter(id) => self.arguments(*id).is_some(),
            _ => false,
        };
        self.usage.closure(table, |uses| uses.copies.clone()).into_iter().all(|id| {
            !self.usage.variables[id].may_share_rows
                && self.variable(id).ty.is_pointer()
                && self.origins(Root::Target(id)).iter().all(is_sound)
        })
    }

    /// Whether offsets within the root tell its elements apart.
    pub fn is_addressable(&self, root: Root) -> bool {
        match root {
            Root::Rows(table) => self.owns_its_rows(table),
            _ => root != Root::Unknown,
        }
    }

    /// C's rule on types keeps a pointer to floating-point numbers off an integer or a pointer.
    fn is_out_of_reach(&self, id: VariableId, of: Root) -> bool {
        let own = &self.variable(id).ty;
        let is_real_array = |ty: &Type| {
            matches!(ty.base, Base::Real(_))
                && ty.layers.iter().skip(1).all(|own| matches!(own, Layer::Array(_)))
        };
        !self.usage.variables[id].has_escaped
            || (own.is_signed() || own.is_pointer())
                && self.usage.variables[id]
                    .writes
                    .iter()
                    .all(|write| !matches!(write.by.kind, ExprKind::Address))
                && matches!(of, Root::Target(pointer) if is_real_array(&self.variable(pointer).ty) && !self.origins(of).contains(&Origin::Object(id)))
    }

    pub fn may_overlap(&self, a: Root, b: Root) -> bool {
        match (a, b) {
            _ if a == b => return true,
            (Root::Variable(_), Root::Variable(_)) => return false,
            _ => {}
        }
        if let Some(known) = self.overlaps.borrow().get(&(a, b)) {
            return *known;
        }
        // A recursive call comes back to this question, and must find the cautious answer.
        self.overlaps.borrow_mut().insert((a, b), true);
        let answer = match (a, b) {
            (Root::Variable(id), other) | (other, Root::Variable(id))
                if self.is_out_of_reach(id, other) =>
            {
                false
            }
            (Root::Rows(a), Root::Rows(b)) => {
                !self.owns_its_rows(a)
                    || !self.owns_its_rows(b)
                    || self.may_overlap(Root::Target(a), Root::Target(b))
            }
            (Root::Rows(table), Root::Target(other)) | (Root::Target(other), Root::Rows(table))
                if self.variable(other).ty.layers.len() == 2 && self.owns_its_rows(other) =>
            {
                !self.owns_its_rows(table)
            }
            (Root::Rows(table), other) | (other, Root::Rows(table)) => {
                !self.owns_its_rows(table)
                    || self
                        .origins(other)
                        .iter()
                        .any(|own| !matches!(own, Origin::Fresh(_) | Origin::Object(_)))
            }
            (Root::Target(a), Root::Target(b)) if self.ring(a).contains(&b) => {
                !self.ring_stays_apart(&self.ring(a))
            }
            _ => self.may_meet(&self.origins(a), &self.origins(b)),
        };
        self.overlaps.borrow_mut().insert((a, b), answer);
        answer
    }

    pub fn describe(&self, root: Root) -> String {
        root.variable().map_or("memory behind a pointer that is not followed".to_owned(), |id| {
            format!("`{}`", self.variable(id).name)
        })
    }

    /// What would show that two roots are apart.
    pub fn remedy_for_overlap(&self, roots: [Root; 2]) -> &'static str {
        let variables = || roots.into_iter().filter_map(Root::variable).map(|id| self.variable(id));
        if roots.iter().any(|own| matches!(own, Root::Rows(_))) {
            "allocate each row by itself and pass the table only to static functions, or use one block as `double (*u)[m]`"
        } else if variables().any(|own| own.storage == Storage::External) {
            "make the global variables static"
        } else if variables()
            .any(|own| own.storage == Storage::Parameter && own.ty.is_pointer() && !own.is_restrict)
        {
            "if they never overlap, declare the parameters `restrict`"
        } else {
            "if they never overlap, reach both through `restrict` pointers declared at the top of the function"
        }
    }
}
