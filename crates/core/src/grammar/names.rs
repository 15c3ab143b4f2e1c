//! Looking things up by a name in any letter case, without allocating.

use smallvec::SmallVec;

pub const MAX_NAME_LEN: usize = 128;

/// `word` in lower case, or `None` if it does not fit the buffer.
#[inline(always)]
pub fn lowercase<'a>(word: &[u8], buffer: &'a mut [u8]) -> Option<&'a [u8]> {
    let buffer = buffer.get_mut(..word.len())?;
    for (lower, byte) in buffer.iter_mut().zip(word) {
        *lower = byte.to_ascii_lowercase();
    }
    Some(buffer)
}

/// Most names lie beside their value, which spares a large map a cache miss.
#[derive(Debug)]
pub struct NameMap<T>(foldhash::HashMap<SmallVec<[u8; 24]>, T>);

impl<T> Default for NameMap<T> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<T: Clone> NameMap<T> {
    /// Finds a name only as it was inserted, or in lower case.
    #[inline(always)]
    pub fn get_as_spelled(&self, name: &[u8]) -> Option<&T> {
        self.0.get(name)
    }

    #[inline(always)]
    pub fn get(&self, name: &[u8]) -> Option<&T> {
        self.get_as_spelled(name)
            .or_else(|| self.0.get(lowercase(name, &mut [0; MAX_NAME_LEN])?))
    }

    pub fn insert(&mut self, name: &[u8], value: T) {
        self.0
            .insert(name.to_ascii_lowercase()[..].into(), value.clone());
        self.0.insert(name.into(), value);
    }
}
