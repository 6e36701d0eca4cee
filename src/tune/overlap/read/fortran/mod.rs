//! Free-form Fortran, read as the C that would do the same.

mod expressions;
mod statements;

use super::{MOST_DEPTH, children, fields, first_error, span, words};
use crate::tune::overlap::syntax::*;
use std::collections::{HashMap, HashSet};
use tree_sitter::Node;

struct Reader<'a> {
    source: &'a str,
    unit: Unit,
    names: HashMap<String, VariableId>,
    function: Option<usize>,
    dummies: Vec<String>,
    depth: usize,
}

pub fn read(root: Node, source: &str) -> Unit {
    let mut reader = Reader {
        source,
        unit: Unit::default(),
        names: HashMap::new(),
        function: None,
        dummies: Vec::new(),
        depth: 0,
    };
    reader.scope(root);
    let aliased = reader.aliased_names(root);
    for variable in &mut reader.unit.variables {
        variable.ty.is_volatile |= aliased.contains(&variable.name);
    }
    reader.unit.passes_by_reference = true;
    reader.unit
}

fn operator(name: &'static str, parts: Vec<Expr>, span: Span) -> Expr {
    Expr::new(ExprKind::Operator(name), parts, span)
}

fn number(value: i64, span: Span) -> Expr {
    Expr::leaf(ExprKind::Integer(value), span)
}

fn child<'t>(node: Node<'t>, kind: &str) -> Option<Node<'t>> {
    children(node).into_iter().find(|own| own.kind() == kind)
}

