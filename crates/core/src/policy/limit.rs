//! What a command asks of one key, and why it may be refused.

use super::scale::RuleScale;
use crate::algorithms::Kind;
use crate::grammar::Invalid;
use crate::rule::Part;
use crate::units::Now;

#[derive(Clone, Copy, Debug)]
pub struct Limit<'a> {
    /// The key's position in the store.
    pub key: usize,
    /// Empty for a name that has no rule, which only a live ticket can do without.
    pub parts: &'a [Part],
    pub origin: Origin,
    pub scale: Option<&'a RuleScale>,
    pub units: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Inline,
    /// An operator may change a named rule's algorithm, and callers must not start to fail.
    Named,
    /// The key may hold a value that redis-cell wrote.
    RedisCell,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The key holds a value of this type, where a limiter or a ticket was expected.
    Foreign(&'static str),
    Damaged,
    /// A later release wrote it, in this version of the format or with something new in it.
    Newer(Option<u8>),
    OtherAlgorithm {
        held: Kind,
        wanted: Kind,
    },
    Override(Invalid),
    NeedsTicket(Kind),
    LeakyRefund,
    /// The write needs more memory, and the store has none.
    Full,
    /// Leases would lapse in more different seconds than this.
    TooManyLeaseEnds(usize),
    /// The keys are not those that the ticket began with.
    OtherKeys,
    UnknownRule,
}

impl<'a> Limit<'a> {
    /// Its only part, if that needs no more than a plain record.
    #[inline(always)]
    pub(crate) fn plain_part(&self, now: Now) -> Option<&'a Part> {
        let is_scaled = self.scale.is_some_and(|scale| !scale.span.is_over(now));
        match self.parts {
            [part] if part.is_plain && !is_scaled => Some(part),
            _ => None,
        }
    }
}
