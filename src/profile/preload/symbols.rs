//! Finding the real MPI's functions and variables.

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const EVERYWHERE: usize = 0;
const AFTER_THIS_LIBRARY: usize = usize::MAX;
const LAZY_IF_LOADED: i32 = 5;
const LINK_MAP: i32 = 2;

/// The public start of `struct link_map`.
#[repr(C)]
struct Library {
    _address: usize,
    name: *const u8,
    _dynamic: usize,
    next: *const Library,
}

extern "C" {
    fn dlsym(library: usize, name: *const u8) -> usize;
    fn dlopen(name: *const u8, flags: i32) -> usize;
    fn dlclose(library: usize) -> i32;
    fn dlinfo(library: usize, request: i32, answer: *mut *const Library) -> i32;
    fn dladdr(address: usize, answer: *mut [usize; 4]) -> i32;
    fn dlerror() -> usize;
}

unsafe fn base_of(address: usize) -> usize {
    let mut answer = [0; 4];
    dladdr(address, &mut answer);
    answer[1]
}

/// Python and its like open MPI privately, which hides it from an ordinary search.
unsafe fn in_any_library(name: *const u8) -> usize {
    let (own, mut library) = (base_of(base_of as *const () as usize), core::ptr::null());
    dlinfo(dlopen(core::ptr::null(), LAZY_IF_LOADED), LINK_MAP, &mut library);
    while let Some(Library { name: file, next, .. }) = library.as_ref() {
        let opened = if **file == 0 { 0 } else { dlopen(*file, LAZY_IF_LOADED) };
        if opened != 0 {
            let found = dlsym(opened, name);
            dlclose(opened);
            if found != 0 && base_of(found) != own {
                return found;
            }
        }
        library = *next;
    }
    0
}

unsafe fn find(scope: usize, name: *const u8) -> usize {
    let found = match dlsym(scope, name) {
        0 => in_any_library(name),
        found => found,
    };
    // The program must not be handed the errors of this search.
    dlerror();
    found
}

/// 0 if there is none. The program may have its own copy, which is then the one in use.
pub unsafe fn variable(name: *const u8) -> usize {
    find(EVERYWHERE, name)
}

/// Every argument of an MPI call fills one register or stack slot, and spare ones are ignored.
pub type Word = usize;
#[rustfmt::skip]
type Real = unsafe extern "C" fn(
    Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word,
) -> i32;
pub type Arguments = [Word; 13];

/// A function that is looked for when it is first called.
pub struct Function {
    name: *const u8,
    address: AtomicUsize,
}

unsafe impl Sync for Function {}

impl Function {
    const MISSING: usize = 1;

    pub const fn named(name: *const u8) -> Self {
        Self { name, address: AtomicUsize::new(0) }
    }

    #[cold]
    unsafe fn look_up(&self) -> usize {
        let address = find(AFTER_THIS_LIBRARY, self.name).max(Self::MISSING);
        self.address.store(address, Relaxed);
        address
    }

    /// MPI's return code, or `None` if MPI has no such function.
    #[inline(always)]
    pub unsafe fn call<const N: usize>(&self, given: &[Word; N]) -> Option<i32> {
        let address = match self.address.load(Relaxed) {
            0 => self.look_up(),
            known => known,
        };
        let real =
            (address != Self::MISSING).then(|| core::mem::transmute::<usize, Real>(address))?;
        let at = |i: usize| given.get(i).copied().unwrap_or(0);
        Some(real(
            at(0),
            at(1),
            at(2),
            at(3),
            at(4),
            at(5),
            at(6),
            at(7),
            at(8),
            at(9),
            at(10),
            at(11),
            at(12),
        ))
    }
}
