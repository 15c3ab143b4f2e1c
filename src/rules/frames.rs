//! The book as bytes: a header, and frames that each carry a checksum. `docs/rules.md` describes
//! the layout, and later releases must read it, so the order of fields and variants here is fixed.

use std::cmp::{Ordering, Reverse};
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh64::xxh64;

/// It differs from a limiter's, so that neither can be taken for the other.
const MAGIC: &[u8] = b"\xffrules";
const FORMAT: u8 = 1;
pub const HEADER_LEN: usize = MAGIC.len() + 1;

/// A stamp and a checksum.
const TRAILER_LEN: usize = 32;

/// Every stored number is below this, so that no sum of two overflows.
const MAX_NUMBER: u64 = 1 << 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    Foreign,
    Damaged,
    Newer,
}

/// Names one state of a book. Of two, the greater is the one to keep.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    /// The time of the book's first change, in microseconds.
    pub birth: u64,
    /// The time at which the last writer took over. A primary that was replaced may have gone on
    /// writing, and its successor's changes win over those however few they are.
    pub term: u64,
    /// Counts the changes, scales included. 0 is the empty book.
    pub serial: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Entry<'a> {
    /// All rules, as names and words, and all scales. The frames before it are history only.
    Snapshot {
        version: u64,
        #[serde(borrow)]
        rules: Vec<(&'a [u8], &'a [u8])>,
        scales: Vec<Scaling<'a>>,
    },
    Edit(Edit<'a>),
    Scale(Scaling<'a>),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Edit<'a> {
    pub version: u64,
    pub time_ms: u64,
    pub action: Action,
    pub user: &'a [u8],
    pub note: Option<&'a [u8]>,
    pub changes: Vec<Change<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    Set,
    Del,
    Load,
    Rollback,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Change<'a> {
    pub name: &'a [u8],
    pub old: Option<&'a [u8]>,
    pub new: Option<&'a [u8]>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Scaling<'a> {
    pub name: &'a [u8],
    pub percent: u64,
    pub start_ms: u64,
    pub end_ms: u64,
}

/// A frame whose checksum is right.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub bytes: &'a [u8],
}

/// A string whose header is right.
#[derive(Clone, Copy)]
pub struct Value<'a>(&'a [u8]);

impl Stamp {
    pub fn is_empty(self) -> bool {
        self.serial == 0
    }

    /// Whether this state is certain to have all the changes of `other`.
    pub fn includes(self, other: Self) -> bool {
        (self.birth, self.term) == (other.birth, other.term) && self.serial >= other.serial
    }

    /// The stamp of the next change. `own_term` is that of this process's last change.
    pub fn next(self, own_term: u64, now_us: u64) -> Self {
        Self {
            birth: if self.is_empty() { now_us } else { self.birth },
            term: match !self.is_empty() && self.term == own_term {
                true => self.term,
                false => now_us.max(self.term + 1),
            },
            serial: self.serial + 1,
        }
    }

    fn of_trailer(bytes: &[u8]) -> Self {
        let (words, _) = bytes[bytes.len() - TRAILER_LEN..].as_chunks();
        let [birth, term, serial] = [0, 1, 2].map(|at| u64::from_le_bytes(words[at]));
        Self {
            birth,
            term,
            serial,
        }
    }
}

impl Ord for Stamp {
    /// A younger book was begun by a node that did not know of the older, and gives way to it.
    fn cmp(&self, other: &Self) -> Ordering {
        let rank = |s: &Self| (!s.is_empty(), Reverse(s.birth), s.term, s.serial);
        rank(self).cmp(&rank(other))
    }
}

impl PartialOrd for Stamp {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Self::Set => "set",
            Self::Del => "del",
            Self::Load => "load",
            Self::Rollback => "rollback",
        }
    }
}

