//! The ways in which pointers trade their values.

use crate::tune::overlap::syntax::*;

pub struct Swap {
    pub ring: Vec<VariableId>,
    /// Where each of the assignments to those starts.
    pub assignments: Vec<usize>,
}

/// The variables whose values go round in the `t = a; a = b; b = t` that the steps start with.
fn rotation(
    steps: &[Option<&Expr>],
    operand: fn(&Expr) -> Option<VariableId>,
) -> Option<Vec<VariableId>> {
    let sides = |place: usize| (*steps.get(place)?)?.assignment();
    let (spare, first) = sides(0)?;
    let (spare, mut ring) = (spare.variable()?, vec![operand(first.uncast())?]);
    loop {
        let (left, right) = sides(ring.len())?;
        operand(left).filter(|own| Some(own) == ring.last() && *own != spare)?;
        if right.uncast().variable() == Some(spare) {
            return (ring.len() > 1).then_some(ring);
        }
        ring.push(operand(right.uncast()).filter(|own| !ring.contains(own))?);
    }
}

fn dereferenced(expr: &Expr) -> Option<VariableId> {
    matches!(expr.kind, ExprKind::Index).then_some(())?;
    expr.parts[0].variable().filter(|_| expr.parts[1].integer() == Some(0))
}

fn are_pointers(unit: &Unit, ring: &[VariableId]) -> bool {
    ring.iter().all(|id| unit.variables[*id].ty.is_pointer())
}

/// Those that are written out among a block's own statements.
pub fn in_block(unit: &Unit, block: &Stmt) -> Vec<Swap> {
    let (steps, mut place, mut all) = (block.steps(), 0, Vec::new());
    while place < steps.len() {
        let ring = rotation(&steps[place..], Expr::variable);
        place += 1;
        if let Some(ring) = ring.filter(|ring| are_pointers(unit, ring)) {
            let assignments = steps[place..][..ring.len()].iter().flatten();
            place += ring.len();
            all.push(Swap { ring, assignments: assignments.map(|own| own.span.start).collect() });
        }
    }
    all
}

/// The pointers that a call such as `swap(&a, &b)` trades.
pub fn by_call(unit: &Unit, name: &str, arguments: &[Expr]) -> Option<Vec<VariableId>> {
    let ring: Option<Vec<_>> = match unit.function(name).map(|own| &unit.functions[own]) {
        Some(function) => {
            let steps = function.body.steps();
            let spare = (*steps.first()?)?.assignment()?.0.variable()?;
            rotation(&steps, dereferenced).filter(|ring| {
                steps.len() == 3
                    && unit.variables[spare].storage == Storage::Automatic
                    && ring.len() == 2
                    && ring.iter().all(|id| function.parameters.contains(id))
            })?;
            arguments.iter().map(|own| own.uncast().addressed()?.variable()).collect()
        }
        None if name == "std::swap" => arguments.iter().map(Expr::variable).collect(),
        None => None,
    };
    ring.filter(|ring| ring.len() == 2 && are_pointers(unit, ring))
}
