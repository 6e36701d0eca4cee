//! The values of a TOML file, read however they are typed, and errors that point at their line.

use crate::error::Error;
use serde::Deserialize;
use serde::de::{DeserializeOwned, Deserializer, Error as _};
use std::path::Path;
use std::str::FromStr;
use toml::Value;

#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub text: &'a str,
    pub path: &'a Path,
}

impl Source<'_> {
    /// From 1.
    pub fn line(self, offset: usize) -> usize {
        self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
    }

    pub fn at(self, offset: usize, cause: &str) -> Error {
        let line = self.line(offset);
        let quoted: String =
            self.text.lines().nth(line - 1).unwrap_or_default().chars().take(100).collect();
        Error::in_file(self.path, format!("line {line}: {cause}\n    {}", quoted.trim()))
    }

    /// At the first line that has the text and is no comment.
    pub fn at_text(self, wanted: &str, cause: &str) -> Error {
        let is_setting = |start: &usize| {
            let before = self.text[..*start].rsplit('\n').next().unwrap_or_default();
            !before.trim_start().starts_with('#') && !before.contains(" # ")
        };
        match self.text.match_indices(wanted).map(|(start, _)| start).find(is_setting) {
            Some(start) => self.at(start, cause),
            None => Error::in_file(self.path, format!("`{wanted}`: {cause}")),
        }
    }

    /// `starter` is the command that writes such a file.
    pub fn parse<T: DeserializeOwned>(self, starter: &str) -> Result<T, Error> {
        toml::from_str(self.text).map_err(|error| match error.span() {
            Some(span) if span.end > 0 => {
                let line = self.text.lines().nth(self.line(span.start) - 1).unwrap_or_default();
                let hint = match line.contains(['\u{a0}', '“', '”', '‘', '’']) {
                    true => "; if the line was pasted, type its spaces and quotes again",
                    false => "",
                };
                self.at(span.start, &format!("{}{hint}", error.message()))
            }
            _ => Error::in_file(
                self.path,
                format!("{}; `{starter}` writes an example", error.message()),
            ),
        })
    }
}

fn words(value: Value) -> std::result::Result<Vec<String>, String> {
    match value {
        Value::String(text) => Ok(vec![text]),
        Value::Integer(_) | Value::Float(_) | Value::Boolean(_) | Value::Datetime(_) => {
            Ok(vec![value.to_string()])
        }
        Value::Array(items) => {
            Ok(items.into_iter().map(words).collect::<std::result::Result<Vec<_>, _>>()?.concat())
        }
        Value::Table(_) => Err("expected a value or a list, not a table".to_owned()),
    }
}

/// A value that is spelled as on the command line; quotes round a number are optional.
pub struct One<T>(pub T);

impl<'de, T: FromStr<Err: std::fmt::Display>> Deserialize<'de> for One<T> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> std::result::Result<Self, D::Error> {
        let words = match Value::deserialize(source)? {
            // So that 2.5e8 is a count.
            Value::Float(number) if number >= 1e3 => vec![number.to_string()],
            value => words(value).map_err(D::Error::custom)?,
        };
        words.join(",").parse().map(Self).map_err(D::Error::custom)
    }
}

/// A list, whose brackets are optional round one item.
pub struct Many<T>(pub Vec<T>);

impl<'de, T: FromStr<Err: std::fmt::Display>> Deserialize<'de> for Many<T> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> std::result::Result<Self, D::Error> {
        let words = words(Value::deserialize(source)?).map_err(D::Error::custom)?;
        let items = words.iter().map(|word| word.parse().map_err(D::Error::custom));
        items.collect::<std::result::Result<_, _>>().map(Self)
    }
}

/// For a field that is also stored, and so cannot be a `One`.
pub fn as_one<'de, D: Deserializer<'de>, T: FromStr<Err: std::fmt::Display>>(
    source: D,
) -> std::result::Result<T, D::Error> {
    One::deserialize(source).map(|one| one.0)
}

pub fn as_optional_one<'de, D: Deserializer<'de>, T: FromStr<Err: std::fmt::Display>>(
    source: D,
) -> std::result::Result<Option<T>, D::Error> {
    Option::deserialize(source).map(one)
}

pub fn one<T>(value: Option<One<T>>) -> Option<T> {
    value.map(|one| one.0)
}

pub fn many<T>(value: Option<Many<T>>) -> Vec<T> {
    value.map(|many| many.0).unwrap_or_default()
}

/// A number above zero and at most `MOST`. A share or a factor may be a percentage.
pub struct UpTo<const MOST: u64>(pub f64);

impl<const MOST: u64> FromStr for UpTo<MOST> {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let percent = text.strip_suffix('%').filter(|_| MOST <= 10);
        let (digits, whole) = percent.map_or((text, 1.0), |digits| (digits, 100.0));
        let number = digits.trim().parse().ok().map(|number: f64| number / whole);
        let number = number.filter(|number| *number > 0.0 && *number <= MOST as f64);
        number.map(Self).ok_or_else(|| format!("`{text}` is not a number above 0, up to {MOST}"))
    }
}

pub struct Filled(pub String);

impl FromStr for Filled {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        if text.trim().is_empty() {
            Err("this is empty; fill it in")
        } else {
            Ok(Self(text.trim().into()))
        }
    }
}
