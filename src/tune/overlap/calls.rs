//! What is known of MPI's functions and the C library's.

use super::syntax::Expr;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A blocking send, receive or send-receive.
    Message,
    Collective,
    /// Starts a transfer, and gives a request for it.
    Start,
    Wait,
}

#[derive(Debug)]
pub struct Signature {
    pub name: &'static str,
    pub kind: Kind,
    /// A letter for each argument: `r` and `w` for memory that is read and written, `t` for a
    /// datatype, `o` an operation, `c` the communicator, `s` a status, `q` a request, `.` the rest.
    pub roles: &'static str,
}

const fn call(name: &'static str, kind: Kind, roles: &'static str) -> Signature {
    Signature { name, kind, roles }
}

const SIGNATURES: [Signature; 44] = [
    call("MPI_Send", Kind::Message, "r.t..c"),
    call("MPI_Ssend", Kind::Message, "r.t..c"),
    call("MPI_Bsend", Kind::Message, "r.t..c"),
    call("MPI_Rsend", Kind::Message, "r.t..c"),
    call("MPI_Recv", Kind::Message, "w.t..cs"),
    call("MPI_Sendrecv", Kind::Message, "r.t..w.t..cs"),
    call("MPI_Sendrecv_replace", Kind::Message, "w.t....cs"),
    call("MPI_Barrier", Kind::Collective, "c"),
    call("MPI_Bcast", Kind::Collective, "w.t.c"),
    call("MPI_Reduce", Kind::Collective, "rw.to.c"),
    call("MPI_Allreduce", Kind::Collective, "rw.toc"),
    call("MPI_Scan", Kind::Collective, "rw.toc"),
    call("MPI_Exscan", Kind::Collective, "rw.toc"),
    call("MPI_Reduce_scatter", Kind::Collective, "rwrtoc"),
    call("MPI_Reduce_scatter_block", Kind::Collective, "rw.toc"),
    call("MPI_Gather", Kind::Collective, "r.tw.t.c"),
    call("MPI_Gatherv", Kind::Collective, "r.twrrt.c"),
    call("MPI_Scatter", Kind::Collective, "r.tw.t.c"),
    call("MPI_Scatterv", Kind::Collective, "rrrtw.t.c"),
    call("MPI_Allgather", Kind::Collective, "r.tw.tc"),
    call("MPI_Allgatherv", Kind::Collective, "r.twrrtc"),
    call("MPI_Alltoall", Kind::Collective, "r.tw.tc"),
    call("MPI_Alltoallv", Kind::Collective, "rrrtwrrtc"),
    call("MPI_Alltoallw", Kind::Collective, "rrrtwrrtc"),
    call("MPI_Neighbor_allgather", Kind::Collective, "r.tw.tc"),
    call("MPI_Neighbor_allgatherv", Kind::Collective, "r.twrrtc"),
    call("MPI_Neighbor_alltoall", Kind::Collective, "r.tw.tc"),
    call("MPI_Neighbor_alltoallv", Kind::Collective, "rrrtwrrtc"),
    call("MPI_Neighbor_alltoallw", Kind::Collective, "rrrtwrrtc"),
    call("MPI_Isend", Kind::Start, "r.t..cq"),
    call("MPI_Issend", Kind::Start, "r.t..cq"),
    call("MPI_Ibsend", Kind::Start, "r.t..cq"),
    call("MPI_Irsend", Kind::Start, "r.t..cq"),
    call("MPI_Irecv", Kind::Start, "w.t..cq"),
    call("MPI_Ibcast", Kind::Start, "w.t.cq"),
    call("MPI_Ireduce", Kind::Start, "rw.to.cq"),
    call("MPI_Iallreduce", Kind::Start, "rw.tocq"),
    call("MPI_Igather", Kind::Start, "r.tw.t.cq"),
    call("MPI_Iscatter", Kind::Start, "r.tw.t.cq"),
    call("MPI_Iallgather", Kind::Start, "r.tw.tcq"),
    call("MPI_Ialltoall", Kind::Start, "r.tw.tcq"),
    call("MPI_Ialltoallv", Kind::Start, "rrrtwrrtcq"),
    call("MPI_Wait", Kind::Wait, "qs"),
    call("MPI_Waitall", Kind::Wait, ".qs"),
];

impl Signature {
    /// In any letter case, as Fortran has it.
    pub fn named(name: &str) -> Option<&'static Self> {
        name.get(..4).filter(|start| start.eq_ignore_ascii_case("MPI_"))?;
        SIGNATURES.iter().find(|own| own.name.eq_ignore_ascii_case(name))
    }

    pub fn of(call: &Expr) -> Option<&'static Self> {
        let name = call.callee()?;
        Self::named(name).filter(|own| own.name == name && own.roles.len() == call.parts.len())
    }

    pub fn argument<'e>(&self, call: &'e Expr, role: char) -> Option<&'e Expr> {
        call.parts.get(self.roles.find(role)?)
    }

    pub fn non_blocking_name(&self) -> String {
        format!("MPI_I{}", self.name["MPI_".len()..].to_lowercase())
    }
}

