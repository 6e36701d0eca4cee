//! Decides, for each blocking call and each wait of a function, what may be done and why no more.

mod called;
mod carried;
mod exchange;
mod settled;
mod split;
mod status;
mod transfer;
mod waits;
mod window;

pub use called::Called;
pub use exchange::{Exchange, Member};
pub use split::Split;
pub use status::is_never_read;
pub use transfer::Transfer;
pub use window::{Pending, Window};

use super::Context;
use super::calls::{Kind, Signature};
use super::facts::{Agreement, Program};
use super::finding::{Finding, Obstacle, Verdict};
use super::syntax::*;
use super::write::Patch;
use std::cell::OnceCell;
use std::collections::BTreeMap;

fn reordering(at: usize, cause: &str) -> Obstacle {
    Obstacle::doubt(
        at,
        cause,
        "--reorder-reductions patches it, and the last bits of the result may change",
    )
}

struct Outcome {
    verdict: Verdict,
    obstacle: Obstacle,
    independent: Option<Span>,
    split: Option<usize>,
}

impl From<Obstacle> for Outcome {
    fn from(obstacle: Obstacle) -> Self {
        let verdict = if obstacle.is_certain { Verdict::Needed } else { Verdict::Refused };
        Self { verdict, obstacle, independent: None, split: None }
    }
}

pub struct Planner<'a, 'p> {
    program: &'p Program<'a>,
    context: &'p Context,
    agreement: &'p OnceCell<Agreement>,
    function: usize,
    /// `None` for a language in which no patch is written.
    patch: Option<&'p mut Patch<'a>>,
    /// By where the call starts.
    outcomes: BTreeMap<usize, Outcome>,
    /// The starts and waits that are known to belong together.
    traced: Vec<waits::Waited>,
}

/// The runs of waits in a block, as where each starts and ends.
fn runs_of_waits(block: &Stmt) -> Vec<(usize, usize)> {
    let mut start = 0;
    let runs =
        block.children.chunk_by(|a, b| Called::wait(a).is_some() == Called::wait(b).is_some());
    runs.filter_map(|run| {
        start += run.len();
        Called::wait(&run[0]).map(|_| (start - run.len(), start))
    })
    .collect()
}

impl<'a, 'p> Planner<'a, 'p> {
    pub fn new(
        program: &'p Program<'a>,
        context: &'p Context,
        agreement: &'p OnceCell<Agreement>,
        function: usize,
        patch: Option<&'p mut Patch<'a>>,
    ) -> Self {
        Self {
            program,
            context,
            agreement,
            function,
            patch,
            outcomes: BTreeMap::new(),
            traced: Vec::new(),
        }
    }

    /// What stands against any change to the function.
    fn general_objection(&self, at: usize) -> Option<Obstacle> {
        if let Some(error) = self.program.unit.functions[self.function].error {
            return Some(Obstacle::doubt(
                error,
                "the function does not parse",
                "name its headers' folders with -I",
            ));
        }
        if let Some((name, at)) =
            self.program.text.missing_header.as_ref().filter(|_| self.patch.is_some())
        {
            return Some(Obstacle::doubt(
                *at,
                format!("\"{name}\" was not found, and may define macros"),
                "name its folder with -I",
            ));
        }
        if self.context.is_included {
            let cause =
                "another file includes this source, and may use its statics or change its macros";
            return Some(Obstacle::doubt(at, cause, "compile it by itself"));
        }
        if let Some(name) = &self.context.interposed {
            let cause = format!(
                "the program has its own versions of MPI's functions (`{name}`), which a patch would bypass"
            );
            return Some(Obstacle::doubt(at, cause, ""));
        }
        self.context.memory_hazard.map(|word| {
            Obstacle::doubt(
                at,
                format!("the program uses {word}, so a message may signal a change to any memory"),
                "",
            )
        })
    }

    fn collective_objection(&self, member: &Called) -> Option<Obstacle> {
        let name = Some(member.signature).filter(|own| own.kind == Kind::Collective)?.name;
        let elsewhere = || {
            Obstacle::doubt(
                member.call.span.start,
                format!(
                    "another source calls `{name}` too, and some ranks may match that call with this one"
                ),
                "",
            )
        };
        let agreement = self.agreement.get_or_init(|| Agreement::of(self.program));
        agreement
            .objection(name)
            .or_else(|| self.context.is_in_several_sources(name).then(elsewhere))
    }

