//! The calls that are profiled.
//!
//! Each is exported under its `MPI_` and its `PMPI_` name, since the Fortran bindings of every MPI end
//! in one or the other. Each name leads on to the next library's, so other tools keep working.

use crate::entry::{Entry, Kind::*};
use crate::intercept::{self, Name};
use crate::os::text;
use crate::payload::{Payload, Payload::*, Shares::*};
use crate::symbols::{Arguments, Function, Word};

macro_rules! export {
    ($prefix:literal, $name:ident, $suffix:literal, $handler:expr) => {
        const _: () = {
            static NAME: Name = Name {
                entry: &ENTRY,
                next: Function::named(text!($prefix, stringify!($name), $suffix)),
                plain: Function::named(text!($prefix, stringify!($name))),
                is_large: !$suffix.is_empty(),
            };

            #[export_name = concat!($prefix, stringify!($name), $suffix)]
            #[rustfmt::skip]
            unsafe extern "C" fn call(
                a: Word, b: Word, c: Word, d: Word, e: Word, f: Word, g: Word, h: Word, i: Word, j: Word,
                k: Word, l: Word, m: Word,
            ) -> i32 {
                let mut arguments: Arguments = [a, b, c, d, e, f, g, h, i, j, k, l, m];
                $handler(&NAME, &mut arguments)
            }
        };
    };
}

/// A "_c" after a name adds its form with large counts.
macro_rules! calls {
    ($handler:expr; $($kind:ident, $payload:expr => $($name:ident $($large:literal)?)*;)*) => {
        $($(const _: () = {
            static ENTRY: Entry = Entry::new(stringify!($name), $kind, $payload);
            export!("MPI_", $name, "", $handler);
            export!("PMPI_", $name, "", $handler);
            $(
                export!("MPI_", $name, $large, $handler);
                export!("PMPI_", $name, $large, $handler);
            )?
        };)*)*
    };
}

const fn reduced(count: usize, root: Option<usize>) -> Payload {
    Reduced { count, root }
}

calls!(intercept::initialise; Other, Nothing => Init Init_thread;);
calls!(intercept::finalise; Other, Nothing => Finalize;);
calls!(intercept::abort; Other, Nothing => Abort;);

