//! All the memory that a statement reads and writes, or else why that is not known.

use super::Program;
use super::places::{Extent, Root};
use crate::tune::overlap::calls;
use crate::tune::overlap::finding::Obstacle;
use crate::tune::overlap::polynomial::Fact;
use crate::tune::overlap::read::words;
use crate::tune::overlap::syntax::*;
use std::collections::HashSet;
use std::rc::Rc;

const MOST_CALL_DEPTH: usize = 16;

#[derive(Clone, Debug)]
pub struct Access {
    pub root: Root,
    pub extent: Extent,
    pub is_write: bool,
    pub at: usize,
    /// The ranges of the loops around it, outermost first.
    pub facts: Vec<Fact>,
}

impl Access {
    /// Of an argument that MPI fills.
    pub fn output(root: Root, at: usize) -> Self {
        Self { root, extent: Extent::WHOLE, is_write: true, at, facts: Vec::new() }
    }
}

#[derive(Default)]
pub struct Effects {
    pub accesses: Vec<Access>,
    /// The first thing that is not understood.
    pub doubt: Option<Obstacle>,
    /// It has a loop, so it may take long enough to hide a transfer.
    pub is_work: bool,
    pub may_jump: bool,
}

impl Effects {
    fn touch(&mut self, root: Root, extent: Extent, is_write: bool, at: usize) {
        self.accesses.push(Access { root, extent, is_write, at, facts: Vec::new() });
    }

    fn doubt(&mut self, at: usize, cause: String, remedy: &str) {
        self.touch(Root::Unknown, Extent::WHOLE, true, at);
        self.doubt.get_or_insert_with(|| Obstacle::doubt(at, cause, remedy));
    }

    pub fn absorb(&mut self, other: Self) {
        self.accesses.extend(other.accesses);
        self.doubt = self.doubt.take().or(other.doubt);
        self.is_work |= other.is_work;
        self.may_jump |= other.may_jump;
    }
}

/// Which jumps stay inside what is being looked at.
#[derive(Clone, Copy, Default)]
struct Inside {
    a_loop: bool,
    an_iteration: bool,
    a_function: bool,
}

impl<'a> Program<'a> {
    pub fn effects(&self, stmt: &'a Stmt) -> Effects {
        let mut effects = Effects::default();
        self.run(stmt, Inside::default(), &mut effects);
        effects
    }

    /// Of a loop's body, which `continue` only ends.
    pub fn iteration(&self, body: &'a Stmt) -> Effects {
        let mut effects = Effects::default();
        self.run(body, Inside { an_iteration: true, ..Inside::default() }, &mut effects);
        effects
    }

    pub fn effects_of(&self, exprs: impl IntoIterator<Item = &'a Expr>) -> Effects {
        let mut effects = Effects::default();
        exprs.into_iter().for_each(|expr| self.evaluate_into(expr, &mut effects));
        effects
    }

    pub fn may_write(&self, effects: &Effects, root: Root) -> bool {
        effects.accesses.iter().any(|own| own.is_write && self.may_overlap(own.root, root))
    }

    fn run(&self, stmt: &'a Stmt, inside: Inside, into: &mut Effects) {
        let at = stmt.span.start;
        let leaves = match stmt.kind {
            StmtKind::Break => !inside.a_loop,
            StmtKind::Continue => !inside.a_loop && !inside.an_iteration,
            StmtKind::Return => !inside.a_function,
            StmtKind::Goto => true,
            StmtKind::Opaque(PRAGMA) if self.is_openmp(stmt) => {
                let remedy = "split its loop by hand into an interior and edges, each under the pragma, and wait between them";
                into.doubt(
                    at,
                    "OpenMP's threads run what follows, and no MPI call is put among them"
                        .to_owned(),
                    remedy,
                );
                false
            }
            StmtKind::Opaque(what) => {
                into.doubt(at, format!("{what} is in the way"), "");
                into.may_jump |= what == LABEL;
                false
            }
            _ => false,
        };
        if leaves {
            into.doubt(at, "an early exit would skip the wait".to_owned(), "");
            into.may_jump = true;
        }
        if let StmtKind::Declaration(ids) = &stmt.kind {
            for id in ids {
                self.check_variable(*id, at, into);
                if !self.variable(*id).ty.is_pointer() {
                    self.check_class(*id, at, into);
                }
            }
        }
        stmt.exprs.iter().for_each(|expr| self.evaluate_into(expr, into));
        let Some((body, opening)) = stmt.children.split_last().filter(|_| stmt.is_loop()) else {
            return stmt.children.iter().for_each(|child| self.run(child, inside, into));
        };
        opening.iter().for_each(|own| self.run(own, inside, into));
        let mut inner =
            Effects { is_work: !matches!(stmt.exprs[0].integer(), Some(0)), ..Effects::default() };
        self.run(body, Inside { a_loop: true, ..inside }, &mut inner);
        if let Some(counted) = self.counted(stmt, &inner) {
            let range = counted.range(0);
            for access in inner.accesses.iter_mut().filter(|own| own.extent.start.is_known()) {
                access.facts.splice(0..0, range.clone());
            }
        }
        into.absorb(inner);
    }

