//! Small changes to a valid file, of the kinds that find faults in a reader.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use std::ops::Range;

const MOST_BYTES: usize = 64 << 10;
const NUMBERS: &str = "0 -1 1 2 0.5 1e-320 1e308 1e999 NaN inf 255 65536 99999 2147483647 4294967295 \
    4294967296 9223372036854775807 -9223372036854775808 18446744073709551615 1,234 1.234,5 ٣ null";
const MARKS: &str = "\"',;|\t\r\n :-+*/\\.=#%$&!?(){}[]<>\0é–\u{a0}\u{feff}İ💥";

#[derive(Clone, Debug)]
pub enum Mutation {
    Flip(u8),
    /// Keeps the length, as a binary file needs.
    Fill(u8, usize),
    Insert(char),
    Number(&'static str),
    Delete(usize),
    Truncate,
    /// So many bytes, so many times.
    Repeat(usize, usize),
    DeleteLine,
    CopyLine(Index),
    CopyWord(Index),
}

pub fn mutations() -> impl Strategy<Value = Vec<(Index, Mutation)>> {
    let mutation = prop_oneof![
        1 => (0..8_u8).prop_map(Mutation::Flip),
        1 => (select(vec![0, 255]), 1..9_usize).prop_map(|(byte, count)| Mutation::Fill(byte, count)),
        2 => select(Vec::from_iter(MARKS.chars())).prop_map(Mutation::Insert),
        5 => select(Vec::from_iter(NUMBERS.split(' '))).prop_map(Mutation::Number),
        1 => (1..12_usize).prop_map(Mutation::Delete),
        1 => Just(Mutation::Truncate),
        1 => (1..24_usize, select(vec![1, 3, 300])).prop_map(|(bytes, times)| Mutation::Repeat(bytes, times)),
        1 => Just(Mutation::DeleteLine),
        1 => any::<Index>().prop_map(Mutation::CopyLine),
        2 => any::<Index>().prop_map(Mutation::CopyWord),
    ];
    prop::collection::vec((any::<Index>(), mutation), 1..5)
}

/// The first stretch of such bytes that ends after `place`.
fn stretch(bytes: &[u8], place: usize, is_in: fn(&u8) -> bool) -> Range<usize> {
    let inside = place + bytes[place..].iter().take_while(|byte| !is_in(byte)).count();
    let before = bytes[..inside].iter().rev().take_while(|byte| is_in(byte)).count();
    inside - before..inside + bytes[inside..].iter().take_while(|byte| is_in(byte)).count()
}

impl Mutation {
    pub fn apply(&self, bytes: &mut Vec<u8>, place: Index) {
        let anywhere = |place: &Index| place.index(bytes.len() + 1);
        let at = anywhere(&place);
        let next = |count: usize| at..(at + count).min(bytes.len());
        let line = |at| stretch(bytes, at, |byte| *byte != b'\n');
        let word = |at| stretch(bytes, at, |byte| byte.is_ascii_alphanumeric() || *byte == b'_');
        let (old, new) = match self {
            Self::Flip(bit) => {
                (next(1), bytes[next(1)].iter().map(|byte| byte ^ (1 << bit)).collect())
            }
            Self::Fill(byte, count) => (next(*count), vec![*byte; next(*count).len()]),
            Self::Insert(mark) => (next(0), mark.to_string().into_bytes()),
            Self::Number(number) => (
                stretch(bytes, at, |byte| b"0123456789.".contains(byte)),
                number.as_bytes().to_vec(),
            ),
            Self::Delete(count) => (next(*count), Vec::new()),
            Self::Truncate => (at..bytes.len(), Vec::new()),
            Self::Repeat(count, times) => (next(0), bytes[next(*count)].repeat(*times)),
            Self::DeleteLine => (line(at), Vec::new()),
            Self::CopyLine(from) => {
                (line(at).start..line(at).start, [&bytes[line(anywhere(from))], b"\n"].concat())
            }
            Self::CopyWord(from) => (word(at), bytes[word(anywhere(from))].to_vec()),
        };
        bytes.splice(old, new);
        bytes.truncate(MOST_BYTES);
    }
}
