//! Turns what was decided into edits of a C source. Each step gives `None` where a macro wrote the
//! text that it would have to change, and then nothing of that change is kept.

mod declarations;
pub mod diff;
mod layout;
mod loops;

use super::facts::Program;
use super::plan::{Called, Exchange, Member, Pending, Transfer, Window, is_never_read};
use super::read::{Text, words};
use super::syntax::*;
use declarations::{Declaration, is_in_old_style};
use layout::{Edit, Layout, apply};
use std::collections::{BTreeMap, HashSet};

/// A message of no more elements than this leaves at once, with any usual eager limit.
const EAGER_ELEMENTS: i64 = 128;

pub struct Patch<'a> {
    layout: Layout<'a>,
    edits: Vec<Edit>,
    macro_names: HashSet<&'a str>,
    /// Those that the function has, or has been given.
    names: HashSet<String>,
    /// Its body, if that has declarations only at the top of blocks.
    old_style: Option<&'a Stmt>,
    /// How many uses of each status variable are gone.
    dropped: BTreeMap<VariableId, usize>,
}

struct Writer<'a, 'p> {
    program: &'p Program<'a>,
    layout: Layout<'a>,
    edits: Vec<Edit>,
}

/// How to complete the transfers, and how to ask whether they are complete.
struct Completion {
    waits: Vec<String>,
    /// The call, and its flag.
    test: Option<(String, String)>,
}

fn needs_progress(pending: &Pending, program: &Program) -> bool {
    pending.buffers.iter().any(|own| {
        let ty = own.root.variable().map(|id| &program.variable(id).ty);
        let is_small = ty.is_some_and(|ty| ty.layers.is_empty() || matches!(ty.base, Base::Handle));
        !is_small && Transfer::most_elements(own).is_none_or(|count| count > EAGER_ELEMENTS)
    })
}

impl<'a> Writer<'a, '_> {
    fn written(&self, span: Span) -> Option<&'a str> {
        self.program.text.written(span)
    }

    fn verbatim(&self, at: usize) -> Option<usize> {
        self.program.text.start(at).filter(|_| self.program.text.is_verbatim(at))
    }

    /// The statement or statements that take the place of one with a blocking call.
    fn started(&self, member: &Member, request: impl Fn(usize) -> String) -> Option<Vec<String>> {
        let (text, source) = (self.program.text, self.layout.source);
        let Called { stmt, call, signature, .. } = member.called;
        let arguments: Vec<&str> =
            call.parts.iter().map(|own| self.written(own.span)).collect::<Option<_>>()?;
        let unwrapped = text.expanded[call.span.start..].trim_start_matches(['(', ' ']);
        let start = self.verbatim(text.expanded.len() - unwrapped.len())?;
        self.verbatim(call.span.end - 1).and(self.verbatim(stmt.span.end - 1))?;
        let (whole, last) = (text.span(stmt.span)?, text.span(call.parts.last()?.span)?);
        let (before, after) = (source.get(whole.start..start)?, source.get(last.end..whole.end)?);
        let (kept, comma) =
            if signature.roles.ends_with('s') { (last.start, "") } else { (last.end, ", ") };
        let middle = source.get(start..kept)?.strip_prefix(signature.name)?;
        if signature.name == "MPI_Sendrecv" {
            let half = |first: usize, slot| {
                let given = arguments[first..first + 5].join(", ");
                format!("{given}, {}, {}", arguments[10], request(slot))
            };
            return Some(vec![
                format!("MPI_Irecv({});", half(5, member.slot)),
                format!("{before}MPI_Isend({}{after}", half(0, member.slot + 1)),
            ]);
        }
        // Continued lines stay aligned under the longer name.
        let (name, middle) = (signature.non_blocking_name(), middle.replace("\n ", "\n  "));
        Some(vec![format!("{before}{name}{middle}{comma}{}{after}", request(member.slot))])
    }

    /// Puts lines before a statement and in its place, with braces if it is a branch by itself.
    fn replace(
        &mut self,
        all: &[Stmt],
        stmt: &Stmt,
        before: Vec<String>,
        instead: Option<Vec<String>>,
    ) -> Option<()> {
        let (layout, span) = (self.layout, self.program.text.span(stmt.span)?);
        let mut owner = None;
        for own in all {
            own.walk(&mut |parent| {
                let is_parent = parent.kind == StmtKind::If
                    && parent.children.iter().any(|child| child.span == stmt.span);
                owner = owner.or(is_parent.then_some(parent.span.start));
            });
        }
        let (mut indent, mut closing) = (layout.indent(span.start).to_owned(), None);
        match owner
            .filter(|_| !before.is_empty() || instead.as_ref().is_some_and(|own| own.len() > 1))
        {
            Some(owner) => {
                let owner = self.verbatim(owner)?;
                let [opening, end] = layout.brace(owner, span, &before);
                self.edits.push(opening);
                (indent, closing) = (layout.body_indent(owner, span.start), Some(end));
            }
            None => self.edits.push(layout.before(span.start, &before)),
        }
        self.edits.extend(
            instead.map(|lines| Edit { span, text: lines.join(&layout.line_break(&indent)) }),
        );
        self.edits.extend(closing);
        Some(())
    }

    /// The loops that get progress calls.
    fn polled(&self, window: &Window<'a>) -> Vec<super::facts::Counted<'a>> {
        let counted = |stmt: &'a Stmt| {
            self.program.counted(stmt, &self.program.iteration(stmt.children.last()?))
        };
        window
            .independent
            .iter()
            .filter_map(counted)
            .filter(|own| !own.body().children.is_empty() || own.body().kind != StmtKind::Block)
            .collect()
    }

    fn complete(&mut self, window: &Window<'a>, completion: &Completion) -> Option<()> {
        let (layout, text) = (self.layout, self.program.text);
        let progress = |writer: &Self, counted| {
            completion
                .test
                .as_ref()
                .map_or(Some(Vec::new()), |(test, flag)| writer.progress(counted, test, flag))
        };
        let polled = self.polled(window);
        for counted in &polled {
            self.edits.extend(progress(self, counted)?);
        }
        let Some(split) = &window.split else {
            let last = text.span(window.independent.last()?.span)?;
            self.edits.push(layout.after(last.end, layout.indent(last.start), &completion.waits));
            return Some(());
        };
        let interior = self.interior(split, progress(self, &split.loops[0])?)?;
        let mut lines = vec![
            "/* The interior needs no halo, so it is done while the halos travel. */".to_owned(),
            interior,
        ];
        lines.extend(completion.waits.iter().cloned());
        lines.push("/* Now the edges. */".to_owned());
        self.edits.push(layout.before(self.verbatim(split.loops[0].stmt.span.start)?, &lines));
        self.edits.extend(self.edges(split)?);
        Some(())
    }

    fn is_polled(&self, window: &Window<'a>, pending: &Pending) -> bool {
        needs_progress(pending, self.program)
            && (window.split.is_some() || !self.polled(window).is_empty())
    }
}

