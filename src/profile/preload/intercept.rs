//! The way of every call through the library: on to MPI, and then into the rank's record.

use crate::clock::{Clock, Moment};
use crate::entry::Entry;
use crate::mpi::Abi;
use crate::os::{self, text};
use crate::payload::{self, Payload};
use crate::recorder::{Event, Recorder};
use crate::symbols::{Arguments, Function, Word};
use core::ptr::addr_of_mut;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// `MPI_ERR_COUNT`, in every interface.
const REFUSED: i32 = 2;
/// A thread that holds a lock of MPI's must not wait for ever on one that wants that lock.
const PATIENCE: u32 = 1_000_000;

/// One of the names that a call is exported under.
pub struct Name {
    pub entry: &'static Entry,
    pub next: Function,
    pub plain: Function,
    pub is_large: bool,
}

impl Name {
    /// A program may take this library's large forms for a sign that its MPI has them.
    #[inline(always)]
    unsafe fn call(&self, arguments: &Arguments) -> i32 {
        self.next.call(arguments).unwrap_or_else(|| self.call_plain_form(arguments))
    }

    #[cold]
    unsafe fn call_plain_form(&self, arguments: &Arguments) -> i32 {
        let fits = self.entry.payload.fits_plain_form(arguments);
        fits.then(|| self.plain.call(arguments)).flatten().unwrap_or(REFUSED)
    }
}

/// Set before `IS_RECORDING` is, and not changed after.
struct Rank {
    abi: Abi,
    clock: Clock,
    process: i32,
    /// For each thread, where on its stack the call that it is in began.
    outer_call: u32,
    recorder: *mut Recorder,
}

static mut RANK: Rank = Rank {
    abi: Abi::UNKNOWN,
    clock: Clock::STOPPED,
    process: 0,
    outer_call: 0,
    recorder: core::ptr::null_mut(),
};
static IS_RECORDING: AtomicBool = AtomicBool::new(false);
static IS_LOCKED: AtomicBool = AtomicBool::new(false);

unsafe fn rank() -> Option<&'static Rank> {
    IS_RECORDING.load(Acquire).then(|| &*addr_of_mut!(RANK))
}

impl Rank {
    #[inline(always)]
    unsafe fn with_recorder(&self, work: impl FnOnce(&mut Recorder)) {
        for _ in 0..PATIENCE {
            if !IS_LOCKED.swap(true, Acquire) {
                work(&mut *self.recorder);
                return IS_LOCKED.store(false, Release);
            }
            os::sched_yield();
        }
    }
}

#[inline(never)]
pub unsafe fn record(name: &Name, arguments: &mut Arguments) -> i32 {
    let (entry, depth) = (name.entry, arguments.as_ptr() as usize);
    // MPI makes calls of its own, from deeper in the stack. An exception may have left the last call.
    let rank = match rank().filter(|rank| os::pthread_getspecific(rank.outer_call) <= depth) {
        Some(rank) => rank,
        None => return name.call(arguments),
    };
    os::pthread_setspecific(rank.outer_call, depth);
    let mut status = core::mem::MaybeUninit::<[u64; 8]>::uninit();
    match entry.payload {
        Payload::Received { status: place } if arguments[place] == rank.abi.no_status => {
            arguments[place] = status.as_mut_ptr() as Word;
        }
        Payload::Frees if arguments[0] != 0 => {
            rank.with_recorder(|recorder| {
                recorder.peers.forget(rank.abi.handle_in(arguments[0], 0))
            });
        }
        _ => {}
    }
    let start = rank.clock.now();
    let code = name.call(arguments);
    let end = rank.clock.now();
    rank.with_recorder(|recorder| {
        let call = payload::Call { abi: &rank.abi, arguments, is_large: name.is_large };
        let bytes = if code == 0 { call.measure(entry.payload, &mut recorder.peers) } else { 0 };
        recorder.add(&Event { entry, depth, bytes, start, end }, &rank.clock);
    });
    os::pthread_setspecific(rank.outer_call, 0);
    code
}

unsafe fn start_recording(before: Moment) -> Option<()> {
    let (own, folder) = (&mut *addr_of_mut!(RANK), os::getenv(text!("MPICK_PROFILE")).as_ref()?);
    if own.process != 0 || os::pthread_key_create(&mut own.outer_call, 0) != 0 {
        return None;
    }
    own.process = os::getpid();
    own.abi = Abi::detect()?;
    own.clock = Clock::start(before);
    own.recorder = Recorder::new(&own.abi, folder)?;
    IS_RECORDING.store(true, Release);
    Some(())
}

pub unsafe fn initialise(name: &Name, arguments: &mut Arguments) -> i32 {
    let before = Moment::now();
    let code = name.call(arguments);
    if code == 0 {
        os::keeping_errno(|| start_recording(before).unwrap_or(()));
    }
    code
}

unsafe fn stop_recording(has_finished: bool) {
    // A child of the rank has a copy of all this.
    if let Some(rank) = rank().filter(|rank| rank.process == os::getpid()) {
        IS_RECORDING.store(false, Relaxed);
        rank.with_recorder(|recorder| recorder.finish(rank.clock.now(), has_finished));
    }
}

pub unsafe fn finalise(name: &Name, arguments: &mut Arguments) -> i32 {
    stop_recording(true);
    name.call(arguments)
}

pub unsafe fn abort(name: &Name, arguments: &mut Arguments) -> i32 {
    stop_recording(false);
    name.call(arguments)
}

pub unsafe extern "C" fn at_exit() {
    stop_recording(false);
}
