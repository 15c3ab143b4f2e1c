//! One part of a rule, facing its books.

use super::penalty::{Penalty, Sentence};
use crate::algorithms::{Kind, Meter, Slowdown, Verdict, View, Viewed};
use crate::rule::Part;
use crate::units::{Millis, Now};

#[derive(Clone, Copy, Debug)]
pub struct Seat {
    /// `None` for a limit of 0, which has no books, and for a shadow that found no place.
    pub place: Option<usize>,
    pub kind: Kind,
    /// After any scale.
    pub limit: u64,
    pub full_limit: u64,
    pub is_shadow: bool,
    pub max_wait: Option<Millis>,
    /// The ban that a denial would start.
    pub sentence: Option<Sentence>,
    pub verdict: Verdict,
    pub denial: Option<Denial>,
    pub started_ban: bool,
}

/// Why a part does not let a call through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Denial {
    /// Its books have no room.
    Usage,
    /// The cost is above the limit.
    Cost,
    Ban,
    /// Another limit would hold the call up for longer than this one's MAXWAIT.
    HeldUp,
}

impl Seat {
    #[inline(always)]
    pub fn new(part: &Part, place: Option<usize>, share: Option<u64>, penalty: &Penalty) -> Self {
        Self {
            place,
            kind: part.kind(),
            limit: share.map_or(part.limit, |share| Slowdown::part_of(part.limit, share)),
            full_limit: part.limit,
            is_shadow: part.shadow,
            max_wait: part.algorithm.max_wait(),
            sentence: part.bans.as_ref().map(|bans| penalty.sentence(bans)),
            verdict: Verdict::FITS,
            denial: None,
            started_ban: false,
        }
    }

    #[inline(always)]
    pub fn judge(&mut self, meter: Option<&impl Meter>, cost: u64, now: Now) {
        self.verdict = verdict(meter, cost, self.limit, now);
        self.denial = match self.verdict.wait {
            Millis::NEVER => Some(Denial::Cost),
            Millis::ZERO => None,
            _ => Some(Denial::Usage),
        };
    }

    /// A denial by a scaled limit ends when a scale lapses, if the larger limit has room by then.
    pub fn look_past(
        &mut self,
        slowdowns: &[Option<Slowdown>; 2],
        meter: Option<&impl Meter>,
        cost: u64,
        now: Now,
    ) {
        for lapse in slowdowns.iter().flatten().map(|slowdown| slowdown.until) {
            let limit = Slowdown::part_of(self.full_limit, Slowdown::share_at(slowdowns, lapse));
            let wait = verdict(meter, cost, limit, now).wait.max(lapse - now.ms);
            self.verdict.wait = self.verdict.wait.min(wait);
        }
        if self.denial == Some(Denial::Cost) && self.verdict.wait != Millis::NEVER {
            self.denial = Some(Denial::Usage);
        }
    }

    /// Holds its MAXWAIT against the delay after which the whole call could leave.
    pub fn hold_up(&mut self, delay: Millis) {
        if let Some(max_wait) = self.max_wait.filter(|&max_wait| max_wait < delay) {
            self.verdict.wait = self.verdict.wait.max(delay - max_wait);
            self.denial.get_or_insert(Denial::HeldUp);
        }
    }

    /// Whether the rule as it is written would deny the call too, with no scale and no warm-up.
    #[inline(always)]
    pub fn is_offended<'a>(&self, meter: Option<&impl Viewed<'a>>, cost: u64, now: Now) -> bool {
        self.denial == Some(Denial::Usage)
            && match meter.map(Viewed::view) {
                Some(View::Bucket(bucket)) if bucket.drag.is_some() => {
                    !bucket.unhindered().judge(cost, self.full_limit, now).fits()
                }
                _ => {
                    self.limit == self.full_limit
                        || !verdict(meter, cost, self.full_limit, now).fits()
                }
            }
    }
}

#[inline(always)]
fn verdict(meter: Option<&impl Meter>, cost: u64, limit: u64, now: Now) -> Verdict {
    match meter {
        Some(meter) => meter.judge(cost, limit, now),
        None if cost <= limit => Verdict::FITS,
        None => Verdict::NEVER,
    }
}
