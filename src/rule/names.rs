//! Looking things up by a name in any letter case, without allocating.

pub const MAX_NAME_LEN: usize = 128;

/// `word` in lower case, or `None` if it does not fit the buffer.
#[inline]
pub fn lowercase<'a>(word: &[u8], buffer: &'a mut [u8]) -> Option<&'a [u8]> {
    let buffer = buffer.get_mut(..word.len())?;
    for (lower, byte) in buffer.iter_mut().zip(word) {
        *lower = byte.to_ascii_lowercase();
    }
    Some(buffer)
}

#[derive(Debug)]
pub struct NameMap<T>(foldhash::HashMap<Box<[u8]>, T>);

impl<T> Default for NameMap<T> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<T> NameMap<T> {
    #[inline]
    pub fn get(&self, name: &[u8]) -> Option<&T> {
        self.0.get(lowercase(name, &mut [0; MAX_NAME_LEN])?)
    }

    /// Returns what the name stood for before.
    pub fn insert(&mut self, name: &[u8], value: T) -> Option<T> {
        self.0.insert(name.to_ascii_lowercase().into(), value)
    }
}