    /// Lines are added and moved anywhere from the first statement to the end of the window.
    fn layout_objection(&self, first: &Stmt, window: &Window) -> Option<Obstacle> {
        let last = window.split.as_ref().map(|own| own.loops[0].stmt);
        let changed = Span { start: first.lead, end: last.or(window.independent.last())?.span.end };
        (self.patch.is_some() && self.program.text.has_continued_line(changed)).then(|| {
            let cause = "a line that would be changed or passed ends in a backslash";
            Obstacle::doubt(first.span.start, cause, "remove the backslash")
        })
    }

    /// Records what becomes of the calls, and writes their patch if nothing stands against it.
    fn conclude(
        &mut self,
        first: &Stmt,
        calls: &[&Expr],
        window: &Window<'a>,
        objection: Option<Obstacle>,
        reordered: Option<&Obstacle>,
        write: impl FnOnce(&mut Patch<'a>, &Program<'a>) -> Option<()>,
    ) -> bool {
        let at = calls[0].span.start;
        let reordered = reordered.or(window.split.as_ref().and_then(|own| own.reordered.as_ref()));
        let (verdict, obstacle) = if !window.is_worthwhile() {
            (Outcome::from(window.end.clone()).verdict, window.end.clone())
        } else if let Some(objection) = self
            .general_objection(at)
            .or(objection)
            .or_else(|| self.layout_objection(first, window))
        {
            (Verdict::Refused, objection)
        } else if let Some(reordered) = reordered.filter(|_| !self.context.reorders_reductions) {
            (Verdict::OnRequest, reordered.clone())
        } else {
            match self.patch.as_mut().map(|patch| write(patch, self.program)) {
                None => (Verdict::Possible, window.end.clone()),
                Some(Some(())) => (Verdict::Patch, window.end.clone()),
                Some(None) => (
                    Verdict::Refused,
                    Obstacle::doubt(
                        at,
                        "a macro writes part of what would be changed",
                        "write it out",
                    ),
                ),
            }
        };
        let ends = window.independent.first().zip(window.independent.last());
        let independent =
            ends.map(|(first, last)| Span { start: first.span.start, end: last.span.end });
        let split = window.split.as_ref().map(|own| own.loops[0].stmt.span.start);
        for call in calls {
            self.record(call, Outcome { verdict, obstacle: obstacle.clone(), independent, split });
        }
        matches!(verdict, Verdict::Patch | Verdict::Possible | Verdict::OnRequest)
    }

    /// A call may be tried with several companions. The best outcome stands, or else the first.
    fn record(&mut self, call: &Expr, outcome: Outcome) {
        if outcome.verdict < Verdict::Refused || !self.outcomes.contains_key(&call.span.start) {
            self.outcomes.insert(call.span.start, outcome);
        }
    }

    /// How many of the statements are dealt with, if the first can be overlapped.
    fn exchange(&mut self, statements: &'a [Stmt], block_end: usize) -> Option<usize> {
        let calls = exchange::blocking_calls(&statements[0]);
        calls.first()?;
        match Exchange::gather(self, statements, block_end) {
            Ok((exchange, taken, window)) => {
                let calls: Vec<_> = exchange.members.iter().map(|own| own.called.call).collect();
                let objection = window
                    .is_worthwhile()
                    .then(|| self.collective_objection(&exchange.members[0].called))
                    .flatten()
                    .or(exchange.objection.clone());
                let write = |patch: &mut Patch<'a>, program: &Program<'a>| {
                    patch.exchange(program, &statements[..taken], &exchange, &window)
                };
                self.conclude(
                    &statements[0],
                    &calls,
                    &window,
                    objection,
                    exchange.reordered.as_ref(),
                    write,
                )
                .then_some(taken)
            }
            Err(obstacle) => {
                calls.into_iter().for_each(|call| self.record(call, obstacle.clone().into()));
                None
            }
        }
    }

    fn waits(&mut self, block: &'a Stmt, (start, end): (usize, usize)) {
        let (program, waits) = (self.program, &block.children[start..end]);
        let called = || waits.iter().filter_map(Called::wait);
        let calls: Vec<_> = called().map(|own| own.call).collect();
        let objection = called().find_map(|own| own.objection(program, self.context));
        let function = &program.unit.functions[self.function];
        let is_whole = |own: &waits::Waited| {
            own.variables.iter().all(|id| {
                waits::is_accounted_for(program, function, *id, &self.traced, waits[0].span)
            })
        };
        let waited = waits::waited(program, &block.children[..start], waits);
        match waited.and_then(|own| {
            if is_whole(&own) { Ok(own) } else { Err(waits::untraced(waits[0].span.start)) }
        }) {
            Ok(waited) => {
                let window = Window::of(
                    program,
                    self.function,
                    &block.children[end..],
                    block.span.end,
                    &waited.pending,
                );
                self.conclude(&waits[0], &calls, &window, objection, None, |patch, program| {
                    patch.waits(program, waits, &waited.pending, &window)
                });
            }
            Err(obstacle) => {
                calls.into_iter().for_each(|call| self.record(call, obstacle.clone().into()))
            }
        }
    }

