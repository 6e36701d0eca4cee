//! Which statements every rank runs alike. A blocking collective does not match a non-blocking one,
//! so one may be patched only if all ranks meet at that very call.
//!
//! It takes all ranks to run one program with one command line. It starts from everything being
//! alike, and marks what may differ until nothing changes.

use super::Program;
use super::places::{Root, root_of_target};
use crate::tune::overlap::calls::{self, Kind, Signature};
use crate::tune::overlap::finding::Obstacle;
use crate::tune::overlap::syntax::*;
use std::collections::{BTreeMap, HashSet};

pub struct Agreement {
    /// For each kind of collective, a call that some ranks may not make.
    uneven: BTreeMap<&'static str, usize>,
    /// Something that may hide a collective call.
    unseen: Option<Obstacle>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Differs {
    Value(VariableId),
    Entry(usize),
    /// The iterations of the loop that starts here.
    Trips(usize),
}

struct Search<'a, 'p> {
    program: &'p Program<'a>,
    differs: HashSet<Differs>,
    found: Agreement,
    /// Where the loops around the statement start.
    loops: Vec<usize>,
    /// Some ranks may have returned.
    has_parted: bool,
    is_main: bool,
    argv: Option<VariableId>,
}

fn is_world(expr: Option<&Expr>) -> bool {
    expr.and_then(Expr::name) == Some("MPI_COMM_WORLD")
}

impl Search<'_, '_> {
    fn is_argv(&self, expr: &Expr) -> bool {
        expr.variable().is_some_and(|id| Some(id) == self.argv)
    }

    /// What is left to look at of a call's argument, if the call leaves the command line as it is.
    fn beside_argv<'e>(&self, call: &Expr, argument: &'e Expr) -> Option<&'e [Expr]> {
        let name = call.callee().filter(|name| !self.program.unit.defines(name))?;
        let is_harmless = match argument.kind {
            ExprKind::Address => matches!(name, "MPI_Init" | "MPI_Init_thread"),
            ExprKind::Index => calls::only_reads_text(name),
            _ => false,
        };
        (is_harmless && self.is_argv(&argument.parts[0])).then(|| &argument.parts[1..])
    }

    fn is_alike(&self, expr: &Expr) -> bool {
        let program = self.program;
        match &expr.kind {
            ExprKind::Variable(id) if self.is_argv(expr) => {
                return !self.differs.contains(&Differs::Value(*id));
            }
            ExprKind::Variable(id) => {
                let is_number = program.variable(*id).ty.layers.is_empty();
                return is_number
                    && !program.usage.variables[*id].has_escaped
                    && !self.differs.contains(&Differs::Value(*id));
            }
            ExprKind::Name(name) if calls::is_constant(name) => {}
            ExprKind::Index if self.is_argv(&expr.parts[0]) => {}
            ExprKind::Call(name)
                if !program.unit.defines(name)
                    && (calls::is_pure(name) || ["atoi", "atol", "atof"].contains(&&**name)) => {}
            ExprKind::Integer(_)
            | ExprKind::Literal
            | ExprKind::Operator(_)
            | ExprKind::Cast(_)
            | ExprKind::Assign(_) => {}
            _ => return false,
        }
        expr.parts.iter().all(|part| self.is_alike(part))
    }

    fn mark(&mut self, what: Differs, is_alike: bool) {
        self.differs.extend((!is_alike).then_some(what));
    }

    fn unseen(&mut self, at: usize, what: &str) {
        let cause =
            format!("{what} may make a collective call that some ranks would match with this one");
        self.found.unseen.get_or_insert_with(|| {
            Obstacle::doubt(at, cause, "change it by hand if all ranks reach this call together")
        });
    }

    fn call(&mut self, call: &Expr, name: &str, is_even: bool) {
        let unit = self.program.unit;
        let signature = Signature::of(call);
        let on_world = is_world(signature.and_then(|own| own.argument(call, 'c')));
        // The form for large counts matches the plain one.
        let kind = Signature::named(name.trim_end_matches("_c"));
        if let Some(own) = kind.filter(|own| own.kind == Kind::Collective && !(is_even && on_world))
        {
            self.found.uneven.entry(own.name).or_insert(call.span.start);
        }
        match unit.function(name) {
            Some(function) => {
                self.mark(Differs::Entry(function), is_even);
                for (parameter, argument) in
                    unit.functions[function].parameters.iter().zip(&call.parts)
                {
                    self.mark(Differs::Value(*parameter), self.is_alike(argument));
                }
            }
            None if calls::is_standard(name) && !unit.defines(name) => {}
            None => self
                .unseen(call.span.start, &format!("`{name}`, which is not defined in this file,")),
        }
        for (place, argument) in
            call.parts.iter().enumerate().filter(|own| own.1.uncast().addressed().is_some())
        {
            let is_only_read = signature.is_some_and(|own| own.roles.as_bytes()[place] == b'r');
            let is_shared = match name {
                "MPI_Init" | "MPI_Init_thread" => true,
                "MPI_Comm_size" => is_world(call.parts.first()),
                "MPI_Allreduce" => on_world,
                "MPI_Bcast" => {
                    on_world && argument.uncast().addressed().is_some_and(|own| self.is_alike(own))
                }
                _ => false,
            };
            if let Root::Variable(id) = root_of_target(unit, argument) {
                self.mark(Differs::Value(id), is_only_read || is_even && is_shared);
            }
        }
    }

    fn expr(&mut self, expr: &Expr, mut is_even: bool) {
        match &expr.kind {
            ExprKind::Assign(_) => {
                let mut written = &expr.parts[0];
                let is_alike =
                    written.variable().is_some() && is_even && self.is_alike(&expr.parts[1]);
                while let Some(inner) = written.parts.first() {
                    written = inner;
                }
                written
                    .variable()
                    .into_iter()
                    .for_each(|id| self.mark(Differs::Value(id), is_alike));
            }
            ExprKind::Variable(id) if self.is_argv(expr) => self.mark(Differs::Value(*id), false),
            ExprKind::Call(name) => self.call(expr, name, is_even),
            ExprKind::Opaque(what) => self.unseen(expr.span.start, what),
            ExprKind::Name(name) if Signature::named(name).is_some() => {
                self.unseen(expr.span.start, &format!("a pointer to `{name}`"))
            }
            _ => {}
        }
        for (place, part) in expr.parts.iter().enumerate() {
            let rest = self.beside_argv(expr, part).unwrap_or(std::slice::from_ref(part));
            rest.iter().for_each(|own| self.expr(own, is_even));
            is_even &= place > 0
                || !matches!(expr.kind, ExprKind::Operator("&&" | "||" | "?"))
                || self.is_alike(part);
        }
    }

    fn stmt(&mut self, stmt: &Stmt, is_even: bool) {
        let mut is_even = is_even && !self.has_parted;
        let mut children = stmt.children.as_slice();
        if let (StmtKind::For, [opening, rest @ ..]) = (&stmt.kind, children) {
            self.stmt(opening, is_even);
            children = rest;
        }
        if stmt.is_loop() {
            is_even &= self.is_alike(&stmt.exprs[0])
                && !self.differs.contains(&Differs::Trips(stmt.span.start));
            self.loops.push(stmt.span.start);
        }
        stmt.exprs.iter().for_each(|expr| self.expr(expr, is_even));
        match stmt.kind {
            StmtKind::If => is_even &= self.is_alike(&stmt.exprs[0]),
            StmtKind::Opaque(_) => is_even = false,
            StmtKind::Break | StmtKind::Continue => self
                .loops
                .last()
                .copied()
                .into_iter()
                .for_each(|own| self.mark(Differs::Trips(own), is_even)),
            // A rank that has left `main` makes no further call, so it matches none.
            StmtKind::Return if !is_even && !self.is_main => {
                self.differs.extend(self.loops.iter().map(|own| Differs::Trips(*own)));
                self.has_parted = true;
            }
            _ => {}
        }
        children.iter().for_each(|child| self.stmt(child, is_even));
        if stmt.is_loop() {
            self.loops.pop();
        }
    }
}

