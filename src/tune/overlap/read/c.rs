//! C and C++, from tree-sitter's tree to ours, with every name resolved in its scope.

use super::c_types::{Declared, either};
use super::macros::{Unsure, words};
use super::{MOST_DEPTH, children, fields, first_error, span};
use crate::tune::overlap::calls;
use crate::tune::overlap::syntax::*;
use std::collections::{BTreeSet, HashMap, HashSet};
use tree_sitter::Node;

const OPERATORS: [&str; 20] = [
    "+", "-", "*", "/", "%", "<", "<=", ">", ">=", "==", "!=", "&&", "||", "!", "~", "&", "|", "^",
    "<<", ">>",
];
const ASSIGNMENTS: [&str; 13] =
    ["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--"];

pub enum Meaning {
    Variable(VariableId),
    Type(Type),
}

struct Scope {
    names: HashMap<String, Meaning>,
    end: usize,
}

pub struct Reader<'a> {
    source: &'a str,
    pub(super) unsure: &'a Unsure,
    is_cpp: bool,
    unit: Unit,
    scopes: Vec<Scope>,
    function: Option<usize>,
    /// The functions that have been declared. Any other may be a macro of a header that is not read.
    prototypes: HashSet<&'a str>,
    /// How many scopes were open at the innermost `#if` of a function.
    conditional_scope: usize,
    /// Outside functions, and under an `#if` that depends on the build.
    is_conditional: bool,
    depth: usize,
    too_deep: Option<usize>,
}

pub fn read(root: Node, source: &str, unsure: &Unsure, is_cpp: bool) -> Unit {
    let mut reader = Reader {
        source,
        unsure,
        is_cpp,
        unit: Unit::default(),
        scopes: vec![Scope { names: HashMap::new(), end: usize::MAX }],
        function: None,
        prototypes: HashSet::new(),
        conditional_scope: 0,
        is_conditional: false,
        depth: 0,
        too_deep: None,
    };
    reader.unit.has_volatile = source.contains("volatile") || source.contains("_Atomic");
    reader.declare_build_settings();
    reader.top_level(root);
    reader.unit
}

fn integer(text: &str) -> Option<i64> {
    let digits = text.trim_end_matches(['l', 'L']);
    let is_octal = digits.trim_start_matches(['-', '+']).starts_with('0') && digits != "0";
    digits.parse().ok().filter(|_| !is_octal)
}

