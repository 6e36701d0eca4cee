//! Blocking calls that follow each other, perhaps under conditions, and are to share one wait.

use super::called::Called;
use super::transfer::{Transfer, collide, collision};
use super::window::{Pending, Window, hides_nothing};
use super::{Planner, reordering, status};
use crate::tune::overlap::calls::{self, Kind};
use crate::tune::overlap::facts::{Access, Effects, Program, Root};
use crate::tune::overlap::finding::Obstacle;
use crate::tune::overlap::syntax::*;

const MOST_REQUESTS: usize = 64;

pub struct Member<'a> {
    pub called: Called<'a>,
    /// If it is used, so that a wait must fill it.
    pub status: Option<&'a Expr>,
    /// Its first request.
    pub slot: usize,
}

#[derive(Default)]
pub struct Exchange<'a> {
    pub members: Vec<Member<'a>>,
    pub requests: usize,
    pub is_conditional: bool,
    /// Before these statements, a rank with too few rows must wait for what it has started.
    pub guarded: Vec<&'a Stmt>,
    pub pending: Pending,
    /// Pairs that are apart only if the loop has enough iterations.
    unproved: Vec<(Access, Access)>,
    /// How many of the buffers the last guard covers.
    covered: usize,
    /// A send that no longer waits for a receive before it.
    overtaking: Option<usize>,
    pub reordered: Option<Obstacle>,
    /// A doubt that is worth telling only if there is work to overlap.
    pub objection: Option<Obstacle>,
}

