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
struct Group {
    /// A handle that has been freed may come back for other ranks, and then has another era.
    era: u64,
    is_like_world: bool,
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
    groups: Table<Group, 256>,
    eras: u64,
}

pub fn key_of(handle: Word) -> u64 {
    mixed(0, handle as u64)
}

/// What the table has under a key if that will do, or else a fresh value, which it then keeps.
fn remembered<T: Copy, const N: usize>(
    table: &mut Table<T, N>,
    key: u64,
    will_do: impl Fn(&T) -> bool,
    work_out: impl FnOnce() -> T,
) -> T {
    match table.entry(key, 1) {
        Some(known) if will_do(known) => *known,
        Some(stale) => {
            *stale = work_out();
            *stale
        }
        None => work_out(),
    }
}

impl Peers {
    /// For a request, a communicator or a window that is about to be freed.
    pub fn forget(&mut self, handle: Word) {
        self.requests.remove(key_of(handle));
        self.groups.remove(key_of(handle));
    }

    /// Negative for no process, or for one of another world.
    #[inline]
    pub unsafe fn in_world(&mut self, abi: &Abi, scope: Scope, rank: i32) -> i32 {
        let (handle, is_comm) = match scope {
            Scope::Comm(comm) => (abi.handle(comm), true),
            Scope::Window(window) => (abi.handle(window), false),
        };
        if rank < 0 || handle == abi.world {
            return rank;
        }
        let Group { era, is_like_world } = remembered(
            &mut self.groups,
            key_of(handle),
            |known| known.era > 0,
            || {
                self.eras += 1;
                Group { era: self.eras, is_like_world: is_comm && abi.is_like_world(handle) }
            },
        );
        if is_like_world {
            return rank;
        }
        let translate = || {
            let group = if is_comm {
                mpi::group_of_destinations(handle)
            } else {
                mpi::group_of_window(handle)
            };
            Translation { era, rank: abi.in_world(group, rank) }
        };
        remembered(
            &mut self.translations,
            mixed(handle as u64, rank as u64),
            |known| known.era == era,
            translate,
        )
        .rank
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
