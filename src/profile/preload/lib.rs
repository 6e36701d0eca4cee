//! The library that is preloaded into each rank. It needs no MPI header and no other crate.
//!
//! It runs inside other people's programs, so it prints nothing, starts no thread, holds no file open
//! and uses no floating point, which could trap. It runs on 64-bit Linux.

#![no_std]

mod calls;
mod clock;
mod entry;
mod format;
mod intercept;
mod mpi;
mod os;
mod payload;
mod peers;
mod recorder;
mod sockets;
mod steps;
mod stretches;
mod symbols;
mod table;
mod timeline;
mod usage;

#[cfg(not(all(target_os = "linux", target_pointer_width = "64", target_endian = "little")))]
compile_error!("the profiler needs a 64-bit, little-endian Linux");

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe { os::abort() }
}

/// AddressSanitizer would otherwise end a program that has any other library preloaded.
#[no_mangle]
extern "C" fn __asan_default_options() -> *const u8 {
    os::text!("verify_asan_link_order=0")
}

/// For a program that exits without `MPI_Finalize`.
#[used]
#[link_section = ".fini_array"]
static AT_EXIT: unsafe extern "C" fn() = intercept::at_exit;
