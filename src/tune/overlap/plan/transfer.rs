//! The memory that an MPI call holds while it is under way.

use crate::tune::overlap::calls::{Kind, Signature};
use crate::tune::overlap::facts::{Access, Effects, Extent, Program, Root};
use crate::tune::overlap::finding::Obstacle;
use crate::tune::overlap::polynomial::{Fact, Polynomial};
use crate::tune::overlap::syntax::*;

pub struct Transfer {
    pub buffers: Vec<Access>,
    /// What its arguments read. The buffers are described in terms of that, so it must not change.
    pub arguments: Effects,
    /// It receives, but no data.
    pub is_signal: bool,
}

fn predefined(datatype: &Expr) -> Option<&str> {
    datatype.name().filter(|name| name.starts_with("MPI_"))
}

fn is_element(name: &str, ty: &Type) -> bool {
    matches!(ty.base, Base::Real(own) | Base::Signed(own) | Base::Wrapping(own) if own == name || own == ANY_DATATYPE)
}

/// The one call that makes a derived datatype, if that keeps it within the array that it is used on.
fn maker<'a>(program: &Program<'a>, datatype: &Expr) -> Option<&'a Expr> {
    let id =
        datatype.variable().filter(|id| program.variable(*id).storage != Storage::Parameter)?;
    let uses = &program.usage.variables[id];
    let mut makers = uses
        .writes
        .iter()
        .filter(|own| !matches!(own.by.callee(), Some("MPI_Type_commit" | "MPI_Type_free")));
    let only = makers
        .next()
        .filter(|own| makers.next().is_none() && !uses.has_escaped && !own.may_repeat)?
        .by;
    let is_simple = matches!(
        only.callee()?,
        "MPI_Type_vector" | "MPI_Type_contiguous" | "MPI_Type_create_subarray"
    );
    predefined(only.parts.iter().nth_back(1)?).filter(|_| is_simple).map(|_| only)
}

fn buffer<'a>(
    program: &Program<'a>,
    pointer: &'a Expr,
    count: &Expr,
    datatype: &Expr,
) -> (Root, Extent) {
    let place = program.target(pointer.uncast());
    let ty = place.root.variable().map(|id| &program.variable(id).ty);
    let holds_numbers =
        place.layers.is_some_and(|own| own.iter().all(|layer| matches!(layer, Layer::Array(_))));
    let fits = |datatype: &Expr| {
        holds_numbers && predefined(datatype).zip(ty).is_some_and(|(name, ty)| is_element(name, ty))
    };
    let (start, count) = (place.offset.clone(), program.value(count));
    let made =
        maker(program, datatype).zip(datatype.variable()).filter(|_| count.constant() == Some(1));
    let extent = match made.map(|(call, id)| (call.callee(), &call.parts[..], id)) {
        _ if matches!(place.root, Root::Rows(_)) => Extent::one(start),
        _ if fits(datatype) => Extent { start, length: count, repeats: None },
        Some((Some("MPI_Type_contiguous"), [length, element, _], id)) if fits(element) => {
            Extent { start, length: program.lasting_value(length, id), repeats: None }
        }
        Some((Some("MPI_Type_vector"), [blocks, length, stride, element, _], id))
            if fits(element) =>
        {
            let [blocks, length, stride] =
                [blocks, length, stride].map(|own| program.lasting_value(own, id));
            Extent { start, length, repeats: Some((blocks, stride)) }
        }
        _ => Extent::WHOLE,
    };
    (place.root, extent)
}

impl Transfer {
    pub fn of<'a>(
        program: &Program<'a>,
        call: &'a Expr,
        signature: &Signature,
    ) -> Result<Self, Obstacle> {
        let at = call.span.start;
        let with_roles = || call.parts.iter().zip(signature.roles.chars());
        let arguments =
            program.effects_of(with_roles().filter(|own| !"qs".contains(own.1)).map(|own| own.0));
        if let Some(doubt) = arguments.doubt {
            return Err(Obstacle { is_certain: false, ..doubt });
        }
        if arguments.accesses.iter().any(|own| own.is_write) {
            return Err(Obstacle::doubt(
                at,
                "its arguments have side effects",
                "move those to a statement of their own",
            ));
        }
        if with_roles().any(|(own, role)| {
            role == 't' && predefined(own).is_none() && maker(program, own).is_none()
        }) {
            let remedy = "use a predefined datatype, or make it once in this function with MPI_Type_vector or MPI_Type_contiguous";
            return Err(Obstacle::doubt(
                at,
                "it is not known how far its datatype reaches",
                remedy,
            ));
        }
        if call.any(&|own| matches!(own.kind, ExprKind::Member) && !own.parts[0].is_place()) {
            let cause =
                "its buffer may be in a temporary value, which would be gone before the wait";
            return Err(Obstacle::doubt(at, cause, "keep the value in a variable"));
        }
        let is_message = matches!(signature.roles.get(1..6), Some(".t..c" | ".t..w" | ".t..."));
        let mut buffers = Vec::new();
        for (place, (pointer, role)) in with_roles().enumerate() {
            if "rw".contains(role) && !pointer.is_null() && pointer.name() != Some("MPI_IN_PLACE") {
                let (root, extent) = match signature.kind {
                    Kind::Message | Kind::Start if is_message => {
                        buffer(program, pointer, &call.parts[place + 1], &call.parts[place + 2])
                    }
                    _ => (program.target(pointer.uncast()).root, Extent::WHOLE),
                };
                buffers.push(Access { root, extent, is_write: role == 'w', at, facts: Vec::new() });
            }
        }
        let is_signal = signature.roles.find('w').is_some_and(|place| {
            call.parts[place].is_null()
                || program.value(&call.parts[place + 1]).constant() == Some(0)
        });
        Ok(Self { buffers, arguments, is_signal })
    }

    /// `None` if it is not known.
    pub fn most_elements(buffer: &Access) -> Option<i64> {
        let blocks =
            buffer.extent.repeats.as_ref().map_or(Polynomial::number(1), |own| own.0.clone());
        (&blocks * &buffer.extent.length)
            .constant()
            .filter(|_| !matches!(buffer.root, Root::Rows(_)))
    }
}

/// Whether two accesses may touch one element, with one of them writing it.
pub fn collide(program: &Program, a: &Access, b: &Access, assumed: &[Fact]) -> bool {
    if !(a.is_write || b.is_write) || !program.may_overlap(a.root, b.root) {
        return false;
    }
    let facts: Vec<&Fact> = assumed.iter().chain(&a.facts).chain(&b.facts).collect();
    !(a.root == b.root
        && a.extent.is_apart_from(&b.extent, &facts)
        && program.is_addressable(a.root))
}

/// Why an access must wait for a buffer.
pub fn collision(program: &Program, buffer: &Access, access: &Access) -> Obstacle {
    let (own, held) = (program.describe(access.root), program.describe(buffer.root));
    if access.root == buffer.root && program.is_addressable(access.root) {
        let verb = if access.is_write { "written" } else { "read" };
        return Obstacle::certain(access.at, format!("{own} is {verb}"));
    }
    let cause = match access.root {
        Root::Rows(_) if access.root == buffer.root => format!("the rows of {own} may overlap"),
        _ if access.root == buffer.root => {
            "the buffer is behind a pointer that is not followed".to_owned()
        }
        _ => format!("{own} may be the same memory as {held}"),
    };
    Obstacle::doubt(access.at, cause, program.remedy_for_overlap([buffer.root, access.root]))
}