calls! {
    intercept::record;

    Other, Sent { comm: 5 } => Send "_c" Bsend "_c" Ssend "_c" Rsend "_c"
        Isend "_c" Ibsend "_c" Issend "_c" Irsend "_c";
    Other, Exchanged => Sendrecv "_c" Isendrecv "_c";
    Other, Sent { comm: 7 } => Sendrecv_replace "_c" Isendrecv_replace "_c";
    Other, Received { status: 6 } => Recv "_c";
    Other, Received { status: 4 } => Mrecv "_c";
    Other, Posted { has_source: true } => Irecv "_c";
    Other, Posted { has_source: false } => Imrecv "_c";
    Other, Prepares { is_send: true } => Send_init "_c" Bsend_init "_c" Ssend_init "_c" Rsend_init "_c";
    Other, Prepares { is_send: false } => Recv_init "_c";
    Other, Starts => Start;
    Other, StartsMany => Startall;
    Other, Frees => Request_free;
    Other, Nothing => Wait Waitall Waitany Waitsome Probe Mprobe;
    Poll, Nothing => Test Testall Testany Testsome Iprobe Improbe;

    Meeting, Nothing => Barrier;
    Meeting, reduced(2, None) => Allreduce "_c";
    Meeting, Gathered { shares: Equal, has_root: false } => Allgather "_c";
    Meeting, Gathered { shares: Counts, has_root: false } => Allgatherv;
    Meeting, ToAll(Equal) => Alltoall "_c";
    Meeting, ReducedAndScattered(Equal) => Reduce_scatter_block "_c";
    Meeting, ReducedAndScattered(Counts) => Reduce_scatter;
    Other, Nothing => Ibarrier;
    Other, reduced(1, Some(3)) => Bcast "_c" Ibcast "_c";
    Other, reduced(2, Some(5)) => Reduce "_c" Ireduce "_c";
    Other, reduced(2, None) => Iallreduce "_c" Scan "_c" Iscan "_c" Exscan "_c" Iexscan "_c";
    Other, Gathered { shares: Equal, has_root: true } => Gather "_c" Igather "_c";
    Other, Gathered { shares: Counts, has_root: true } => Gatherv Igatherv;
    Other, Gathered { shares: Equal, has_root: false } => Iallgather "_c";
    Other, Gathered { shares: Counts, has_root: false } => Iallgatherv;
    Other, Scattered(Equal) => Scatter "_c" Iscatter "_c";
    Other, Scattered(Counts) => Scatterv Iscatterv;
    Other, ReducedAndScattered(Equal) => Ireduce_scatter_block "_c";
    Other, ReducedAndScattered(Counts) => Ireduce_scatter;
    Other, ToAll(Equal) => Ialltoall "_c";
    Other, ToAll(Counts) => Alltoallv Ialltoallv;
    Other, ToAll(CountsAndTypes) => Alltoallw Ialltoallw;
    Other, ToNeighbours { shares: Equal, comm: 6 } => Neighbor_allgather "_c" Ineighbor_allgather "_c"
        Neighbor_alltoall "_c" Ineighbor_alltoall "_c";
    Other, ToNeighbours { shares: Equal, comm: 7 } => Neighbor_allgatherv Ineighbor_allgatherv;
    Other, ToNeighbours { shares: Counts, comm: 8 } => Neighbor_alltoallv Ineighbor_alltoallv;
    Other, ToNeighbours { shares: CountsAndTypes, comm: 8 } => Neighbor_alltoallw Ineighbor_alltoallw;

    Other, Put { window: 7 } => Put "_c" Rput "_c";
    Other, Put { window: 8 } => Accumulate "_c" Raccumulate "_c";
    Other, Got => Get "_c" Rget "_c";
    Other, Counted { count: 8 } => Get_accumulate Rget_accumulate;
    Other, Nothing => Fetch_and_op Compare_and_swap Win_fence Win_lock Win_unlock Win_lock_all
        Win_unlock_all Win_flush Win_flush_all Win_flush_local Win_flush_local_all Win_post Win_start
        Win_complete Win_wait Win_create Win_create_dynamic Win_allocate Win_allocate_shared;
    Other, Frees => Comm_free Comm_disconnect Win_free;
    Other, Nothing => Comm_dup Comm_split Comm_split_type Comm_create Comm_create_group Comm_spawn
        Cart_create Cart_sub Graph_create Dist_graph_create Dist_graph_create_adjacent Intercomm_create
        Intercomm_merge;

    File, Counted { count: 2 } => File_read "_c" File_write "_c" File_read_all "_c" File_write_all "_c"
        File_iread "_c" File_iwrite "_c" File_iread_all "_c" File_iwrite_all "_c"
        File_read_shared "_c" File_write_shared "_c" File_iread_shared File_iwrite_shared
        File_read_ordered "_c" File_write_ordered "_c" File_read_all_begin File_write_all_begin
        File_read_ordered_begin File_write_ordered_begin;
    File, Counted { count: 3 } => File_read_at "_c" File_write_at "_c" File_read_at_all "_c"
        File_write_at_all "_c" File_iread_at "_c" File_iwrite_at "_c" File_iread_at_all "_c"
        File_iwrite_at_all "_c" File_read_at_all_begin File_write_at_all_begin;
    File, Nothing => File_open File_close File_sync File_set_view File_set_size File_set_info
        File_set_atomicity File_preallocate File_seek_shared File_read_all_end File_write_all_end
        File_read_at_all_end File_write_at_all_end File_read_ordered_end File_write_ordered_end;
}
