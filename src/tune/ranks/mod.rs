//! Ranks onto nodes and sockets, by their traffic.

mod files;
mod gain;
mod layout;
mod map;
#[cfg(test)]
mod tests;
mod traffic;

pub use files::{host_list, host_name, rankfile};
pub use gain::{Gain, Node, Verdict};
pub use layout::{Layout, filled, spread};
pub use map::{Crossings, RankMap, Seat};
pub use traffic::{Flow, MOST_RANKS, Traffic};
