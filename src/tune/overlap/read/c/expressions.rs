//! Expressions. One that is not understood keeps every name that it may use.

use super::{Meaning, Reader, integer};
use crate::tune::overlap::calls;
use crate::tune::overlap::read::{children, span, words};
use crate::tune::overlap::syntax::*;
use tree_sitter::Node;

const OPERATORS: [&str; 20] = [
    "+", "-", "*", "/", "%", "<", "<=", ">", ">=", "==", "!=", "&&", "||", "!", "~", "&", "|", "^",
    "<<", ">>",
];
const ASSIGNMENTS: [&str; 13] =
    ["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--"];
const UNSURE_CAST: &str = "parentheses that may or may not be a cast";

impl Reader<'_> {
    pub(super) fn exprs(&mut self, parent: Node) -> Vec<Expr> {
        children(parent).into_iter().map(|node| self.expr(node)).collect()
    }

    /// The variables in its clauses, also through macros, but for those that it only makes private.
    pub(super) fn read_by_pragma(&self, node: Node) -> Vec<Expr> {
        let clauses = self.text(node).split(')').map(|clause| match clause.rsplit_once('(') {
            Some((before, _)) if words(before).next_back() == Some("private") => before,
            _ => clause,
        });
        let named = clauses
            .flat_map(words)
            .flat_map(|word| self.unsure_macro(word, Vec::new(), span(node)).parts);
        named.filter(|own| own.variable().is_some()).collect()
    }

    /// What a size may depend on, as an array's length need not be a constant. `None` unless the
    /// operand has only names, and subscripts that are worked out from plain numbers.
    fn lengths_in(&self, operand: &str, span: Span) -> Option<Vec<Expr>> {
        let is_call = |(at, _)| {
            let before = operand[..at].trim_end();
            words(before).next_back().is_some_and(|own| own != "sizeof" && before.ends_with(own))
                && !operand[at + 1..].trim_start().starts_with('*')
        };
        let has_effect = ["++", "--", "=", "{"].iter().any(|own| operand.contains(own))
            || operand.match_indices('(').any(is_call)
            || words(operand).any(|own| self.prototypes.contains(own));
        (!has_effect).then_some(())?;
        let type_of = |word| match self.look_up(word) {
            Some(Meaning::Variable(id)) => Some(&self.unit.variables[*id].ty),
            _ => None,
        };
        let mut lengths: Vec<_> =
            words(operand).filter_map(type_of).flat_map(Type::lengths).cloned().collect();
        let subscripts = operand.split_once('[').map_or("", |own| own.1);
        for word in words(subscripts).filter(|own| integer(own).is_none()) {
            type_of(word).filter(|ty| ty.layers.is_empty() && ty.base != Base::Opaque)?;
            lengths.push(Expr::leaf(self.meaning(word), span));
        }
        Some(lengths)
    }

    /// The parser does not know what names mean, so it may take `(a[i]) - 1` for a cast.
    fn cast(&mut self, node: Node) -> Option<Expr> {
        let (described, value) =
            (node.child_by_field_name("type")?, node.child_by_field_name("value")?);
        let written = self.text(described);
        let is_cast = self.names_a_type(described.child_by_field_name("type")?)
            || written.ends_with('*')
            || self.text(value).starts_with(|c: char| c.is_alphanumeric() || "_!~".contains(c));
        (is_cast && !written.contains('{')).then_some(())?;
        let ty = self.leading_type(described);
        let ty = self.declared(described.child_by_field_name("declarator"), &ty).ty;
        let has_effect = |own: &Expr| {
            matches!(own.kind, ExprKind::Assign(_) | ExprKind::Call(_) | ExprKind::Opaque(_))
        };
        ty.lengths().all(|own| !own.any(&has_effect)).then_some(())?;
        Some(Expr::new(ExprKind::Cast(Box::new(ty)), vec![self.expr(value)], span(node)))
    }

    pub(super) fn meaning(&self, name: &str) -> ExprKind {
        match self.look_up(name) {
            Some(Meaning::Variable(id)) => ExprKind::Variable(*id),
            _ => ExprKind::Name(name.to_owned()),
        }
    }

    fn call(&mut self, node: Node) -> Option<Expr> {
        let (callee, whole) = (node.child_by_field_name("function")?, span(node));
        let mut arguments = self.exprs(node.child_by_field_name("arguments")?);
        let name = self.text(callee).trim_start_matches("std::").trim_start_matches("::");
        if name == "_Pragma" {
            arguments.extend(self.read_by_pragma(node));
        }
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
            (Some(vector), Some("data")) => {
                let first = vec![vector.clone(), Expr::leaf(ExprKind::Integer(0), whole)];
                let first = Expr::new(ExprKind::Index, first, whole);
                Some(Expr::new(ExprKind::Address, vec![first], whole))
            }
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
                let what = match node.kind() {
                    "cast_expression" => UNSURE_CAST.to_owned(),
                    kind => {
                        format!("a construct that is not followed ({})", kind.replace('_', " "))
                    }
                };
                Some(Expr::new(ExprKind::Opaque(what), reader.exprs(node), span(node)))
            })
        })
        .unwrap_or_else(|| {
            Expr::leaf(ExprKind::Opaque("code nested too deeply".to_owned()), span(node))
        })
    }

    fn known_expr(&mut self, node: Node) -> Option<Expr> {
        let (whole, text) = (span(node), self.text(node));
        if let Some(name) = self.macro_in_unread_part(node) {
            let parts = self.exprs(node);
            return Some(self.unsure_macro(name, parts, whole));
        }
        let field = |name| node.child_by_field_name(name);
        let operator = || field("operator").map(|own| own.kind());
        let among =
            |known: &[&'static str]| known.iter().copied().find(|own| Some(*own) == operator());
        let number = |value| Expr::leaf(ExprKind::Integer(value), whole);
        let is_constant = matches!(node.kind(), "null" | "true" | "false");
        let (kind, parts) = match if is_constant && self.renaming.contains(text) {
            "identifier"
        } else {
            node.kind()
        } {
            // A type is met only in what is not understood, where it may be a misread variable.
            "identifier" | "type_identifier" | "primitive_type" => match self.meaning(text) {
                ExprKind::Variable(id) if id < self.settings || !self.renaming.contains(text) => {
                    (ExprKind::Variable(id), Vec::new())
                }
                _ if self.unsure.contains_key(text) => {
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
            "sizeof_expression" => (ExprKind::Operator("sizeof"), self.lengths_in(text, whole)?),
            "enumerator" => {
                self.enumerator(node);
                return None;
            }
            "parenthesized_expression" | "condition_clause" | "subscript_argument_list" => {
                let [inner] = children(node)[..] else { return None };
                return Some(Expr { span: whole, ..self.expr(inner) });
            }
            "binary_expression" | "unary_expression" => {
                let (operator, parts) = (among(&OPERATORS)?, self.exprs(node));
                let in_left =
                    |test: fn(&Expr) -> bool| parts.first().is_some_and(|own| own.any(&test));
                let doubt = match operator {
                    "<<" | ">>"
                        if self.is_cpp && in_left(|own| matches!(own.kind, ExprKind::Member)) =>
                    {
                        Some("a shift of what may be a stream")
                    }
                    // `(type) &x` may be read as two operands, and the address be missed.
                    "&" if in_left(|own| own.name().is_some()) => Some(UNSURE_CAST),
                    _ => None,
                };
                (
                    doubt.map_or(ExprKind::Operator(operator), |own| {
                        ExprKind::Opaque(own.to_owned())
                    }),
                    parts,
                )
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
            "cast_expression" => return self.cast(node),
            "new_expression" if field("placement").is_none() => {
                (ExprKind::Call("malloc".to_owned()), Vec::new())
            }
            "call_expression" => return self.call(node),
            _ => return None,
        };
        Some(Expr::new(kind, parts, whole))
    }
}
