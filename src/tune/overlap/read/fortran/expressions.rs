//! Fortran's expressions and array sections.

use super::{Reader, operator};
use crate::tune::overlap::calls::{self};
use crate::tune::overlap::read::{MOST_DEPTH, children, span};
use crate::tune::overlap::syntax::*;
use tree_sitter::Node;

const ELEMENTAL: [&str; 14] = [
    "max", "min", "mod", "modulo", "real", "dble", "int", "nint", "sign", "merge", "size", "sum",
    "maxval", "minval",
];

impl Reader<'_> {
    /// Of a buffer, a section of the first dimension stands for where it starts.
    pub(super) fn place(&mut self, node: Node, is_buffer: bool) -> Expr {
        let (whole, parts) = (span(node), children(node));
        match (node.kind(), parts.as_slice()) {
            ("identifier", _) if self.word(node).starts_with("mpi_") => {
                Expr::leaf(ExprKind::Name(self.word(node).to_uppercase()), whole)
            }
            ("identifier", _) => {
                Expr::leaf(ExprKind::Variable(self.variable(&self.word(node))), whole)
            }
            ("derived_type_member_expression", [owner, ..]) => {
                Expr::new(ExprKind::Member, vec![self.expr(*owner)], whole)
            }
            ("call_expression", [array, list]) => {
                let (mut place, subscripts) = (self.place(*array, false), children(*list));
                if let Some(layers) =
                    place.variable().map(|id| &mut self.unit.variables[id].ty.layers)
                {
                    layers.resize(subscripts.len(), Layer::Array(None));
                }
                for (dimension, own) in subscripts.into_iter().enumerate().rev() {
                    let index = match own.kind() {
                        "extent_specifier" => match self.bounds(own) {
                            [Some(low), _]
                                if is_buffer && dimension == 0 && own.named_child_count() < 3 =>
                            {
                                low
                            }
                            bounds => {
                                operator(",", bounds.into_iter().flatten().collect(), span(own))
                            }
                        },
                        _ => self.expr(own),
                    };
                    place = Expr::new(ExprKind::Index, vec![place, index], whole);
                }
                place
            }
            _ => self.expr(node),
        }
    }

    pub(super) fn expr(&mut self, node: Node) -> Expr {
        let (whole, parts) = (span(node), children(node));
        if self.depth > MOST_DEPTH {
            return Expr::leaf(ExprKind::Opaque("code nested too deeply".to_owned()), whole);
        }
        self.depth += 1;
        let all =
            |reader: &mut Self, nodes: &[Node]| nodes.iter().map(|own| reader.expr(*own)).collect();
        let expr = match (node.kind(), parts.as_slice()) {
            ("number_literal", _) => Expr::leaf(
                self.word(node).parse().map_or(ExprKind::Literal, ExprKind::Integer),
                whole,
            ),
            (kind, _) if kind.ends_with("_literal") && kind != "array_literal" => {
                Expr::leaf(ExprKind::Literal, whole)
            }
            ("parenthesized_expression", [inner]) => self.expr(*inner),
            (
                "math_expression"
                | "unary_expression"
                | "relational_expression"
                | "logical_expression",
                _,
            ) => {
                let written = node.child_by_field_name("operator").map(|own| own.kind());
                let name =
                    ["+", "-", "*", "/", "<", ">"].into_iter().find(|own| Some(*own) == written);
                operator(name.unwrap_or("?"), all(self, &parts), whole)
            }
            ("call_expression", [callee, list])
                if callee.kind() == "identifier" && !self.is_array(*callee) =>
            {
                let (name, arguments) = (self.word(*callee), all(self, &children(*list)));
                match name.as_str() {
                    "max" => Expr::new(ExprKind::Call("fmax".to_owned()), arguments, whole),
                    "abs" => Expr::new(ExprKind::Call("fabs".to_owned()), arguments, whole),
                    own if ELEMENTAL.contains(&own) || calls::is_pure(own) => {
                        operator("?", arguments, whole)
                    }
                    _ => Expr::new(ExprKind::Call(name), arguments, whole),
                }
            }
            // An array's name alone reads all of it.
            ("identifier", _) if self.is_array(node) => {
                let array = self.place(node, false);
                let rank = array.variable().map_or(0, |id| self.unit.variables[id].ty.layers.len());
                (0..rank).fold(array, |own, _| {
                    Expr::new(
                        ExprKind::Index,
                        vec![own, Expr::leaf(ExprKind::Literal, whole)],
                        whole,
                    )
                })
            }
            ("identifier", _)
            | ("call_expression", [_, _])
            | ("derived_type_member_expression", [_, ..]) => self.place(node, false),
            (kind, _) => Expr::leaf(
                ExprKind::Opaque(format!(
                    "a construct that is not followed ({})",
                    kind.replace('_', " ")
                )),
                whole,
            ),
        };
        self.depth -= 1;
        expr
    }

    pub(super) fn is_array(&self, name: Node) -> bool {
        self.names.get(&self.word(name)).is_some_and(|id| self.unit.variables[*id].ty.is_array())
    }
}
