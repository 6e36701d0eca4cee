//! What is certain about one source's variables and statements.

mod agreement;
mod aliases;
mod allocators;
mod counted;
mod effects;
mod places;
mod swaps;
mod usage;
mod values;

pub use agreement::Agreement;
pub use counted::Counted;
pub use effects::{Access, Effects};
pub use places::{Extent, Root};

use super::read::Text;
use super::syntax::{Unit, Variable, VariableId};
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

pub struct Program<'a> {
    pub text: &'a Text<'a>,
    pub unit: &'a Unit,
    pub usage: usage::Usage<'a>,
    origins: RefCell<HashMap<VariableId, Rc<Vec<aliases::Origin>>>>,
    overlaps: RefCell<HashMap<(Root, Root), bool>>,
    /// What a call of each function does; `None` while that is being worked out.
    summaries: RefCell<HashMap<usize, Option<Rc<Effects>>>>,
}

impl<'a> Program<'a> {
    pub fn new(text: &'a Text, unit: &'a Unit) -> Self {
        let (origins, overlaps, summaries) = Default::default();
        Self { text, unit, usage: usage::Usage::of(unit), origins, overlaps, summaries }
    }

    pub fn variable(&self, id: VariableId) -> &'a Variable {
        &self.unit.variables[id]
    }
}