    fn is_openmp(&self, stmt: &Stmt) -> bool {
        let end = stmt.children.last().map_or(stmt.span.end, |own| own.span.start);
        words(&self.text.expanded[stmt.span.start..end]).any(|own| own == "omp")
    }

    fn check_variable(&self, id: VariableId, at: usize, into: &mut Effects) {
        let variable = self.variable(id);
        if variable.ty.is_volatile {
            into.doubt(
                at,
                format!("`{}` is volatile, or may be another name for something", variable.name),
                "",
            );
        }
    }

    fn check_class(&self, id: VariableId, at: usize, into: &mut Effects) {
        let variable = self.variable(id);
        if self.unit.has_classes && variable.ty.base == Base::Opaque {
            let name = &variable.name;
            into.doubt(at, format!("`{name}` may be of a class, which is not followed"), "");
        }
    }

    /// What it takes to find a place.
    fn locate(&self, place: &'a Expr, into: &mut Effects) {
        match place.kind {
            ExprKind::Variable(id) => self.check_variable(id, place.span.start, into),
            ExprKind::Index => {
                match &place.parts[0] {
                    array if array.is_place() => self.access(array, false, into),
                    pointer => self.evaluate_into(pointer, into),
                }
                self.evaluate_into(&place.parts[1], into);
            }
            ExprKind::Member if self.unit.has_volatile => {
                into.doubt(place.span.start, "a structure's member may be volatile".to_owned(), "")
            }
            ExprKind::Member => self.locate(&place.parts[0], into),
            _ => self.evaluate_into(place, into),
        }
    }

    fn access(&self, expr: &'a Expr, is_write: bool, into: &mut Effects) {
        self.locate(expr, into);
        let place = self.place(expr);
        if let (Some(id), Some([])) = (place.root.variable(), place.layers) {
            self.check_class(id, expr.span.start, into);
        }
        match place.layers.and_then(<[_]>::first) {
            // It stands for its address.
            Some(Layer::Array(_)) if !is_write => {}
            Some(Layer::Array(_)) => into.touch(place.root, Extent::WHOLE, true, expr.span.start),
            _ => into.touch(place.root, Extent::one(place.offset), is_write, expr.span.start),
        }
    }

    /// As `access`, of a place that is not indexed any further.
    fn access_whole(&self, expr: &'a Expr, is_write: bool, into: &mut Effects) {
        self.access(expr, is_write, into);
        let is_vector = |id| self.variable(id).ty.is_vector;
        if self.unit.has_classes {
            let contents = self.target(expr).root;
            if contents.variable().is_some_and(is_vector) {
                into.touch(contents, Extent::WHOLE, is_write, expr.span.start);
            }
        }
    }

    fn evaluate_into(&self, expr: &'a Expr, into: &mut Effects) {
        let at = expr.span.start;
        match &expr.kind {
            ExprKind::Variable(_) | ExprKind::Index | ExprKind::Member => {
                return self.access_whole(expr, false, into);
            }
            ExprKind::Address => return self.locate(&expr.parts[0], into),
            ExprKind::Assign(operator) => {
                // Fortran's assignment of a whole array is a loop.
                into.is_work |= *operator == "="
                    && expr.parts[0].variable().is_some_and(|id| self.variable(id).ty.is_array());
                self.access_whole(&expr.parts[0], true, into);
                return self.evaluate_into(&expr.parts[1], into);
            }
            ExprKind::Name(name) if !calls::is_constant(name) => {
                into.doubt(
                    at,
                    format!("`{name}` is not declared in sight, and may be a macro"),
                    "name its header's folder with -I",
                );
            }
            ExprKind::Cast(ty) if ty.is_volatile => {
                into.doubt(at, "a volatile access is in the way".to_owned(), "")
            }
            ExprKind::Cast(ty) => ty.lengths().for_each(|own| self.evaluate_into(own, into)),
            ExprKind::Call(name) => self.call(expr, name, into),
            ExprKind::Opaque(what) => {
                into.doubt(at, format!("it is not known what is done by {what}"), "");
                into.may_jump = true;
            }
            _ => {}
        }
        expr.parts.iter().for_each(|part| self.evaluate_into(part, into));
        if into.doubt.is_some() {
            // What is not understood may write whatever it is given the address of.
            for place in expr.parts.iter().filter_map(|part| part.uncast().addressed()) {
                into.touch(self.place(place).root, Extent::WHOLE, true, at);
            }
        }
    }

