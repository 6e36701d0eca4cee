//! A source beside its expansion, and the way back from the one to the other.

use crate::tune::overlap::syntax::Span;
use std::collections::BTreeSet;

/// A macro's use or a directive, and what stands for it, with a space at either end.
pub(super) struct Replacement {
    pub original: Span,
    pub expanded: Span,
    pub is_directive: bool,
}

pub struct Text<'a> {
    pub original: &'a str,
    pub expanded: String,
    /// The first header in quotes that was not found, and where it is included.
    pub missing_header: Option<(String, usize)>,
    /// Those that the source and its headers define at any point.
    pub macros: BTreeSet<String>,
    pub(super) macros_without_parameters: BTreeSet<String>,
    /// In the bodies of those that were not expanded.
    pub names_in_macros: BTreeSet<String>,
    pub(super) replacements: Vec<Replacement>,
    line_starts: Vec<usize>,
}

impl<'a> Text<'a> {
    pub(super) fn plain(original: &'a str) -> Self {
        let later_lines = original.match_indices('\n').map(|(at, _)| at + 1);
        Self {
            original,
            expanded: original.to_owned(),
            missing_header: None,
            macros: BTreeSet::new(),
            macros_without_parameters: BTreeSet::new(),
            names_in_macros: BTreeSet::new(),
            replacements: Vec::new(),
            line_starts: std::iter::once(0).chain(later_lines).collect(),
        }
    }

    /// The place in the original, or else the replacement that it is inside.
    fn trace(&self, at: usize) -> Result<usize, &Replacement> {
        let before = self.replacements.partition_point(|own| own.expanded.start < at);
        match self.replacements[..before].last() {
            None => Ok(at),
            Some(last) if at >= last.expanded.end => Ok(last.original.end + at - last.expanded.end),
            Some(last) => Err(last),
        }
    }

    /// `None` in the midst of a macro.
    pub fn start(&self, at: usize) -> Option<usize> {
        let first = |own: &Replacement| {
            (at == own.expanded.start + 1 && !own.is_directive).then_some(own.original.start)
        };
        self.trace(at).map_or_else(first, Some)
    }

    pub fn end(&self, at: usize) -> Option<usize> {
        let last = |own: &Replacement| {
            (at + 1 == own.expanded.end && !own.is_directive).then_some(own.original.end)
        };
        self.trace(at).map_or_else(last, Some)
    }

    pub fn span(&self, span: Span) -> Option<Span> {
        Some(Span { start: self.start(span.start)?, end: self.end(span.end)? })
    }

    /// As the user wrote it.
    pub fn written(&self, span: Span) -> Option<&'a str> {
        self.span(span).and_then(|own| self.original.get(own.start..own.end))
    }

    /// Whether the user wrote this very character, and no macro did.
    pub fn is_verbatim(&self, at: usize) -> bool {
        self.trace(at + 1).is_ok()
    }

    pub fn is_in_header(&self, at: usize) -> bool {
        self.trace(at).is_err_and(|own| own.is_directive)
    }

    /// Whether a backslash joins one of its lines to the next.
    pub fn has_continued_line(&self, span: Span) -> bool {
        let (first, last) = (self.line(span.start), self.line(span.end - 1));
        let lines = self.original[self.line_starts[first - 1]..].lines();
        lines.take(last + 1 - first).any(|own| own.trim_end().ends_with('\\'))
    }

    pub fn line(&self, at: usize) -> usize {
        let at = self.trace(at).unwrap_or_else(|own| own.original.start);
        self.line_starts.partition_point(|start| *start <= at)
    }
}
