//! Free-form Fortran, read as the C that would do the same.

use super::{MOST_DEPTH, children, fields, first_error, span, words};
use crate::tune::overlap::calls::{self, Signature};
use crate::tune::overlap::syntax::*;
use std::collections::{HashMap, HashSet};
use tree_sitter::Node;

const ELEMENTAL: [&str; 14] = [
    "max", "min", "mod", "modulo", "real", "dble", "int", "nint", "sign", "merge", "size", "sum",
    "maxval", "minval",
];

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

    fn block(&mut self, nodes: &[Node], whole: Span) -> Stmt {
        let statements = nodes.iter().filter_map(|node| self.stmt(*node)).collect();
        Stmt::new(StmtKind::Block, Vec::new(), statements, whole)
    }

    fn branches(&mut self, node: Node, later: &[Node]) -> Option<Stmt> {
        let is_clause = |own: &Node| matches!(own.kind(), "elseif_clause" | "else_clause");
        let (clauses, mut own): (Vec<_>, Vec<_>) = children(node).into_iter().partition(is_clause);
        if node.kind() == "else_clause" {
            return Some(self.block(&own, span(node)));
        }
        let test = own.remove(own.iter().position(|own| own.kind() == "parenthesized_expression")?);
        let (test, mut branches) = (self.expr(test), vec![self.block(&own, span(node))]);
        if let Some((next, rest)) =
            [&clauses, later].concat().split_first().filter(|_| later.len() < MOST_DEPTH)
        {
            branches.extend(self.branches(*next, rest));
        }
        let end = branches.iter().map(|own| own.span.end).max()?;
        Some(Stmt::new(StmtKind::If, vec![test], branches, Span { start: node.start_byte(), end }))
    }

    fn do_loop(&mut self, node: Node) -> Option<Stmt> {
        let (heading, whole) = (child(node, "do_statement")?, span(node));
        let inside: Vec<_> = children(node).into_iter().filter(|own| *own != heading).collect();
        let Some(control) = child(heading, "loop_control_expression") else {
            let test = child(heading, "while_statement").and_then(|own| own.named_child(0));
            let endless = match self.word(heading).contains('(') {
                true => ExprKind::Opaque("a kind of `do` that is not followed".to_owned()),
                false => ExprKind::Integer(1),
            };
            let test = test.map_or(Expr::leaf(endless, whole), |own| self.expr(own));
            return Some(Stmt::new(
                StmtKind::While,
                vec![test],
                vec![self.block(&inside, whole)],
                whole,
            ));
        };
        let (at, mut parts) = (
            span(control),
            children(control).into_iter().map(|own| self.expr(own)).collect::<Vec<_>>().into_iter(),
        );
        let (counter, start, limit, step) =
            (parts.next()?, parts.next()?, parts.next()?, parts.next().unwrap_or(number(1, at)));
        let assign = |operator, value| {
            Expr::new(ExprKind::Assign(operator), vec![counter.clone(), value], at)
        };
        let opening = Stmt::new(StmtKind::Expression, vec![assign("=", start)], Vec::new(), at);
        let exprs = vec![operator("<=", vec![counter.clone(), limit], at), assign("+=", step)];
        Some(Stmt::new(
            StmtKind::For,
            exprs,
            vec![opening, self.block(&inside, Span { start: at.end, ..whole })],
            whole,
        ))
    }

    fn call(&mut self, node: Node) -> Option<Expr> {
        let name = self.word(node.child_by_field_name("subroutine")?);
        let signature = Signature::named(&name);
        let name = match (signature, name.strip_prefix("mpi_")) {
            (Some(own), _) => own.name.to_owned(),
            (_, Some(rest)) => format!("MPI_{}{}", rest.get(..1)?.to_uppercase(), &rest[1..]),
            _ => name,
        };
        let mut given = child(node, "argument_list").map(children).unwrap_or_default();
        // The error code, which `mpi_f08` lets one leave out.
        if name.starts_with("MPI_") && signature.is_none_or(|own| given.len() > own.roles.len()) {
            given.pop();
        }
        let count = given.len();
        let mut argument = |(place, own): (usize, Node)| {
            let is_output = !name.starts_with("MPI_Type_") && !name.starts_with("MPI_Comm_")
                || place + 1 == count;
            let role = signature.and_then(|own| own.roles.chars().nth(place));
            let is_place = matches!(
                own.kind(),
                "identifier" | "call_expression" | "derived_type_member_expression"
            );
            if !is_place || !role.map_or(is_output, |role| "rwsq".contains(role)) {
                return self.expr(own);
            }
            if role.is_some() && !self.is_contiguous(own) {
                let what = "the copy of a section that is not contiguous".to_owned();
                return Expr::new(ExprKind::Opaque(what), vec![self.place(own, false)], span(own));
            }
            match self.place(own, role.is_some()) {
                constant if constant.name().is_some() => constant,
                place => Expr::new(ExprKind::Address, vec![place], span(own)),
            }
        };
        let arguments = given.into_iter().enumerate().map(&mut argument).collect();
        Some(Expr::new(ExprKind::Call(name), arguments, span(node)))
    }

    fn allocation(&mut self, node: Node) {
        for (name, size) in children(node)
            .into_iter()
            .filter_map(|own| child(own, "identifier").zip(child(own, "size")))
        {
            let (id, layers) = (self.variable(&self.word(name)), self.dimensions(size));
            self.unit.variables[id].ty.layers = layers;
        }
    }

    fn stmt(&mut self, node: Node) -> Option<Stmt> {
        let plain = |kind, exprs| Some(Stmt::new(kind, exprs, Vec::new(), span(node)));
        let is_silent = |kind: &str| {
            kind.starts_with("end_")
                || kind.starts_with("block_label")
                || [
                    "use_statement",
                    "implicit_statement",
                    "include_statement",
                    "internal_procedures",
                    "interface",
                    "statement_label",
                    "derived_type_definition",
                ]
                .contains(&kind)
        };
        self.depth += 1;
        let stmt = match node.kind() {
            _ if self.depth > MOST_DEPTH => {
                plain(StmtKind::Opaque("code nested too deeply"), Vec::new())
            }
            kind if is_silent(kind) => None,
            "variable_declaration" => {
                self.declaration(node);
                None
            }
            "assignment_statement" => {
                let sides = children(node).into_iter().enumerate().map(|(side, own)| {
                    if side == 0 { self.place(own, false) } else { self.expr(own) }
                });
                let sides: Vec<_> = sides.collect();
                let is_whole = sides.len() == 2;
                let stmt = plain(
                    StmtKind::Expression,
                    vec![Expr::new(ExprKind::Assign("="), sides, span(node))],
                );
                stmt.filter(|_| is_whole)
            }
            "subroutine_call" => {
                self.call(node).and_then(|call| plain(StmtKind::Expression, vec![call]))
            }
            "if_statement" => self.branches(node, &[]),
            "do_loop" => self.do_loop(node),
            // With a name, `exit` and `cycle` may leave more than one loop.
            "keyword_statement" => match self.word(node).trim() {
                "continue" => None,
                "exit" => plain(StmtKind::Break, Vec::new()),
                "cycle" => plain(StmtKind::Continue, Vec::new()),
                "return" => plain(StmtKind::Return, Vec::new()),
                _ => plain(StmtKind::Goto, Vec::new()),
            },
            kind => {
                if kind == "allocate_statement" {
                    self.allocation(node);
                }
                let is_compound = kind.starts_with("preproc_")
                    || kind.contains("case")
                    || kind.contains("select")
                    || kind.ends_with("_construct")
                    || kind == "associate_statement";
                let inside = is_compound
                    .then(|| self.block(&children(node), span(node)))
                    .into_iter()
                    .collect();
                let written = if is_compound { String::new() } else { self.word(node) };
                let named = words(&written).filter_map(|word| self.names.get(word));
                Some(Stmt::new(
                    StmtKind::Opaque("input, output or another statement that is not followed"),
                    named.map(|id| Expr::leaf(ExprKind::Variable(*id), span(node))).collect(),
                    inside,
                    span(node),
                ))
            }
        };
        self.depth -= 1;
        stmt
    }

    /// Of a buffer, a section of the first dimension stands for where it starts.
    fn place(&mut self, node: Node, is_buffer: bool) -> Expr {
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

    fn expr(&mut self, node: Node) -> Expr {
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

    fn is_array(&self, name: Node) -> bool {
        self.names.get(&self.word(name)).is_some_and(|id| self.unit.variables[*id].ty.is_array())
    }
}
