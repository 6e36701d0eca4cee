//! Asking a site which launcher suits the job.

use super::Session;
use crate::error::Result;
use crate::launch::backend;
use crate::launch::launcher::Launcher;
use crate::launch::script::{SLOW_SETUP, limited_setup};
use crate::launch::shell::quote;
use crate::launch::site::Site;

impl Session<'_> {
    /// What shell text prints where the launcher will start, after the job's setup.
    pub(super) fn ask(&self, site: &Site, script: &str) -> Result<String> {
        let setup =
            limited_setup(&self.job, &format!("echo {} >&2; exit 1", quote(SLOW_SETUP)), |own| {
                format!("{{ :\n{own}\n}} >/dev/null")
            });
        backend::of(site).ask(&format!("{setup}\n{script}"))
    }

    fn find_launcher(&self, site: &Site) -> Result<Launcher> {
        let ask = |script: &str| self.ask(site, script);
        // A program in the job's folder is not on the hosts yet, so it is looked at here.
        let program = self.job.program().unwrap_or_default();
        let libraries = match self.job.program_file(&self.folder) {
            Some(path) => backend::of(&Site::Local)
                .ask(&format!("ldd {} 2>&1; true", quote(&path.to_string_lossy())))?,
            None => ask(&format!("ldd \"$(command -v -- {})\" 2>&1; true", quote(&program)))?,
        };
        Launcher::find(&self.job.execution.mpi, &libraries, ask)
    }

    pub(super) fn launcher(&self, site: &Site) -> Result<Launcher> {
        match self.launcher.get() {
            // Each cluster may have another image.
            _ if self.creates_nodes() => self.find_launcher(site),
            Some(launcher) => Ok(launcher.clone()),
            None => {
                self.find_launcher(site).map(|found| self.launcher.get_or_init(|| found).clone())
            }
        }
    }

    /// For nodes that cannot be asked: the launcher here if there is one that suits.
    pub(super) fn likely_launcher(&self) -> Launcher {
        let assumed = || Launcher::assumed(&self.job.execution.mpi);
        match self.creates_nodes() {
            true => assumed(),
            false => self.find_launcher(&Site::Local).unwrap_or_else(|_| assumed()),
        }
    }
}
