//! A rank's record, as the preloaded library writes it and mpick reads it: a `Header`, and then its
//! windows, calls and peers. All are little-endian, with no padding. Times are in nanoseconds since
//! `MPI_Init` ended.

/// "mpickpr" and the format's number.
pub const MAGIC: u64 = u64::from_le_bytes(*b"mpickpr1");

pub const MOST_WINDOWS: usize = 1024;
pub const MOST_CALLS: usize = 256;
pub const MOST_PEERS: usize = 512;
pub const MOST_MARKS: usize = 64;
/// Class 0 is for empty messages, and class `n` for those under `2^n` bytes.
pub const SIZE_CLASSES: usize = 39;
/// The whole of a window, in the unit of its shares.
pub const WHOLE: u64 = 10_000;

pub fn size_class(bytes: u64) -> usize {
    ((u64::BITS - bytes.leading_zeros()) as usize).min(SIZE_CLASSES - 1)
}

/// Windows lengthen with the run, so that the most of them last for over half a year.
pub fn window_from(start: u64) -> u64 {
    (start / 64).max(100_000_000)
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Header {
    pub magic: u64,
    /// Makes the wrapping sum of the record's 64-bit words zero.
    pub check: u64,
    pub rank: u32,
    pub ranks: u32,
    pub host: [u8; 64],
    /// The CPUs that it may run on, as bits.
    pub cpus: [u64; 16],
    /// By its host's clock, since 1970.
    pub began: u64,
    pub peak_bytes: u64,
    pub has_finished: u8,
    /// Most of its time in MPI was on other threads than the one that started MPI.
    pub has_listener: u8,
    /// The CPUs that all its threads would keep busy, in hundredths.
    pub busy_cpus: u16,
    pub windows: u32,
    pub calls: u32,
    pub peers: u32,
    /// To other ranks, among the peers or not.
    pub sent_bytes: u64,
    /// In collectives whose routes only MPI knows.
    pub unrouted_bytes: u64,
    /// Sends and collectives.
    pub sizes: [u64; SIZE_CLASSES],
    /// The part of its resident set that is in files or in shared memory.
    pub shared_bytes: u64,
    pub steps: Steps,
}

/// When a stretch of the program ended, each time round.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Steps {
    pub count: u64,
    pub last: u64,
    /// Mark `i` is of step `i << stride_log`, counting from 0.
    pub stride_log: u64,
    pub marks: [u64; MOST_MARKS],
}

/// The time that some repeating things took, and the time that they usually take.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Assertion {
    pub taken: u16,
    pub usual: u16,
}

/// A span of time that ends with an MPI call, and shares of it.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Window {
    pub end: u64,
    /// In MPI calls, without MPI-IO.
    pub mpi: u16,
    pub io: u16,
    /// In collectives that were held up for a rank that came later.
    pub early: u16,
    /// Ready to run, but given no CPU.
    pub delayed: u16,
    /// Off the CPU for any other reason.
    pub asleep: u16,
    /// The share of looks at its TCP connections that found data waiting to leave the host.
    pub backlog: u16,
    /// Kibibytes to and from storage, up to the most that fits.
    pub disk_kib: u32,
    pub stretches: Assertion,
    pub messages: Assertion,
    pub files: Assertion,
    /// Sent over TCP, up to the most that fits, and the share of them that were sent again.
    pub segments: u16,
    pub resent: u16,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Call {
    /// Without `MPI_`, and padded with zeros.
    pub name: [u8; 32],
    pub count: u64,
    pub bytes: u64,
    pub time: u64,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Peer {
    pub rank: u64,
    pub messages: u64,
    pub bytes: u64,
}
