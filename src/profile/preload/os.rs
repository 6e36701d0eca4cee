//! What is used of the C library.

/// A string for C.
macro_rules! text {
    ($($part:expr),*) => {
        concat!($($part,)* "\0").as_ptr()
    };
}
pub(crate) use text;

const READ_ONLY: i32 = 0;
const WRITE_ONLY: i32 = 1;
const CREATE: i32 = 0o100;
const CLOSE_ON_EXEC: i32 = 0o2_000_000;

extern "C" {
    pub fn abort() -> !;
    pub fn calloc(count: usize, size: usize) -> *mut u8;
    pub fn getenv(name: *const u8) -> *const u8;
    pub fn gethostname(name: *mut u8, size: usize) -> i32;
    pub fn getpagesize() -> i32;
    pub fn getpid() -> i32;
    pub fn sched_getaffinity(process: i32, size: usize, cpus: *mut u64) -> i32;
    pub fn sched_yield() -> i32;
    pub fn snprintf(text: *mut u8, size: usize, pattern: *const u8, ...) -> i32;
    pub fn strtoull(text: *const u8, rest: *mut *const u8, base: i32) -> u64;
    pub fn strstr(text: *const u8, part: *const u8) -> *const u8;
    pub fn pthread_self() -> usize;
    pub fn pthread_key_create(key: *mut u32, destructor: usize) -> i32;
    pub fn pthread_getspecific(key: u32) -> usize;
    pub fn pthread_setspecific(key: u32, value: usize) -> i32;
    #[link_name = "__errno_location"]
    pub fn errno() -> *mut i32;
    fn open(path: *const u8, flags: i32, ...) -> i32;
    fn read(file: i32, bytes: *mut u8, size: usize) -> isize;
    fn writev(file: i32, parts: *const [usize; 2], count: i32) -> isize;
    fn close(file: i32) -> i32;
}

/// The program may be about to look at `errno`.
pub unsafe fn keeping_errno(work: impl FnOnce()) {
    let before = *errno();
    work();
    *errno() = before;
}

pub unsafe fn read_file(path: *const u8, bytes: &mut [u8]) {
    let file = open(path, READ_ONLY | CLOSE_ON_EXEC);
    if file >= 0 {
        read(file, bytes.as_mut_ptr(), bytes.len());
        close(file);
    }
}

/// Over what the file held, in one call. Closing it shows it to the other hosts of a shared folder.
pub unsafe fn write_file<const N: usize>(path: *const u8, parts: [&[u64]; N]) {
    let parts = parts.map(|words| [words.as_ptr() as usize, core::mem::size_of_val(words)]);
    let file = open(path, WRITE_ONLY | CREATE | CLOSE_ON_EXEC, 0o666);
    if file >= 0 {
        writev(file, parts.as_ptr(), N as i32);
        close(file);
    }
}
