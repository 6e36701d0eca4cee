//! Text in shell scripts, and running the tools that backends drive.

use crate::error::{Error, Result};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;
use std::process::{Command, Output};

/// A word that a shell will take as it is.
pub fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-+./:,@%".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

pub fn sh(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.arg("-c").arg(script);
    command
}

pub fn attempt(command: &mut Command) -> Result<Output> {
    command.output().map_err(|cause| {
        let program = command.get_program().display();
        Error::failed(format!(
            "backend down: cannot run `{program}` ({cause}); is it installed and on PATH?"
        ))
    })
}

/// What a command that must succeed prints. `doing` completes "cannot ...".
pub fn output(command: &mut Command, doing: &str) -> Result<String> {
    let done = attempt(command)?;
    if done.status.success() {
        Ok(String::from_utf8_lossy(&done.stdout).into_owned())
    } else {
        let said = String::from_utf8_lossy(&done.stderr);
        Err(Error::failed(format!("backend down: cannot {doing}: {}", said.trim())))
    }
}

/// One that is in use is refused, as it could hold the state of a cluster that is running.
pub fn make_private_folder(folder: &Path) -> Result<()> {
    if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Error::in_file(folder, "this folder is not empty; name a new one"));
    }
    let made = std::fs::DirBuilder::new().recursive(true).mode(0o700).create(folder);
    made.map_err(|cause| Error::in_file(folder, format!("cannot make it: {cause}")))
}

/// A file for a tool to read, and for no other user.
pub fn write_private(path: &Path, text: &str) -> Result<()> {
    let file =
        std::fs::File::options().write(true).create(true).truncate(true).mode(0o600).open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .map_err(|cause| Error::failed(format!("{}: cannot write it: {cause}", path.display())))
}
