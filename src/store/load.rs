//! Reading the record in a key.

use std::fmt::{self, Display};

use crate::host::{Access, Arg, Call, Contents, Key};
use redis_rl_core::format::{self, MIN_LEN, Unreadable};
use redis_rl_core::limiter::{Algorithm, Bucket, Kind, Now, Record, Rule, Usage};

/// What a key holds in place of a record that the command can use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WrongType {
    Type(&'static str),
    Unreadable(Unreadable),
    Algorithm { held: Kind, wanted: Kind },
}

#[inline(always)]
pub fn open<'a>(call: &Call<'a>, name: &'a Arg, access: Access) -> Key<'a> {
    Key::open(call, name, access, MIN_LEN)
}

/// Fills in an empty `record` as of `now`, and returns the stored value. A missing key leaves both
/// empty.
#[inline(always)]
pub fn load<'a>(key: &'a Key, now: Now, record: &mut Record<'a>) -> Result<&'a [u8], WrongType> {
    match key.contents() {
        Contents::Missing => Ok(&[]),
        Contents::String(value) => match format::decode(value, now, record) {
            Ok(()) => Ok(value),
            Err(unreadable) => Err(WrongType::Unreadable(unreadable)),
        },
        Contents::Other(name) => Err(WrongType::Type(name)),
    }
}

/// Like `load`, for a key that redis-cell wrote. Its value means nothing without the rule.
#[cold]
pub fn load_redis_cell<'a>(
    key: &'a Key,
    rule: &Rule,
    now: Now,
    record: &mut Record,
) -> Option<&'a [u8]> {
    let (Contents::String(value), Algorithm::Bucket(flow)) = (key.contents(), &rule.algorithm)
    else {
        return None;
    };
    let full_us = format::redis_cell_full_us(value, key.deadline_ms()?)?;
    let (bucket, brought_forward) = Bucket::full_at(full_us, rule.limit, *flow, now);
    record.usage = Usage::Bucket(bucket);
    record.clock_stepped = brought_forward;
    Some(value)
}

impl Display for WrongType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Type(name) => write!(f, "a {name}, not a limiter"),
            Self::Unreadable(Unreadable::Foreign) => write!(f, "a string, not a limiter"),
            Self::Unreadable(Unreadable::Damaged) => write!(f, "a damaged limiter; DEL removes it"),
            Self::Unreadable(Unreadable::Newer { version }) => {
                write!(
                    f,
                    "a limiter in the newer format {version}; upgrade the rl module"
                )
            }
            Self::Algorithm { held, wanted } => {
                write!(f, "a {} limiter, not a {} one", held.name(), wanted.name())
            }
        }
    }
}
