//! The JSON files that mpick writes for itself, each with the number of its format.

use serde::Deserialize;
use serde::de::DeserializeOwned;

pub enum Unreadable {
    /// With its format.
    Newer(u32),
    /// Or it is another kind of file; with the cause.
    Damaged(String),
}

#[derive(Deserialize)]
struct Version {
    #[serde(alias = "mpick_model")]
    format: std::num::NonZeroU32,
}

/// The format is read first, as a newer file may have any other shape.
pub fn parse<T: DeserializeOwned>(text: &str, newest: u32) -> Result<T, Unreadable> {
    let damaged = |cause: serde_json::Error| Unreadable::Damaged(cause.to_string());
    match serde_json::from_str::<Version>(text).map_err(damaged)?.format.get() {
        format if format > newest => Err(Unreadable::Newer(format)),
        _ => serde_json::from_str(text).map_err(damaged),
    }
}

impl Unreadable {
    /// `kind` is such as "model".
    pub fn in_words(self, kind: &str, damaged: impl FnOnce(&str) -> String) -> String {
        match self {
            Self::Newer(format) => {
                format!("a newer mpick wrote this {kind} (format {format}); upgrade mpick")
            }
            Self::Damaged(cause) => damaged(&cause),
        }
    }
}
