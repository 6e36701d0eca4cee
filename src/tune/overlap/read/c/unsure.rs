//! What a macro that was not expanded may come to mean.

use super::Reader;
use crate::tune::overlap::read::tokens::{code, words};
use crate::tune::overlap::syntax::*;
use std::collections::BTreeSet;

impl Reader<'_> {
    fn pastes(&self, names: &BTreeSet<&str>) -> bool {
        names
            .iter()
            .filter_map(|own| self.unsure.get(*own))
            .flatten()
            .any(|body| body.contains("##"))
    }

    /// The text's words, and those of every macro that it may come to use, also by pasting its name together.
    fn reach<'s>(&'s self, text: &'s str) -> BTreeSet<&'s str> {
        let (mut seen, mut waiting) = (BTreeSet::new(), Vec::from_iter(code(text)));
        while let Some(name) = waiting.pop() {
            if seen.insert(name) {
                waiting
                    .extend(self.unsure.get(name).into_iter().flatten().flat_map(|own| words(own)));
            }
            if waiting.is_empty() && self.pastes(&seen) {
                let is_begun = |name: &&str| {
                    !seen.contains(name)
                        && name.char_indices().any(|(at, _)| seen.contains(&name[..at]))
                };
                waiting.extend(self.unsure.keys().map(String::as_str).filter(is_begun));
            }
        }
        seen
    }

    /// Those of every macro that the text may come to use.
    pub(super) fn bodies<'s>(&'s self, text: &'s str) -> impl Iterator<Item = &'s String> {
        self.reach(text).into_iter().filter_map(|own| self.unsure.get(own)).flatten()
    }

    /// A global or a function whose name is a macro may be any of those that the macro names.
    pub(super) fn doubt_renamed(&mut self) {
        let is_declared = |name: &&String| {
            let is_global =
                matches!(self.meaning(name), ExprKind::Variable(id) if id >= self.settings);
            is_global || self.unit.defines(name)
        };
        let renamed = self.renaming.iter().filter(is_declared);
        let others: Vec<_> =
            renamed.flat_map(|name| self.reach(name)).map(|own| self.meaning(own)).collect();
        for other in others {
            match other {
                ExprKind::Variable(id) => self.unit.variables[id].ty.is_volatile = true,
                ExprKind::Name(name) => self.unit.doubt_definition(name),
                _ => {}
            }
        }
    }

    /// With every variable that any of the macro's definitions may name.
    pub(super) fn unsure_macro(&self, name: &str, mut parts: Vec<Expr>, span: Span) -> Expr {
        let mut seen = self.reach(name);
        // Names that are pasted together could be any.
        if self.pastes(&seen) {
            seen.extend(
                self.scopes.iter().flat_map(|scope| scope.names.keys()).map(String::as_str),
            );
            seen.extend(&self.prototypes);
        }
        parts.extend(seen.into_iter().map(|word| Expr::leaf(self.meaning(word), span)));
        let what = format!("the macro `{name}`, whose meaning is not certain");
        Expr::new(ExprKind::Opaque(what), parts, span)
    }
}
