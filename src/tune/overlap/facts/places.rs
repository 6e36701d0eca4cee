//! Which memory an expression names: a root, and elements within it.

use super::Program;
use crate::tune::overlap::polynomial::{Fact, Polynomial};
use crate::tune::overlap::syntax::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    /// The variable's own storage.
    Variable(VariableId),
    /// What a pointer points into.
    Target(VariableId),
    /// What the pointers that it points to point into. Its elements are whole rows.
    Rows(VariableId),
    Unknown,
}

impl Root {
    pub fn variable(self) -> Option<VariableId> {
        match self {
            Self::Variable(id) | Self::Target(id) | Self::Rows(id) => Some(id),
            Self::Unknown => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Extent {
    pub start: Polynomial,
    pub length: Polynomial,
    /// How many such blocks there are, and how far apart they start.
    pub repeats: Option<(Polynomial, Polynomial)>,
}

impl Extent {
    pub const WHOLE: Self =
        Self { start: Polynomial::UNKNOWN, length: Polynomial::UNKNOWN, repeats: None };

    pub fn one(start: Polynomial) -> Self {
        Self { start, length: Polynomial::number(1), repeats: None }
    }

    /// Its lowest element. Blocks a negative stride apart lie below the start.
    fn least(&self, facts: &[&Fact]) -> Polynomial {
        match &self.repeats {
            Some((_, stride)) if !stride.is_never_negative(facts) => Polynomial::UNKNOWN,
            _ => self.start.clone(),
        }
    }

    fn end(&self, facts: &[&Fact]) -> Polynomial {
        let end = &self.start + &self.length;
        match &self.repeats {
            None => end,
            Some((count, stride)) if stride.is_never_negative(facts) => {
                &end + &(&count.plus(-1) * stride)
            }
            Some(_) => Polynomial::UNKNOWN,
        }
    }

    /// As a cell or a column lies beside a column.
    fn lies_in_a_gap_of(&self, other: &Self, facts: &[&Fact]) -> bool {
        let Some((_, stride)) = &other.repeats else { return false };
        let distance = &self.start - &other.start;
        let rest = &distance - &(&distance.rough_quotient(stride) * stride);
        self.repeats.as_ref().is_none_or(|own| own.1 == *stride)
            && [&rest + stride, &rest - stride, rest].iter().rev().any(|place| {
                (place - &other.length).is_never_negative(facts)
                    && (stride - &(place + &self.length)).is_never_negative(facts)
            })
    }

    pub fn is_apart_from(&self, other: &Self, facts: &[&Fact]) -> bool {
        // What is empty touches nothing.
        let sizes = [self, other].into_iter().flat_map(|own| {
            std::iter::once(&own.length).chain(own.repeats.as_ref().map(|own| &own.0))
        });
        let sizes: Vec<Fact> =
            sizes.filter(|size| size.constant().is_none()).map(Fact::positive).collect();
        let facts: Vec<&Fact> = sizes.iter().chain(facts.iter().copied()).collect();
        [(self, other), (other, self)].into_iter().any(|(a, b)| {
            (&a.least(&facts) - &b.end(&facts)).is_never_negative(&facts)
                || a.lies_in_a_gap_of(b, &facts)
        })
    }
}

pub struct Place<'a> {
    pub root: Root,
    /// In the root's smallest elements.
    pub offset: Polynomial,
    /// Those of the type of what is there; `None` if it is not known.
    pub layers: Option<&'a [Layer]>,
}

const NOWHERE: Place = Place { root: Root::Unknown, offset: Polynomial::UNKNOWN, layers: None };

/// Without a program it finds roots alone.
struct Locator<'a, 'p> {
    unit: &'a Unit,
    program: Option<&'p Program<'a>>,
}

impl<'a> Locator<'a, '_> {
    fn place(&self, expr: &'a Expr) -> Place<'a> {
        match expr.kind {
            ExprKind::Variable(id) => {
                let ty = &self.unit.variables[id].ty;
                let offset =
                    if ty.is_array() { Polynomial::number(0) } else { Polynomial::UNKNOWN };
                Place { root: Root::Variable(id), offset, layers: Some(&ty.layers) }
            }
            ExprKind::Index => self.shifted(self.target(&expr.parts[0]), &expr.parts[1], 1),
            ExprKind::Member => Place { root: self.place(&expr.parts[0]).root, ..NOWHERE },
            _ => NOWHERE,
        }
    }

    fn shifted(&self, place: Place<'a>, by: &Expr, sign: i64) -> Place<'a> {
        let (Some(program), Root::Variable(id) | Root::Target(id)) = (self.program, place.root)
        else {
            return place;
        };
        let mut step = &program.value(by) * &Polynomial::number(sign);
        for layer in place.layers.unwrap_or_default() {
            let Layer::Array(length) = layer else { break };
            step = &step
                * &length
                    .as_ref()
                    .map_or(Polynomial::UNKNOWN, |own| program.lasting_value(own, id));
        }
        Place { offset: &place.offset + &step, ..place }
    }

    fn target(&self, pointer: &'a Expr) -> Place<'a> {
        match (&pointer.kind, pointer.parts.as_slice()) {
            (ExprKind::Address, [inner]) => self.place(inner),
            (ExprKind::Operator("+"), [left, right]) => self.shifted(self.target(left), right, 1),
            (ExprKind::Operator("-"), [left, right]) => self.shifted(self.target(left), right, -1),
            (ExprKind::Cast(ty), [inner]) if ty.is_pointer() && !ty.is_volatile => {
                let root =
                    Some(self.target(inner).root).filter(|own| !matches!(own, Root::Rows(_)));
                Place { root: root.unwrap_or(Root::Unknown), ..NOWHERE }
            }
            _ => {
                let place = self.place(pointer);
                match (place.layers.and_then(<[_]>::split_first), place.root) {
                    (Some((Layer::Array(_), inner)), _) => Place { layers: Some(inner), ..place },
                    (Some((_, inner)), Root::Variable(id)) if pointer.variable().is_some() => {
                        Place {
                            root: Root::Target(id),
                            offset: Polynomial::number(0),
                            layers: Some(inner),
                        }
                    }
                    (Some((_, [])), Root::Target(id))
                        if self.unit.variables[id].ty.layers.len() == 2 =>
                    {
                        Place { root: Root::Rows(id), layers: Some(&[]), ..place }
                    }
                    _ => NOWHERE,
                }
            }
        }
    }
}

pub fn root_of(unit: &Unit, place: &Expr) -> Root {
    Locator { unit, program: None }.place(place).root
}

pub fn root_of_target(unit: &Unit, pointer: &Expr) -> Root {
    Locator { unit, program: None }.target(pointer).root
}

impl<'a> Program<'a> {
    pub fn place(&self, expr: &'a Expr) -> Place<'a> {
        Locator { unit: self.unit, program: Some(self) }.place(expr)
    }

    pub fn target(&self, pointer: &'a Expr) -> Place<'a> {
        Locator { unit: self.unit, program: Some(self) }.target(pointer)
    }
}
