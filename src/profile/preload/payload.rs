//! How many bytes a call moves, and to whom, from its arguments.
//!
//! They are looked at only after the call has succeeded, and only where the standard gives them a
//! meaning. Asking MPI about any other could end the program.

use crate::format::MOST_PEERS;
use crate::mpi::{self, Abi, MOST_NEIGHBOURS};
use crate::peers::{Peers, Prepared, Scope, key_of};
use crate::symbols::{Arguments, Word};

/// How a call says what goes to each of several ranks.
#[derive(Clone, Copy, PartialEq)]
pub enum Shares {
    Equal,
    Counts,
    CountsAndTypes,
}

/// Numbers are places among the arguments. A type follows its count, and a root its last type.
#[derive(Clone, Copy)]
pub enum Payload {
    Nothing,
    Sent {
        comm: usize,
    },
    /// The same, with a receive whose count is apart.
    Exchanged,
    Received {
        status: usize,
    },
    Posted {
        has_source: bool,
    },
    Prepares {
        is_send: bool,
    },
    Starts,
    StartsMany,
    Frees,
    Put {
        window: usize,
    },
    Got,
    Counted {
        count: usize,
    },
    Reduced {
        count: usize,
        root: Option<usize>,
    },
    Gathered {
        shares: Shares,
        has_root: bool,
    },
    Scattered(Shares),
    ReducedAndScattered(Shares),
    ToAll(Shares),
    ToNeighbours {
        shares: Shares,
        comm: usize,
    },
}

pub struct Call<'a> {
    pub abi: &'a Abi,
    pub arguments: &'a Arguments,
    /// Its counts have 64 bits.
    pub is_large: bool,
}

impl Payload {
    /// Whether the counts of a call's large form would do for its plain form.
    pub fn fits_plain_form(self, arguments: &Arguments) -> bool {
        let places = match self {
            Self::Exchanged => [1, 6],
            Self::Put { .. } | Self::Got => [1, 5],
            Self::Counted { count } | Self::Reduced { count, .. } => [count; 2],
            Self::Gathered { .. }
            | Self::Scattered(_)
            | Self::ToAll(_)
            | Self::ToNeighbours { .. } => [1, 4],
            Self::ReducedAndScattered(_) => [2; 2],
            _ => [1; 2],
        };
        places.iter().all(|i| arguments[*i] <= i32::MAX as Word)
    }
}

