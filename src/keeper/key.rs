//! The reserved key, which carries the book into dumps, the AOF and replicas.

use redis_rl_core::rule::RuleReader;

use super::Refusal;
use crate::host::{Context, Found, NotRun};
use crate::rules::{Book, Stamp, Unreadable, Value};

/// In database 0. It has no `rl:` prefix, so that an application's ACL does not cover it.
pub const NAME: &str = "__rl:rules__";
pub const SLOT: i64 = 6410;

/// A book up to this length is written whole, which also mends a replica that has lost it. A
/// longer one has each change appended.
const SHORT_LEN: usize = 64 * 1024;

/// How much of the value one reading checks, rounded up to a whole frame.
const AUDITED_LEN: usize = 256 * 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prefer {
    Newer,
    Key,
}

/// What the key holds, compared with the book in memory.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Held {
    #[default]
    Nothing,
    Current {
        len: usize,
    },
    /// An earlier state of the book, or one that somebody has given a deadline.
    Stale,
    Unrelated,
    Foreign,
    Damaged,
    /// It is never overwritten, since a later release can still read it.
    Newer,
}

#[derive(Default)]
pub struct ReservedKey {
    held: Held,
    /// The stamp and length of the value that is being checked, and how far that has come.
    audited: (Stamp, usize),
    audit_offset: usize,
}

impl Held {
    /// Appended changes leave old versions behind, until they are an eighth of the value.
    pub fn needs_writing(self, book: &Book) -> bool {
        match self {
            Self::Current { len } => {
                len > SHORT_LEN && len - SHORT_LEN > book.max_encoded_len() / 8 * 9
            }
            Self::Newer => false,
            _ => !book.stamp().is_empty(),
        }
    }
}

impl From<Unreadable> for Held {
    fn from(fault: Unreadable) -> Self {
        match fault {
            Unreadable::Foreign => Self::Foreign,
            Unreadable::Damaged => Self::Damaged,
            Unreadable::Newer => Self::Newer,
        }
    }
}

impl ReservedKey {
    /// Replaces `book` if the key has the one to prefer.
    pub fn read(
        &mut self,
        context: Context,
        book: &mut Book,
        prefer: Prefer,
        reader: &mut RuleReader,
    ) -> Held {
        let compare = |found: Found| match found {
            Found::Missing => {
                if prefer == Prefer::Key {
                    *book = Book::default();
                }
                Held::Nothing
            }
            Found::Other => Held::Foreign,
            Found::String { bytes, expires } => match self.compare(bytes, book, prefer, reader) {
                Ok(Held::Current { .. }) if expires => Held::Stale,
                compared => compared.unwrap_or_else(Held::from),
            },
        };
        self.held = context.in_first_database(|| context.read_own(NAME.as_bytes(), compare));
        self.held
    }

    /// Stores the frame of the book's next change. The key must just have been read.
    pub fn add(&mut self, context: Context, book: &Book, frame: &[u8]) -> Result<(), Refusal> {
        let name = NAME.as_bytes();
        context.in_first_database(|| match self.held {
            Held::Current { len } if len > SHORT_LEN => context.write(
                c"SETRANGE",
                &[name, len.to_string().as_bytes(), frame],
                true,
            ),
            _ => {
                let mut value = book.encode();
                value.extend_from_slice(frame);
                context.write(c"SET", &[name, &value], true)
            }
        })
    }

    pub fn restore(&mut self, context: Context, book: &Book) -> Result<(), Refusal> {
        self.audit_offset = 0;
        context
            .in_first_database(|| context.write(c"SET", &[NAME.as_bytes(), &book.encode()], false))
    }

    fn compare(
        &mut self,
        bytes: &[u8],
        book: &mut Book,
        prefer: Prefer,
        reader: &mut RuleReader,
    ) -> Result<Held, Unreadable> {
        let value = Value::open(bytes)?;
        let (theirs, ours) = (value.stamp(), book.stamp());
        let is_related = ours.is_empty() || theirs.birth == ours.birth;
        if theirs != ours && (prefer == Prefer::Key || (is_related && theirs > ours)) {
            *book = Book::decode(value, reader)?;
        } else {
            self.audit(value, bytes.len())?;
        }
        Ok(match theirs == book.stamp() {
            true => Held::Current { len: bytes.len() },
            false if is_related => Held::Stale,
            false => Held::Unrelated,
        })
    }

    /// Checks the next stretch of the value, so that damage is found while memory can mend it.
    fn audit(&mut self, value: Value, len: usize) -> Result<(), Unreadable> {
        if self.audited != (value.stamp(), len) {
            (self.audited, self.audit_offset) = ((value.stamp(), len), 0);
        }
        let start = self.audit_offset;
        for frame in value.frames(start) {
            self.audit_offset += frame?.bytes.len();
            if self.audit_offset - start >= AUDITED_LEN {
                return Ok(());
            }
        }
        self.audit_offset = 0;
        Ok(())
    }
}

/// In a cluster, a transaction or script can reach only the keys of its own slot.
pub fn is_in_reach(context: Context) -> bool {
    !(context.is_loading() || context.is_cluster() && context.is_nested())
}

pub fn claims_more_than(context: Context, stamp: Stamp) -> bool {
    let is_newer = |found: Found| match found {
        Found::String { bytes, .. } => Value::open(bytes).is_ok_and(|value| value.stamp() > stamp),
        Found::Missing | Found::Other => false,
    };
    context.in_first_database(|| context.read_own(NAME.as_bytes(), is_newer))
}

/// Whether this node of a cluster could write the key now. While its slot moves, that is true of
/// one node at most. Setting no bytes changes nothing.
pub fn probe(context: Context) -> Result<(), NotRun> {
    let probe = || context.ask(c"SETRANGE", &[NAME.as_bytes(), b"0", b""]);
    context.in_first_database(probe).map(drop)
}
