//! What becomes of the status of a blocking receive.

use super::called::Called;
use super::settled::is_left_behind;
use crate::tune::overlap::facts::{Program, Root};
use crate::tune::overlap::finding::Obstacle;
use crate::tune::overlap::syntax::*;

/// Whether it is given only to MPI to fill, but for this many more mentions.
fn is_only_filled(program: &Program, id: VariableId, others: usize) -> bool {
    let uses = &program.usage.variables[id];
    uses.is_in_view
        && program.variable(id).storage != Storage::Parameter
        && uses.mentions.len() == uses.as_status + others
}

/// Whether nothing but MPI ever looks at it, so that it may be left out.
pub fn is_never_read<'a>(program: &Program<'a>, status: &'a Expr) -> bool {
    let is_plain = || {
        let effects = program.effects_of([status]);
        effects.doubt.is_none() && effects.accesses.iter().all(|own| !own.is_write)
    };
    match program.target(status).root {
        Root::Variable(id) => is_only_filled(program, id, 0) && is_plain(),
        _ => matches!(status.name(), Some("MPI_STATUS_IGNORE" | "MPI_STATUSES_IGNORE")),
    }
}

/// The call's status, if something may read what the call puts there.
pub fn used<'a>(program: &Program<'a>, function: usize, called: &Called<'a>) -> Option<&'a Expr> {
    let status = called.signature.argument(called.call, 's')?;
    let is_overwritten = |id| is_left_behind(program, function, id, called.stmt);
    let is_unused = is_never_read(program, status)
        || status.addressed().and_then(Expr::variable).is_some_and(is_overwritten);
    (!is_unused).then_some(status)
}

/// A bound on a sum or remainder of numbers, ranks and sizes.
fn least(program: &Program, expr: &Expr) -> Option<i64> {
    let number = |own| program.value(own).constant();
    number(expr).or_else(|| match (&expr.kind, &expr.parts[..]) {
        (ExprKind::Variable(id), _) => {
            let uses = &program.usage.variables[*id];
            let given = uses.writes.iter().map(|own| match own.by.callee()? {
                "MPI_Comm_rank" => Some(0),
                "MPI_Comm_size" => Some(1),
                _ => None,
            });
            let is_followed =
                !uses.has_escaped && program.variable(*id).storage != Storage::Parameter;
            given.min().flatten().filter(|_| is_followed)
        }
        (ExprKind::Operator("+"), [a, b]) => least(program, a)?.checked_add(least(program, b)?),
        (ExprKind::Operator("-"), [a, b]) => least(program, a)?.checked_sub(number(b)?),
        (ExprKind::Operator("%"), [a, _]) => (least(program, a)? >= 0).then_some(0),
        _ => None,
    })
}

/// Why a wait could not fill the status as the call does.
pub fn objection(
    program: &Program,
    called: &Called,
    status: &Expr,
    is_conditional: bool,
) -> Option<Obstacle> {
    let source = &called.call.parts[called.signature.roles.find('w')? + 3];
    let is_a_rank = source.name() == Some("MPI_ANY_SOURCE")
        || least(program, source).is_some_and(|rank| rank >= 0);
    let is_only_counted = |id| is_only_filled(program, id, program.usage.variables[id].as_counted);
    let variable = status.addressed().and_then(Expr::variable);
    let why = match variable.filter(|id| !program.variable(*id).ty.is_volatile) {
        None => "it is not a plain variable",
        Some(_) if is_conditional => "a wait would empty it where the call is not made",
        // MPICH 4.0.2 gives source 0 and tag 0 after MPI_Irecv, and the right count.
        Some(id) if !is_a_rank && !is_only_counted(id) => {
            "some MPI libraries fill it otherwise at a wait if the source is MPI_PROC_NULL"
        }
        Some(_) => return None,
    };
    Some(refusal(called, why))
}

pub fn refusal(called: &Called, why: &str) -> Obstacle {
    let cause = format!("its status may be used, and {why}");
    Obstacle::doubt(called.call.span.start, cause, "pass MPI_STATUS_IGNORE if it is not used")
}
