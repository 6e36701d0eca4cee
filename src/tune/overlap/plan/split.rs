//! A stencil loop as an interior, which needs no halo, and its edges.

use super::carried;
use super::transfer::collide;
use super::window::Pending;
use crate::tune::overlap::facts::{Counted, Program};
use crate::tune::overlap::finding::Obstacle;
use crate::tune::overlap::polynomial::Fact;
use crate::tune::overlap::syntax::*;

const WIDEST_HALO: i64 = 8;

pub struct Split<'a> {
    /// The loop, and the one inside it if there are halos on all four sides.
    pub loops: Vec<Counted<'a>>,
    /// How many iterations at either end wait.
    pub margin: i64,
    pub reordered: Option<Obstacle>,
}

impl<'a> Split<'a> {
    /// `Ok(None)` if the loop has no interior that leaves the buffers alone.
    pub fn of(
        program: &Program<'a>,
        function: usize,
        stmt: &'a Stmt,
        pending: &Pending,
    ) -> Result<Option<Self>, Obstacle> {
        let (mut loops, mut bodies, mut next) = (Vec::new(), Vec::new(), stmt);
        while let (StmtKind::For, [opening, body], 0 | 1) =
            (&next.kind, &next.children[..], loops.len())
        {
            let effects = program.iteration(body);
            let is_plain =
                |own: &Counted| own.step == 1 && own.trips().is_known() && !effects.may_jump;
            let Some(counted) = program.counted(next, &effects).filter(is_plain) else { break };
            let header = program.effects_of(opening.exprs.iter().chain(&next.exprs));
            // The test for the interior names the outer loop's variables inside the inner loop.
            let is_tangled = loops.first().is_some_and(|outer: &Counted| {
                let is_hidden = |id: &VariableId| {
                    program.variable(*id).name == program.variable(counted.counter).name
                };
                counted.bound_variables().contains(&outer.counter)
                    || outer.bound_variables().iter().chain([&outer.counter]).any(is_hidden)
            });
            if is_tangled || pending.check(program, &header).is_err() {
                break;
            }
            loops.push(counted);
            bodies.push(effects);
            let body = &bodies[bodies.len() - 1];
            let clears = |margin: &i64| {
                let interior: Vec<Fact> = loops.iter().flat_map(|own| own.range(*margin)).collect();
                loops
                    .iter()
                    .all(|own| own.trips().constant().is_none_or(|trips| trips > 2 * margin))
                    && body.accesses.iter().all(|access| {
                        pending
                            .buffers
                            .iter()
                            .all(|buffer| !collide(program, buffer, access, &interior))
                    })
            };
            if let Some(margin) = (1..=WIDEST_HALO).find(clears) {
                let mut reordered = None;
                for (counted, body) in loops.iter().zip(&bodies) {
                    reordered = reordered.or(carried::check(program, function, counted, body)?);
                }
                return Ok(Some(Self { loops, margin, reordered }));
            }
            next = next.children[1].unbraced();
        }
        Ok(None)
    }

    /// That each loop has as many iterations as a halo is wide.
    pub fn has_edges(&self) -> Vec<Fact> {
        self.loops.iter().map(|own| Fact::positive(&own.trips().plus(1 - self.margin))).collect()
    }
}
