//! Reading the arguments of a command that spells its rule out, with a memory of recent ones.

use super::parse::parse_part;
use super::part::Part;
use crate::algorithms::Kind;
use crate::grammar::Invalid;
use crate::grammar::value::{self, Reading};

const REMEMBERED_BITS: u32 = 10;

/// The words of a call but for its cost, packed without loss: seven bytes and a length in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Spelling {
    chunks: [u64; 11],
    len: usize,
}

/// Parsing a call's words costs more than deciding on it. Each spelling has one place here, which
/// the latest takes over.
#[derive(Debug, Default)]
pub struct CallReader {
    recent: Vec<Option<(Spelling, Part)>>,
    /// The rule of a call that is too long to remember.
    latest: Option<Part>,
}

impl CallReader {
    /// The rule and the cost of `RL.FIXED` or its kin, from the arguments after the key.
    #[inline(always)]
    pub fn read<'a, W>(&mut self, kind: Kind, mut words: W) -> Result<(&Part, u64), Invalid>
    where
        W: ExactSizeIterator<Item = &'a [u8]> + Clone,
    {
        if words.len() != 2 {
            return self.read_with_options(kind, words);
        }
        let pair = [
            words.next().unwrap_or_default(),
            words.next().unwrap_or_default(),
        ];
        let parse =
            |pair: [&[u8]; 2]| Ok(parse_part(kind, &mut pair.into_iter(), Reading::Typed)?.0);
        Ok((self.recall_or_parse(kind as u64, pair, parse)?, 1))
    }

    #[inline(never)]
    fn read_with_options<'a, W>(&mut self, kind: Kind, words: W) -> Result<(&Part, u64), Invalid>
    where
        W: Iterator<Item = &'a [u8]> + Clone,
    {
        let (mut spelling, mut cost) = (Spelling::new(kind as u64), None);
        let mut rest = words.clone();
        while let Some(word) = rest.next() {
            if spelling.push(word) | 0x2020_2020 == COST && cost.is_none() {
                cost = rest.next();
                spelling.push(&b"?"[..usize::from(cost.is_some())]);
            }
        }
        let mut read_cost = cost;
        let part = self.recall_or(&spelling, || {
            let part;
            (part, read_cost) = parse_part(kind, &mut words.clone(), Reading::Typed)?;
            // A cost that was not spotted above, as in ' cost', is part of the spelling.
            Ok((part, read_cost == cost))
        })?;
        match read_cost {
            Some(cost) => Ok((part, value::count("COST", cost)?)),
            None => Ok((part, 1)),
        }
    }

    /// The rule that `parse` makes of these words, for a command with a grammar of its own.
    #[inline(always)]
    pub fn read_with<const N: usize>(
        &mut self,
        words: [&[u8]; N],
        parse: impl FnOnce([&[u8]; N]) -> Result<Part, Invalid>,
    ) -> Result<&Part, Invalid> {
        self.recall_or_parse(Kind::ALL.len() as u64, words, parse)
    }

    #[inline(always)]
    fn recall_or_parse<const N: usize>(
        &mut self,
        command: u64,
        words: [&[u8]; N],
        parse: impl FnOnce([&[u8]; N]) -> Result<Part, Invalid>,
    ) -> Result<&Part, Invalid> {
        let mut spelling = Spelling::new(command);
        for word in words {
            spelling.push(word);
        }
        self.recall_or(&spelling, || Ok((parse(words)?, true)))
    }

    /// `parse` also says whether its rule may be remembered.
    #[inline(always)]
    fn recall_or(
        &mut self,
        spelling: &Spelling,
        parse: impl FnOnce() -> Result<(Part, bool), Invalid>,
    ) -> Result<&Part, Invalid> {
        let place = spelling.place();
        if !matches!(self.recent.get(place), Some(Some((known, _))) if known.is(spelling)) {
            let (part, may_remember) = parse()?;
            return Ok(self.keep(may_remember.then_some(*spelling), part));
        }
        Ok(&self.recent[place].as_ref().expect("it was just found").1)
    }

    #[inline(never)]
    fn keep(&mut self, spelling: Option<Spelling>, part: Part) -> &Part {
        match spelling.filter(Spelling::is_whole) {
            Some(spelling) => {
                self.recent.resize(1 << REMEMBERED_BITS, None);
                &self.recent[spelling.place()].insert((spelling, part)).1
            }
            None => self.latest.insert(part),
        }
    }
}

/// The word `cost`, packed.
const COST: u64 = 4 << 56 | u32::from_le_bytes(*b"cost") as u64;

impl Spelling {
    /// The first chunk is a hash of the others, and of the command.
    #[inline(always)]
    fn new(command: u64) -> Self {
        let mut chunks = [0; 11];
        chunks[0] = command;
        Self { chunks, len: 1 }
    }

    /// Returns the word's chunk if it has only one.
    #[inline(always)]
    fn push(&mut self, mut word: &[u8]) -> u64 {
        let is_short = word.len() < 8;
        while let Some(eight) = word.first_chunk::<8>()
            && self.is_whole()
        {
            self.push_chunk(u64::from_le_bytes(*eight) | 0xff << 56);
            word = &word[7..];
        }
        let chunk = packed(&word[..word.len().min(7)]);
        self.push_chunk(chunk);
        if is_short { chunk } else { 0 }
    }

    /// Each step can be undone, so equal chunks and an equal hash mean an equal command.
    #[inline(always)]
    fn push_chunk(&mut self, chunk: u64) {
        if let Some(place) = self.chunks.get_mut(self.len) {
            *place = chunk;
        }
        self.len = self.len.wrapping_add(1);
        self.chunks[0] =
            (self.chunks[0].rotate_left(23) ^ chunk).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    #[inline(always)]
    fn is_whole(&self) -> bool {
        self.len <= self.chunks.len()
    }

    #[inline(always)]
    fn place(&self) -> usize {
        (self.chunks[0] >> (64 - REMEMBERED_BITS)) as usize
    }

    #[inline(always)]
    fn is(&self, other: &Self) -> bool {
        // Most calls fill no more than the first four, and the rest are zero.
        self.len == other.len
            && self.chunks[..4] == other.chunks[..4]
            && (self.len <= 4 || self.chunks == other.chunks)
    }
}

/// Up to seven bytes, with their number in the top byte.
#[inline(always)]
fn packed(word: &[u8]) -> u64 {
    let len = word.len();
    let bytes = match (word.first_chunk(), word.last_chunk()) {
        (Some(&first), Some(&last)) => {
            u64::from(u32::from_le_bytes(first))
                | u64::from(u32::from_le_bytes(last)) << (8 * (len & 3))
        }
        _ if len == 0 => 0,
        _ => u64::from(word[0]) | u64::from(word[len / 2]) << 8 | u64::from(word[len - 1]) << 16,
    };
    bytes | (len as u64) << 56
}
