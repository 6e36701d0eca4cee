//! Which transfers a wait in the source completes.

use super::called::Called;
use super::transfer::Transfer;
use super::window::Pending;
use crate::tune::overlap::calls::{Kind, Signature};
use crate::tune::overlap::facts::{Access, Program, Root};
use crate::tune::overlap::finding::Obstacle;
use crate::tune::overlap::syntax::*;
use std::collections::BTreeSet;

/// Which of a variable's requests are meant.
#[derive(PartialEq)]
enum Slots {
    Range(i64, i64),
    /// `requests[count++]`, or the first `count`.
    Counted(VariableId),
}

fn requests<'a>(
    program: &Program<'a>,
    call: &'a Expr,
    signature: &Signature,
) -> Option<(VariableId, Slots)> {
    let pointer = signature.argument(call, 'q')?;
    let place = program.target(pointer);
    let Root::Variable(id) = place.root else { return None };
    let first = if program.variable(id).ty.is_array() { place.offset.constant() } else { Some(0) };
    let count = (signature.name == "MPI_Waitall").then(|| &call.parts[0]);
    let index = pointer.addressed().unwrap_or(pointer).parts.get(1);
    let slots = match (first, count.map_or(Some(1), |own| program.value(own).constant())) {
        (Some(first), Some(count)) => Slots::Range(first, first.checked_add(count)?),
        (Some(0), None) => Slots::Counted(count?.variable()?),
        _ => {
            let step = index.filter(|own| {
                matches!(own.kind, ExprKind::Assign("++")) && signature.kind == Kind::Start
            })?;
            let is_postfix = step.span.start == step.parts[0].span.start;
            Slots::Counted(step.parts[0].variable().filter(|_| is_postfix)?)
        }
    };
    // A parameter may hold a transfer that the caller started.
    Some((id, slots)).filter(|_| program.variable(id).storage == Storage::Automatic)
}

fn is_null(value: &Expr) -> bool {
    match (&value.kind, value.assignment()) {
        (_, Some((_, assigned))) => is_null(assigned),
        (ExprKind::Operator("{}"), _) => value.parts.iter().all(is_null),
        _ => value.name() == Some("MPI_REQUEST_NULL"),
    }
}

/// The calls that start transfers in a statement, unless a loop may repeat them.
fn starts<'a>(stmt: &'a Stmt, found: &mut Vec<(&'a Expr, &'static Signature)>) {
    match (Called::of(stmt), &stmt.kind) {
        (Some(own), _) if own.signature.kind == Kind::Start => {
            found.push((own.call, own.signature))
        }
        (None, StmtKind::If | StmtKind::Block) => {
            stmt.children.iter().for_each(|own| starts(own, found))
        }
        _ => {}
    }
}

pub struct Waited {
    pub pending: Pending,
    pub variables: BTreeSet<VariableId>,
    /// Where the calls are that start the transfers, and these waits.
    pub calls: Vec<Span>,
}