impl Agreement {
    pub fn of(program: &Program) -> Self {
        let unit = program.unit;
        let found = Self { uneven: BTreeMap::new(), unseen: None };
        let mut search = Search {
            program,
            differs: HashSet::new(),
            found,
            loops: Vec::new(),
            has_parted: false,
            is_main: false,
            argv: unit
                .function("main")
                .and_then(|own| unit.functions[own].parameters.get(1).copied()),
        };
        match (unit.error, unit.function("main")) {
            (Some(at), _) => search.unseen(at, "code that does not parse"),
            (_, None) => search.unseen(0, "the program's `main`, which is not in this file,"),
            _ => {}
        }
        for (place, uses) in program.usage.functions.iter().enumerate() {
            search.mark(Differs::Entry(place), !uses.has_escaped && !uses.has_goto);
        }
        unit.initialisers.iter().for_each(|expr| search.expr(expr, true));
        let mut known = None;
        while known.replace(search.differs.len()) != Some(search.differs.len())
            && search.found.unseen.is_none()
        {
            for (place, function) in unit.functions.iter().enumerate() {
                search.is_main =
                    function.name == "main" && program.usage.functions[place].calls.is_empty();
                search.has_parted = false;
                search.stmt(&function.body, !search.differs.contains(&Differs::Entry(place)));
            }
        }
        search.found
    }

    /// Collectives match in order and by kind, so every call of the kind must be made by all ranks.
    pub fn objection(&self, name: &str) -> Option<Obstacle> {
        let uneven = self.uneven.get(name).map(|at| {
            let cause = format!("not every rank is sure to make this `{name}` call, and a blocking collective does not match a non-blocking one");
            Obstacle::doubt(*at, cause, "call it on MPI_COMM_WORLD, under no condition that differs between ranks")
        });
        uneven.or(self.unseen.clone())
    }
}
