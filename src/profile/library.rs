//! The preloaded library and its source, as mpick carries them.

use crate::error::{Error, Result};
use std::fs;
use std::path::Path;

pub const LIBRARY: &str = "libmpick.so";
const BUILT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/preload.so"));
const SOURCE: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/preload_source.rs"));

/// Puts the library and its source into a folder, with `load.sh`, which makes sure that it loads.
pub fn install(folder: &Path) -> Result<()> {
    let write = || {
        let source = folder.join("source");
        fs::create_dir_all(&source)?;
        SOURCE.iter().try_for_each(|(name, text)| fs::write(source.join(name), text))?;
        fs::write(folder.join("load.sh"), include_str!("load.sh"))?;
        fs::write(folder.join(LIBRARY), BUILT)
    };
    write().map_err(|cause| Error::in_file(folder, format!("cannot write the profiler: {cause}")))
}
