//! Asking a site which launcher suits the job.

use super::Session;
use crate::error::Result;
use crate::launch::backend;
use crate::launch::launcher::Launcher;
use crate::launch::node_layout::SHARED_FOLDER;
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
        let enter = match site {
            // Nodes end themselves unless something is at work in the shared folder.
            Site::Cloud { .. } => {
                format!("mkdir -p {SHARED_FOLDER}/.setup && cd {SHARED_FOLDER}/.setup")
            }
            Site::Ssh { .. } => String::new(),
            _ => format!("cd {}", quote(&self.folder.to_string_lossy())),
        };
        backend::of(site).ask(&format!("{enter}\n{setup}\n{script}"))
    }

    fn find_launcher(&self, site: &Site) -> Result<Launcher> {
        // A program in the job's folder is not on the hosts yet, so it is looked at here.
        let show_libraries = match self.job.program_file(&self.folder) {
            Some(path) => {
                let ldd = format!("ldd {} 2>&1; true", quote(&path.to_string_lossy()));
                format!("printf %s {}", quote(&backend::of(&Site::Local).ask(&ldd)?))
            }
            None => {
                let program = quote(&self.job.program().unwrap_or_default());
                format!("ldd \"$(command -v -- {program})\"")
            }
        };
        Launcher::find(&self.job.execution.mpi, &show_libraries, |script| self.ask(site, script))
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
