# Builds the library as $1, with Rust 1.63 or later. Further arguments go to the compiler.
# It is not linked against the C library, so it asks for no version of one and loads on older systems.
# Those keep dlsym and the threads in libraries of their own. On Arm, atomic operations are in libgcc.
output=$1
shift
exec "${RUSTC:-rustc}" --edition 2021 --crate-name mpick --crate-type cdylib -C opt-level=3 -C lto \
  -C panic=abort -C force-unwind-tables -C strip=symbols -C link-arg=-nostdlib \
  -C link-arg=-Wl,--no-as-needed,-l:libdl.so.2,-l:libpthread.so.0 -C link-arg=-lgcc \
  "$@" -o "$output" "$(dirname "$0")/lib.rs"
