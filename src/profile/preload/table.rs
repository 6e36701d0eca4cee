//! A table of fixed size, which keeps the weightiest of what is put into it.

const NEIGHBOURHOOD: usize = 8;

/// All zeros are an empty table, and a fresh `T`. `N` is a power of two, and no key is 0.
pub struct Table<T, const N: usize> {
    keys: [u64; N],
    weights: [u64; N],
    values: [T; N],
}

pub fn mixed(a: u64, b: u64) -> u64 {
    let product = (a.rotate_left(23) ^ b).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 32 | 1 << 63
}

impl<T, const N: usize> Table<T, N> {
    /// Up to `N` keys in a row never meet, and those a stride apart seldom do.
    fn places(key: u64) -> impl Iterator<Item = usize> {
        let home = (key ^ (key / N as u64)) as usize;
        (0..NEIGHBOURHOOD).map(move |step| home.wrapping_add(step) % N)
    }

    #[inline]
    fn place(&self, key: u64) -> Option<usize> {
        Self::places(key).find(|i| self.keys[*i] == key)
    }

    pub fn get(&self, key: u64) -> Option<&T> {
        self.place(key).map(|i| &self.values[i])
    }

    /// A newcomer wears down the lightest entry in its way, and takes its place once it outweighs it
    /// (Misra and Gries, 1982).
    #[cold]
    fn make_room(&mut self, key: u64, weight: u64) -> Option<usize> {
        let i = Self::places(key).min_by_key(|i| self.weights[*i])?;
        if self.weights[i] > weight {
            self.weights[i] -= weight;
            return None;
        }
        (self.keys[i], self.weights[i]) = (key, 1);
        self.values[i] = unsafe { core::mem::zeroed() };
        Some(i)
    }

    #[inline]
    pub fn entry(&mut self, key: u64, weight: u64) -> Option<&mut T> {
        let i = self.place(key).or_else(|| self.make_room(key, weight))?;
        self.weights[i] += weight;
        Some(&mut self.values[i])
    }

    pub fn remove(&mut self, key: u64) {
        if let Some(i) = self.place(key) {
            (self.keys[i], self.weights[i]) = (0, 0);
        }
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.keys.iter().zip(&self.values).filter(|(key, _)| **key != 0).map(|(_, value)| value)
    }
}
