//! Little-endian integers of any width.

use crate::units::{Millis, Moment, Span, SteadyClock};

const MOMENT: usize = 6;
const DURATION: usize = 5;

pub struct Reader<'a> {
    pub rest: &'a [u8],
    /// A read found the bytes at their end.
    pub ran_out: bool,
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn new(rest: &'a [u8]) -> Self {
        Self {
            rest,
            ran_out: false,
        }
    }

    #[inline]
    pub fn bytes(&mut self, len: usize) -> Option<&'a [u8]> {
        let bytes = self.rest.split_off(..len);
        self.ran_out |= bytes.is_none();
        bytes
    }

    pub fn remainder(&mut self) -> &'a [u8] {
        std::mem::take(&mut self.rest)
    }

    #[inline(always)]
    pub fn uint(&mut self, width: usize) -> Option<u64> {
        let mut word = [0; 8];
        word[..width].copy_from_slice(self.bytes(width)?);
        Some(u64::from_le_bytes(word))
    }

    #[inline]
    pub fn byte(&mut self) -> Option<u8> {
        self.uint(1).map(|byte| byte as u8)
    }

    pub fn wide(&mut self) -> Option<u128> {
        Some(u128::from_le_bytes(self.bytes(16)?.try_into().ok()?))
    }

    #[inline]
    pub fn moment(&mut self) -> Option<Moment> {
        self.uint(MOMENT).map(|millis| Moment(millis as i64))
    }

    /// One that an argument could have been, or zero.
    #[inline]
    pub fn duration(&mut self) -> Option<Millis> {
        Some(Millis(self.uint(DURATION)? as i64)).filter(|&length| length <= Millis::MAX_TYPED)
    }

    #[inline]
    pub fn positive_duration(&mut self) -> Option<Millis> {
        self.duration().filter(|&length| length > Millis::ZERO)
    }

    #[inline]
    pub fn span(&mut self) -> Option<Span> {
        let (start, end) = (self.moment()?, self.moment()?);
        (start <= end).then_some(Span { start, end })
    }

    /// A span that a duration argument could have made.
    #[inline]
    pub fn timer(&mut self) -> Option<Span> {
        self.span()
            .filter(|span| span.length() <= Millis::MAX_TYPED)
    }

    pub fn steady_clock(&mut self) -> Option<SteadyClock> {
        let (now, server) = (self.moment()?, self.moment()?);
        let lead = now - server;
        (server <= now && now <= Moment::LAST).then_some(SteadyClock { now, lead })
    }
}

/// A few fields on their way to a buffer. Gathered first into whole words, they take one check of
/// its capacity and a few stores.
pub struct Fields {
    words: [u64; 8],
    len: usize,
}

impl Fields {
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            words: [0; 8],
            len: 0,
        }
    }

    #[inline(always)]
    pub fn uint(mut self, width: usize, value: u64) -> Self {
        let (index, used) = (self.len / 8, self.len % 8);
        let shifted = u128::from(value & u64::MAX >> (64 - 8 * width)) << (8 * used);
        self.words[index] |= shifted as u64;
        self.words[index + 1] = (shifted >> 64) as u64;
        self.len += width;
        self
    }

    #[inline(always)]
    pub fn byte(self, byte: u8) -> Self {
        self.uint(1, byte.into())
    }

    #[inline(always)]
    pub fn wide(self, value: u128) -> Self {
        self.uint(8, value as u64).uint(8, (value >> 64) as u64)
    }

    #[inline(always)]
    pub fn moment(self, moment: Moment) -> Self {
        self.uint(MOMENT, moment.0 as u64)
    }

    #[inline(always)]
    pub fn duration(self, length: Millis) -> Self {
        self.uint(DURATION, length.0 as u64)
    }

    #[inline(always)]
    pub fn span(self, span: Span) -> Self {
        self.moment(span.start).moment(span.end)
    }

    #[inline(always)]
    pub fn steady_clock(self, clock: SteadyClock) -> Self {
        self.moment(clock.now).moment(clock.now - clock.lead)
    }

    #[inline(always)]
    pub fn append_to(self, out: &mut Vec<u8>) {
        let (len, words) = (
            out.len() + self.len,
            std::array::from_fn::<_, 8, _>(
                #[inline(always)]
                |index| self.words[index].to_le_bytes(),
            ),
        );
        out.extend_from_slice(words[..self.len.div_ceil(8)].as_flattened());
        out.truncate(len);
    }
}

#[inline]
pub fn flag(bit: u8, is_set: bool) -> u8 {
    if is_set { bit } else { 0 }
}
