//! Reading a user's text file: UTF-8, or UTF-16 with a byte-order mark, which may be gzipped. Bytes
//! that are neither become U+FFFD. Limits are on the text, as gzip can expand without end. A file is
//! read only once, so it may be a pipe, and `-` is standard input.

use crate::error::{Error, Result};
use crate::figures;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::Path;

const BUFFER_BYTES: usize = 64 << 10;
const MOST_LINE_MIB: u64 = 16;
const MOST_LINES: u64 = 200_000_000;
const MOST_STREAMED_MIB: u64 = 64 << 10;

pub fn unreadable(path: &Path, cause: &io::Error) -> Error {
    let cause = match cause.kind() {
        io::ErrorKind::NotFound => "there is no such file; check the name".to_owned(),
        io::ErrorKind::IsADirectory => "it is a folder; name a file in it".to_owned(),
        _ => cause.to_string(),
    };
    Error::in_file(path, format!("cannot read it: {cause}"))
}

pub fn too_large(path: &Path, most_mib: u64) -> Error {
    let limit = figures::bytes((most_mib << 20) as f64).replace(".0", "");
    Error::in_file(path, format!("it is over the limit of {limit}; check the name, or split it"))
}

/// Turns a carriage return that ends a line by itself, as on an old Mac, into a line feed.
struct LineFeeds<R>(R);

impl<R: BufRead> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        if buffer[..count].contains(&b'\r') {
            let mut next = self.0.fill_buf()?.first().copied();
            for byte in buffer[..count].iter_mut().rev() {
                if next.replace(*byte) != Some(b'\n') && *byte == b'\r' {
                    *byte = b'\n';
                }
            }
        }
        Ok(count)
    }
}

pub fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

/// The text, as UTF-8.
fn decoded(path: &Path) -> io::Result<impl Read + Send + use<>> {
    let bytes: Box<dyn Read + Send> =
        if is_standard_input(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = BufReader::new(bytes);
    let is_gzipped = bytes.fill_buf()?.starts_with(b"\x1f\x8b");
    let bytes: Box<dyn Read + Send> =
        if is_gzipped { Box::new(MultiGzDecoder::new(bytes)) } else { Box::new(bytes) };
    let text = DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding_rs::UTF_8))
        .bom_override(true)
        .build(bytes);
    Ok(LineFeeds(BufReader::with_capacity(BUFFER_BYTES, text)))
}

fn stored_bytes(path: &Path) -> u64 {
    path.metadata().map_or(0, |file| file.len())
}

/// An open file, whose start can be looked at before all of it is read.
pub struct TextFile<'a> {
    pub path: &'a Path,
    start: Vec<u8>,
    rest: Box<dyn Read + Send>,
}

impl<'a> TextFile<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        let rest = decoded(path).map_err(|cause| unreadable(path, &cause))?;
        Ok(Self { path, start: Vec::new(), rest: Box::new(rest) })
    }

    fn read_up_to(&mut self, bytes: u64) -> Result<()> {
        let mut more = (&mut self.rest).take(bytes.saturating_sub(self.start.len() as u64));
        more.read_to_end(&mut self.start).map(drop).map_err(|cause| unreadable(self.path, &cause))
    }

    /// The first so many bytes, less a character that they cut in two.
    pub fn head(&mut self, bytes: u64) -> Result<&str> {
        self.read_up_to(bytes)?;
        Ok(self.start.utf8_chunks().next().map_or("", |chunk| chunk.valid()))
    }

    pub fn whole(mut self, most_mib: u64) -> Result<String> {
        let (most, stored) = (most_mib << 20, stored_bytes(self.path));
        if stored <= most {
            self.start.reserve(stored as usize);
            self.read_up_to(most + 1)?;
        }
        if stored.max(self.start.len() as u64) > most {
            return Err(too_large(self.path, most_mib));
        }
        Ok(String::from_utf8(self.start).expect("the decoder gives UTF-8"))
    }

    /// Gives `work` the lines that are not blank, with their numbers, without holding them all.
    pub fn with_lines<T>(
        self,
        work: impl FnOnce(&mut dyn Iterator<Item = (u64, String)>) -> T,
    ) -> Result<T> {
        let Self { path, start, rest } = self;
        if stored_bytes(path) > MOST_STREAMED_MIB << 20 {
            return Err(too_large(path, MOST_STREAMED_MIB));
        }
        let text = Cursor::new(start).chain(BufReader::new(rest));
        let (mut lines, mut failure) = (Lines { path, text, number: 0, bytes: 0 }, None);
        let next = || lines.next_filled().map_err(|error| failure = Some(error)).ok().flatten();
        let outcome =
            work(&mut std::iter::from_fn(next).fuse().filter(|(_, line)| !line.trim().is_empty()));
        failure.map_or(Ok(outcome), Err)
    }
}

