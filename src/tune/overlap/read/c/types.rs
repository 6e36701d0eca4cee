//! The types of C's declarations.

use super::{Meaning, Reader};
use crate::tune::overlap::read::children;
use crate::tune::overlap::syntax::{Base, Layer, Type};
use tree_sitter::Node;

/// What a declarator adds to the type that its declaration starts with.
pub struct Declared<'t> {
    pub name: Option<Node<'t>>,
    pub ty: Type,
    pub is_restrict: bool,
    pub value: Option<Node<'t>>,
    /// If it declares a function.
    pub parameters: Option<Node<'t>>,
}

pub fn built_in(name: &str) -> Base {
    match name.trim_start_matches("std::") {
        "double" => Base::Real("MPI_DOUBLE"),
        "float" => Base::Real("MPI_FLOAT"),
        "long double" => Base::Real("MPI_LONG_DOUBLE"),
        "int" | "signed" | "signed int" => Base::Signed("MPI_INT"),
        "long" | "long int" => Base::Signed("MPI_LONG"),
        "long long" | "long long int" => Base::Signed("MPI_LONG_LONG"),
        "int32_t" => Base::Signed("MPI_INT32_T"),
        "int64_t" => Base::Signed("MPI_INT64_T"),
        "ptrdiff_t" | "ssize_t" => Base::Signed(""),
        "char" => Base::Wrapping("MPI_CHAR"),
        "short" => Base::Wrapping("MPI_SHORT"),
        "unsigned" | "unsigned int" => Base::Wrapping("MPI_UNSIGNED"),
        "unsigned char" => Base::Wrapping("MPI_UNSIGNED_CHAR"),
        "size_t" | "unsigned long" => Base::Wrapping("MPI_UNSIGNED_LONG"),
        "uint64_t" => Base::Wrapping("MPI_UINT64_T"),
        "bool" | "_Bool" | "uint8_t" | "uint32_t" | "unsigned long long" => Base::Wrapping(""),
        "MPI_Comm" | "MPI_Datatype" | "MPI_Op" | "MPI_Request" | "MPI_Status" => Base::Handle,
        _ => Base::Opaque,
    }
}

/// For a name that the branches of an `#if` declare differently.
pub fn either(a: &Type, b: &Type) -> Type {
    let is_plain = a.layers.is_empty() && b.layers.is_empty();
    let base = match (a.base, b.base) {
        (Base::Real(_), Base::Real(_)) if is_plain => Base::Real(""),
        (Base::Signed(_), Base::Signed(_)) if is_plain => Base::Signed(""),
        _ => Base::Opaque,
    };
    Type { is_volatile: a.is_volatile || b.is_volatile, ..Type::of(base) }
}

impl Reader<'_> {
    pub(super) fn has_word(&self, node: Node, words: &[&str]) -> bool {
        let is_specifier = |own: &Node| {
            matches!(
                own.kind(),
                "type_qualifier" | "storage_class_specifier" | "ms_pointer_modifier"
            )
        };
        children(node).into_iter().filter(is_specifier).any(|own| words.contains(&self.text(own)))
    }

    fn named_type(&self, name: &str) -> Type {
        let vector = name.trim_start_matches("std::").strip_prefix("vector<");
        match (self.look_up(name), vector.and_then(|own| own.strip_suffix('>'))) {
            _ if self.unsure.contains_key(name) => Type::of(Base::Opaque),
            (Some(Meaning::Type(ty)), _) => ty.clone(),
            (_, Some(element)) => {
                let mut ty = self.named_type(element.trim());
                ty.layers.insert(0, Layer::Array(None));
                Type { is_vector: true, ..ty }
            }
            _ => Type::of(built_in(name)),
        }
    }

    /// Whether it is sure to be a type, and not a variable, a function or a macro.
    pub(super) fn names_a_type(&self, node: Node) -> bool {
        let name = self.text(node);
        match (self.look_up(name), node.kind()) {
            _ if self.unsure.contains_key(name) => false,
            (Some(meaning), _) => matches!(meaning, Meaning::Type(_)),
            (_, "primitive_type" | "sized_type_specifier") => true,
            (_, "struct_specifier" | "union_specifier" | "enum_specifier") => true,
            _ => built_in(name) != Base::Opaque || name == "MPI_Aint",
        }
    }

    /// What a declaration, a parameter or a cast starts with.
    pub(super) fn leading_type(&mut self, node: Node) -> Type {
        let Some(named) = node.child_by_field_name("type") else { return Type::of(Base::Opaque) };
        let mut ty = match named.kind() {
            "enum_specifier" | "struct_specifier" | "class_specifier" | "union_specifier" => {
                self.definition(named)
            }
            _ => {
                self.enumerators_in(named);
                self.named_type(&self.text(named).split_whitespace().collect::<Vec<_>>().join(" "))
            }
        };
        // What `typeof` is given may be evaluated.
        let is_computed =
            named.child_by_field_name("body").is_none() && self.text(named).contains('(');
        ty.is_volatile |= is_computed || self.has_word(node, &["volatile", "_Atomic"]);
        ty
    }

    pub(super) fn declared<'t>(&mut self, declarator: Option<Node<'t>>, ty: &Type) -> Declared<'t> {
        let mut own = Declared {
            name: None,
            ty: ty.clone(),
            is_restrict: false,
            value: None,
            parameters: None,
        };
        let mut next = declarator;
        while let Some(node) = next {
            next = node.child_by_field_name("declarator");
            match node.kind().trim_start_matches("abstract_") {
                "init_declarator" => own.value = node.child_by_field_name("value"),
                kind @ ("pointer_declarator" | "array_declarator") => {
                    let length = node.child_by_field_name("size").map(|size| self.expr(size));
                    own.ty.layers.insert(
                        0,
                        if kind == "array_declarator" {
                            Layer::Array(length)
                        } else {
                            Layer::Pointer
                        },
                    );
                    own.ty.is_volatile |= self.has_word(node, &["volatile", "_Atomic"]);
                    own.is_restrict =
                        self.has_word(node, &["restrict", "__restrict", "__restrict__"]);
                    own.parameters = None;
                }
                "function_declarator" => {
                    own.ty = Type::of(Base::Opaque);
                    own.parameters = node.child_by_field_name("parameters");
                }
                "parenthesized_declarator" => next = children(node).pop(),
                "reference_declarator" => {
                    match own.ty.layers.first_mut() {
                        Some(first @ Layer::Array(_)) => *first = Layer::Pointer,
                        // It may be any variable under another name.
                        _ => own.ty.is_volatile = true,
                    }
                    next = children(node).pop();
                }
                // An attribute may run code when the variable's block ends.
                "attributed_declarator" => (own.ty.is_volatile, next) = (true, node.named_child(0)),
                _ => (own.name, next) = (Some(node), None),
            }
        }
        own
    }
}