impl<'a> Patch<'a> {
    pub fn new(text: &'a Text) -> Self {
        let macro_names = text.macros.union(&text.names_in_macros).map(String::as_str).collect();
        Self {
            layout: Layout::of(text.original),
            edits: Vec::new(),
            macro_names,
            names: HashSet::new(),
            old_style: None,
            dropped: BTreeMap::new(),
        }
    }

    pub fn enter(&mut self, program: &Program, function: &'a Function) {
        self.old_style = Some(&function.body).filter(|own| is_in_old_style(own));
        let body = &program.text.expanded[function.body.span.start..function.body.span.end];
        let parameters = function.parameters.iter().map(|id| program.variable(*id).name.as_str());
        self.names = words(body).chain(parameters).map(str::to_owned).collect();
    }

    fn new_name(&mut self, stem: &str) -> String {
        let mut names = (1..)
            .map(|number| if number == 1 { stem.to_owned() } else { format!("{stem}{number}") });
        let name = names
            .find(|own| !self.names.contains(own) && !self.macro_names.contains(own.as_str()))
            .expect("numbers do not run out");
        self.names.insert(name.clone());
        name
    }

    pub fn exchange(
        &mut self,
        program: &Program<'a>,
        statements: &[Stmt],
        exchange: &Exchange<'a>,
        window: &Window<'a>,
    ) -> Option<()> {
        let mut writer = Writer { program, layout: self.layout, edits: Vec::new() };
        let (count, is_one) = (exchange.requests, exchange.requests == 1);
        let name = self.new_name(if is_one { "request" } else { "requests" });
        let (all, given, ignore) = match is_one {
            true => ("", format!("&{name}"), "MPI_STATUS_IGNORE"),
            false => ("all", format!("{count}, {name}"), "MPI_STATUSES_IGNORE"),
        };
        let wait = format!("MPI_Wait{all}({given}, {ignore});");
        let flag = writer.is_polled(window, &exchange.pending).then(|| self.new_name("done"));
        let start_null = exchange.is_conditional || !exchange.guarded.is_empty();
        let mut declarations = vec![Declaration::requests(&name, count, start_null)];
        declarations.extend(flag.as_deref().map(Declaration::flag));
        let declarations = writer.declare(&declarations, &statements[0], self.old_style);
        writer
            .edits
            .push(self.layout.before(program.text.start(statements[0].lead)?, &declarations));
        let guard = match window.split.as_ref().filter(|_| !exchange.guarded.is_empty()) {
            Some(split) => vec![
                format!(
                    "if ({}) /* too few cells to keep the halos apart */",
                    writer.too_short(split)?
                ),
                format!("{}{wait}", self.layout.step),
            ],
            None => Vec::new(),
        };
        let request = |slot| if is_one { name.clone() } else { format!("{name}[{slot}]") };
        let is_same = |a: &Stmt, b: &Stmt| a.span == b.span;
        for stmt in exchange
            .guarded
            .iter()
            .filter(|own| !exchange.members.iter().any(|member| is_same(member.called.stmt, own)))
        {
            writer.replace(statements, stmt, guard.clone(), None)?;
        }
        for member in &exchange.members {
            let calls = writer.started(member, |slot| format!("&{}", request(slot)))?;
            let is_guarded = exchange.guarded.iter().any(|own| is_same(own, member.called.stmt));
            writer.replace(
                statements,
                member.called.stmt,
                if is_guarded { guard.clone() } else { Vec::new() },
                Some(calls),
            )?;
        }
        let filled: Vec<_> = exchange
            .members
            .iter()
            .filter_map(|own| Some((request(own.slot), own.status?)))
            .collect();
        let mut waits = Vec::new();
        for (request, status) in &filled {
            waits.push(format!("MPI_Wait(&{request}, {});", writer.written(status.span)?));
        }
        waits.extend((filled.len() < count).then_some(wait));
        let test = flag.map(|flag| match filled.first() {
            // Unlike a test, this leaves the status for the wait.
            Some((request, _)) => {
                (format!("MPI_Request_get_status({request}, &{flag}, MPI_STATUS_IGNORE);"), flag)
            }
            None => (format!("MPI_Test{all}({given}, &{flag}, {ignore});"), flag),
        });
        writer.complete(window, &Completion { waits, test })?;
        self.edits.extend(writer.edits);
        for Member { called, .. } in exchange.members.iter().filter(|own| own.status.is_none()) {
            let status = called.signature.argument(called.call, 's');
            if let Some(id) = status.and_then(|own| program.target(own).root.variable()) {
                *self.dropped.entry(id).or_default() += 1;
            }
        }
        Some(())
    }

