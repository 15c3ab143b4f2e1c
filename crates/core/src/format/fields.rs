//! Little-endian integers of any width.

use crate::limiter::{MAX_DURATION_MS, Span};

/// Bytes in a Unix time in milliseconds.
pub const MILLIS: usize = 6;

pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline(always)]
    pub fn bytes(&mut self, len: usize) -> Option<&'a [u8]> {
        self.0.split_off(..len)
    }

    #[inline(always)]
    pub fn uint(&mut self, width: usize) -> Option<u64> {
        let mut word = [0; 8];
        word[..width].copy_from_slice(self.bytes(width)?);
        Some(u64::from_le_bytes(word))
    }

    #[inline(always)]
    pub fn millis(&mut self) -> Option<i64> {
        self.uint(MILLIS).map(|millis| millis as i64)
    }

    #[inline(always)]
    pub fn span(&mut self) -> Option<Span> {
        let (start_ms, end_ms) = (self.millis()?, self.millis()?);
        (start_ms <= end_ms).then_some(Span { start_ms, end_ms })
    }

    /// A span that a duration argument could have made.
    #[inline(always)]
    pub fn timer(&mut self) -> Option<Span> {
        self.span()
            .filter(|span| span.end_ms - span.start_ms <= MAX_DURATION_MS)
    }
}

pub trait Writer {
    fn uint(&mut self, width: usize, value: u64);

    #[inline(always)]
    fn span(&mut self, span: Span) {
        self.uint(MILLIS, span.start_ms as u64);
        self.uint(MILLIS, span.end_ms as u64);
    }
}

impl Writer for Vec<u8> {
    #[inline(always)]
    fn uint(&mut self, width: usize, value: u64) {
        // One whole word is a single store, where a copy of `width` bytes would be a call.
        let len = self.len() + width;
        self.extend_from_slice(&value.to_le_bytes());
        self.truncate(len);
    }
}
