//! What a transaction needs of the place where its keys are. They are distinct, and are known by
//! their positions.

use crate::bytes::Patch;
use crate::units::Moment;

pub trait Source {
    fn name(&self, key: usize) -> &[u8];

    fn held(&self, key: usize) -> Held<'_>;

    /// When the key expires.
    fn deadline(&self, key: usize) -> Option<Moment>;

    /// Whether a write that needs more memory must be refused.
    fn is_full(&self) -> bool;
}

pub trait Store: Source {
    /// A key is written at most once, and is not read after that.
    fn write(&mut self, key: usize, write: Write);
}

#[derive(Clone, Copy, Debug)]
pub enum Held<'a> {
    Nothing,
    String(&'a [u8]),
    /// The name of a type, which is "string" for one that is too short to be a limiter.
    Other(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub enum Write<'a> {
    Delete,
    Set(&'a [u8], Deadline),
    /// Leaves the string's length as it is.
    Patch(Patches<'a>, Deadline),
}

/// What a write does to a key's deadline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deadline {
    Keep,
    At(Moment),
    Remove,
}

#[derive(Clone, Copy, Debug)]
pub struct Patches<'a> {
    pub(super) patches: &'a [Patch],
    pub(super) bytes: &'a [u8],
}

impl<'a> Held<'a> {
    /// Empty unless it is a string.
    #[inline(always)]
    pub(super) fn bytes(self) -> &'a [u8] {
        match self {
            Self::String(bytes) => bytes,
            Self::Nothing | Self::Other(_) => &[],
        }
    }
}

impl<'a> Patches<'a> {
    #[inline]
    pub fn count(self) -> usize {
        self.patches.len()
    }

    /// Each offset, with the bytes that go there.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = (usize, &'a [u8])> {
        self.patches
            .iter()
            .map(|patch| (patch.offset, &self.bytes[patch.bytes.clone()]))
    }

    #[inline]
    pub fn apply_to(self, value: &mut [u8]) {
        for (offset, bytes) in self.iter() {
            value[offset..][..bytes.len()].copy_from_slice(bytes);
        }
    }
}

impl Write<'_> {
    /// Makes `value` what the key holds after it: empty if nothing.
    pub(super) fn apply_to(self, value: &mut Vec<u8>) {
        match self {
            Self::Delete => value.clear(),
            Self::Set(bytes, _) => bytes.clone_into(value),
            Self::Patch(patches, _) => patches.apply_to(value),
        }
    }
}
