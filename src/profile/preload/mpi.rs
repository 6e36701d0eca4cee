//! The three binary interfaces of MPI, and the questions that the profiler asks through them.

use crate::os::{self, text};
use crate::symbols::{self, Function, Word};

/// Whether the call succeeded.
macro_rules! ask {
    ($name:ident($($argument:expr),*)) => {{
        static FUNCTION: Function = Function::named(text!("PMPI_", stringify!($name)));
        FUNCTION.call(&[$($argument as Word),*]) == Some(0)
    }};
}

/// What a call gives back in its last argument, or 0.
macro_rules! answer {
    ($type:ty, $name:ident($($argument:expr),*)) => {{
        let mut answer: $type = 0;
        let _ = ask!($name($($argument,)* &mut answer as *mut $type));
        answer
    }};
}

pub const MOST_NEIGHBOURS: usize = 128;

/// The constants that differ between the interfaces.
#[derive(Clone, Copy)]
pub struct Abi {
    pub world: Word,
    pub in_place: Word,
    pub no_status: Word,
    pub no_rank: i32,
    congruent: i32,
    cartesian: i32,
    graph: i32,
    /// Handles are C `int`s, not pointers.
    has_small_handles: bool,
}

const STANDARD: Abi = Abi {
    world: 0x101,
    in_place: 1,
    no_status: 0,
    no_rank: -3,
    congruent: 202,
    cartesian: 211,
    graph: 212,
    has_small_handles: false,
};
/// Also that of Intel MPI, MVAPICH and Cray's MPI.
const MPICH: Abi = Abi {
    world: 0x4400_0000,
    in_place: Word::MAX,
    no_status: 1,
    no_rank: -1,
    congruent: 1,
    cartesian: 2,
    graph: 1,
    has_small_handles: true,
};
const OPEN_MPI: Abi = Abi { no_rank: -2, congruent: 1, cartesian: 1, graph: 2, ..STANDARD };

impl Abi {
    pub const UNKNOWN: Self = STANDARD;

    /// `None` for any other MPI, to which a wrong handle would be fatal.
    pub unsafe fn detect() -> Option<Self> {
        let mut version = [0i32; 2];
        if ask!(Abi_get_version(version.as_mut_ptr(), version[1..].as_mut_ptr())) && version[0] > 0
        {
            return Some(STANDARD);
        }
        let world = symbols::variable(text!("ompi_mpi_comm_world"));
        if world != 0 {
            return Some(Self { world, ..OPEN_MPI });
        }
        let mut library = [0u8; 8193];
        answer!(i32, Get_library_version(library.as_mut_ptr()));
        let names = [text!("MPICH"), text!("MVAPICH"), text!("Intel(R) MPI")];
        names.iter().any(|name| !os::strstr(library.as_ptr(), *name).is_null()).then_some(MPICH)
    }

    /// Without what the rest of its register held.
    pub fn handle(&self, word: Word) -> Word {
        if self.has_small_handles { word as u32 as Word } else { word }
    }

    pub unsafe fn handle_in(&self, array: Word, i: usize) -> Word {
        match self.has_small_handles {
            true => *(array as *const u32).add(i) as Word,
            false => *(array as *const Word).add(i),
        }
    }

    pub unsafe fn is_like_world(&self, comm: Word) -> bool {
        answer!(i32, Comm_compare(comm, self.world)) == self.congruent
    }

    /// Negative for a process of another world. This frees the group.
    pub unsafe fn in_world(&self, group: Word, rank: i32) -> i32 {
        let mut groups = [group, answer!(Word, Comm_group(self.world))];
        let found = answer!(i32, Group_translate_ranks(group, 1, &rank as *const i32, groups[1]));
        for group in &mut groups {
            let _ = ask!(Group_free(group as *mut Word));
        }
        found
    }

    /// Those that a neighbourhood collective sends to, in its order. `None` if they are too many.
    pub unsafe fn neighbours<'a>(
        &self,
        comm: Word,
        ranks: &'a mut [i32; MOST_NEIGHBOURS],
    ) -> Option<&'a [i32]> {
        let fitting = |count: i32| Some(count as usize).filter(|count| *count <= MOST_NEIGHBOURS);
        let (topology, into) = (answer!(i32, Topo_test(comm)), ranks.as_mut_ptr());
        let count;
        if topology == self.cartesian {
            count = fitting(2 * answer!(i32, Cartdim_get(comm)))?;
            for i in (0..count).step_by(2) {
                let _ = ask!(Cart_shift(comm, i / 2, 1, into.add(i), into.add(i + 1)));
            }
        } else if topology == self.graph {
            count = fitting(answer!(i32, Graph_neighbors_count(comm, rank(comm))))?;
            let _ = ask!(Graph_neighbors(comm, rank(comm), count, into));
        } else {
            let (mut degrees, mut unused) = ([0i32; 2], [0i32; MOST_NEIGHBOURS]);
            let (out, unused) = (degrees.as_mut_ptr(), unused.as_mut_ptr());
            answer!(i32, Dist_graph_neighbors_count(comm, out.add(1), out));
            let sources = fitting(degrees[1])?;
            count = fitting(degrees[0])?;
            let _ = ask!(Dist_graph_neighbors(comm, sources, unused, unused, count, into, unused));
        }
        ranks.get(..count)
    }
}

pub unsafe fn rank(comm: Word) -> i32 {
    answer!(i32, Comm_rank(comm))
}

pub unsafe fn size(comm: Word) -> i32 {
    answer!(i32, Comm_size(comm))
}

unsafe fn joins_two_groups(comm: Word) -> bool {
    answer!(i32, Comm_test_inter(comm)) != 0
}

/// How many ranks can be sent to.
pub unsafe fn destinations(comm: Word) -> i32 {
    if joins_two_groups(comm) { answer!(i32, Comm_remote_size(comm)) } else { size(comm) }
}

pub unsafe fn group_of_destinations(comm: Word) -> Word {
    match joins_two_groups(comm) {
        true => answer!(Word, Comm_remote_group(comm)),
        false => answer!(Word, Comm_group(comm)),
    }
}

pub unsafe fn group_of_window(window: Word) -> Word {
    answer!(Word, Win_get_group(window))
}

/// With no elements, the type need not be valid.
pub unsafe fn bytes(count: i64, datatype: Word) -> u64 {
    if count <= 0 { 0 } else { (count * answer!(i64, Type_size_x(datatype)).max(0)) as u64 }
}

/// `None` if it was not a whole number of elements.
pub unsafe fn count_received(status: Word, datatype: Word) -> Option<i64> {
    Some(i64::from(answer!(i32, Get_count(status, datatype)))).filter(|count| *count >= 0)
}