    pub fn waits(
        &mut self,
        program: &Program<'a>,
        waits: &'a [Stmt],
        pending: &Pending,
        window: &Window<'a>,
    ) -> Option<()> {
        let mut writer = Writer { program, layout: self.layout, edits: Vec::new() };
        // A test that completes a request takes its status, and would leave the wait an empty one.
        let Called { call, signature, .. } = Called::wait(&waits[0])?;
        let (status, requests) = call.parts.split_last()?;
        let mut test = None;
        if is_never_read(program, status) && writer.is_polled(window, pending) {
            let is_one = signature.name == "MPI_Wait";
            let ignore = if is_one { "MPI_STATUS_IGNORE" } else { "MPI_STATUSES_IGNORE" };
            let given = requests
                .iter()
                .map(|own| writer.written(own.span))
                .collect::<Option<Vec<_>>>()?
                .join(", ");
            let flag = self.new_name("done");
            test = Some((
                format!("{}({given}, &{flag}, {ignore});", signature.name.replace("Wait", "Test")),
                flag,
            ));
        }
        let mut moved = Vec::new();
        for (place, wait) in waits.iter().enumerate() {
            writer.verbatim(wait.span.start).and(writer.verbatim(wait.span.end - 1))?;
            let own = program.text.span(wait.span)?;
            let has_line = self.layout.starts_line(own.start);
            let start = if has_line { program.text.start(wait.lead)? } else { own.start };
            let whole = Span {
                start,
                end: if has_line { self.layout.with_comment(own).end } else { own.end },
            };
            moved.push(self.layout.source[whole.start..whole.end].to_owned());
            let edit = match test.as_ref().filter(|_| place == 0) {
                Some((_, flag)) => {
                    let text =
                        writer.declare(&[Declaration::flag(flag)], wait, self.old_style).concat();
                    Edit { span: whole, text }
                }
                None => self.layout.removal(whole),
            };
            writer.edits.push(edit);
        }
        writer.complete(window, &Completion { waits: moved, test })?;
        self.edits.extend(writer.edits);
        Some(())
    }

    /// The source as patched, without the status variables that nothing names any more.
    pub fn finish(mut self, program: &Program) -> Option<String> {
        for (id, dropped) in self.dropped {
            let variable = program.variable(id);
            let scope = program
                .text
                .expanded
                .get(variable.scope.start..variable.scope.end)
                .unwrap_or_default();
            let is_unused = words(scope).filter(|own| *own == variable.name).count() == dropped + 1
                && !self.macro_names.contains(variable.name.as_str());
            let declaration = variable
                .lone_declaration
                .filter(|own| is_unused && program.text.is_verbatim(own.start))
                .and_then(|own| program.text.span(own));
            let removal = declaration.map(|own| self.layout.removal(own));
            let is_free = |own: &Edit| {
                self.edits.iter().all(|other| {
                    other.span.end < own.span.start || other.span.start >= own.span.end
                })
            };
            self.edits.extend(removal.filter(is_free));
        }
        let whole = Span { start: 0, end: self.layout.source.len() };
        (!self.edits.is_empty()).then(|| apply(self.layout.source, whole, &self.edits))
    }
}
