//! The text of a split loop, and of progress calls in a loop.

use super::Writer;
use super::layout::{Edit, apply};
use crate::tune::overlap::facts::Counted;
use crate::tune::overlap::plan::Split;
use crate::tune::overlap::read::words;
use crate::tune::overlap::syntax::*;

/// About how many elements are worked on between two progress calls.
const ELEMENTS_PER_TEST: i64 = 1024;

impl<'a> Writer<'a, '_> {
    /// A bound moved by a number, as a person would write it.
    fn moved(&self, bound: &Expr, by: i64) -> Option<String> {
        let text = self.written(bound.span)?;
        let number = |own: &Expr| self.written(own.span)?.parse::<i64>().ok();
        let last_term = match (&bound.kind, &bound.parts[..]) {
            (ExprKind::Operator(sign @ ("+" | "-")), [left, right])
                if right.span.end == bound.span.end =>
            {
                self.written(left.span)
                    .zip(number(right))
                    .map(|(left, own)| (left, if *sign == "+" { own } else { -own }))
            }
            _ => None,
        };
        if let Some(own) = number(bound) {
            return Some(own.checked_add(by)?.to_string());
        }
        let (rest, own) = last_term.unwrap_or((text, 0));
        Some(match own.checked_add(by)? {
            0 => rest.to_owned(),
            sum => format!("{rest} {} {}", if sum > 0 { '+' } else { '-' }, sum.unsigned_abs()),
        })
    }

    /// That one of the loops has fewer iterations than a halo is wide.
    pub(super) fn too_short(&self, split: &Split) -> Option<String> {
        let test = |own: &Counted| {
            let least = self.moved(own.start, split.margin - i64::from(own.includes_limit))?;
            Some(format!("{} < {least}", self.written(own.limit.span)?))
        };
        Some(split.loops.iter().map(test).collect::<Option<Vec<_>>>()?.join(" || "))
    }

    fn at_top_of(&self, owner: &Stmt, lines: &[String]) -> Option<Vec<Edit>> {
        let (body, layout) = (&owner.children[1], self.layout);
        let (start, span) = (self.verbatim(owner.span.start)?, self.program.text.span(body.span)?);
        if body.kind != StmtKind::Block {
            return Some(layout.brace(start, span, lines).into());
        }
        let first = self.program.text.start(body.children.first()?.span.start)?;
        Some(vec![layout.after(
            self.verbatim(body.span.start)? + 1,
            &layout.body_indent(start, first),
            lines,
        )])
    }

    /// Most MPI libraries move a large message only while they are being called.
    pub(super) fn progress(
        &self,
        counted: &Counted<'a>,
        test: &str,
        flag: &str,
    ) -> Option<Vec<Edit>> {
        let mut elements = 1;
        counted.body().walk(&mut |inner| {
            if inner.is_loop() {
                let body = inner
                    .children
                    .last()
                    .map(|own| self.program.iteration(own))
                    .unwrap_or_default();
                let trips =
                    self.program.counted(inner, &body).and_then(|own| own.trips().constant());
                elements = trips
                    .unwrap_or(ELEMENTS_PER_TEST)
                    .clamp(1, ELEMENTS_PER_TEST)
                    .saturating_mul(elements)
                    .min(ELEMENTS_PER_TEST);
            }
        });
        let period = (ELEMENTS_PER_TEST / elements).unsigned_abs().next_power_of_two();
        let name = &self.program.variable(counted.counter).name;
        if words(test).any(|own| own == name) {
            // The counter hides the requests.
            return Some(Vec::new());
        }
        let rarely = if period > 1 && counted.step.abs() == 1 {
            format!(" && {name} % {period} == 0")
        } else {
            String::new()
        };
        self.at_top_of(
            counted.stmt,
            &[format!("if (!{flag}{rarely})"), format!("{}{test}", self.layout.step)],
        )
    }

    /// A copy of the loop that leaves out the edges.
    pub(super) fn interior(&self, split: &Split, mut edits: Vec<Edit>) -> Option<String> {
        for own in &split.loops {
            edits.push(Edit {
                span: self.program.text.span(own.start.span)?,
                text: self.moved(own.start, split.margin)?,
            });
            edits.push(Edit {
                span: self.program.text.span(own.limit.span)?,
                text: self.moved(own.limit, -split.margin)?,
            });
        }
        let whole = self.layout.with_comment(self.program.text.span(split.loops[0].stmt.span)?);
        Some(apply(self.layout.source, whole, &edits))
    }

    /// Makes the loop itself jump over its interior. With too few iterations to have one, it does all.
    pub(super) fn edges(&self, split: &Split) -> Option<Vec<Edit>> {
        let bounds = |own: &Counted| {
            let far_edge = self.moved(own.limit, i64::from(own.includes_limit) - split.margin)?;
            Some((
                self.program.variable(own.counter).name.as_str(),
                self.moved(own.start, split.margin)?,
                far_edge,
            ))
        };
        let (last, outer) = split.loops.split_last()?;
        let within = |own| {
            bounds(own).map(|(name, first, far)| format!("{name} >= {first} && {name} < {far} && "))
        };
        let within: String = outer.iter().map(within).collect::<Option<_>>()?;
        let (name, first, far) = bounds(last)?;
        let jump = format!("{}{name} = {far}; /* skip the interior */", self.layout.step);
        self.at_top_of(
            last.stmt,
            &[format!("if ({within}{name} == {first} && {name} < {far})"), jump],
        )
    }
}
