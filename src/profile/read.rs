//! Opening a profile that a user names.

use super::summary::Profile;
use super::world::World;
use super::{IN_A_RUN, faults};
use crate::error::{Error, Result};
use crate::text_file::TextFile;
use crate::versioned;
use std::path::Path;

const FORMAT: u32 = 1;
const MOST_MIB: u64 = 1024;

fn of_folder(path: &Path) -> Result<Profile> {
    let world = World::read(path).or_else(|| World::read(&path.join(IN_A_RUN)));
    let cause = "this folder has no ranks' records; name a probe's, or one that `mpick profile --keep` made";
    world.map(Profile::of).ok_or_else(|| Error::in_file(path, cause))
}

fn sound(profile: Profile, path: &Path) -> Result<Profile> {
    let damaged = |fault| format!("this profile is damaged ({fault}); profile the job again");
    faults::first(&profile).map_or(Ok(profile), |fault| Err(Error::in_file(path, damaged(fault))))
}

impl Profile {
    /// From a folder of ranks' records, or from JSON that `mpick profile` wrote.
    pub fn read(path: &Path) -> Result<Self> {
        if path.is_dir() {
            sound(of_folder(path)?, path)
        } else {
            Self::of_json(TextFile::open(path)?)
        }
    }

    pub fn of_json(file: TextFile) -> Result<Self> {
        let path = file.path;
        let foreign = |cause: &str| {
            format!(
                "this is not a profile ({cause}); `mpick profile --output FILE.json` writes one"
            )
        };
        let profile = versioned::parse(&file.whole(MOST_MIB)?, FORMAT);
        sound(
            profile.map_err(|fault| Error::in_file(path, fault.in_words("profile", foreign)))?,
            path,
        )
    }
}