    fn call(&self, call: &'a Expr, name: &str, into: &mut Effects) {
        let at = call.span.start;
        let target =
            |place: usize| call.parts.get(place).map_or(Root::Unknown, |own| self.target(own).root);
        let named = |place: usize| {
            let argument = call.parts.get(place).map(|own| own.addressed().unwrap_or(own));
            argument.map_or(Root::Unknown, |own| self.place(own).root)
        };
        match (self.unit.function(name), name) {
            (Some(function), _) => match self.summary(function).filter(|own| own.doubt.is_none()) {
                Some(summary) => {
                    let parameters = &self.unit.functions[function].parameters;
                    for access in &summary.accesses {
                        let given = parameters.iter().position(|own| match access.root {
                            Root::Variable(id) | Root::Target(id) => id == *own,
                            _ => false,
                        });
                        let root = match (given, access.root) {
                            (Some(place), Root::Variable(_)) => named(place),
                            _ => given.map_or(access.root, target),
                        };
                        into.touch(root, Extent::WHOLE, access.is_write, at);
                    }
                    into.is_work |= summary.is_work;
                }
                None => {
                    into.doubt(at, format!("`{name}` does more than compute, or is recursive"), "")
                }
            },
            _ if self.unit.defines(name) => into.doubt(
                at,
                format!("it is not known which definition of `{name}` is linked"),
                "",
            ),
            (_, "memset" | "memcpy" | "memmove") => {
                into.touch(target(0), Extent::WHOLE, true, at);
                if name != "memset" {
                    into.touch(target(1), Extent::WHOLE, false, at);
                }
            }
            _ if calls::is_pure(name) => {}
            _ if calls::is_standard(name) => {
                into.doubt(at, format!("`{name}` must stay after the transfer"), "");
                into.doubt
                    .iter_mut()
                    .filter(|own| own.at == at)
                    .for_each(|own| own.is_certain = true);
            }
            _ => into.doubt(
                at,
                format!("it is not known what `{name}` does"),
                "define it in this file, or call it later",
            ),
        }
    }

    /// What a function does to memory that outlives it, in terms of its parameters.
    fn summary(&self, place: usize) -> Option<Rc<Effects>> {
        if let Some(known) = self.summaries.borrow().get(&place) {
            return known.clone();
        }
        let function = &self.unit.functions[place];
        let depth = self.summaries.borrow().values().filter(|own| own.is_none()).count();
        if function.error.is_some() || depth > MOST_CALL_DEPTH {
            return None;
        }
        self.summaries.borrow_mut().insert(place, None);
        let (mut effects, mut seen) = (Effects::default(), HashSet::new());
        self.run(&function.body, Inside { a_function: true, ..Inside::default() }, &mut effects);
        let is_as_given = |id: VariableId| {
            let uses = &self.usage.variables[id];
            function.parameters.contains(&id)
                && !uses.has_escaped
                && uses.writes.is_empty()
                && uses.swaps.is_empty()
        };
        let is_private = |id: VariableId| {
            self.variable(id).is_local()
                && self.variable(id).function == Some(place)
                && !(self.unit.passes_by_reference && function.parameters.contains(&id))
        };
        effects.accesses.retain_mut(|access| {
            match access.root {
                Root::Variable(id) if is_private(id) => return false,
                Root::Target(id) if is_as_given(id) => {}
                Root::Target(id) | Root::Rows(id) if self.variable(id).is_local() => {
                    access.root = Root::Unknown
                }
                _ => {}
            }
            seen.insert((access.root, access.is_write))
        });
        let summary = Some(Rc::new(effects));
        self.summaries.borrow_mut().insert(place, summary.clone());
        summary
    }
}
