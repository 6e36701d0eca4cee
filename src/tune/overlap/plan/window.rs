//! The statements that may run while transfers are under way.

use super::split::Split;
use super::transfer::{Transfer, collide, collision};
use crate::tune::overlap::facts::{Access, Effects, Program, Root};
use crate::tune::overlap::finding::Obstacle;
use crate::tune::overlap::syntax::*;

#[derive(Clone, Default)]
pub struct Pending {
    pub buffers: Vec<Access>,
    /// What the buffers' places were worked out from.
    pub landmarks: Vec<Root>,
    /// One of the receives brings no data.
    pub has_signal: bool,
}

impl Pending {
    pub fn add(&mut self, transfer: Transfer) {
        self.has_signal |= transfer.is_signal;
        self.buffers.extend(transfer.buffers);
        self.landmarks.extend(transfer.arguments.accesses.iter().map(|own| own.root));
    }

    /// All but the buffers themselves.
    pub fn check_landmarks(&self, program: &Program, effects: &Effects) -> Result<(), Obstacle> {
        for write in effects.accesses.iter().filter(|own| own.is_write) {
            if let Some(landmark) =
                self.landmarks.iter().find(|own| program.may_overlap(**own, write.root))
            {
                let name = program.describe(*landmark);
                return Err(match *landmark == write.root {
                    true => Obstacle::certain(
                        write.at,
                        format!("{name}, which the call names, is changed"),
                    ),
                    false => Obstacle::doubt(
                        write.at,
                        format!("{name}, which the call names, may be changed"),
                        program.remedy_for_overlap([*landmark, write.root]),
                    ),
                });
            }
        }
        Ok(())
    }

    pub fn check(&self, program: &Program, effects: &Effects) -> Result<(), Obstacle> {
        effects.doubt.clone().map_or(Ok(()), Err)?;
        let pairs = effects
            .accesses
            .iter()
            .flat_map(|access| self.buffers.iter().map(move |buffer| (buffer, access)));
        // A doubt comes first, as lifting it may let the loop be split.
        let (alike, unlike): (Vec<_>, Vec<_>) = pairs
            .filter(|(a, b)| program.may_overlap(a.root, b.root))
            .partition(|(a, b)| a.root == b.root);
        match unlike
            .into_iter()
            .chain(alike)
            .find(|(buffer, access)| collide(program, buffer, access, &[]))
        {
            Some((buffer, access)) => Err(collision(program, buffer, access)),
            None => self.check_landmarks(program, effects),
        }
    }
}

pub struct Window<'a> {
    pub independent: &'a [Stmt],
    /// Of the statement after those.
    pub split: Option<Split<'a>>,
    pub has_work: bool,
    pub end: Obstacle,
}

impl<'a> Window<'a> {
    /// `later` are the rest of a block, which ends at `block_end`.
    pub fn of(
        program: &Program<'a>,
        function: usize,
        later: &'a [Stmt],
        block_end: usize,
        pending: &Pending,
    ) -> Self {
        let is_last = program.unit.functions[function].body.span.end == block_end;
        let end = match is_last {
            true => function_end(program, function, block_end - 1),
            false => Obstacle::certain(block_end - 1, "its block ends"),
        };
        let mut window = Self { independent: later, split: None, has_work: false, end };
        for (place, stmt) in later.iter().enumerate() {
            if stmt.kind == StmtKind::Return {
                window.independent = &later[..place];
                window.end = function_end(program, function, stmt.span.start);
                break;
            }
            let effects = program.effects(stmt);
            let Err(obstacle) = pending
                .check(program, &effects)
                .and_then(|()| hides_nothing(program, stmt, pending))
            else {
                window.has_work |= effects.is_work;
                continue;
            };
            (window.independent, window.end) = (&later[..place], obstacle);
            if effects.doubt.is_none() && window.end.is_certain {
                match Split::of(program, function, stmt, pending) {
                    Ok(Some(split)) => match pending.check_landmarks(program, &effects) {
                        Ok(()) => window.split = Some(split),
                        Err(obstacle) => window.end = obstacle,
                    },
                    Ok(None) if stmt.is_loop() => {
                        window.end.cause += " in a loop in which no interior was found";
                        window.end.remedy = Some("count up by 1 over signed integers, with indices that are sums and products of those".to_owned());
                    }
                    Ok(None) => {}
                    Err(obstacle) => window.end = obstacle,
                }
            }
            break;
        }
        window
    }

    pub fn is_worthwhile(&self) -> bool {
        self.has_work || self.split.is_some()
    }
}

fn function_end(program: &Program, function: usize, at: usize) -> Obstacle {
    let name = &program.unit.functions[function].name;
    let cause = format!("`{name}` returns, and a wait is not moved into a caller");
    match program.usage.functions[function].callers_loop.map(|at| program.text.line(at)) {
        _ if name == "main" => Obstacle::certain(at, "the program ends"),
        Some(line) => {
            let remedy =
                format!("write the exchange out in the caller, before the loop at line {line}");
            Obstacle::doubt(at, cause, &remedy)
        }
        None => Obstacle::certain(at, cause),
    }
}

/// A wait that is moved must still mean the same variables.
pub fn hides_nothing(program: &Program, stmt: &Stmt, pending: &Pending) -> Result<(), Obstacle> {
    let StmtKind::Declaration(ids) = &stmt.kind else { return Ok(()) };
    let named = || {
        pending
            .landmarks
            .iter()
            .filter_map(|own| own.variable())
            .map(|id| &program.variable(id).name)
    };
    match ids
        .iter()
        .map(|id| &program.variable(*id).name)
        .find(|name| named().any(|own| own == *name))
    {
        Some(name) => Err(Obstacle::doubt(
            stmt.span.start,
            format!("another `{name}` is declared"),
            "rename it",
        )),
        None => Ok(()),
    }
}