/// For waits that follow each other, after `earlier` in their block.
pub fn waited<'a>(
    program: &Program<'a>,
    earlier: &'a [Stmt],
    waits: &'a [Stmt],
) -> Result<Waited, Obstacle> {
    let unclear = || untraced(waits[0].span.start);
    let mut own =
        Waited { pending: Pending::default(), variables: BTreeSet::new(), calls: Vec::new() };
    let mut completed = Vec::new();
    for called @ Called { call, signature, .. } in waits.iter().filter_map(Called::wait) {
        let (arguments, code) = (program.effects_of(&call.parts), called.effects(program));
        // Its code moves with it.
        own.pending.landmarks.extend(code.accesses.iter().map(|own| own.root));
        own.pending.buffers.extend(code.accesses);
        let is_plain = code.doubt.is_none()
            && arguments.doubt.is_none()
            && !arguments.accesses.iter().any(|own| own.is_write);
        completed
            .push(requests(program, call, signature).filter(|_| is_plain).ok_or_else(unclear)?);
        own.calls.push(call.span);
        call.walk(&mut |part| own.pending.landmarks.extend(part.variable().map(Root::Variable)));
        for output in "qs"
            .chars()
            .filter_map(|role| signature.argument(call, role))
            .filter(|own| own.name().is_none())
        {
            own.pending.buffers.push(Access::output(program.target(output).root, call.span.start));
        }
    }
    own.variables.extend(completed.iter().map(|own| own.0));
    let is_about =
        |stmt: &Stmt| own.variables.iter().any(|id| program.usage.mentions_in(*id, stmt.span) > 0);
    let since = earlier
        .iter()
        .rposition(|stmt| {
            Called::of(stmt).is_some_and(|own| own.signature.kind == Kind::Wait) && is_about(stmt)
        })
        .map_or(0, |place| place + 1);
    let (mut started, mut counters) = (Pending::default(), BTreeSet::new());
    for stmt in &earlier[since..] {
        let mut found = Vec::new();
        starts(stmt, &mut found);
        for (call, signature) in found {
            let Some((id, slots)) = requests(program, call, signature)
                .filter(|request| own.variables.contains(&request.0))
            else {
                continue;
            };
            let covers = |(variable, all): &(VariableId, Slots)| match (all, &slots) {
                (Slots::Range(from, to), Slots::Range(first, _)) => {
                    *variable == id && (from..to).contains(&first)
                }
                _ => *variable == id && *all == slots,
            };
            completed.iter().any(covers).then_some(()).ok_or_else(unclear)?;
            started.add(Transfer::of(program, call, signature)?);
            counters.extend(if let Slots::Counted(counter) = slots { Some(counter) } else { None });
            own.calls.push(call.span);
        }
        if own.calls.len() > waits.len() {
            let mut effects = program.effects(stmt);
            // Starting a transfer changes nothing at once, but for the count of requests.
            effects
                .accesses
                .retain(|access| !own.calls.iter().any(|call| call.contains(access.at)));
            let is_recounted =
                counters.iter().any(|id| program.may_write(&effects, Root::Variable(*id)));
            let names_a_counter =
                counters.iter().any(|id| started.landmarks.contains(&Root::Variable(*id)));
            // A call that is not understood may change any global, even one whose address it lacks.
            let is_global = |own: &Root| {
                own.variable()
                    .map(|id| program.variable(id))
                    .is_some_and(|own| !own.is_local() && !own.is_constant)
            };
            let writes_globals =
                effects.accesses.iter().any(|own| own.is_write && own.root == Root::Unknown)
                    && started.landmarks.iter().any(is_global);
            if effects.may_jump
                || writes_globals
                || is_recounted
                || names_a_counter
                || started.check_landmarks(program, &effects).is_err()
            {
                return Err(unclear());
            }
        }
    }
    if started.buffers.is_empty() {
        return Err(unclear());
    }
    own.pending.buffers.extend(started.buffers);
    own.pending.landmarks.extend(started.landmarks);
    Ok(own)
}

pub fn untraced(at: usize) -> Obstacle {
    let remedy = "start them in the same block, outside loops, with local requests that these waits all complete";
    Obstacle::doubt(at, "it is not certain which transfers it completes", remedy)
}

/// Whether the requests are used by nothing but the traced calls, apart from being set to null, and
/// no other wait's transfers are under way at this one, which would complete them too.
pub fn is_accounted_for(
    program: &Program,
    function: &Function,
    id: VariableId,
    traced: &[Waited],
    wait: Span,
) -> bool {
    let is_under_way = |other: &Waited| {
        let (before, after) =
            (|own: &Span| own.end <= wait.start, |own: &Span| own.start >= wait.end);
        let is_this = other.calls.iter().any(|own| wait.contains(own.start));
        other.variables.contains(&id)
            && !is_this
            && other.calls.iter().any(before)
            && other.calls.iter().any(after)
    };
    let calls: Vec<Span> = traced.iter().flat_map(|own| own.calls.iter().copied()).collect();
    let mut clearings = Vec::new();
    function.body.walk_exprs(&mut |expr| {
        clearings.extend(expr.assignment().filter(|own| is_null(own.1)).map(|own| own.0.span));
    });
    !traced.iter().any(is_under_way)
        && program.usage.variables[id]
            .mentions
            .iter()
            .all(|at| calls.iter().chain(&clearings).any(|own| own.contains(*at)))
}
