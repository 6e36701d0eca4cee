//! Where each variable is named, written, copied and swapped, in the whole source.

use super::allocators::Allocators;
use super::places::{Root, root_of, root_of_target};
use super::swaps;
use crate::tune::overlap::calls::{self, Signature};
use crate::tune::overlap::syntax::*;
use std::collections::{BTreeSet, HashMap, HashSet};

pub struct Write<'a> {
    /// The assignment, or the call that is given its address.
    pub by: &'a Expr,
    pub function: Option<usize>,
    /// Whether it may run again in one call of its function.
    pub may_repeat: bool,
    /// If it is a statement of a loop's body, the rest of that body, which runs only after it.
    pub reach: Option<Span>,
}

#[derive(Default)]
pub struct Uses<'a> {
    /// In order.
    pub mentions: Vec<usize>,
    /// Apart from swaps.
    pub writes: Vec<Write<'a>>,
    /// Those are all of its mentions, and it is not volatile.
    pub is_in_view: bool,
    /// How often it is given to MPI as a status to fill.
    pub as_status: usize,
    /// How often it is given to `MPI_Get_count` as a status.
    pub as_counted: usize,
    /// Something may hold its address.
    pub has_escaped: bool,
    /// The pointers that it trades values with.
    pub swaps: Vec<(VariableId, usize)>,
    /// The variables that it is copied to or from.
    pub copies: Vec<VariableId>,
    /// As a table of rows, it may be given a row that is not newly allocated. That is so unless it is only
    /// indexed, tested, swapped, freed, and copied whole from and to variables, parameters and allocators.
    pub may_share_rows: bool,
}

#[derive(Default)]
pub struct FunctionUses<'a> {
    pub calls: Vec<&'a Expr>,
    /// It is named other than in a call.
    pub has_escaped: bool,
    pub has_goto: bool,
    /// A loop that follows a repeated call of it.
    pub callers_loop: Option<usize>,
}

pub struct Usage<'a> {
    unit: &'a Unit,
    pub variables: Vec<Uses<'a>>,
    pub functions: Vec<FunctionUses<'a>>,
    pub allocators: Allocators<'a>,
    function: Option<usize>,
    may_repeat: bool,
    /// Where the assignments that are part of a swap start.
    swapping: HashSet<usize>,
    /// By where each assignment starts.
    reaches: HashMap<usize, Span>,
}

impl<'a> Usage<'a> {
    pub fn of(unit: &'a Unit) -> Self {
        let mut usage = Self {
            unit,
            variables: unit.variables.iter().map(|_| Uses::default()).collect(),
            functions: unit.functions.iter().map(|_| FunctionUses::default()).collect(),
            allocators: Allocators::of(unit),
            function: None,
            may_repeat: false,
            swapping: HashSet::new(),
            reaches: HashMap::new(),
        };
        for (place, function) in unit.functions.iter().enumerate() {
            let has_goto = &mut usage.functions[place].has_goto;
            function.body.walk(&mut |stmt| {
                // But for the cases of a switch's own body, a label is as good as a jump to it.
                let is_entered = !matches!(stmt.kind, StmtKind::Opaque(_))
                    && stmt.children.iter().any(|own| own.kind == StmtKind::Opaque(LABEL));
                *has_goto |= is_entered || stmt.kind == StmtKind::Goto;
            });
            function.body.walk_exprs(&mut |expr| {
                *has_goto |= expr
                    .callee()
                    .or(expr.name())
                    .is_some_and(|name| name.contains("setjmp") || name == "goto");
            });
        }
        unit.initialisers.iter().for_each(|expr| usage.expr(expr));
        for (place, function) in unit.functions.iter().enumerate() {
            (usage.function, usage.may_repeat) = (Some(place), usage.functions[place].has_goto);
            usage.stmt(&function.body);
        }
        let mut mention = |expr: &Expr| {
            if let Some(id) = expr.variable() {
                usage.variables[id].mentions.push(expr.span.start);
            }
        };
        unit.initialisers.iter().for_each(|expr| expr.walk(&mut mention));
        unit.functions.iter().for_each(|own| own.body.walk_exprs(&mut mention));
        for (uses, variable) in usage.variables.iter_mut().zip(&unit.variables) {
            uses.mentions.sort_unstable();
            let is_in_full_view = match variable.storage {
                Storage::External => false,
                Storage::Static => unit.error.is_none(),
                _ => variable.function.is_some_and(|own| unit.functions[own].error.is_none()),
            };
            let is_aggregate = variable.ty.is_array()
                || variable.ty.layers.is_empty() && variable.ty.base == Base::Opaque;
            uses.is_in_view = is_in_full_view && !variable.ty.is_volatile;
            uses.has_escaped |= !variable.is_constant && (!uses.is_in_view || is_aggregate);
        }
        usage
    }