impl<'a> Reader<'a> {
    pub(super) fn text(&self, node: Node) -> &'a str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    pub(super) fn look_up(&self, name: &str) -> Option<&Meaning> {
        self.scopes.iter().rev().find_map(|scope| scope.names.get(name))
    }

    fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("the file's scope stays open")
    }

    fn within<T>(&mut self, node: Node, read: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.push(Scope { names: HashMap::new(), end: node.end_byte() });
        let result = read(self);
        self.scopes.pop();
        result
    }

    fn deeper<T>(&mut self, node: Node, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth >= MOST_DEPTH {
            self.too_deep = Some(node.start_byte());
            return None;
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    fn add(&mut self, variable: Variable) -> VariableId {
        let id = self.unit.variables.len();
        self.scope().names.insert(variable.name.clone(), Meaning::Variable(id));
        self.unit.variables.push(variable);
        id
    }

    fn add_constant(&mut self, name: &str, base: Base) -> VariableId {
        self.add(Variable {
            is_constant: true,
            ..Variable::new(name, Type::of(base), Storage::Static)
        })
    }

    /// A macro that is a number in every branch is a constant of unknown value.
    fn declare_build_settings(&mut self) {
        let mut settings: Vec<_> = self.unsure.iter().collect();
        settings.sort();
        for (name, bodies) in settings {
            let bare = || bodies.iter().map(|body| body.trim_matches(['(', ')']));
            if bare().all(|body| integer(body).is_some()) {
                self.add_constant(name, Base::Signed(""));
            } else if bare().all(|body| body.parse::<f64>().is_ok_and(f64::is_finite)) {
                self.add_constant(name, Base::Real(""));
            }
        }
    }

    /// Of an enumeration, a structure or a class.
    pub(super) fn definition(&mut self, node: Node) -> Type {
        let is_enum = node.kind() == "enum_specifier";
        match node.child_by_field_name("body") {
            Some(body) if is_enum => {
                children(body).into_iter().for_each(|own| self.enumerator(own))
            }
            Some(body) if self.is_cpp && self.function.is_none() => self.top_level(body),
            _ => {}
        }
        Type::of(if is_enum { Base::Wrapping("") } else { Base::Opaque })
    }

    /// Whether another build may have another declaration here, or none.
    fn depends_on_build(&self) -> bool {
        self.is_conditional && self.function.is_none()
            || self.conditional_scope == self.scopes.len()
    }

    fn enumerator(&mut self, node: Node) {
        let Some(name) = node.child_by_field_name("name") else { return };
        let value = node.child_by_field_name("value").map(|value| self.expr(value));
        let is_repeated = self.look_up(self.text(name)).is_some();
        let id = self.add_constant(self.text(name), Base::Signed("MPI_INT"));
        let value = value.filter(|_| !is_repeated && !self.depends_on_build());
        self.unit.initialisers.extend(value.map(|value| initialisation(id, value, span(node))));
    }

    fn top_level(&mut self, parent: Node) {
        let (members, others): (Vec<_>, Vec<_>) =
            children(parent).into_iter().partition(|own| own.kind() == "field_declaration");
        for node in members.into_iter().chain(others) {
            match node.kind() {
                "function_definition" => self.function(node),
                "declaration" | "field_declaration" | "type_definition" => {
                    drop(self.declaration(node))
                }
                "enum_specifier" | "struct_specifier" | "class_specifier" => {
                    drop(self.definition(node))
                }
                _ => drop(self.deeper(node, |reader| {
                    let before = reader.is_conditional;
                    reader.is_conditional |= node.kind().starts_with("preproc_");
                    reader.top_level(node);
                    reader.is_conditional = before;
                    Some(())
                })),
            }
        }
    }

    fn function(&mut self, node: Node) {
        let returned = self.leading_type(node);
        let own = self.declared(node.child_by_field_name("declarator"), &returned);
        let Some(body) = node.child_by_field_name("body") else { return };
        self.prototypes.extend(own.name.map(|name| self.text(name)));
        self.function = Some(self.unit.functions.len());
        let (parameters, body) = self.within(node, |reader| {
            let listed = own.parameters.map(children).unwrap_or_default();
            let parameters = listed
                .into_iter()
                .filter(|own| reader.source.get(own.byte_range()) != Some("void"));
            let parameters: Vec<_> = parameters.collect();
            (parameters.into_iter().map(|own| reader.parameter(own)).collect(), reader.stmt(body))
        });
        self.function = None;
        let name = own.name.map_or("", |name| self.text(name)).to_owned();
        let error = first_error(node).or(self.too_deep.take());
        let is_static = self.has_word(node, &["static"]);
        self.unit.add(Function { name: name.clone(), parameters, body, is_static, error });
        if self.is_conditional {
            // It may be a stub for one that another build links to.
            self.unit.doubt_definition(name);
        }
    }

    fn variable(&mut self, own: &Declared, storage: Storage, at: usize) -> Variable {
        let name = own.name.map_or("", |name| self.text(name));
        Variable {
            function: self.function,
            scope: Span { start: at, end: self.scope().end },
            is_restrict: own.is_restrict,
            ..Variable::new(name, own.ty.clone(), storage)
        }
    }

    fn parameter(&mut self, node: Node) -> VariableId {
        let ty = self.leading_type(node);
        let in_old_style = (node.kind() == "identifier").then_some(node);
        let mut own = self.declared(node.child_by_field_name("declarator").or(in_old_style), &ty);
        if let Some(first) = own.ty.layers.first_mut() {
            *first = Layer::Pointer;
        }
        let variable = self.variable(&own, Storage::Parameter, node.start_byte());
        self.add(variable)
    }

    /// A name that its scope already has is the same variable, and is known no better than before.
    fn declare(&mut self, mut variable: Variable) -> VariableId {
        // Whether it hides another variable depends on the build.
        let is_conditional = self.conditional_scope == self.scopes.len();
        let hides = self.look_up(&variable.name).is_some();
        let is_renamed = self.unsure.contains_key(&variable.name);
        let is_redeclared = variable.storage == Storage::External && self.function.is_some();
        variable.ty.is_volatile |= is_renamed || is_redeclared || is_conditional && hides;
        if let Some(Meaning::Variable(hidden)) =
            self.look_up(&variable.name).filter(|_| variable.ty.is_volatile)
        {
            let hidden = *hidden;
            self.unit.variables[hidden].ty.is_volatile = true;
        }
        let Some(&Meaning::Variable(id)) = self.scope().names.get(&variable.name) else {
            return self.add(variable);
        };
        let earlier = &mut self.unit.variables[id];
        let shape = |ty: &Type| (ty.base, ty.is_pointer(), ty.layers.len());
        if shape(&earlier.ty) != shape(&variable.ty) || variable.ty.layers.len() > 1 {
            earlier.ty = either(&earlier.ty, &variable.ty);
        }
        earlier.is_constant &= variable.is_constant;
        earlier.is_restrict &= variable.is_restrict;
        if variable.storage == Storage::External {
            earlier.storage = Storage::External;
        }
        id
    }

    fn type_definition(&mut self, own: Declared) {
        let name = own.name.map_or("", |name| self.text(name));
        let ty = match self.look_up(name) {
            Some(Meaning::Type(earlier)) => either(earlier, &own.ty),
            // Its length is fixed here, and not where the type is used.
            _ if self.function.is_some() && !own.ty.layers.is_empty() => Type::of(Base::Opaque),
            _ => own.ty,
        };
        self.scope().names.insert(name.to_owned(), Meaning::Type(ty));
    }

    fn declaration(&mut self, node: Node) -> Stmt {
        let ty = self.leading_type(node);
        let storage = match self.function {
            _ if self.has_word(node, &["static"]) => Storage::Static,
            Some(_) if !self.has_word(node, &["extern"]) => Storage::Automatic,
            _ => Storage::External,
        };
        let (mut ids, mut exprs, declarators) =
            (Vec::new(), Vec::new(), fields(node, "declarator"));
        let has_attribute = children(node).iter().any(|own| own.kind().starts_with("attribute"));
        for declarator in &declarators {
            let mut own = self.declared(Some(*declarator), &ty);
            if node.kind() == "type_definition" {
                self.type_definition(own);
                continue;
            }
            if own.parameters.is_some() && self.function.is_some() && self.is_cpp {
                // `vector<double> u(n)` reads as a function's declaration.
                own.ty = ty.clone();
            } else if own.parameters.is_some() {
                self.prototypes.extend(own.name.map(|name| self.text(name)));
                continue;
            }
            own.ty.is_volatile |= has_attribute;
            let id = {
                let variable = Variable {
                    is_constant: own.ty.layers.is_empty()
                        && self.has_word(node, &["const", "constexpr"]),
                    lone_declaration: (declarators.len() == 1 && own.value.is_none())
                        .then(|| span(node)),
                    ..self.variable(&own, storage, declarator.start_byte())
                };
                self.declare(variable)
            };
            ids.push(id);
            exprs.extend(own.ty.lengths().cloned());
            if let Some(value) = own.value.map(|value| self.expr(value)) {
                let is_unsure =
                    storage != Storage::Automatic && own.ty.is_signed() && self.depends_on_build();
                let unsure = ExprKind::Opaque("a value that depends on the build".to_owned());
                let value = if is_unsure {
                    Expr::new(unsure, vec![value], span(*declarator))
                } else {
                    value
                };
                let list = if storage == Storage::Automatic {
                    &mut exprs
                } else {
                    &mut self.unit.initialisers
                };
                list.push(initialisation(id, value, span(*declarator)));
            }
        }
        let is_plain = storage == Storage::Automatic && node.kind() == "declaration";
        let kind = if is_plain {
            StmtKind::Declaration(ids)
        } else {
            StmtKind::Opaque("a static or type declaration")
        };
        Stmt::new(kind, exprs, Vec::new(), span(node))
    }

    /// A directive is taken to govern the statement after it.
    fn statements(&mut self, parent: Node) -> Vec<Stmt> {
        let (mut all, mut lead, mut last_row) =
            (Vec::<Stmt>::new(), None, parent.start_position().row);
        for node in parent.named_children(&mut parent.walk()) {
            let starts_line = node.start_position().row > last_row;
            last_row = node.end_position().row;
            if node.kind() == "comment" {
                lead = lead.or(starts_line.then(|| node.start_byte()));
                continue;
            }
            let mut stmt = self.stmt(node);
            stmt.lead = lead.take().unwrap_or(stmt.lead);
            let mut last = all.last_mut().filter(|own| matches!(own.kind, StmtKind::Opaque(_)));
            match last.take_if(|own| ends_in_directive(own)) {
                Some(directive) => {
                    directive.span.end = stmt.span.end;
                    directive.kind = StmtKind::Opaque(PRAGMA);
                    directive.children.push(stmt);
                }
                None => all.push(stmt),
            }
        }
        all
    }

    fn stmt(&mut self, node: Node) -> Stmt {
        let (kind, exprs, children) = self
            .deeper(node, |reader| reader.stmt_parts(node))
            .unwrap_or((StmtKind::Opaque("code that does not parse"), Vec::new(), Vec::new()));
        Stmt::new(kind, exprs, children, span(node))
    }

    fn stmt_parts(&mut self, node: Node) -> Option<(StmtKind, Vec<Expr>, Vec<Stmt>)> {
        let field = |name| node.child_by_field_name(name);
        let plain = |kind| Some((kind, Vec::new(), Vec::new()));
        match node.kind() {
            "compound_statement" => {
                Some((StmtKind::Block, Vec::new(), self.within(node, |own| own.statements(node))))
            }
            "expression_statement" => Some((StmtKind::Expression, self.exprs(node), Vec::new())),
            "return_statement" => Some((StmtKind::Return, self.exprs(node), Vec::new())),
            "declaration" | "type_definition" => {
                let own = self.declaration(node);
                Some((own.kind, own.exprs, Vec::new()))
            }
            "if_statement" => {
                let other = field("alternative").and_then(|own| children(own).pop());
                let (test, branches) =
                    (self.expr(field("condition")?), [field("consequence"), other]);
                Some((
                    StmtKind::If,
                    vec![test],
                    branches.into_iter().flatten().map(|own| self.stmt(own)).collect(),
                ))
            }
            "for_statement" => self.within(node, |reader| {
                let start = match field("initializer") {
                    Some(own) if own.kind() == "declaration" => reader.stmt(own),
                    own => {
                        let exprs = own.map(|own| reader.expr(own)).into_iter().collect();
                        Stmt::new(
                            StmtKind::Expression,
                            exprs,
                            Vec::new(),
                            span(own.unwrap_or(node)),
                        )
                    }
                };
                let absent = Expr::leaf(ExprKind::Literal, span(node));
                let exprs = ["condition", "update"]
                    .map(|name| field(name).map_or(absent.clone(), |own| reader.expr(own)));
                Some((StmtKind::For, exprs.into(), vec![start, reader.stmt(field("body")?)]))
            }),
            "while_statement" | "do_statement" => Some((
                StmtKind::While,
                vec![self.expr(field("condition")?)],
                vec![self.stmt(field("body")?)],
            )),
            "break_statement" => plain(StmtKind::Break),
            "continue_statement" => plain(StmtKind::Continue),
            "goto_statement" => plain(StmtKind::Goto),
            "preproc_call" => plain(StmtKind::Opaque(PRAGMA)),
            "enum_specifier" => {
                self.definition(node);
                plain(StmtKind::Opaque("a type declaration"))
            }
            kind if kind.starts_with("preproc_") => {
                let outer = std::mem::replace(&mut self.conditional_scope, self.scopes.len());
                let branches = self.statements(node);
                self.conditional_scope = outer;
                Some((StmtKind::Opaque("a preprocessor branch"), Vec::new(), branches))
            }
            kind @ ("switch_statement"
            | "case_statement"
            | "labeled_statement"
            | "for_range_loop"
            | "try_statement"
            | "catch_clause"
            | "attributed_statement") => {
                let what = match kind {
                    "switch_statement" => "a switch",
                    "case_statement" | "labeled_statement" => "a label",
                    _ => "a kind of statement that is not followed",
                };
                Some((StmtKind::Opaque(what), Vec::new(), self.statements(node)))
            }
            _ => Some((
                StmtKind::Opaque("a kind of statement that is not followed"),
                vec![self.expr(node)],
                Vec::new(),
            )),
        }
    }

    fn exprs(&mut self, parent: Node) -> Vec<Expr> {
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

/// Also where an `#if` holds the directive.
fn ends_in_directive(stmt: &Stmt) -> bool {
    match (&stmt.kind, stmt.children.last()) {
        (StmtKind::Opaque(what), None) => *what == PRAGMA,
        (StmtKind::Opaque(_), Some(last)) => ends_in_directive(last),
        _ => false,
    }
}

pub fn initialisation(id: VariableId, value: Expr, span: Span) -> Expr {
    Expr::new(
        ExprKind::Assign(INITIALISE),
        vec![Expr::leaf(ExprKind::Variable(id), span), value],
        span,
    )
}
