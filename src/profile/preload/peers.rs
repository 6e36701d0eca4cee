//! Who is sent how much, by rank in the world.

use crate::format::{MOST_PEERS, Peer, SIZE_CLASSES, size_class};
use crate::mpi::{self, Abi};
use crate::symbols::Word;
use crate::table::{Table, mixed};

/// What a rank is counted in.
#[derive(Clone, Copy)]
pub enum Scope {
    Comm(Word),
    Window(Word),
}

#[derive(Clone, Copy)]
struct Translation {
    era: u64,
    rank: i32,
}

/// What a persistent request moves each time that it is started.
#[derive(Clone, Copy)]
pub struct Prepared {
    pub bytes: u64,
    /// Negative for a receive.
    pub to: i32,
}

pub struct Peers {
    pub own_rank: i32,
    pub table: Table<Peer, MOST_PEERS>,
    pub sent_bytes: u64,
    pub unrouted_bytes: u64,
    pub sizes: [u64; SIZE_CLASSES],
    pub requests: Table<Prepared, 4096>,
    translations: Table<Translation, 4096>,
    /// A handle that has been freed may come back for other ranks, so each freeing starts a new era.
    era: u64,
}

impl Peers {
    pub fn forget_translations(&mut self) {
        self.era += 1;
    }

    fn remembered(&mut self, handle: Word, rank: i32, work_out: impl FnOnce() -> i32) -> i32 {
        let era = self.era + 1;
        match self.translations.entry(mixed(handle as u64, rank as u64), 1) {
            Some(known) if known.era == era => known.rank,
            Some(stale) => {
                *stale = Translation { era, rank: work_out() };
                stale.rank
            }
            None => work_out(),
        }
    }

    /// Negative for no process, or for one of another world.
    #[inline]
    pub unsafe fn in_world(&mut self, abi: &Abi, scope: Scope, rank: i32) -> i32 {
        match scope {
            _ if rank < 0 => rank,
            Scope::Comm(comm) => {
                let comm = abi.handle(comm);
                if comm == abi.world
                    || self.remembered(comm, -1, || abi.is_like_world(comm).into()) == 1
                {
                    return rank;
                }
                self.remembered(comm, rank, || abi.in_world(mpi::group_of_destinations(comm), rank))
            }
            Scope::Window(window) => self.remembered(abi.handle(window), rank, || {
                abi.in_world(mpi::group_of_window(window), rank)
            }),
        }
    }

    pub fn count_message(&mut self, bytes: u64) {
        self.sizes[size_class(bytes)] += 1;
    }

    #[inline]
    pub fn send(&mut self, to: i32, bytes: u64) {
        self.count_message(bytes);
        if to < 0 || to == self.own_rank {
            return;
        }
        self.sent_bytes += bytes;
        if let Some(peer) = self.table.entry(to as u64 | 1 << 63, bytes + 1) {
            *peer =
                Peer { rank: to as u64, messages: peer.messages + 1, bytes: peer.bytes + bytes };
        }
    }

    pub fn send_unrouted(&mut self, bytes: u64) {
        self.count_message(bytes);
        self.unrouted_bytes += bytes;
    }
}