    /// Everything that `next` leads to from a variable, and the variable.
    pub fn closure<I: IntoIterator<Item = VariableId>>(
        &self,
        id: VariableId,
        next: impl Fn(&Uses<'a>) -> I,
    ) -> BTreeSet<VariableId> {
        let (mut seen, mut waiting) = (BTreeSet::from([id]), vec![id]);
        while let Some(own) = waiting.pop() {
            waiting
                .extend(next(&self.variables[own]).into_iter().filter(|other| seen.insert(*other)));
        }
        seen
    }

    pub fn mentions_in(&self, id: VariableId, span: Span) -> usize {
        let before = |end| self.variables[id].mentions.partition_point(|at| *at < end);
        before(span.end) - before(span.start)
    }

    fn copy(&mut self, a: VariableId, b: VariableId) {
        self.variables[a].copies.push(b);
        self.variables[b].copies.push(a);
    }

    fn swap(&mut self, ring: &[VariableId], at: usize) {
        for (own, next) in ring.iter().zip(ring.iter().cycle().skip(1)) {
            self.variables[*own].swaps.push((*next, at));
            self.copy(*own, *next);
        }
    }

    fn is_table(&self, expr: &Expr) -> bool {
        let layers = expr.variable().map(|id| &self.unit.variables[id].ty.layers[..]);
        matches!(layers, Some([Layer::Pointer, Layer::Pointer]))
    }

    fn note_reaches(&mut self, body: &Stmt) {
        let is_followed = |own: &Stmt| !matches!(own.kind, StmtKind::Opaque(_));
        if body.kind == StmtKind::Block && body.children.iter().all(is_followed) {
            for step in body.steps().into_iter().flatten() {
                if step.assignment().is_some() {
                    self.reaches
                        .insert(step.span.start, Span { start: step.span.end, ..body.span });
                }
            }
        }
    }

    fn note_callers_loops(&mut self, block: &Stmt) {
        let mut later = None;
        for stmt in block.children.iter().rev() {
            let callee = stmt.expression().and_then(Expr::callee);
            if let Some(own) = callee.and_then(|name| self.unit.function(name)) {
                self.functions[own].callers_loop = self.functions[own].callers_loop.or(later);
            }
            let governed = stmt.children.last().filter(|_| stmt.kind == StmtKind::Opaque(PRAGMA));
            later = Some(governed.unwrap_or(stmt))
                .filter(|own| own.is_loop())
                .map(|own| own.span.start)
                .or(later);
        }
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        if let Some(body) = stmt.children.last().filter(|_| stmt.is_loop()) {
            self.note_reaches(body);
            self.note_callers_loops(body);
        }
        if stmt.kind == StmtKind::Block {
            for swap in swaps::in_block(self.unit, stmt) {
                self.swap(&swap.ring, swap.assignments[0]);
                self.swapping.extend(swap.assignments);
            }
        }
        let outer = self.may_repeat;
        self.may_repeat |= stmt.is_loop() || matches!(stmt.kind, StmtKind::Opaque(_));
        let is_allocator = self.function.is_some_and(|own| self.allocators.contains(own));
        for expr in &stmt.exprs {
            match stmt.kind {
                StmtKind::Return if is_allocator => self.borrow(expr.uncast()),
                StmtKind::Return => self.expr(expr),
                _ => self.test(expr),
            }
        }
        stmt.children.iter().for_each(|child| self.stmt(child));
        self.may_repeat = outer;
    }

    fn write(&mut self, id: VariableId, by: &'a Expr) {
        self.variables[id].writes.push(Write {
            by,
            function: self.function,
            may_repeat: self.may_repeat,
            reach: self.reaches.get(&by.span.start).copied(),
        });
    }

    /// For a use of a variable that is accounted for.
    fn borrow(&mut self, expr: &'a Expr) {
        if expr.variable().is_none() {
            self.expr(expr);
        }
    }

    /// For a value that is at most compared.
    fn test(&mut self, expr: &'a Expr) {
        match expr.kind {
            ExprKind::Assign(_) => self.assign(expr),
            ExprKind::Operator(",") => expr.parts.iter().for_each(|part| self.test(part)),
            _ => self.borrow(expr),
        }
    }

    fn pass(&mut self, value: &'a Expr, to: VariableId) {
        if !self.unit.variables[to].ty.is_pointer() {
            return self.expr(value);
        }
        let copied = value.uncast().variable();
        self.variables[to].may_share_rows |=
            copied.is_none() && !value.is_null() && !self.allocators.is_fresh(value);
        self.allocators
            .holders(value)
            .into_iter()
            .chain(copied)
            .for_each(|from| self.copy(from, to));
        self.borrow(value.uncast());
    }

    fn assign(&mut self, expr: &'a Expr) {
        let (left, right) = (&expr.parts[0], &expr.parts[1]);
        if self.swapping.contains(&expr.span.start) {
            return;
        }
        match root_of(self.unit, left) {
            Root::Variable(id) => self.write(id, expr),
            Root::Target(id) if expr.assignment().is_none() || !self.allocators.is_fresh(right) => {
                self.variables[id].may_share_rows = true
            }
            _ => {}
        }
        self.borrow(left);
        match left.variable().filter(|_| expr.assignment().is_some()) {
            Some(id) => self.pass(right, id),
            None => self.expr(right),
        }
    }

    fn address(&mut self, place: &'a Expr, by: &'a Expr, is_kept: bool) {
        match root_of(self.unit, place) {
            Root::Variable(id) => {
                self.write(id, by);
                self.variables[id].has_escaped |= is_kept;
            }
            Root::Target(id) => self.variables[id].may_share_rows = true,
            _ => {}
        }
        self.expr(place);
    }

    fn call(&mut self, call: &'a Expr, name: &str) {
        if let Some(ring) = swaps::by_call(self.unit, name, &call.parts) {
            return self.swap(&ring, call.span.start);
        }
        let local = self.unit.function(name);
        local.into_iter().for_each(|own| self.functions[own].calls.push(call));
        let is_library = !self.unit.defines(name);
        let borrows = is_library && (calls::only_borrows(name) || name == "posix_memalign");
        let request = Signature::of(call).and_then(|own| own.roles.find('q'));
        for (place, argument) in call.parts.iter().enumerate() {
            let parameter = local.and_then(|own| self.unit.functions[own].parameters.get(place));
            let is_status =
                is_library && place + 1 == call.parts.len() && calls::ends_in_status(name);
            if let Root::Variable(id) = root_of_target(self.unit, argument) {
                self.variables[id].as_status += usize::from(is_status);
                self.variables[id].as_counted += usize::from(place == 0 && name == "MPI_Get_count");
            }
            match (argument.uncast().addressed(), parameter) {
                (Some(inner), _) => {
                    parameter.into_iter().for_each(|id| self.variables[*id].may_share_rows = true);
                    self.address(inner, call, !borrows && !is_status && request != Some(place))
                }
                (_, Some(parameter)) => self.pass(argument, *parameter),
                _ if is_library && name == "free" => self.borrow(argument.uncast()),
                _ => self.expr(argument),
            }
        }
    }

    fn expr(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Variable(id) => self.variables[*id].may_share_rows = true,
            ExprKind::Name(name) => {
                self.unit
                    .function(name)
                    .into_iter()
                    .for_each(|own| self.functions[own].has_escaped = true);
            }
            ExprKind::Assign(_) => {
                self.assign(expr);
                // Its value is one more copy, which is not followed.
                if let Some(id) = expr.parts[0].variable() {
                    self.variables[id].may_share_rows = true;
                }
            }
            ExprKind::Index if self.is_table(&expr.parts[0]) => self.expr(&expr.parts[1]),
            ExprKind::Operator("!" | "==" | "!=" | "&&" | "||") => {
                expr.parts.iter().for_each(|part| self.test(part))
            }
            ExprKind::Address => self.address(&expr.parts[0], expr, true),
            ExprKind::Call(name) => self.call(expr, name),
            ExprKind::Opaque(_) => {
                for part in &expr.parts {
                    part.walk(&mut |inner| {
                        inner
                            .variable()
                            .into_iter()
                            .for_each(|id| self.variables[id].has_escaped = true);
                        let callee = inner.callee().and_then(|name| self.unit.function(name));
                        callee.into_iter().for_each(|own| self.functions[own].has_escaped = true);
                    });
                    self.expr(part);
                }
            }
            _ => expr.parts.iter().for_each(|part| self.expr(part)),
        }
    }
}
