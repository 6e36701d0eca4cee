//! The variables that a patch adds. They are declared as the function declares its own, so that a
//! source in C89 stays so.

use super::Writer;
use crate::tune::overlap::syntax::*;

pub struct Declaration {
    ty: &'static str,
    name: String,
    /// `None` unless it is an array.
    length: Option<usize>,
    /// What it, or each of its elements, starts as.
    value: Option<&'static str>,
}

impl Declaration {
    pub fn requests(name: &str, count: usize, start_null: bool) -> Self {
        let (length, value) =
            ((count > 1).then_some(count), start_null.then_some("MPI_REQUEST_NULL"));
        Self { ty: "MPI_Request", name: name.to_owned(), length, value }
    }

    pub fn flag(name: &str) -> Self {
        Self { ty: "int", name: name.to_owned(), length: None, value: Some("0") }
    }

    fn text(&self, value: Option<&str>) -> String {
        let Self { ty, name, .. } = self;
        match (self.length, value) {
            (None, None) => format!("{ty} {name};"),
            (None, Some(value)) => format!("{ty} {name} = {value};"),
            (Some(length), None) => format!("{ty} {name}[{length}];"),
            (Some(length), Some(value)) => {
                format!("{ty} {name}[{length}] = {{{}}};", vec![value; length].join(", "))
            }
        }
    }

    fn assignment(&self) -> Option<String> {
        let name = &self.name;
        let targets: String = match self.length {
            None => format!("{name} = "),
            Some(length) => (0..length).map(|slot| format!("{name}[{slot}] = ")).collect(),
        };
        Some(format!("{targets}{};", self.value?))
    }
}

fn is_declaration(stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::Declaration(_) | StmtKind::Opaque(OTHER_DECLARATION))
}

/// Whether it declares variables only at the top of blocks, as C89 demands. What a directive holds
/// or governs does not count.
pub fn is_in_old_style(body: &Stmt) -> bool {
    let is_plain = |own: &&Stmt| !matches!(own.kind, StmtKind::Opaque(_));
    let mut is_old = true;
    body.walk(&mut |stmt| {
        let plain = stmt.children.iter().filter(is_plain);
        is_old &= match stmt.kind {
            StmtKind::Block => !plain.skip_while(|own| is_declaration(own)).any(is_declaration),
            StmtKind::For => !is_declaration(&stmt.children[0]),
            _ => true,
        };
    });
    is_old
}

impl Writer<'_, '_> {
    /// The first statement of its block that is no declaration, if that comes before it.
    fn end_of_declarations<'s>(body: &'s Stmt, stmt: &Stmt) -> Option<&'s Stmt> {
        let mut found = None;
        body.walk(&mut |block| {
            if let Some(place) = block.children.iter().position(|own| std::ptr::eq(own, stmt)) {
                found = block.children[..place].iter().find(|own| !is_declaration(own));
            }
        });
        found
    }

    /// Gives the lines that must come just before the statement. `old_style` is the function's body, if
    /// that is in the old style. The values are then still given here, as a jump may skip the block's top.
    pub(super) fn declare(
        &mut self,
        all: &[Declaration],
        stmt: &Stmt,
        old_style: Option<&Stmt>,
    ) -> Vec<String> {
        let top = old_style.and_then(|body| Self::end_of_declarations(body, stmt));
        let text = self.program.text;
        // The standard's own pragmas must come before any declaration.
        let top = top.filter(|own| !text.expanded[own.span.start..own.span.end].contains("STDC"));
        let Some(top) = top.and_then(|own| text.start(own.lead)) else {
            return all.iter().map(|own| own.text(own.value)).collect();
        };
        let lines: Vec<_> = all.iter().map(|own| own.text(None)).collect();
        self.edits.push(self.layout.before(top, &lines));
        all.iter().filter_map(Declaration::assignment).collect()
    }
}