impl Reader<'_> {
    fn word(&self, node: Node) -> String {
        self.source.get(node.byte_range()).unwrap_or_default().to_lowercase()
    }

    /// Those that a statement other than their declaration makes volatile, or gives a second name.
    fn aliased_names(&self, root: Node) -> HashSet<String> {
        let (mut names, mut waiting) = (HashSet::new(), vec![root]);
        while let Some(node) = waiting.pop() {
            let is_aliasing = match node.kind() {
                "equivalence_statement" | "association" | "cray_pointer_declaration" => true,
                "variable_modification" => {
                    ["volatile", "pointer"].iter().any(|own| self.word(node).starts_with(own))
                }
                _ => false,
            };
            match is_aliasing {
                true => names.extend(words(&self.word(node)).map(str::to_owned)),
                false => waiting.extend(children(node)),
            }
        }
        names
    }

    /// Whether a buffer is passed where it lies. Any other is copied, and the copy ends with the call.
    fn is_contiguous(&self, buffer: Node) -> bool {
        let is_many = |own: &Node| {
            own.kind() == "array_literal" || own.kind() == "extent_specifier" || self.is_array(*own)
        };
        match (buffer.kind(), children(buffer).as_slice()) {
            ("derived_type_member_expression", [owner, ..]) => {
                !self.word(*owner).contains(':') && !self.is_array(*owner)
            }
            ("call_expression", [array, list]) => {
                let subscripts = children(*list);
                let mut partial = subscripts.iter().skip_while(|own| self.word(**own) == ":");
                let is_run = |own: &Node| match own.kind() {
                    "extent_specifier" => self.word(*own).matches(':').count() == 1,
                    _ => !is_many(own),
                };
                self.is_contiguous(*array)
                    && partial.next().is_none_or(is_run)
                    && !partial.any(is_many)
            }
            _ => true,
        }
    }

    /// A file, a module or a procedure. What a module declares stays in sight for the rest of the file.
    fn scope(&mut self, node: Node) {
        if !matches!(node.kind(), "program" | "subroutine" | "function" | "module_procedure") {
            self.depth += 1;
            for own in children(node)
                .into_iter()
                .filter(|own| own.kind() != "interface" && own.kind() != "derived_type_definition")
            {
                match own.kind() {
                    "variable_declaration" => self.declaration(own),
                    _ if self.depth < MOST_DEPTH => self.scope(own),
                    _ => {}
                }
            }
            self.depth -= 1;
            return;
        }
        let (outer, parts) = (self.names.clone(), children(node));
        let Some((heading, rest)) = parts.split_first() else { return };
        let name = child(*heading, "name")
            .filter(|_| node.kind() != "program")
            .map_or("main".to_owned(), |own| self.word(own));
        self.dummies = child(*heading, "parameters")
            .map(children)
            .unwrap_or_default()
            .into_iter()
            .map(|own| self.word(own))
            .collect();
        self.function = Some(self.unit.functions.len());
        let body = self.block(rest, span(node));
        let parameters = self.dummies.clone().iter().map(|name| self.variable(name)).collect();
        self.unit.add(Function {
            name,
            parameters,
            body,
            is_static: false,
            error: first_error(node),
        });
        self.function = None;
        child(node, "internal_procedures").into_iter().for_each(|own| self.scope(own));
        self.names = outer;
    }

    fn add(&mut self, name: &str, ty: Type, storage: Storage) -> VariableId {
        // Dummy arguments may not overlap if either is written.
        let variable = Variable {
            function: self.function,
            is_restrict: true,
            ..Variable::new(name, ty, storage)
        };
        self.names.insert(name.to_owned(), self.unit.variables.len());
        self.unit.variables.push(variable);
        self.unit.variables.len() - 1
    }

    /// One that is not declared here is a module's, or typed by its first letter.
    fn variable(&mut self, name: &str) -> VariableId {
        let base = if name.starts_with(|c| ('i'..='n').contains(&c)) {
            Base::Signed(ANY_DATATYPE)
        } else {
            Base::Opaque
        };
        self.names
            .get(name)
            .copied()
            .unwrap_or_else(|| self.add(name, Type::of(base), Storage::External))
    }

    /// The bounds on either side of a colon.
    fn bounds(&mut self, range: Node) -> [Option<Expr>; 2] {
        let colon = range
            .children(&mut range.walk())
            .find(|own| own.kind() == ":")
            .map_or(0, |own| own.start_byte());
        let (before, after): (Vec<_>, Vec<_>) =
            children(range).into_iter().partition(|own| own.start_byte() < colon);
        [before, after].map(|side| side.first().map(|own| self.expr(*own)))
    }

    /// Outermost first, as C has them. Lower bounds only shift every offset alike.
    fn dimensions(&mut self, list: Node) -> Vec<Layer> {
        let whole = span(list);
        let mut length = |own: Node| match own.kind() {
            "extent_specifier" => {
                let [low, high] = self.bounds(own);
                Some(operator(
                    "+",
                    vec![operator("-", vec![high?, low?], whole), number(1, whole)],
                    whole,
                ))
            }
            _ => Some(self.expr(own)),
        };
        children(list).into_iter().rev().map(|own| Layer::Array(length(own))).collect()
    }

    fn declaration(&mut self, node: Node) {
        let written =
            node.child_by_field_name("type").map(|own| self.word(own)).unwrap_or_default();
        let base = match written.split(|c: char| !c.is_alphabetic()).next() {
            Some("integer") => Base::Signed(ANY_DATATYPE),
            Some("real" | "double" | "doubleprecision" | "complex") => Base::Real(ANY_DATATYPE),
            Some("logical") => Base::Wrapping(ANY_DATATYPE),
            _ => Base::Opaque,
        };
        let attributes = fields(node, "attribute");
        let has = |reader: &Self, word: &str| {
            attributes.iter().any(|own| reader.word(*own).starts_with(word))
        };
        let shared = attributes
            .iter()
            .filter(|own| self.word(**own).starts_with("dimension"))
            .find_map(|own| child(*own, "argument_list"));
        for declarator in fields(node, "declarator") {
            let named = declarator.child_by_field_name("left").unwrap_or(declarator);
            let name = self.word(child(named, "identifier").unwrap_or(named));
            let layers =
                child(named, "size").or(shared).map(|own| self.dimensions(own)).unwrap_or_default();
            let is_volatile = has(self, "volatile") || has(self, "pointer");
            let ty = Type { layers, is_volatile, ..Type::of(base) };
            let id = self.add(
                &name,
                ty,
                if self.function.is_none() {
                    Storage::External
                } else if self.dummies.contains(&name) {
                    Storage::Parameter
                } else {
                    Storage::Automatic
                },
            );
            self.unit.variables[id].is_constant = has(self, "parameter");
            if let Some(value) = declarator.child_by_field_name("right").map(|own| self.expr(own)) {
                self.unit.initialisers.push(initialisation(id, value, span(declarator)));
            }
        }
    }
}
