//! C and C++, from tree-sitter's tree to ours. This file has the scopes, and what is declared in them.

mod expressions;
mod misread;
mod statements;
mod types;
mod unsure;

use super::macros::Unsure;
use super::skim::{gives_alias, mentions_weak};
use super::{MOST_DEPTH, Text, children, fields, first_error, span, words};
use crate::tune::overlap::calls;
use crate::tune::overlap::syntax::*;
use std::collections::{BTreeSet, HashMap, HashSet};
use tree_sitter::Node;
use types::{Declared, either};

const INLINE: [&str; 3] = ["inline", "__inline", "__inline__"];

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
    unsure: &'a Unsure,
    /// The macros that may stand for something else wherever their name is written.
    renaming: &'a BTreeSet<String>,
    /// The first so many variables stand for the macros that are numbers.
    settings: usize,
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
    /// Some function may be weak, and give way to another file's.
    has_weak: bool,
    has_alias: bool,
    /// A pragma may give a macro an earlier meaning, which its expansion has not followed.
    restores_macros: bool,
    depth: usize,
    /// Where the function is nested too deeply, or parses as what it may not be.
    misread: Option<usize>,
}

fn integer(text: &str) -> Option<i64> {
    let digits = text.trim_end_matches(['l', 'L']);
    let is_octal = digits.trim_start_matches(['-', '+']).starts_with('0') && digits != "0";
    digits.parse().ok().filter(|_| !is_octal)
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a Text, unsure: &'a Unsure, is_cpp: bool) -> Self {
        let source = &text.expanded;
        let anywhere =
            |test: fn(&str) -> bool| test(source) || unsure.values().flatten().any(|own| test(own));
        let mut reader = Self {
            source,
            unsure,
            renaming: &text.macros_without_parameters,
            settings: 0,
            is_cpp,
            unit: Unit::default(),
            scopes: vec![Scope { names: HashMap::new(), end: usize::MAX }],
            function: None,
            prototypes: HashSet::new(),
            conditional_scope: 0,
            is_conditional: false,
            has_weak: anywhere(mentions_weak),
            has_alias: anywhere(gives_alias),
            restores_macros: anywhere(|text| text.contains("pop_macro")),
            depth: 0,
            misread: None,
        };
        reader.unit.has_volatile = source.contains("volatile") || source.contains("_Atomic");
        reader.unit.has_classes = is_cpp;
        reader.declare_build_settings();
        reader
    }

    pub fn finish(mut self) -> Unit {
        self.doubt_renamed();
        // A library's headers are not read, so what is declared in sight is the program's own.
        for name in self.prototypes {
            if calls::is_standard(name) && !self.unit.defines(name) {
                self.unit.doubt_definition(name.to_owned());
            }
        }
        self.unit
    }

    fn text(&self, node: Node) -> &'a str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    fn look_up(&self, name: &str) -> Option<&Meaning> {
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
            self.misread = Some(node.start_byte());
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
            let base = if bare().all(|body| integer(body).is_some()) {
                Base::Signed("")
            } else if bare().all(|body| body.parse::<f64>().is_ok_and(f64::is_finite)) {
                Base::Real("")
            } else {
                continue;
            };
            self.add_constant(name, base);
            self.settings += 1;
        }
    }

    /// Of an enumeration, a structure or a class.
    fn definition(&mut self, node: Node) -> Type {
        let is_enum = node.kind() == "enum_specifier";
        match node.child_by_field_name("body") {
            Some(body) if self.is_cpp && self.function.is_none() && !is_enum => {
                self.top_level(body)
            }
            _ => self.enumerators_in(node),
        }
        Type::of(if is_enum { Base::Wrapping("") } else { Base::Opaque })
    }

    /// Whether another build may have another declaration here, or none.
    fn depends_on_build(&self) -> bool {
        self.is_conditional && self.function.is_none()
            || self.conditional_scope == self.scopes.len()
    }

    /// However deep in a type they are, they belong to the scope around it.
    fn enumerators_in(&mut self, ty: Node) {
        let mut waiting = Vec::from_iter(self.text(ty).contains("enum").then_some(ty));
        while let Some(node) = waiting.pop() {
            match node.kind() {
                "enumerator" => self.enumerator(node),
                _ => waiting.extend(children(node).into_iter().rev()),
            }
        }
    }

    fn enumerator(&mut self, node: Node) {
        let Some(name) = node.child_by_field_name("name") else { return };
        let value = node.child_by_field_name("value").map(|value| self.expr(value));
        if self.function.is_some() && self.renaming.contains(self.text(name)) {
            self.misread.get_or_insert(node.start_byte());
        }
        let is_repeated = self.look_up(self.text(name)).is_some();
        let id = self.add_constant(self.text(name), Base::Signed("MPI_INT"));
        let value = value.filter(|_| !is_repeated && !self.depends_on_build());
        self.unit.initialisers.extend(value.map(|value| initialisation(id, value, span(node))));
    }

    pub fn top_level(&mut self, parent: Node) {
        let (members, others): (Vec<_>, Vec<_>) =
            children(parent).into_iter().partition(|own| own.kind() == "field_declaration");
        for node in members.into_iter().chain(others) {
            let hidden = self.code_outside_functions(node);
            self.unit.initialisers.extend(hidden);
            match node.kind() {
                "function_definition" => self.function(node),
                "declaration" | "field_declaration" | "type_definition" => {
                    drop(self.declaration(node))
                }
                "enum_specifier" | "struct_specifier" | "class_specifier" | "union_specifier" => {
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

    /// Whether only this file can name what it declares. A test's build may define `static` away,
    /// and an alias gives a second name.
    fn is_private(&self, node: Node) -> bool {
        self.has_word(node, &["static"]) && !self.renaming.contains("static") && !self.has_alias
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
            let (parameters, mut exprs): (Vec<_>, _) = (parameters.collect(), Vec::new());
            let ids: Vec<_> =
                parameters.into_iter().map(|own| reader.parameter(own, &mut exprs)).collect();
            (ids, Stmt { exprs, ..reader.stmt(body) })
        });
        self.function = None;
        let name = own.name.map_or("", |name| self.text(name)).to_owned();
        let is_unclear = self.is_unclear_function(node, &own);
        let error =
            first_error(node).or(self.misread.take()).or(is_unclear.then(|| node.start_byte()));
        let is_static = self.is_private(node);
        self.unit.add(Function { name: name.clone(), parameters, body, is_static, error });
        let may_give_way = self.has_weak || !self.is_cpp && self.has_word(node, &INLINE);
        // The program may be linked to another of that name.
        if self.is_conditional || may_give_way && !is_static && name != "main" {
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

    fn parameter(&mut self, node: Node, lengths: &mut Vec<Expr>) -> VariableId {
        let ty = self.leading_type(node);
        let in_old_style = (node.kind() == "identifier").then_some(node);
        let mut own = self.declared(node.child_by_field_name("declarator").or(in_old_style), &ty);
        self.check_declared(node, &own);
        lengths.extend(own.ty.lengths().cloned());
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
        let is_renamed = self.renaming.contains(&variable.name);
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

    fn names_in(&self, node: Node) -> Vec<Expr> {
        words(self.text(node)).map(|word| Expr::leaf(self.meaning(word), span(node))).collect()
    }

    fn declaration(&mut self, node: Node) -> Stmt {
        let ty = self.leading_type(node);
        let storage = match self.function {
            None if self.is_private(node) => Storage::Static,
            Some(_) if self.has_word(node, &["static"]) => Storage::Static,
            Some(_) if !self.has_word(node, &["extern"]) => Storage::Automatic,
            _ => Storage::External,
        };
        let (mut ids, mut exprs, declarators) =
            (Vec::new(), Vec::new(), fields(node, "declarator"));
        let has_attribute = children(node)
            .iter()
            .any(|own| own.kind().starts_with("attribute") || own.kind() == "gnu_asm_expression");
        // A structure's lengths and what `typeof` is given may be evaluated, and `a * b;` is no declaration.
        let unread = node.child_by_field_name("type").filter(|own| {
            let written = self.text(*own);
            self.function.is_some()
                && (written.contains(['{', '('])
                    || matches!(self.look_up(written), Some(Meaning::Variable(_))))
        });
        exprs.extend(unread.map(|own| {
            let what = ExprKind::Opaque("a type that is not followed".to_owned());
            Expr::new(what, self.names_in(own), span(own))
        }));
        for declarator in &declarators {
            let mut own = self.declared(Some(*declarator), &ty);
            self.check_declared(node, &own);
            if node.kind() == "type_definition" {
                exprs.extend(own.ty.lengths().cloned());
                if has_attribute {
                    // As `vector_size` does, it may change the size.
                    own.ty.base = Base::Opaque;
                }
                self.type_definition(own);
                continue;
            }
            if let Some(given) = own.parameters.filter(|_| self.function.is_some() && self.is_cpp) {
                // `vector<double> u(n)` reads as a function's declaration.
                exprs.extend(self.names_in(given));
                own.ty = ty.clone();
            } else if own.parameters.is_some() {
                if own.value.is_some() {
                    // No function has a value, so a macro writes the name, as in `void *F77(hook) = step;`.
                    let name = own.name.map_or("", |name| self.text(name));
                    let named =
                        self.unsure_macro(name, self.names_in(*declarator), span(*declarator));
                    self.unit.initialisers.push(named);
                }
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
        let is_plain = storage == Storage::Automatic && ids.len() == declarators.len();
        let kind =
            if is_plain { StmtKind::Declaration(ids) } else { StmtKind::Opaque(OTHER_DECLARATION) };
        Stmt::new(kind, exprs, Vec::new(), span(node))
    }
}
