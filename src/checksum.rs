//! Short digests, and the checksum that a JSON object carries of itself.

use serde::Serialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

const FIELD: &str = "checksum";

pub fn hex(hasher: Sha256) -> String {
    hasher.finalize()[..12].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Takes in the values and not their text, as tools change spaces, the order of keys and the
/// spelling of numbers.
fn absorb(hasher: &mut Sha256, value: &Value) {
    match value {
        Value::Number(number) => {
            // Adding zero turns -0 into 0.
            let number = number.as_f64().unwrap_or_default() + 0.0;
            hasher.update(b"#");
            hasher.update(number.to_le_bytes());
        }
        Value::Array(items) => {
            hasher.update(b"[");
            items.iter().for_each(|item| absorb(hasher, item));
            hasher.update(b"]");
        }
        Value::Object(fields) => {
            let mut fields = Vec::from_iter(fields.iter().filter(|(name, _)| *name != FIELD));
            fields.sort_by_key(|(name, _)| *name);
            for (name, value) in fields {
                hasher.update(format!("{{{}:{name}", name.len()));
                absorb(hasher, value);
            }
            hasher.update(b"}");
        }
        other => hasher.update(other.to_string()),
    }
}

fn checksum(value: &Value) -> String {
    let mut hasher = Sha256::new();
    absorb(&mut hasher, value);
    hex(hasher)
}

/// A struct as JSON, with its checksum as the last field.
pub fn sealed(object: &impl Serialize) -> serde_json::Result<String> {
    // By way of the text, where an f32 has the digits that a reader will see.
    let mut value: Value = serde_json::from_str(&serde_json::to_string(object)?)?;
    value[FIELD] = checksum(&value).into();
    Ok(value.to_string())
}

/// An object with no checksum passes.
pub fn verify(text: &str) -> Result<(), String> {
    let value: Value = serde_json::from_str(text).map_err(|cause| cause.to_string())?;
    let fits = value.get(FIELD).is_none_or(|stated| *stated == checksum(&value));
    fits.then_some(()).ok_or_else(|| "its values do not match its checksum".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stored models carry such sums, so this one may never change.
    const SEALED: &str =
        r#"{"a":[1.0,1e-7,-0.0],"b":{"c":"é"},"checksum":"7f156e2bf83b5e20c898a6d7"}"#;

    #[test]
    fn the_sum_is_of_the_values_however_they_are_written() {
        let object = serde_json::json!({"a": [1.0, 1e-7, -0.0], "b": {"c": "é"}});
        assert_eq!(sealed(&object).unwrap(), SEALED);
        let respelt =
            r#"{"b": {"c": "\u00e9"}, "checksum": "7f156e2bf83b5e20c898a6d7", "a": [1, 1E-07, 0]}"#;
        assert_eq!(verify(respelt), Ok(()));
        for (old, new) in [("1.0", "1.1"), ("1.0,1e-7", "1e-7,1.0"), ("é", "e"), ("\"b", "\"d")] {
            assert!(verify(&SEALED.replacen(old, new, 1)).is_err(), "{new}");
        }
    }
}
