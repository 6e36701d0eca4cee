//! Expressions. One that is not understood keeps every name that it may use.

use super::{Meaning, Reader, integer};
use crate::tune::overlap::calls;
use crate::tune::overlap::read::{children, span, words};
use crate::tune::overlap::syntax::*;
use std::collections::BTreeSet;
use tree_sitter::Node;

const OPERATORS: [&str; 20] = [
    "+", "-", "*", "/", "%", "<", "<=", ">", ">=", "==", "!=", "&&", "||", "!", "~", "&", "|", "^",
    "<<", ">>",
];
const ASSIGNMENTS: [&str; 13] =
    ["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--"];

impl Reader<'_> {
    pub(super) fn exprs(&mut self, parent: Node) -> Vec<Expr> {
        children(parent).into_iter().map(|node| self.expr(node)).collect()
    }

    /// With every variable that any of the macro's definitions may name.
    fn unsure_macro(&self, name: &str, mut parts: Vec<Expr>, span: Span) -> Expr {
        let (mut seen, mut waiting) = (BTreeSet::from([name]), vec![name]);
        while let Some(next) = waiting.pop() {
            let bodies = self.unsure.get(next).into_iter().flatten();
            waiting.extend(bodies.flat_map(|body| words(body)).filter(|word| seen.insert(word)));
        }
        // Names that are pasted together could be any.
        if seen
            .iter()
            .filter_map(|word| self.unsure.get(*word))
            .flatten()
            .any(|body| body.contains("##"))
        {
            seen.extend(
                self.scopes.iter().flat_map(|scope| scope.names.keys()).map(String::as_str),
            );
            seen.extend(&self.prototypes);
        }
        parts.extend(seen.into_iter().map(|word| Expr::leaf(self.meaning(word), span)));
        Expr::new(
            ExprKind::Opaque(format!("the macro `{name}`, whose meaning is not certain")),
            parts,
            span,
        )
    }

    /// What the size of an operand may depend on, as an array's length need not be a constant.
    fn lengths_in(&self, operand: &str, span: Span) -> Vec<Expr> {
        let mut lengths = Vec::new();
        for named in words(operand).map(|word| Expr::leaf(self.meaning(word), span)) {
            let Some(ty) = named.variable().map(|id| &self.unit.variables[id].ty) else { continue };
            lengths.extend(ty.lengths().cloned());
            lengths.extend((ty.is_signed() && operand.contains('[')).then_some(named));
        }
        lengths
    }

    fn meaning(&self, name: &str) -> ExprKind {
        match self.look_up(name) {
            Some(Meaning::Variable(id)) => ExprKind::Variable(*id),
            _ => ExprKind::Name(name.to_owned()),
        }
    }

    fn call(&mut self, node: Node) -> Option<Expr> {
        let (callee, whole) = (node.child_by_field_name("function")?, span(node));
        let mut arguments = self.exprs(node.child_by_field_name("arguments")?);
        let name = self.text(callee).trim_start_matches("std::").trim_start_matches("::");
        if self.unsure.contains_key(name) {
            return Some(self.unsure_macro(name, arguments, whole));
        }
        if matches!(callee.kind(), "identifier" | "qualified_identifier")
            && self.look_up(name).is_none()
        {
            if !self.is_cpp && !self.prototypes.contains(name) && !calls::is_standard(name) {
                arguments.push(Expr::leaf(ExprKind::Name(name.to_owned()), whole));
                return Some(Expr::new(
                    ExprKind::Opaque(format!("`{name}`, which is not declared in sight")),
                    arguments,
                    whole,
                ));
            }
            return Some(Expr::new(
                ExprKind::Call(
                    if self.is_cpp && name == "swap" { "std::swap" } else { name }.to_owned(),
                ),
                arguments,
                whole,
            ));
        }
        let callee_expr = self.expr(callee);
        let vector =
            callee_expr.parts.first().filter(|own| own.variable().is_some() && self.is_cpp);
        match (vector, name.rsplit('.').next()) {
            (Some(vector), Some("data")) => Some(vector.clone()),
            (Some(_), Some("swap")) => Some(Expr::leaf(ExprKind::Call(name.to_owned()), whole)),
            (Some(_), Some("size")) => Some(Expr::leaf(ExprKind::Literal, whole)),
            _ => {
                arguments.push(callee_expr);
                Some(Expr::new(
                    ExprKind::Opaque("a call through a pointer or an object".to_owned()),
                    arguments,
                    whole,
                ))
            }
        }
    }

    pub(super) fn expr(&mut self, node: Node) -> Expr {
        self.deeper(node, |reader| {
            reader.known_expr(node).or_else(|| {
                let what =
                    format!("a construct that is not followed ({})", node.kind().replace('_', " "));
                Some(Expr::new(ExprKind::Opaque(what), reader.exprs(node), span(node)))
            })
        })
        .unwrap_or_else(|| {
            Expr::leaf(ExprKind::Opaque("code nested too deeply".to_owned()), span(node))
        })
    }

    fn known_expr(&mut self, node: Node) -> Option<Expr> {
        let (whole, text) = (span(node), self.text(node));
        let field = |name| node.child_by_field_name(name);
        let operator = || field("operator").map(|own| own.kind());
        let among =
            |known: &[&'static str]| known.iter().copied().find(|own| Some(*own) == operator());
        let number = |value| Expr::leaf(ExprKind::Integer(value), whole);
        let (kind, parts) = match node.kind() {
            "identifier" => match self.meaning(text) {
                ExprKind::Name(_) if self.unsure.contains_key(text) => {
                    return Some(self.unsure_macro(text, Vec::new(), whole));
                }
                kind => (kind, Vec::new()),
            },
            "number_literal" => {
                (integer(text).map_or(ExprKind::Literal, ExprKind::Integer), Vec::new())
            }
            "null" => (ExprKind::Name("NULL".to_owned()), Vec::new()),
            "string_literal" | "concatenated_string" | "char_literal" | "true" | "false" => {
                (ExprKind::Literal, Vec::new())
            }
            "sizeof_expression"
                if !text.contains("++") && !text.contains("--") && !text.contains('=') =>
            {
                (ExprKind::Operator("sizeof"), self.lengths_in(text, whole))
            }
            "parenthesized_expression" | "condition_clause" | "subscript_argument_list" => {
                let [inner] = children(node)[..] else { return None };
                return Some(Expr { span: whole, ..self.expr(inner) });
            }
            "binary_expression" | "unary_expression" => {
                (ExprKind::Operator(among(&OPERATORS)?), self.exprs(node))
            }
            "conditional_expression" => (ExprKind::Operator("?"), self.exprs(node)),
            "comma_expression" => (ExprKind::Operator(","), self.exprs(node)),
            "initializer_list" | "argument_list" => (ExprKind::Operator("{}"), self.exprs(node)),
            "assignment_expression" => (
                ExprKind::Assign(among(&ASSIGNMENTS)?),
                vec![self.expr(field("left")?), self.expr(field("right")?)],
            ),
            "update_expression" => (
                ExprKind::Assign(among(&ASSIGNMENTS)?),
                vec![self.expr(field("argument")?), number(1)],
            ),
            "subscript_expression" => (
                ExprKind::Index,
                vec![
                    self.expr(field("argument")?),
                    self.expr(field("index").or(field("indices"))?),
                ],
            ),
            "pointer_expression" if operator() == Some("&") => {
                (ExprKind::Address, vec![self.expr(field("argument")?)])
            }
            "pointer_expression" => {
                (ExprKind::Index, vec![self.expr(field("argument")?), number(0)])
            }
            "field_expression" => {
                let mut owner = self.expr(field("argument")?);
                if operator() == Some("->") {
                    owner = Expr::new(ExprKind::Index, vec![owner, number(0)], whole);
                }
                (ExprKind::Member, vec![owner])
            }
            "cast_expression" => {
                let described = field("type")?;
                // `(n) * x` and `(n) - 1` may be read as casts.
                if let Some(Meaning::Variable(id)) = self.look_up(self.text(described)) {
                    let (left, right) =
                        (Expr::leaf(ExprKind::Variable(*id), whole), field("value")?);
                    let what = "a variable in parentheses that reads as a cast".to_owned();
                    return Some(Expr::new(
                        ExprKind::Opaque(what),
                        vec![left, self.expr(right)],
                        whole,
                    ));
                }
                let ty = self.leading_type(described);
                let ty = self.declared(described.child_by_field_name("declarator"), &ty).ty;
                (ExprKind::Cast(Box::new(ty)), vec![self.expr(field("value")?)])
            }
            "new_expression" if field("placement").is_none() => {
                (ExprKind::Call("malloc".to_owned()), Vec::new())
            }
            "call_expression" => return self.call(node),
            _ => return None,
        };
        Some(Expr::new(kind, parts, whole))
    }
}
