//! One small syntax tree for C, C++ and Fortran. What a reader does not know becomes `Opaque`, which
//! the analysis never moves anything past.

use std::collections::HashMap;

/// Bytes of the text that was parsed, in which macros are expanded.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn contains(self, at: usize) -> bool {
        (self.start..self.end).contains(&at)
    }
}

/// A place in `Unit::variables`.
pub type VariableId = usize;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Base {
    /// At least as wide as `int`, with the MPI datatype of the same size where that is known.
    Signed(&'static str),
    /// Other integers, whose arithmetic may wrap.
    Wrapping(&'static str),
    Real(&'static str),
    /// Such as `MPI_Request`.
    Handle,
    /// A structure, a union, or a type that is not known.
    Opaque,
}

#[derive(Clone, Debug)]
pub enum Layer {
    Pointer,
    Array(Option<Expr>),
}

#[derive(Clone, Debug)]
pub struct Type {
    pub base: Base,
    /// From the variable inwards: `double (*u)[m]` is a pointer, then an array.
    pub layers: Vec<Layer>,
    pub is_volatile: bool,
    /// Its arrays are C++'s vectors, whose names stand for their contents and not their addresses.
    pub is_vector: bool,
}

impl Type {
    pub fn of(base: Base) -> Self {
        Self { base, layers: Vec::new(), is_volatile: false, is_vector: false }
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self.layers.first(), Some(Layer::Pointer))
    }

    pub fn is_array(&self) -> bool {
        matches!(self.layers.first(), Some(Layer::Array(_)))
    }

    pub fn lengths(&self) -> impl Iterator<Item = &Expr> {
        self.layers.iter().filter_map(|layer| match layer {
            Layer::Array(length) => length.as_ref(),
            Layer::Pointer => None,
        })
    }

    pub fn is_signed(&self) -> bool {
        self.layers.is_empty() && matches!(self.base, Base::Signed(_)) && !self.is_volatile
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    Automatic,
    Parameter,
    /// Outlives a call, and is seen by this file alone.
    Static,
    /// Other files may name it.
    External,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub storage: Storage,
    pub function: Option<usize>,
    /// From its declaration to the end of its block.
    pub scope: Span,
    /// The declaration, if it declares nothing else and has no initial value.
    pub lone_declaration: Option<Span>,
    pub is_restrict: bool,
    pub is_constant: bool,
}

impl Variable {
    pub fn new(name: &str, ty: Type, storage: Storage) -> Self {
        Self {
            name: name.to_owned(),
            ty,
            storage,
            function: None,
            scope: Span { start: 0, end: usize::MAX },
            lone_declaration: None,
            is_restrict: false,
            is_constant: false,
        }
    }

    pub fn is_local(&self) -> bool {
        matches!(self.storage, Storage::Automatic | Storage::Parameter)
    }
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Integer(i64),
    /// Any other constant.
    Literal,
    Variable(VariableId),
    /// Declared nowhere in sight.
    Name(String),
    /// Of one, two or three operands, and with no effect of its own.
    Operator(&'static str),
    /// `=`, `+=` and the like, `++` or `--` with a second operand of 1, or `INITIALISE`.
    Assign(&'static str),
    /// `*p` is `p[0]`.
    Index,
    Address,
    Member,
    Cast(Box<Type>),
    Call(String),
    /// What it is, in words. Anything may happen to the variables among its parts.
    Opaque(String),
}

pub const INITIALISE: &str = ":=";

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub parts: Vec<Expr>,
    pub span: Span,
}

impl Expr {
    pub fn new(kind: ExprKind, parts: Vec<Expr>, span: Span) -> Self {
        Self { kind, parts, span }
    }

    pub fn leaf(kind: ExprKind, span: Span) -> Self {
        Self::new(kind, Vec::new(), span)
    }

    pub fn variable(&self) -> Option<VariableId> {
        if let ExprKind::Variable(id) = self.kind { Some(id) } else { None }
    }

    pub fn name(&self) -> Option<&str> {
        if let ExprKind::Name(name) = &self.kind { Some(name) } else { None }
    }

    pub fn callee(&self) -> Option<&str> {
        if let ExprKind::Call(name) = &self.kind { Some(name) } else { None }
    }

    pub fn integer(&self) -> Option<i64> {
        if let ExprKind::Integer(value) = self.kind { Some(value) } else { None }
    }

    /// The two sides of a plain assignment or an initialisation.
    pub fn assignment(&self) -> Option<(&Expr, &Expr)> {
        matches!(self.kind, ExprKind::Assign("=" | INITIALISE))
            .then(|| (&self.parts[0], &self.parts[1]))
    }

    pub fn addressed(&self) -> Option<&Expr> {
        matches!(self.kind, ExprKind::Address).then(|| &self.parts[0])
    }

    /// Without casts to pointers.
    pub fn uncast(&self) -> &Expr {
        match &self.kind {
            ExprKind::Cast(ty) if ty.is_pointer() => self.parts[0].uncast(),
            _ => self,
        }
    }

    pub fn is_null(&self) -> bool {
        self.uncast().integer() == Some(0) || self.uncast().name() == Some("NULL")
    }

    /// Its parts, and the lengths in a cast's type.
    fn evaluated(&self) -> impl Iterator<Item = &Expr> {
        let ty = if let ExprKind::Cast(ty) = &self.kind { Some(ty) } else { None };
        self.parts.iter().chain(ty.into_iter().flat_map(|ty| ty.lengths()))
    }

    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.evaluated().for_each(|part| part.walk(visit));
    }

    pub fn any(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        test(self) || self.evaluated().any(|part| part.any(test))
    }

    /// It names memory, as opposed to being a value.
    pub fn is_place(&self) -> bool {
        matches!(self.kind, ExprKind::Variable(_) | ExprKind::Index | ExprKind::Member)
    }

    pub fn mentions(&self, id: VariableId) -> bool {
        self.any(&|part| part.variable() == Some(id))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum StmtKind {
    Expression,
    /// Its expressions are array lengths and initialisations.
    Declaration(Vec<VariableId>),
    /// A function's body has the array lengths of its parameters as expressions.
    Block,
    /// A condition, and one or two branches.
    If,
    /// A test and a step; the first child starts it and the second is its body.
    For,
    While,
    Break,
    Continue,
    Return,
    Goto,
    /// What it is, in words. Its children may run in any way.
    Opaque(&'static str),
}

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub exprs: Vec<Expr>,
    pub children: Vec<Stmt>,
    pub span: Span,
    /// Where the comment above it starts, or else where it does.
    pub lead: usize,
}

pub const LABEL: &str = "a label";
pub const OTHER_DECLARATION: &str = "a static, type or function declaration";
pub const PRAGMA: &str = "a pragma or other directive";

impl Stmt {
    pub fn new(kind: StmtKind, exprs: Vec<Expr>, children: Vec<Stmt>, span: Span) -> Self {
        Self { kind, exprs, children, span, lead: span.start }
    }

    pub fn is_loop(&self) -> bool {
        matches!(self.kind, StmtKind::For | StmtKind::While)
    }

    /// The expression that is all of it.
    pub fn expression(&self) -> Option<&Expr> {
        self.exprs.first().filter(|_| self.kind == StmtKind::Expression)
    }

    /// Itself, without braces that hold nothing else.
    pub fn unbraced(&self) -> &Stmt {
        match (&self.kind, self.children.as_slice()) {
            (StmtKind::Block, [only]) => only.unbraced(),
            _ => self,
        }
    }

    /// The assignments and other expressions of a block in order, with `None` for any other statement.
    pub fn steps(&self) -> Vec<Option<&Expr>> {
        fn add<'a>(expr: &'a Expr, all: &mut Vec<Option<&'a Expr>>) {
            match expr.kind {
                ExprKind::Operator(",") => expr.parts.iter().for_each(|part| add(part, all)),
                _ => all.push(Some(expr)),
            }
        }
        let mut all = Vec::new();
        for stmt in &self.children {
            match stmt.kind {
                StmtKind::Expression | StmtKind::Declaration(_) => {
                    stmt.exprs.iter().for_each(|expr| add(expr, &mut all))
                }
                _ => all.push(None),
            }
        }
        all
    }

    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Stmt)) {
        visit(self);
        self.children.iter().for_each(|child| child.walk(visit));
    }

    pub fn walk_exprs<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        self.walk(&mut |stmt| stmt.exprs.iter().for_each(|expr| expr.walk(visit)));
    }
}

#[derive(Debug)]
pub struct Function {
    pub name: String,
    pub parameters: Vec<VariableId>,
    pub body: Stmt,
    pub is_static: bool,
    /// Where the parser first lost its way.
    pub error: Option<usize>,
}

#[derive(Debug, Default)]
pub struct Unit {
    pub variables: Vec<Variable>,
    pub functions: Vec<Function>,
    /// Of the variables that outlive a call, and any other code outside functions.
    pub initialisers: Vec<Expr>,
    /// The first error anywhere, which may hide an assignment or a call.
    pub error: Option<usize>,
    /// The members of structures are not told apart, so any may be the volatile one.
    pub has_volatile: bool,
    /// As in C++, a type that is not known may have constructors and operators.
    pub has_classes: bool,
    /// As in Fortran, a parameter is its argument under another name.
    pub passes_by_reference: bool,
    /// `None` for a name that is defined more than once.
    by_name: HashMap<String, Option<usize>>,
}

impl Unit {
    pub fn add(&mut self, function: Function) {
        let place = self.functions.len();
        self.by_name
            .entry(function.name.clone())
            .and_modify(|own| *own = None)
            .or_insert(Some(place));
        self.functions.push(function);
    }

    /// Calls to it are then followed no more than to one that is defined twice.
    pub fn doubt_definition(&mut self, name: String) {
        self.by_name.insert(name, None);
    }

    pub fn defines(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    pub fn function(&self, name: &str) -> Option<usize> {
        *self.by_name.get(name)?
    }
}

pub fn initialisation(id: VariableId, value: Expr, span: Span) -> Expr {
    Expr::new(
        ExprKind::Assign(INITIALISE),
        vec![Expr::leaf(ExprKind::Variable(id), span), value],
        span,
    )
}

/// For a Fortran variable, whose kind is not worked out.
pub const ANY_DATATYPE: &str = "any";