impl Call<'_> {
    fn int(&self, place: usize) -> i32 {
        self.arguments[place] as i32
    }

    fn count(&self, place: usize) -> i64 {
        if self.is_large { self.arguments[place] as i64 } else { self.int(place).into() }
    }

    unsafe fn bytes(&self, count: usize) -> u64 {
        mpi::bytes(self.count(count), self.arguments[count + 1])
    }

    /// Rank `i`'s part. Displacements come between an array of counts and its type.
    unsafe fn share(&self, shares: Shares, counts: usize, i: usize) -> u64 {
        if shares == Shares::Equal {
            return self.bytes(counts);
        }
        let count = *(self.arguments[counts] as *const i32).add(i);
        let types = self.arguments[counts + 2];
        let datatype = if shares == Shares::Counts { types } else { self.abi.handle_in(types, i) };
        mpi::bytes(count.into(), datatype)
    }

    fn is_in_place(&self, buffer: usize) -> bool {
        self.arguments[buffer] == self.abi.in_place
    }

    /// The message of a call whose first arguments are a buffer, a count, a type and a rank.
    #[inline]
    unsafe fn message(&self, peers: &mut Peers, scope: Scope) -> Option<Prepared> {
        let rank = Some(self.int(3)).filter(|rank| *rank >= 0)?;
        Some(Prepared { bytes: self.bytes(1), to: peers.in_world(self.abi, scope, rank) })
    }

    unsafe fn posted(&self, has_source: bool) -> u64 {
        if has_source && self.int(3) == self.abi.no_rank { 0 } else { self.bytes(1) }
    }

    #[inline]
    unsafe fn send(&self, peers: &mut Peers, scope: Scope) -> u64 {
        self.message(peers, scope).map_or(0, |Prepared { to, bytes }| {
            peers.send(to, bytes);
            bytes
        })
    }

    unsafe fn prepare(&self, peers: &mut Peers, is_send: bool) {
        let prepared = match is_send {
            true => self.message(peers, Scope::Comm(self.arguments[5])),
            false => Some(Prepared { bytes: self.posted(true), to: -1 }),
        };
        let key = key_of(self.abi.handle_in(self.arguments[6], 0));
        if let Some((prepared, entry)) =
            prepared.and_then(|own| Some((own, peers.requests.entry(key, 1)?)))
        {
            *entry = prepared;
        }
    }

    unsafe fn start(&self, peers: &mut Peers, requests: Word, count: i32) -> u64 {
        let start = |i| {
            let key = key_of(self.abi.handle_in(requests, i as usize));
            let Prepared { bytes, to } = *peers.requests.get(key)?;
            if to >= 0 {
                peers.send(to, bytes);
            }
            Some(bytes)
        };
        (0..count).filter_map(start).sum()
    }

    /// The rank's own part of a collective. `None` for a root or bystander that joins two groups.
    unsafe fn contribution(&self, payload: Payload) -> Option<u64> {
        let takes_part = |root: Option<usize>| root.map_or(true, |root| self.int(root) >= 0);
        let past = |shares| usize::from(shares != Shares::Equal);
        match payload {
            Payload::Reduced { count, root } => takes_part(root).then(|| self.bytes(count)),
            Payload::Gathered { shares, has_root } => {
                let root = 6 + past(shares);
                let own = || mpi::rank(self.arguments[root + usize::from(has_root)]) as usize;
                takes_part(has_root.then_some(root)).then(|| match self.is_in_place(0) {
                    true => self.share(shares, 4, own()),
                    false => self.bytes(1),
                })
            }
            Payload::Scattered(shares) => {
                let (buffer, root) = (3 + past(shares), 6 + past(shares));
                takes_part(Some(root)).then(|| match self.is_in_place(buffer) {
                    true => self.share(shares, 1, self.int(root) as usize),
                    false => self.bytes(buffer + 1),
                })
            }
            Payload::ReducedAndScattered(shares) => {
                let ranks = mpi::size(self.arguments[5]);
                let counts =
                    || core::slice::from_raw_parts(self.arguments[2] as *const i32, ranks as usize);
                let count = match shares {
                    Shares::Equal => self.count(2) * i64::from(ranks),
                    _ => counts().iter().map(|count| i64::from(*count)).sum(),
                };
                Some(mpi::bytes(count, self.arguments[3]))
            }
            _ => None,
        }
    }

    unsafe fn send_to_each(
        &self,
        peers: &mut Peers,
        shares: Shares,
        counts: usize,
        comm: Word,
        ranks: impl Iterator<Item = i32>,
    ) -> u64 {
        let is_routed = ranks.size_hint().0 <= MOST_PEERS;
        let each = (shares == Shares::Equal).then(|| self.bytes(counts));
        let send = |(i, rank)| {
            let bytes = each.unwrap_or_else(|| self.share(shares, counts, i));
            if bytes > 0 && is_routed {
                let to = peers.in_world(self.abi, Scope::Comm(comm), rank);
                peers.send(to, bytes);
            } else if bytes > 0 {
                peers.count_message(bytes);
                peers.sent_bytes += bytes;
            }
            bytes
        };
        ranks.enumerate().filter(|(_, rank)| *rank >= 0).map(send).sum()
    }

    /// Adds the call's messages to `peers`, and gives its bytes.
    #[inline]
    pub unsafe fn measure(&self, payload: Payload, peers: &mut Peers) -> u64 {
        let arguments = self.arguments;
        match payload {
            Payload::Nothing | Payload::Frees => 0,
            Payload::Sent { comm } => self.send(peers, Scope::Comm(arguments[comm])),
            Payload::Exchanged => self.send(peers, Scope::Comm(arguments[10])),
            Payload::Put { window } => self.send(peers, Scope::Window(arguments[window])),
            Payload::Received { .. } if self.count(1) == 0 => 0,
            Payload::Received { status } => {
                let count = mpi::count_received(arguments[status], arguments[2]);
                mpi::bytes(count.unwrap_or_else(|| self.count(1)), arguments[2])
            }
            Payload::Got => self.posted(true),
            Payload::Posted { has_source } => self.posted(has_source),
            Payload::Prepares { is_send } => {
                self.prepare(peers, is_send);
                0
            }
            Payload::Starts => self.start(peers, arguments[0], 1),
            Payload::StartsMany => self.start(peers, arguments[1], self.int(0)),
            Payload::Counted { count } => self.bytes(count),
            Payload::ToAll(shares) => {
                let (comm, received) = if shares == Shares::Equal { (6, 4) } else { (8, 5) };
                let (comm, counts) =
                    (arguments[comm], if self.is_in_place(0) { received } else { 1 });
                self.send_to_each(peers, shares, counts, comm, 0..mpi::destinations(comm))
            }
            Payload::ToNeighbours { shares, comm } => {
                let mut ranks = [0; MOST_NEIGHBOURS];
                let ranks = self.abi.neighbours(arguments[comm], &mut ranks).unwrap_or(&[]);
                self.send_to_each(peers, shares, 1, arguments[comm], ranks.iter().copied())
            }
            _ => self.contribution(payload).map_or(0, |bytes| {
                peers.send_unrouted(bytes);
                bytes
            }),
        }
    }
}
