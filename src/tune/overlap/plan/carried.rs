//! Whether a loop's iterations may run in another order and give the same bits.

use super::settled;
use super::transfer::collide;
use crate::tune::overlap::facts::{Access, Counted, Effects, Extent, Program, Root};
use crate::tune::overlap::finding::Obstacle;
use crate::tune::overlap::polynomial::{Fact, Polynomial};
use crate::tune::overlap::syntax::*;
use std::collections::BTreeSet;

#[derive(Clone, Copy, PartialEq)]
enum Fold {
    Sum,
    Greatest,
    Least,
}

/// How a statement folds a term into a variable, the term, and how often it names the variable.
fn fold<'a>(program: &Program, stmt: &'a Stmt, id: VariableId) -> Option<(Fold, &'a Expr, usize)> {
    let is_own = |expr: &Expr| expr.variable() == Some(id);
    if let (StmtKind::If, [test], [then]) = (&stmt.kind, &stmt.exprs[..], &stmt.children[..]) {
        let (_, term) = then.unbraced().expression()?.assignment().filter(|own| is_own(own.0))?;
        let (ExprKind::Operator(order @ ("<" | ">")), [left, right]) =
            (&test.kind, &test.parts[..])
        else {
            return None;
        };
        let (compared, grows) =
            if is_own(right) { (left, *order == ">") } else { (right, *order == "<") };
        let text = |own: &Expr| {
            program.text.expanded[own.span.start..own.span.end].replace([' ', '\t'], "")
        };
        let is_pure = !term.any(&|own| {
            matches!(own.kind, ExprKind::Assign(_))
                || own.callee().is_some_and(|name| program.unit.defines(name))
        });
        let is_same = (is_own(left) || is_own(right)) && text(compared) == text(term) && is_pure;
        return is_same.then_some((if grows { Fold::Greatest } else { Fold::Least }, term, 2));
    }
    let expr = stmt.expression()?;
    let (ExprKind::Assign(operator), [_, value]) = (&expr.kind, &expr.parts[..]) else {
        return None;
    };
    is_own(&expr.parts[0]).then_some(())?;
    if ["+=", "-=", "++", "--"].contains(operator) {
        return Some((Fold::Sum, value, 1));
    }
    let ([a, b], "=") = (&value.parts[..], *operator) else { return None };
    let term = if is_own(a) { b } else { is_own(b).then_some(a)? };
    match (&value.kind, value.callee().filter(|name| !program.unit.defines(name))) {
        (ExprKind::Operator("+"), _) => Some((Fold::Sum, term, 2)),
        (_, Some("fmax" | "fmaxf")) => Some((Fold::Greatest, term, 2)),
        (_, Some("fmin" | "fminf")) => Some((Fold::Least, term, 2)),
        _ => None,
    }
}

fn is_integer(program: &Program, term: &Expr) -> bool {
    !term.any(&|part| match &part.kind {
        ExprKind::Variable(id) => !matches!(program.variable(*id).ty.base, Base::Signed(_)),
        ExprKind::Cast(ty) => !ty.is_signed(),
        kind => !matches!(kind, ExprKind::Integer(_) | ExprKind::Operator(_) | ExprKind::Index),
    })
}

/// Of the greatest of magnitudes no order shows, as none is -0.
fn is_magnitude(program: &Program, term: &Expr) -> bool {
    let is_call = |own: &Expr| matches!(own.callee(), Some(name @ ("fabs" | "fabsf")) if !program.unit.defines(name));
    is_call(term)
        || term.variable().is_some_and(|id| {
            let uses = &program.usage.variables[id];
            program.variable(id).storage == Storage::Automatic
                && !uses.has_escaped
                && uses
                    .writes
                    .iter()
                    .all(|own| own.by.assignment().is_some_and(|sides| is_call(sides.1)))
        })
}

/// Whether it keeps its value when it is put in a variable of this type.
fn fits(program: &Program, term: &Expr, base: Base) -> bool {
    let is_narrow = |own| own == Base::Signed("MPI_INT") || own == base && own != Base::Signed("");
    !term.any(&|part| match &part.kind {
        ExprKind::Variable(id) => !is_narrow(program.variable(*id).ty.base),
        ExprKind::Cast(ty) => !is_narrow(ty.base),
        ExprKind::Integer(_) => {
            program.text.expanded[part.span.start..part.span.end].parse::<i32>().is_err()
        }
        kind => matches!(kind, ExprKind::Operator("sizeof")),
    })
}

/// If the body only folds terms into the variable, whether the result is exact in any order.
fn reduction(program: &Program, body: &Stmt, id: VariableId) -> Option<bool> {
    let (mut folds, mut functions, mut named) = (Vec::new(), BTreeSet::new(), 0);
    body.walk(&mut |stmt| {
        if let Some(own) = fold(program, stmt, id) {
            folds.push(own);
            functions.insert(stmt.expression().and_then(|own| own.parts[1].callee()));
        }
    });
    body.walk_exprs(&mut |expr| named += usize::from(expr.variable() == Some(id)));
    let kind = folds.first()?.0;
    let is_whole = folds.iter().all(|own| own.0 == kind)
        && folds.iter().map(|own| own.2).sum::<usize>() == named;
    // `fmax`, `fmaxf` and a comparison differ in how they round, and in what they make of a NaN.
    let is_uniform = kind == Fold::Sum || functions.len() == 1;
    let mut terms = folds.iter().map(|own| own.1);
    match program.variable(id).ty.base {
        _ if !is_whole => None,
        base @ Base::Signed(_) => {
            let is_exact =
                |own| is_integer(program, own) && (kind == Fold::Sum || fits(program, own, base));
            (is_uniform && terms.all(is_exact)).then_some(true)
        }
        Base::Real(_) => Some(
            kind == Fold::Greatest && is_uniform && terms.all(|own| is_magnitude(program, own)),
        ),
        _ => None,
    }
}

