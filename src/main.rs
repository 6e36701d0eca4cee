fn main() -> std::process::ExitCode {
    mpick::run()
}

/// The system's allocator is slow to free on one thread what another allocated, as an import does.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
