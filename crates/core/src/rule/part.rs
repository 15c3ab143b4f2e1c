//! A validated rule.

use std::sync::Arc;

use arrayvec::ArrayVec;

use crate::algorithms::bucket::{Flow, Style};
use crate::algorithms::{Algorithm, Kind};
use crate::units::{Millis, Rate};

/// From one to `MAX_PARTS` limits of different paces, joined with `and`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule(pub(super) Arc<[Part]>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    pub(crate) limit: u64,
    pub(crate) algorithm: Algorithm,
    pub(crate) bans: Option<Bans>,
    pub(crate) shadow: bool,
    /// It has books, and whatever it does to a key of its own can be stored in format 1.
    pub(crate) is_plain: bool,
}

/// Each ban takes the next step, and the last step repeats.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bans {
    /// At least one.
    pub(crate) steps: ArrayVec<Millis, { Bans::MAX_STEPS }>,
    pub(crate) forgive: Millis,
}

impl Bans {
    pub const MAX_STEPS: usize = 8;
}

impl Rule {
    pub const MAX_PARTS: usize = 4;

    #[inline]
    pub fn parts(&self) -> &[Part] {
        &self.0
    }

    /// That of its first part.
    pub fn kind(&self) -> Kind {
        self.0[0].kind()
    }
}

impl Part {
    #[inline]
    pub(crate) fn new(limit: u64, algorithm: Algorithm, bans: Option<Bans>, shadow: bool) -> Self {
        let has_plain_books = match &algorithm {
            Algorithm::Fixed(_) | Algorithm::Sliding(_) | Algorithm::Unlimited => true,
            Algorithm::Bucket(flow) => flow.warm_up.is_none(),
            Algorithm::Concurrent | Algorithm::Breaker(_) => false,
        };
        let has_plain_ban = bans
            .as_ref()
            .is_none_or(|bans| bans.steps.len() == 1 && !shadow);
        let is_plain = limit > 0 && has_plain_books && has_plain_ban;
        Self {
            limit,
            algorithm,
            bans,
            shadow,
            is_plain,
        }
    }

    pub fn token(capacity: u64, rate: Rate) -> Self {
        Self::new(
            capacity,
            Algorithm::Bucket(Flow::plain(Style::Token, rate)),
            None,
            false,
        )
    }

    #[inline]
    pub fn kind(&self) -> Kind {
        self.algorithm.kind()
    }
}