impl Entry<'_> {
    pub fn to_frame(&self, stamp: Stamp) -> Vec<u8> {
        let mut frame = postcard::to_extend(self, vec![0; 4]).expect("a vector takes any entry");
        let body_len = frame.len() as u32 - 4;
        frame[..4].copy_from_slice(&body_len.to_le_bytes());
        let numbers = [stamp.birth, stamp.term, stamp.serial];
        frame.extend(numbers.map(u64::to_le_bytes).as_flattened());
        frame.extend(xxh64(&frame, 0).to_le_bytes());
        frame
    }

    fn is_in_range(&self) -> bool {
        let is_sound = |scale: &Scaling| {
            (1..=100).contains(&scale.percent)
                && (scale.start_ms..MAX_NUMBER).contains(&scale.end_ms)
        };
        match self {
            Self::Snapshot {
                version, scales, ..
            } => *version < MAX_NUMBER && scales.iter().all(is_sound),
            Self::Edit(edit) => edit.version.max(edit.time_ms) < MAX_NUMBER,
            Self::Scale(scale) => is_sound(scale),
        }
    }
}

impl<'a> Frame<'a> {
    /// The frame that `bytes` start with.
    pub fn first_of(bytes: &'a [u8]) -> Result<Self, Unreadable> {
        let body_len = u32::from_le_bytes(*bytes.first_chunk().ok_or(Unreadable::Damaged)?);
        let bytes = bytes.get(..4 + body_len as usize + TRAILER_LEN);
        let bytes = bytes.ok_or(Unreadable::Damaged)?;
        let (checked, checksum) = bytes.split_at(bytes.len() - 8);
        let stamp = Stamp::of_trailer(bytes);
        let is_sound = xxh64(checked, 0).to_le_bytes() == checksum
            && stamp.term.max(stamp.serial) < MAX_NUMBER;
        is_sound
            .then_some(Self { bytes })
            .ok_or(Unreadable::Damaged)
    }

    pub fn stamp(self) -> Stamp {
        Stamp::of_trailer(self.bytes)
    }

    /// The checksum is right, so a body that cannot be read is of a kind that was added later.
    pub fn entry(self) -> Result<Entry<'a>, Unreadable> {
        let body = &self.bytes[4..self.bytes.len() - TRAILER_LEN];
        let entry: Entry = postcard::from_bytes(body).map_err(|_| Unreadable::Newer)?;
        entry
            .is_in_range()
            .then_some(entry)
            .ok_or(Unreadable::Damaged)
    }
}

impl<'a> Value<'a> {
    pub fn header() -> Vec<u8> {
        [MAGIC, &[FORMAT]].concat()
    }

    pub fn open(bytes: &'a [u8]) -> Result<Self, Unreadable> {
        match bytes.strip_prefix(MAGIC) {
            None => Err(Unreadable::Foreign),
            Some([FORMAT, frames @ ..]) if frames.len() > TRAILER_LEN => Ok(Self(bytes)),
            Some([format, ..]) if *format > FORMAT => Err(Unreadable::Newer),
            Some(_) => Err(Unreadable::Damaged),
        }
    }

    /// What the last frame claims. It takes no time, and checks nothing.
    pub fn stamp(self) -> Stamp {
        Stamp::of_trailer(self.0)
    }

    /// The frames from `offset` bytes after the header. The first error ends them.
    pub fn frames(self, offset: usize) -> impl Iterator<Item = Result<Frame<'a>, Unreadable>> {
        let mut rest = self.0.get(HEADER_LEN + offset..).unwrap_or_default();
        std::iter::from_fn(move || {
            let frame = (!rest.is_empty()).then(|| Frame::first_of(rest))?;
            rest = frame.map_or(&[], |frame| &rest[frame.bytes.len()..]);
            Some(frame)
        })
    }
}

impl Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Foreign => "a foreign value",
            Self::Damaged => "damaged rules",
            Self::Newer => "rules in the format of a newer release",
        })
    }
}