/// The calls of a statement that is one, or has them under plain conditions.
pub fn blocking_calls(stmt: &Stmt) -> Vec<&Expr> {
    match (Called::blocking(stmt), &stmt.kind) {
        (Some(own), _) => vec![own.call],
        (_, StmtKind::If | StmtKind::Block) => {
            stmt.children.iter().flat_map(blocking_calls).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether the statement at this place only handles an error of the call before it. With fatal errors
/// it never runs, and with others the call has an objection.
fn is_error_check(statements: &[Stmt], place: usize) -> bool {
    let called = place.checked_sub(1).and_then(|own| Called::blocking(&statements[own]));
    called.zip(statements.get(place)).is_some_and(|(own, next)| own.is_checked_by(next))
}

impl<'a> Exchange<'a> {
    /// That the statement may run now. Collisions within one array are put off until the loop is known.
    fn admit(
        &mut self,
        program: &Program,
        stmt: &'a Stmt,
        accesses: &[Access],
    ) -> Result<(), Obstacle> {
        for (place, buffer) in self.pending.buffers.iter().enumerate() {
            for access in accesses.iter().filter(|own| collide(program, buffer, own, &[])) {
                if access.root != buffer.root || !access.extent.start.is_known() {
                    return Err(collision(program, buffer, access));
                }
                self.unproved.push((buffer.clone(), access.clone()));
                if place >= self.covered {
                    self.guarded.push(stmt);
                    self.covered = self.pending.buffers.len();
                }
            }
        }
        Ok(())
    }

    fn admit_plain(
        &mut self,
        program: &Program,
        stmt: &'a Stmt,
        effects: &Effects,
    ) -> Result<(), Obstacle> {
        effects.doubt.clone().map_or(Ok(()), Err)?;
        self.pending.check_landmarks(program, effects)?;
        self.admit(program, stmt, &effects.accesses)
    }

    fn object(&mut self, objection: Option<Obstacle>) {
        self.objection = self.objection.take().or(objection);
    }

    fn join_call(
        &mut self,
        planner: &Planner<'a, '_>,
        called: Called<'a>,
        is_nested: bool,
    ) -> Result<(), Obstacle> {
        let (program, Called { stmt, call, signature, .. }) = (planner.program, called);
        let at = call.span.start;
        match signature.name {
            "MPI_Barrier" => {
                return Err(Obstacle::certain(at, "a barrier is there to hold back what follows"));
            }
            "MPI_Sendrecv_replace" => {
                return Err(Obstacle::doubt(
                    at,
                    "it has no non-blocking form before MPI 4",
                    "use MPI_Sendrecv with two buffers",
                ));
            }
            _ => {}
        }
        self.object(called.objection(program, planner.context));
        if let Some(operation) = signature.argument(call, 'o') {
            if !operation.name().is_some_and(calls::is_constant) {
                return Err(Obstacle::doubt(at, "it is not known what its operation does", ""));
            } else if !signature
                .argument(call, 't')
                .and_then(Expr::name)
                .is_some_and(calls::is_integer_datatype)
            {
                self.reordered = Some(reordering(
                    at,
                    "the non-blocking call may reduce floating-point numbers in another order",
                ));
            }
        }
        let transfer = Transfer::of(program, call, signature)?;
        // MPI forbids a send-receive's buffers to overlap, but a program may get away with it.
        if let ([sent, received], "MPI_Sendrecv") = (&transfer.buffers[..], signature.name)
            && sent.root == received.root
            && (&sent.extent.start - &received.extent.start).constant().is_some()
            && collide(program, sent, received, &[])
        {
            return Err(Obstacle::doubt(at, "its two buffers may overlap", ""));
        }
        // The receive is started first, and may be over before the send's arguments are read.
        if signature.name == "MPI_Sendrecv" {
            let read = program.effects_of(call.parts[..5].iter().chain([&call.parts[10]])).accesses;
            if transfer.buffers.iter().any(|a| read.iter().any(|b| collide(program, a, b, &[]))) {
                let cause = "what it receives may change the arguments of its send";
                self.objection.get_or_insert(Obstacle::doubt(at, cause, "copy those first"));
            }
        }
        self.admit_plain(program, stmt, &transfer.arguments)?;
        self.admit(program, stmt, &transfer.buffers)?;
        let is_receiving =
            self.pending.has_signal || self.pending.buffers.iter().any(|own| own.is_write);
        if signature.roles.starts_with('r') && is_receiving {
            self.overtaking.get_or_insert(at);
        }
        self.pending.add(transfer);
        hides_nothing(program, stmt, &self.pending)?;
        self.admit_plain(program, stmt, &called.effects(program))?;
        let status = status::used(program, planner.function, &called);
        if let Some(status) = status {
            self.object(status::objection(program, &called, status, is_nested));
            let output = Access::output(program.target(status).root, at);
            self.admit(program, stmt, std::slice::from_ref(&output))?;
            self.pending.landmarks.push(output.root);
            self.pending.buffers.push(output);
        }
        self.members.push(Member { called, status, slot: self.requests });
        self.requests += if signature.name == "MPI_Sendrecv" { 2 } else { 1 };
        Ok(())
    }

    fn join(
        &mut self,
        planner: &Planner<'a, '_>,
        stmt: &'a Stmt,
        is_nested: bool,
    ) -> Result<(), Obstacle> {
        let program = planner.program;
        let goes_out_of_scope = is_nested && matches!(stmt.kind, StmtKind::Declaration(_));
        if let Some(called) = Called::blocking(stmt).filter(|_| !goes_out_of_scope) {
            self.is_conditional |= is_nested;
            return self.join_call(planner, called, is_nested);
        }
        match stmt.kind {
            StmtKind::Block => (0..stmt.children.len())
                .filter(|place| !is_error_check(&stmt.children, *place))
                .try_for_each(|place| self.join(planner, &stmt.children[place], true)),
            StmtKind::If => {
                self.admit_plain(program, stmt, &program.effects_of(&stmt.exprs))?;
                // The branches exclude each other, so they share requests and their buffers may overlap.
                let (before, covered, requests) =
                    (self.pending.clone(), self.covered, self.requests);
                let (mut after, mut most) = (before.clone(), requests);
                for branch in &stmt.children {
                    self.join(planner, branch, true)?;
                    let own = std::mem::replace(&mut self.pending, before.clone());
                    after.buffers.extend_from_slice(&own.buffers[before.buffers.len()..]);
                    after.landmarks.extend_from_slice(&own.landmarks[before.landmarks.len()..]);
                    after.has_signal |= own.has_signal;
                    most = most.max(self.requests);
                    (self.covered, self.requests) = (covered, requests);
                }
                (self.pending, self.requests) = (after, most);
                Ok(())
            }
            _ if goes_out_of_scope => Err(Obstacle::doubt(
                stmt.span.start,
                "a variable of the branch would be gone before the wait",
                "declare it before the branch",
            )),
            _ => self.admit_plain(program, stmt, &program.effects(stmt)),
        }
    }

    /// Whether the order of messages, and of what ranks do, stays as good as it was.
    fn check_order(&self, planner: &Planner<'a, '_>, window: &Window<'a>) -> Result<(), Obstacle> {
        let [_, second, ..] = &self.members[..] else { return Ok(()) };
        let at = second.called.call.span.start;
        if self.members.iter().any(|own| own.called.signature.kind == Kind::Collective) {
            return Err(Obstacle::certain(
                at,
                "another call follows, and a collective shares its wait with none",
            ));
        }
        if let Some(word) = planner.context.order_hazard {
            let cause = format!(
                "starting this call early could change the order of messages, which matters as the program uses {word}"
            );
            return Err(Obstacle::doubt(at, cause, ""));
        }
        let read = window
            .split
            .as_ref()
            .map(|own| planner.program.effects(own.loops[0].stmt).accesses)
            .unwrap_or_default();
        let is_status = |buffer: &Access| {
            let mut statuses =
                self.members.iter().filter_map(|own| own.status?.addressed()?.variable());
            statuses.any(|id| buffer.root == Root::Variable(id))
        };
        let is_halo = |buffer: &Access| read.iter().any(|own| own.root == buffer.root);
        let are_halos = !self.pending.has_signal
            && self
                .pending
                .buffers
                .iter()
                .filter(|own| own.is_write && !is_status(own))
                .all(is_halo);
        match self.overtaking.filter(|_| !are_halos) {
            Some(at) => Err(Obstacle::doubt(
                at,
                "this send would overtake a receive that may be a signal for it, so the order of messages must stay",
                "",
            )),
            None => Ok(()),
        }
    }

    fn check_guards(
        &self,
        program: &Program<'a>,
        statements: &'a [Stmt],
        window: &Window<'a>,
    ) -> Result<(), Obstacle> {
        let Some(first) = self.guarded.first() else { return Ok(()) };
        if let Some(member) = self.members.iter().find(|own| own.status.is_some()) {
            let why = "a rank with few rows would have to wait for it twice";
            return Err(status::refusal(&member.called, why));
        }
        let effects: Vec<_> = statements
            .iter()
            .chain(window.independent)
            .map(|own| self.own_effects(program, own))
            .collect();
        let is_steady = |id: &VariableId| {
            let root = Root::Variable(*id);
            program.variable(*id).scope.start < first.span.start
                && !effects.iter().any(|own| program.may_write(own, root))
                && !self
                    .pending
                    .buffers
                    .iter()
                    .any(|own| own.is_write && program.may_overlap(own.root, root))
        };
        let split = window
            .split
            .as_ref()
            .filter(|own| own.loops.iter().all(|own| own.bound_variables().iter().all(is_steady)));
        let assumed = split.map(|own| own.has_edges()).unwrap_or_default();
        match self
            .unproved
            .iter()
            .find(|(buffer, access)| collide(program, buffer, access, &assumed))
        {
            Some((buffer, access)) => Err(collision(program, buffer, access)),
            None => Ok(()),
        }
    }

    /// What a statement does besides its blocking calls.
    fn own_effects(&self, program: &Program<'a>, stmt: &'a Stmt) -> Effects {
        let mut effects = Effects::default();
        stmt.walk(&mut |own| {
            effects.absorb(match Called::blocking(own) {
                Some(called) => called.effects(program),
                None => program.effects_of(&own.exprs),
            })
        });
        effects
    }

    /// Of as many statements as belong together, from the first; how many those are; and what may follow.
    pub fn gather(
        planner: &Planner<'a, '_>,
        statements: &'a [Stmt],
        block_end: usize,
    ) -> Result<(Self, usize, Window<'a>), Obstacle> {
        let (program, mut exchange, mut taken) = (planner.program, Self::default(), 0);
        loop {
            let next = statements[taken..]
                .iter()
                .position(|own| !blocking_calls(own).is_empty())
                .map(|own| taken + own);
            if taken > 0 {
                let window = Window::of(
                    program,
                    planner.function,
                    &statements[taken..],
                    block_end,
                    &exchange.pending,
                );
                if window.is_worthwhile()
                    || next != Some(taken + window.independent.len())
                    || exchange.requests > MOST_REQUESTS
                {
                    if window.is_worthwhile() {
                        exchange.check_order(planner, &window)?;
                        exchange.check_guards(program, &statements[..taken], &window)?;
                    }
                    return Ok((exchange, taken, window));
                }
            }
            let next = next.expect("the first statement has a call");
            exchange.join(planner, &statements[next], false)?;
            taken = next + 1 + usize::from(is_error_check(statements, next + 1));
        }
    }
}