    fn visit(&mut self, stmt: &'a Stmt) {
        if stmt.kind == StmtKind::Opaque(PRAGMA)
            && self.program.text.expanded[stmt.span.start..stmt.span.end]
                .lines()
                .any(|own| own.contains("pragma") && !own.contains("pragma directive"))
        {
            let obstacle = Obstacle::doubt(
                stmt.span.start,
                "it is under a pragma, so other threads may run beside it",
                "",
            );
            return stmt.walk_exprs(&mut |call| {
                Signature::of(call)
                    .into_iter()
                    .for_each(|_| self.record(call, obstacle.clone().into()))
            });
        }
        let is_block = stmt.kind == StmtKind::Block;
        runs_of_waits(stmt).into_iter().filter(|_| is_block).for_each(|run| self.waits(stmt, run));
        let mut place = 0;
        while let Some(child) = stmt.children.get(place) {
            let taken =
                is_block.then(|| self.exchange(&stmt.children[place..], stmt.span.end)).flatten();
            place += taken.unwrap_or_else(|| {
                self.visit(child);
                1
            });
        }
    }

    fn finding(
        &mut self,
        stmt: &Stmt,
        call: &Expr,
        name: &'static str,
        runs_once: bool,
    ) -> Finding {
        let (text, at) = (self.program.text, call.span.start);
        let outcome = self.outcomes.remove(&at).unwrap_or_else(|| {
            Outcome::from(
                match Called::blocking(stmt)
                    .or(Called::wait(stmt))
                    .filter(|own| own.call.span == call.span)
                {
                    _ if Signature::of(call).is_none() => {
                        Obstacle::doubt(at, "its arguments are not the usual ones", "")
                    }
                    Some(_) => Obstacle::certain(at, "nothing follows it in a block of its own"),
                    None => Obstacle::doubt(
                        at,
                        "its return value is used in a way that is not followed",
                        "assign it to a variable, in a statement of its own",
                    ),
                },
            )
        });
        Finding {
            file: String::new(),
            line: text.line(at),
            function: self.program.unit.functions[self.function].name.clone(),
            call: name,
            verdict: outcome.verdict,
            independent_from: outcome.independent.map(|own| text.line(own.start)),
            independent_to: outcome.independent.map(|own| text.line(own.end - 1)),
            split_loop: outcome.split.map(|at| text.line(at)),
            reason: outcome.obstacle.cause,
            reason_line: text.line(if outcome.obstacle.at == 0 { at } else { outcome.obstacle.at }),
            remedy: outcome.obstacle.remedy.filter(|_| outcome.verdict > Verdict::Possible),
            runs_once,
            seconds: None,
        }
    }

    fn report(&mut self, stmt: &'a Stmt, runs_once: bool, findings: &mut Vec<Finding>) {
        let runs_once = runs_once && !stmt.is_loop();
        for expr in &stmt.exprs {
            expr.walk(&mut |call| {
                let signature = call
                    .callee()
                    .and_then(Signature::named)
                    .filter(|own| own.kind != Kind::Start && Some(own.name) == call.callee());
                findings.extend(signature.map(|own| self.finding(stmt, call, own.name, runs_once)));
            });
        }
        stmt.children.iter().for_each(|child| self.report(child, runs_once, findings));
    }

    pub fn findings(mut self) -> Vec<Finding> {
        let (program, mut findings) = (self.program, Vec::new());
        let function = &program.unit.functions[self.function];
        function.body.walk(&mut |block| {
            for (start, end) in
                runs_of_waits(block).into_iter().filter(|_| block.kind == StmtKind::Block)
            {
                let waited =
                    waits::waited(program, &block.children[..start], &block.children[start..end]);
                self.traced.extend(waited);
            }
        });
        self.visit(&function.body);
        self.report(&function.body, function.name == "main", &mut findings);
        findings
    }
}
