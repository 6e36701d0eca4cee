//! Builds the profiler's library, which mpick carries and preloads into a job's ranks.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

const SOURCE: &str = "src/profile/preload";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={SOURCE}");
    let out = env::var("OUT_DIR")?;
    let (library, target) = (Path::new(&out).join("preload.so"), env::var("TARGET")?);
    // An empty one does not load, and so is built on the nodes.
    fs::write(&library, "")?;
    if target.contains("-linux-") {
        let linker = env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}"));
        let mut build = Command::new("sh");
        build.arg(Path::new(SOURCE).join("build.sh")).arg(&library);
        if !build.args(["--target", &target]).args(linker).status()?.success() {
            println!(
                "cargo::warning=the profiler was not built, so profiling needs rustc on the nodes"
            );
            fs::write(&library, "")?;
        }
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(fs::canonicalize(SOURCE)?)? {
        let entry = entry?;
        files.push(format!("({:?}, include_str!({:?}))", entry.file_name(), entry.path()));
    }
    files.sort();
    Ok(fs::write(Path::new(&out).join("preload_source.rs"), format!("&[{}]", files.join(",")))?)
}