/// A patch may take a call of it away, or add one.
pub fn is_patched(name: &str) -> bool {
    let is_own = |own: &Signature| own.name == name || own.non_blocking_name() == name;
    name.starts_with("MPI_")
        && (is_among("MPI_Test MPI_Testall MPI_Request_get_status", name)
            || SIGNATURES.iter().any(is_own))
}

fn is_among(list: &str, name: &str) -> bool {
    list.split(' ').any(|own| own == name)
}

/// Its result depends on its arguments' values alone. Fortran's intrinsics are here by C's names.
pub fn is_pure(name: &str) -> bool {
    const MATHS: &str = "sqrt cbrt fabs fmax fmin fma fmod pow exp exp2 expm1 log log2 log10 log1p sin cos tan \
        asin acos atan atan2 sinh cosh tanh erf erfc hypot floor ceil round trunc rint copysign";
    is_among(MATHS, name)
        || name.strip_suffix(['f', 'l']).is_some_and(|stem| is_among(MATHS, stem))
        || is_among("abs labs llabs isnan isinf isfinite", name)
}

/// It fills all of its last argument, a status.
pub fn always_sets_status(name: &str) -> bool {
    is_among("MPI_Recv MPI_Sendrecv MPI_Sendrecv_replace MPI_Probe", name)
}

/// Its last argument is a status or several, which it may fill and does not read.
pub fn ends_in_status(name: &str) -> bool {
    const OTHERS: &str = "MPI_Iprobe MPI_Wait MPI_Waitall MPI_Waitany MPI_Waitsome MPI_Test MPI_Testall \
        MPI_Testany MPI_Testsome";
    always_sets_status(name) || is_among(OTHERS, name)
}

pub fn allocates(name: &str) -> bool {
    is_among("malloc calloc aligned_alloc", name)
}

/// It keeps no pointer that it is given.
pub fn only_borrows(name: &str) -> bool {
    const BORROWERS: &str = "MPI_Comm_rank MPI_Comm_size MPI_Cart_shift MPI_Cart_create MPI_Cart_rank MPI_Cart_coords \
        MPI_Dims_create MPI_Comm_dup MPI_Comm_split MPI_Comm_free MPI_Init MPI_Init_thread MPI_Get_count \
        MPI_Type_vector MPI_Type_contiguous MPI_Type_create_subarray MPI_Type_commit MPI_Type_free \
        scanf sscanf fscanf fread fwrite printf fprintf";
    is_among(BORROWERS, name) || Signature::named(name).is_some_and(|own| own.kind != Kind::Start)
}

/// It neither changes a string that it is given, nor gives out a pointer to one.
pub fn only_reads_text(name: &str) -> bool {
    is_among("atoi atol atof strcmp strncmp strlen printf fprintf puts fputs fopen", name)
}

/// It makes no collective call that is not in plain sight.
pub fn is_standard(name: &str) -> bool {
    const LIBRARY: &str = "printf fprintf sprintf snprintf puts fputs putchar fputc fflush fopen fclose fread fwrite \
        fgets fseek scanf sscanf fscanf perror free realloc posix_memalign memcpy memmove memset memcmp strcmp \
        strncmp strcpy strncpy strcat strlen strchr strdup atoi atol atof strtol strtod getenv exit abort assert \
        rand srand random srandom drand48 srand48 time clock clock_gettime gettimeofday sleep usleep qsort";
    name.starts_with("MPI_") || is_pure(name) || allocates(name) || is_among(LIBRARY, name)
}

pub fn is_constant(name: &str) -> bool {
    let is_of = |start: &str| name.starts_with(start) && !name.contains(char::is_lowercase);
    name != "MPI_BOTTOM" && is_of("MPI_")
        || is_among(
            "NULL M_PI M_E M_SQRT2 DBL_MAX DBL_MIN DBL_EPSILON FLT_MAX FLT_EPSILON INT_MAX INT_MIN INFINITY",
            name,
        )
}

pub fn is_integer_datatype(name: &str) -> bool {
    let stem = name.trim_start_matches("MPI_");
    ["INT", "UINT", "UNSIGNED"].iter().any(|start| stem.starts_with(start))
        || is_among(
            "LONG LONG_LONG LONG_LONG_INT LONG_INT SHORT CHAR SIGNED_CHAR BYTE 2INT C_BOOL LOGICAL",
            stem,
        )
}
