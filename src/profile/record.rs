//! What one rank recorded.

use super::format::{
    Call, Header, MAGIC, MOST_CALLS, MOST_PEERS, MOST_WINDOWS, Peer, WHOLE, Window,
};
use bytemuck::{Pod, Zeroable};
use std::io::Read;
use std::path::Path;

const MOST_BYTES: usize = size_of::<Header>()
    + MOST_WINDOWS * size_of::<Window>()
    + MOST_CALLS * size_of::<Call>()
    + MOST_PEERS * size_of::<Peer>();

macro_rules! plain_data {
    ($($name:ty: $size:literal),*) => {$(
        // SAFETY: all fields are integers, and the size is the sum of theirs.
        unsafe impl Zeroable for $name {}
        unsafe impl Pod for $name {}
        const _: () = assert!(size_of::<$name>() == $size);
    )*};
}
plain_data!(Header: 1120, Window: 40, Call: 56, Peer: 24);

#[derive(Clone)]
pub struct Record {
    pub header: Header,
    /// There is at least one, and each ends after the one before.
    pub windows: Vec<Window>,
    pub calls: Vec<Call>,
    pub peers: Vec<Peer>,
}

pub fn seconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e9
}

pub fn share(parts: u16) -> f32 {
    f32::from(parts) / WHOLE as f32
}

pub fn text(padded: &[u8]) -> String {
    String::from_utf8_lossy(padded).trim_end_matches('\0').to_owned()
}

fn sum_of_words(bytes: &[u8]) -> u64 {
    let words = bytes.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word));
    words.fold(0, u64::wrapping_add)
}

fn take<T: Pod>(bytes: &mut &[u8], count: u32) -> Option<Vec<T>> {
    bytes.split_off(..count as usize * size_of::<T>()).map(bytemuck::pod_collect_to_vec)
}

impl Record {
    /// `None` for one that is damaged, or is being written.
    pub fn parse(mut bytes: &[u8]) -> Option<Self> {
        let is_whole = sum_of_words(bytes) == 0;
        let header: Header = take(&mut bytes, 1)?[0];
        let windows: Vec<Window> = take(&mut bytes, header.windows)?;
        let (calls, peers) =
            (take(&mut bytes, header.calls)?, take::<Peer>(&mut bytes, header.peers)?);
        let is_sound = is_whole
            && header.magic == MAGIC
            && header.rank < header.ranks
            && header.steps.stride_log < 48
            && windows.first()?.end > 0
            && windows.is_sorted_by(|a, b| a.end < b.end)
            && peers.iter().all(|peer| peer.rank < header.ranks.into());
        is_sound.then_some(Self { header, windows, calls, peers })
    }

    pub fn read(path: &Path) -> Option<Self> {
        let mut bytes = Vec::with_capacity(MOST_BYTES);
        std::fs::File::open(path).ok()?.take(MOST_BYTES as u64).read_to_end(&mut bytes).ok()?;
        Self::parse(&bytes)
    }

    /// As the library would have written it.
    #[cfg(test)]
    pub fn to_bytes(&self) -> Vec<u8> {
        let [windows, calls, peers] =
            [self.windows.len(), self.calls.len(), self.peers.len()].map(|count| count as u32);
        let with_check = |check| {
            let header = Header { magic: MAGIC, check, windows, calls, peers, ..self.header };
            let body = [bytemuck::cast_slice(&self.windows), bytemuck::cast_slice(&self.calls)];
            [bytemuck::bytes_of(&header), body[0], body[1], bytemuck::cast_slice(&self.peers)]
                .concat()
        };
        with_check(sum_of_words(&with_check(0)).wrapping_neg())
    }

    pub fn host(&self) -> String {
        text(&self.header.host)
    }

    pub fn seconds(&self) -> f64 {
        self.windows.last().map_or(0.0, |window| seconds(window.end))
    }
}
