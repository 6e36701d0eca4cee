//! What a run timed, so that its timing is not passed off as that of a changed job.

use crate::checksum::hex;
use crate::error::{Error, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

/// Every answer digests the inputs, so a larger file is sampled, not read whole.
const READ_WHOLE_BYTES: u64 = 16 << 20;
const SAMPLES: u64 = 1024;
const SAMPLE_BYTES: u64 = 4096;
const DEEPEST_FOLDER: usize = 16;

const OUTPUT_FLAGS: [&str; 12] =
    ["o", "out", "output", "l", "log", "logfile", "screen", "g", "e", "x", "cpo", "cpi"];
const OUTPUT_ENDINGS: [&str; 3] = [".log", ".out", ".err"];
/// What WRF, OpenFOAM, GROMACS and VASP read without being told to.
const USUAL_INPUTS: [&str; 9] = [
    "namelist.input",
    "system/controlDict",
    "system/fvSchemes",
    "system/fvSolution",
    "constant/polyMesh/points",
    "topol.tpr",
    "INCAR",
    "KPOINTS",
    "POSCAR",
];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fingerprint {
    command: String,
    inputs: BTreeMap<String, String>,
}

fn absorb(hasher: &mut Sha256, path: &Path, depth: usize) -> io::Result<()> {
    let metadata = fs::metadata(path)?;
    if metadata.is_dir() && depth < DEEPEST_FOLDER {
        let mut entries = fs::read_dir(path)?.collect::<io::Result<Vec<_>>>()?;
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            hasher.update(entry.file_name().as_encoded_bytes());
            absorb(hasher, &entry.path(), depth + 1)?;
        }
    } else if metadata.is_file() {
        let (mut file, length) = (File::open(path)?, metadata.len());
        let (pieces, piece_bytes) =
            if length <= READ_WHOLE_BYTES { (1, length) } else { (SAMPLES, SAMPLE_BYTES) };
        let mut bytes = length.to_le_bytes().to_vec();
        for piece in 0..pieces {
            file.seek(SeekFrom::Start((length - piece_bytes) / (SAMPLES - 1) * piece))?;
            file.by_ref().take(piece_bytes).read_to_end(&mut bytes)?;
        }
        hasher.update(bytes);
    }
    Ok(())
}

/// The words of a command that may name a file that it reads.
pub(super) fn possible_inputs(command: &str) -> Vec<String> {
    // A here-document may hold a quote that is never closed.
    let loosely = || command.split_whitespace().map(|word| word.replace(['"', '\''], "")).collect();
    let words = shlex::split(command).unwrap_or_else(loosely);
    let words: Vec<&str> = words.iter().flat_map(|word| word.splitn(2, '=')).collect();
    let writes = |flag: &str| {
        flag.ends_with('>')
            || flag.starts_with('-') && OUTPUT_FLAGS.contains(&flag.trim_start_matches('-'))
    };
    let after_flags = std::iter::once(&"").chain(&words).zip(&words);
    after_flags
        .filter(|(flag, word)| !writes(flag) && !OUTPUT_ENDINGS.iter().any(|e| word.ends_with(e)))
        .map(|(flag, word)| match *flag {
            "-deffnm" => format!("{word}.tpr"),
            _ => word.trim_start_matches('<').to_owned(),
        })
        .chain(USUAL_INPUTS.map(str::to_owned))
        .collect()
}

impl Fingerprint {
    /// Digests the declared inputs or, with none declared, the files that the commands name.
    pub fn take(commands: &[&str], inputs: Option<&[String]>, folder: &Path) -> Result<Self> {
        let mut named: Vec<_> = commands.iter().copied().flat_map(possible_inputs).collect();
        named.sort();
        named.dedup();
        named.retain(|name| folder.join(name).is_file());
        let mut digests = BTreeMap::new();
        for name in inputs.unwrap_or(&named) {
            let (mut hasher, path) = (Sha256::new(), folder.join(name));
            absorb(&mut hasher, &path, 0).map_err(|cause| {
                Error::in_file(&path, format!("cannot read this input ({cause}); check `inputs`"))
            })?;
            digests.insert(name.clone(), hex(hasher));
        }
        let command = commands.join(" ");
        let words = shlex::split(&command).unwrap_or_else(|| vec![command]);
        Ok(Self { command: hex(Sha256::new_with_prefix(words.join("\0"))), inputs: digests })
    }

    /// What has changed since `earlier`. A file that only one of them knows does not count.
    pub fn change_since(&self, earlier: &Self) -> Option<&str> {
        if self.command != earlier.command {
            return Some("the command");
        }
        let differs = |(name, now): &(&String, &String)| {
            earlier.inputs.get(*name).is_some_and(|then| then != *now)
        };
        self.inputs.iter().find(differs).map(|(name, _)| name.as_str())
    }
}

impl std::fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| std::fmt::Error)?)
    }
}

impl std::str::FromStr for Fingerprint {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        serde_json::from_str(text).map_err(|_| {
            "the fingerprint is not as `mpick runs` wrote it; empty the cell".to_owned()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inputs_count_but_outputs_and_spacing_do_not() {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
        let take = |command| Fingerprint::take(&[command], None, folder.path()).unwrap();
        write("in.melt", "run 100");
        write("record", "first");
        let before = take("lmp -in in.melt -log record");
        write("record", "second");
        assert_eq!(take("lmp  -in 'in.melt' -log record").change_since(&before), None);
        assert_eq!(take("lmp -in in.melt -v x 2").change_since(&before), Some("the command"));
        write("namelist.input", "run_hours = 12");
        let twelve_hours = take("./wrf.exe");
        write("namelist.input", "run_hours = 48");
        assert_eq!(take("./wrf.exe").change_since(&twelve_hours), Some("namelist.input"));
        write("in.melt", "run 200");
        assert_eq!(take("lmp -in in.melt -log record").change_since(&before), Some("in.melt"));
    }

    #[test]
    fn a_lone_apostrophe_hides_no_input() {
        let folder = tempfile::tempdir().unwrap();
        ["my in", "mesh"].iter().for_each(|name| fs::write(folder.path().join(name), "").unwrap());
        let commands = ["lmp -in 'my in'", "cat >note <<E\nit's\nE\nsplit \"mesh\""];
        let inputs = Fingerprint::take(&commands, None, folder.path()).unwrap().inputs;
        assert_eq!(Vec::from_iter(inputs.keys()), ["mesh", "my in"]);
    }
}
