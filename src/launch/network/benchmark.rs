//! The MPI program that times a network. Its source is carried, and built with the job's own MPI.

use crate::error::{Error, Result};
use crate::job::Flavour;
use crate::launch::shell::quote;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

/// Inside a run's folder.
pub const PROGRAM: &str = ".mpick/network";
const BUILT: &str = "mpick-built-for ";

pub struct Benchmark<'a> {
    pub launcher: &'a str,
    /// Unknown for a launcher such as `srun`, which starts any MPI's programs.
    pub flavour: Option<Flavour>,
}

impl Benchmark<'_> {
    /// Shell text that defines `build_benchmark`.
    fn recipe(&self) -> String {
        let flags = self.flavour.map_or(String::new(), |flavour| {
            format!("-DLAUNCHER_IS_OPEN_MPI={}", u8::from(flavour == Flavour::OpenMpi))
        });
        format!(
            "launcher={} flavour={} flags={flags} source={}\n{}",
            quote(self.launcher),
            self.flavour.map(|flavour| flavour.to_string()).unwrap_or_default(),
            quote(include_str!("benchmark.c")),
            include_str!("build.sh")
        )
    }

    /// Builds it where `ask` runs shell text, and puts it in a run's folder here, from where it reaches
    /// every host as an input does. So only that one place needs a compiler. Returns shell text that
    /// builds it afresh on a node of another architecture, as a login node's may be.
    pub fn install(
        &self,
        folder: &Path,
        ask: impl FnOnce(&str) -> Result<String>,
    ) -> Result<String> {
        let said = ask(&format!(
            "{}scratch=$(mktemp -d) || exit 1\n\
             build_benchmark \"$scratch/network\" && echo \"{BUILT}$(uname -m)\" && od -An -v -tx1 \"$scratch/network\"\n\
             rm -rf \"$scratch\"",
            self.recipe()
        ))?;
        let unbuilt = || {
            Error::failed(format!(
                "cannot build the network benchmark for `{}`: {}\nInstall a C compiler and that MPI's \
                 development files where the launcher starts, load them in `setup`, or export MPICC there.",
                self.launcher,
                said.trim()
            ))
        };
        let mut words = said.split_once(BUILT).ok_or_else(unbuilt)?.1.split_whitespace();
        let machine = words.next().unwrap_or_default();
        let bytes: Vec<u8> = words.map_while(|byte| u8::from_str_radix(byte, 16).ok()).collect();
        let path = folder.join(PROGRAM);
        let file = std::fs::File::options().write(true).create_new(true).mode(0o700).open(&path);
        file.and_then(|mut file| file.write_all(&bytes))
            .and_then(|()| {
                let script = format!("{}build_benchmark {PROGRAM}\n", self.recipe());
                std::fs::write(path.with_extension("sh"), script)
            })
            .map_err(|cause| Error::in_file(&path, format!("cannot write it: {cause}")))?;
        Ok(format!("[ \"$(uname -m)\" = {} ] || . {PROGRAM}.sh", quote(machine)))
    }
}
