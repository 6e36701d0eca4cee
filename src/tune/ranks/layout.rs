//! The room that there is for ranks: nodes, their sockets and their cores.

use crate::error::{Error, Result};

#[derive(Clone, Debug)]
pub struct Layout {
    ranks_by_node: Vec<u32>,
    sockets: u32,
    threads: u32,
    cores_per_socket: u32,
}

/// As evenly as can be, the larger shares first. None is 0.
pub fn spread(ranks: u32, among: u32) -> Vec<u32> {
    (0..among.min(ranks)).map(|i| ranks / among + u32::from(i < ranks % among)).collect()
}

/// Each node in turn takes all that it has room for. Nodes that are not needed are left out.
pub fn filled(mut ranks: u32, rooms: impl IntoIterator<Item = u32>) -> Vec<u32> {
    let shares = rooms.into_iter().map(|room| {
        let share = room.min(ranks);
        ranks -= share;
        share
    });
    shares.take_while(|share| *share > 0).collect()
}

impl Layout {
    /// No count is 0. Without `cores`, the fullest node has none to spare.
    pub fn new(
        ranks_by_node: Vec<u32>,
        sockets: u32,
        threads: u32,
        cores: Option<u32>,
    ) -> Result<Self> {
        let fullest = ranks_by_node.iter().copied().max().unwrap_or(0);
        let needed = fullest.div_ceil(sockets) * threads;
        let cores_per_socket = match cores {
            None => needed,
            Some(cores) if !cores.is_multiple_of(sockets) => {
                return Err(Error::bad_input(format!(
                    "{cores} cores do not divide among {sockets} sockets; check --sockets"
                )));
            }
            Some(cores) if cores / sockets < needed => {
                return Err(Error::nothing_fits(format!(
                    "{fullest} ranks on a node need {} cores, and it has {cores}; use more nodes or fewer threads",
                    needed * sockets
                )));
            }
            Some(cores) => cores / sockets,
        };
        Ok(Self { ranks_by_node, sockets, threads, cores_per_socket })
    }

    pub fn ranks_by_node(&self) -> &[u32] {
        &self.ranks_by_node
    }

    pub fn sockets(&self) -> u32 {
        self.sockets
    }

    pub fn threads(&self) -> u32 {
        self.threads
    }

    /// Cores are numbered through the node, socket by socket, as hwloc's logical indexes are.
    pub(super) fn first_core(&self, socket: u32, position: u32) -> u32 {
        socket * self.cores_per_socket + position * self.threads
    }
}
