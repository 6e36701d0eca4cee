//! What the library knows of each MPI call.

use crate::payload::Payload;
use core::sync::atomic::AtomicUsize;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// No rank leaves it before all have come.
    Meeting,
    /// Is called until something has happened.
    Poll,
    File,
    Other,
}

pub struct Entry {
    pub name: &'static str,
    pub kind: Kind,
    pub payload: Payload,
    /// Its place in the record, from 1, once it has been called.
    pub place: AtomicUsize,
}

impl Entry {
    pub const fn new(name: &'static str, kind: Kind, payload: Payload) -> Self {
        Self { name, kind, payload, place: AtomicUsize::new(0) }
    }
}