/// The same access in another iteration.
fn elsewhere(access: &Access, rename: &impl Fn(usize) -> usize) -> Access {
    let fact = |own: &Fact| Fact {
        not_negative: own.not_negative.renamed(rename),
        counter: own.counter.map(rename),
    };
    let extent = Extent { start: access.extent.start.renamed(rename), ..access.extent.clone() };
    Access { extent, facts: access.facts.iter().map(fact).collect(), ..*access }
}

fn check_arrays(
    program: &Program,
    counted: &Counted,
    body: &Effects,
    shared: &[&Access],
) -> Result<(), Obstacle> {
    let written = body.accesses.iter().filter(|own| own.is_write);
    let mut varying: BTreeSet<_> = written
        .filter_map(|own| if let Root::Variable(id) = own.root { Some(id) } else { None })
        .collect();
    let moves = |root: Root, varying: &BTreeSet<_>| {
        !matches!(root, Root::Variable(_))
            && root.variable().is_some_and(|id| varying.contains(&id))
    };
    varying.insert(counted.counter);
    let later =
        |id: usize| if varying.contains(&id) { id + program.unit.variables.len() } else { id };
    let (own, next) = (Polynomial::symbol(counted.counter), later(counted.counter));
    let order = [counted.range(0), Fact::between(next, &own.plus(1), &counted.most)].concat();
    for write in shared.iter().filter(|own| own.is_write) {
        for other in shared.iter().filter(|own| program.may_overlap(own.root, write.root)) {
            let meets = |a: &Access, b: &Access| collide(program, a, &elsewhere(b, &later), &order);
            let (name, other_name) = (program.describe(write.root), program.describe(other.root));
            if write.root != other.root {
                let cause =
                    format!("the loop writes {name}, which may be the same memory as {other_name}");
                return Err(Obstacle::doubt(
                    write.at,
                    cause,
                    program.remedy_for_overlap([write.root, other.root]),
                ));
            } else if write
                .root
                .variable()
                .is_some_and(|id| program.variable(id).ty.layers.is_empty())
            {
                let cause = format!("the loop writes {name}, which code elsewhere may reach");
                return Err(Obstacle::doubt(
                    write.at,
                    cause,
                    "use a local variable whose address is given only to MPI",
                ));
            } else if moves(write.root, &varying) || meets(write, other) || meets(other, write) {
                let cause = format!(
                    "one iteration may use an element of {name} that another writes, so their order must stay"
                );
                return Err(Obstacle::doubt(write.at, cause, ""));
            }
        }
    }
    Ok(())
}

/// Gives the floating-point reduction whose order would change, if there is one.
pub fn check(
    program: &Program,
    function: usize,
    counted: &Counted,
    body: &Effects,
) -> Result<Option<Obstacle>, Obstacle> {
    let is_left_behind = |id| settled::is_left_behind(program, function, id, counted.stmt);
    let is_inner = |id: VariableId| counted.stmt.span.contains(program.variable(id).scope.start);
    if !is_inner(counted.counter) && !is_left_behind(counted.counter) {
        let cause =
            format!("`{}` may be used after the loop", program.variable(counted.counter).name);
        return Err(Obstacle::doubt(counted.stmt.span.start, cause, "declare it in the loop"));
    }
    let (mut shared, mut seen, mut reordered) = (Vec::new(), BTreeSet::new(), None);
    for access in &body.accesses {
        match access.root {
            Root::Variable(id) if is_inner(id) && !program.usage.variables[id].has_escaped => {}
            Root::Variable(id) if is_inner(id) && program.variable(id).ty.is_array() => {}
            Root::Variable(id) if !program.usage.variables[id].has_escaped => {
                let is_private =
                    || settled::is_set_first(program, id, counted.body()) && is_left_behind(id);
                if !access.is_write || !seen.insert(id) || is_private() {
                    continue;
                }
                let name = program.describe(access.root);
                match reduction(program, counted.body(), id)
                    .filter(|_| program.variable(id).is_local())
                {
                    Some(true) => {}
                    Some(false) => {
                        reordered = Some(super::reordering(
                            access.at,
                            &format!(
                                "splitting the loop changes the order in which {name} is reduced"
                            ),
                        ))
                    }
                    None => {
                        return Err(Obstacle::doubt(
                            access.at,
                            format!(
                                "{name} carries a value from one iteration to the next, or out of the loop"
                            ),
                            "",
                        ));
                    }
                }
            }
            _ => shared.push(access),
        }
    }
    check_arrays(program, counted, body, &shared).map(|()| reordered)
}
