//! Every reader takes a mutated file, or refuses it, without a panic or a huge allocation.
//!
//! To fuzz for longer: `PROPTEST_CASES=100000 PROPTEST_RNG_SEED=2 cargo test --lib fuzz -- --nocapture`.

mod memory;
mod mutation;
mod readers;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use std::cell::Cell;
use std::path::Path;
use std::time::{Duration, Instant};

const MOST_BYTES_HELD: usize = 64 << 20;

/// A mutated file.
struct Input<'a> {
    bytes: &'a [u8],
    /// The place of the sample that it was made from.
    sample: usize,
    folder: &'a Path,
}

impl Input<'_> {
    fn text(&self) -> String {
        String::from_utf8_lossy(self.bytes).into_owned()
    }

    fn saved(&self) -> std::path::PathBuf {
        let path = self.folder.join("input");
        std::fs::write(&path, self.bytes).unwrap();
        path
    }
}

/// Each name is a file in `tests/`.
fn files(names: &str) -> Vec<Vec<u8>> {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    names.split_whitespace().map(|name| std::fs::read(tests.join(name)).expect(name)).collect()
}

/// `accepts` reads a file, and says whether it took it.
fn fuzz(samples: &[impl AsRef<[u8]>], accepts: impl Fn(Input) -> bool) {
    let folder = tempfile::tempdir().unwrap();
    let accepts = |bytes: &[u8], sample| accepts(Input { bytes, sample, folder: folder.path() });
    for (place, sample) in samples.iter().enumerate() {
        assert!(accepts(sample.as_ref(), place), "sample {place} is refused as it is");
    }
    let mut config = Config { failure_persistence: None, ..Config::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    let cases = (0..samples.len(), mutation::mutations()).prop_map(|(sample, mutations)| {
        let mut bytes = samples[sample].as_ref().to_vec();
        mutations.iter().for_each(|(place, mutation)| mutation.apply(&mut bytes, *place));
        (sample, Mutated(bytes))
    });
    let (count, began, worst) = (config.cases, Instant::now(), Cell::new((0, Duration::ZERO, 0)));
    let outcome = TestRunner::new(config).run(&cases, |(sample, Mutated(bytes))| {
        let ((taken, slowest, most), began) = (worst.get(), Instant::now());
        let (is_taken, held) = memory::peak_bytes(|| accepts(&bytes, sample));
        worst.set((taken + u32::from(is_taken), slowest.max(began.elapsed()), most.max(held)));
        prop_assert!(held <= MOST_BYTES_HELD, "it held {held} bytes");
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    let ((taken, slowest, most), time) = (worst.get(), began.elapsed());
    println!(
        "{count} cases in {time:.1?}, {taken} taken; at most {slowest:.1?} and {} KiB",
        most >> 10
    );
}

/// Shown as text when it fails.
struct Mutated(Vec<u8>);

impl std::fmt::Debug for Mutated {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "b\"{}\"", self.0.escape_ascii())
    }
}