pub fn head(path: &Path, bytes: u64) -> Result<String> {
    Ok(TextFile::open(path)?.head(bytes)?.to_owned())
}

pub fn read(path: &Path, most_mib: u64) -> Result<String> {
    TextFile::open(path)?.whole(most_mib)
}

/// The last bytes of a file that a program is writing.
pub fn tail(path: &Path, most_bytes: u64) -> Result<String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|mut file| {
        file.seek(SeekFrom::Start(stored_bytes(path).saturating_sub(most_bytes)))?;
        file.take(most_bytes).read_to_end(&mut bytes)
    });
    read.map_err(|cause| unreadable(path, &cause))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The end of a log, to quote after a message. `None` if it says nothing.
pub fn last_lines(path: &Path) -> Option<String> {
    const MOST_QUOTED: usize = 12;
    let end = tail(path, 64 << 10).ok()?;
    let lines: Vec<&str> =
        end.lines().filter(|line| line.contains(char::is_alphanumeric)).collect();
    let last = &lines[lines.len().saturating_sub(MOST_QUOTED)..];
    (!last.is_empty()).then(|| last.iter().map(|line| format!("\n  | {line}")).collect())
}

struct Lines<'a, R> {
    path: &'a Path,
    text: R,
    number: u64,
    bytes: u64,
}

impl<R: BufRead> Lines<'_, R> {
    fn next_filled(&mut self) -> Result<Option<(u64, String)>> {
        let (path, mut line) = (self.path, Vec::new());
        while line.trim_ascii().is_empty() {
            line.clear();
            let read =
                (&mut self.text).take((MOST_LINE_MIB << 20) + 1).read_until(b'\n', &mut line);
            let bytes = read.map_err(|cause| unreadable(path, &cause))? as u64;
            (self.number, self.bytes) = (self.number + 1, self.bytes + bytes);
            if bytes == 0 {
                return Ok(None);
            } else if bytes > MOST_LINE_MIB << 20 {
                let cause = format!(
                    "it is over the limit of {MOST_LINE_MIB} MiB for a line; check the file's name"
                );
                return Err(Error::in_file(path, format!("line {}: {cause}", self.number)));
            } else if self.number > MOST_LINES {
                let limit = figures::grouped(MOST_LINES as f64);
                return Err(Error::in_file(
                    path,
                    format!("it is over the limit of {limit} lines; split it"),
                ));
            } else if self.bytes > MOST_STREAMED_MIB << 20 {
                return Err(too_large(path, MOST_STREAMED_MIB));
            }
        }
        line.pop_if(|last| *last == b'\n');
        line.pop_if(|last| *last == b'\r');
        Ok(Some((self.number, String::from_utf8(line).expect("the decoder gives UTF-8"))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lone_carriage_return_ends_a_line_wherever_a_read_stops() {
        for size in 1..9 {
            let (mut text, mut buffer, mut all) =
                (LineFeeds(&b"a\r\nb\r\rc\r"[..]), vec![0; size], Vec::new());
            while let count @ 1.. = text.read(&mut buffer).unwrap() {
                all.extend_from_slice(&buffer[..count]);
            }
            assert_eq!(all, b"a\r\nb\n\nc\n");
        }
    }
}
