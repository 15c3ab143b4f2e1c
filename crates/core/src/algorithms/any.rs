//! The choice between the algorithms.

use super::breaker::{self, Breaker, Trip};
use super::bucket::{self, Bucket, Flow, Style};
use super::concurrent::{self, Leases};
use super::fixed::{self, Period, Window};
use super::meter::{Meter, Verdict};
use super::sliding::{self, Log, Slide};
use crate::grammar::syntax::ArgSpec;
use crate::units::{Millis, Moment, Now};

/// An algorithm without its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Fixed,
    Sliding,
    Token,
    Leaky,
    Unlimited,
    Concurrent,
    Breaker,
}

/// An algorithm with its numbers, but for the limit.
#[derive(Clone, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Algorithm {
    Fixed(Period),
    Sliding(Slide),
    Bucket(Flow),
    Concurrent,
    Breaker(Trip),
    Unlimited,
}

/// With a tag of its own, as `Algorithm` has, a match is one load instead of several instructions.
#[derive(Clone, Debug)]
#[repr(u8)]
pub enum AnyMeter<'a> {
    Fixed(Window<'a>),
    Sliding(Log<'a>),
    Bucket(Bucket),
    Concurrent(Box<Leases<'a>>),
    Breaker(Box<Breaker>),
}

impl Kind {
    pub const ALL: [Self; 7] = [
        Self::Fixed,
        Self::Sliding,
        Self::Token,
        Self::Leaky,
        Self::Unlimited,
        Self::Concurrent,
        Self::Breaker,
    ];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Fixed => "fixed",
            Self::Sliding => "sliding",
            Self::Token => "token",
            Self::Leaky => "leaky",
            Self::Unlimited => "unlimited",
            Self::Concurrent => "concurrent",
            Self::Breaker => "breaker",
        }
    }

    /// The arguments of its command. A rule has the same, without a key and a cost.
    pub const fn syntax(self) -> &'static [ArgSpec] {
        match self {
            Self::Fixed => fixed::SYNTAX,
            Self::Sliding => sliding::SYNTAX,
            Self::Token | Self::Leaky => bucket::SYNTAX,
            Self::Unlimited => &[],
            Self::Concurrent => concurrent::SYNTAX,
            Self::Breaker => breaker::SYNTAX,
        }
    }

    #[inline]
    pub fn needs_ticket(self) -> bool {
        matches!(self, Self::Concurrent | Self::Breaker)
    }
}

impl From<Style> for Kind {
    #[inline]
    fn from(style: Style) -> Self {
        match style {
            Style::Token => Self::Token,
            Style::Leaky => Self::Leaky,
        }
    }
}

impl Algorithm {
    #[inline]
    pub fn kind(&self) -> Kind {
        match self {
            Self::Fixed(_) => Kind::Fixed,
            Self::Sliding(_) => Kind::Sliding,
            Self::Bucket(flow) => flow.style.into(),
            Self::Concurrent => Kind::Concurrent,
            Self::Breaker(_) => Kind::Breaker,
            Self::Unlimited => Kind::Unlimited,
        }
    }

    /// The longest delay that an admitted call may be given, if the rule states one.
    #[inline]
    pub fn max_wait(&self) -> Option<Millis> {
        match self {
            Self::Bucket(flow) => flow.max_wait,
            _ => None,
        }
    }
}

impl AnyMeter<'_> {
    /// `None` for an algorithm that counts nothing.
    #[inline(always)]
    pub fn new(algorithm: &Algorithm, now: Now) -> Option<Self> {
        Some(match algorithm {
            Algorithm::Fixed(period) => Self::Fixed(Window::new(period, now)),
            Algorithm::Sliding(slide) => Self::Sliding(Log::new(*slide)),
            Algorithm::Bucket(flow) => Self::Bucket(Bucket::new(flow, now)),
            Algorithm::Concurrent => Self::Concurrent(Box::new(Leases::new(now))),
            Algorithm::Breaker(trip) => Self::Breaker(Box::new(Breaker::new(*trip, now))),
            Algorithm::Unlimited => return None,
        })
    }

    /// Whether it holds usage that new books of this algorithm would start from.
    pub fn can_pass_to(&self, algorithm: &Algorithm) -> bool {
        let is_same_algorithm = match (self, algorithm) {
            (Self::Fixed(_), Algorithm::Fixed(_)) | (Self::Sliding(_), Algorithm::Sliding(_)) => {
                true
            }
            (Self::Bucket(bucket), Algorithm::Bucket(flow)) => bucket.style == flow.style,
            (Self::Breaker(breaker), Algorithm::Breaker(trip)) => {
                breaker.trip.is_shadow == trip.is_shadow
            }
            _ => false,
        };
        is_same_algorithm && !self.is_blank()
    }

    /// Whether its open window may have counted calls of this pace before they could be told apart.
    pub fn may_have_kept(&self, algorithm: &Algorithm) -> bool {
        matches!((self, algorithm), (Self::Fixed(window), Algorithm::Fixed(period)) if window.may_have_kept(period))
    }

    /// A meter of another pace that starts with this one's usage, if it is of the same algorithm.
    pub fn heir(&self, algorithm: &Algorithm, now: Now) -> Option<Self> {
        Some(match (self, algorithm) {
            (Self::Fixed(window), Algorithm::Fixed(period)) => {
                Self::Fixed(window.heir(period, now))
            }
            (Self::Sliding(log), Algorithm::Sliding(slide)) => Self::Sliding(log.heir(*slide, now)),
            (Self::Bucket(bucket), Algorithm::Bucket(flow)) => Self::Bucket(bucket.heir(flow, now)),
            (Self::Breaker(breaker), Algorithm::Breaker(trip)) => {
                Self::Breaker(Box::new(breaker.heir(*trip)))
            }
            _ => return None,
        })
    }
}

macro_rules! each {
    ($any:expr, $meter:ident => $operation:expr) => {
        match $any {
            AnyMeter::Fixed($meter) => $operation,
            AnyMeter::Sliding($meter) => $operation,
            AnyMeter::Bucket($meter) => $operation,
            AnyMeter::Concurrent($meter) => $operation,
            AnyMeter::Breaker($meter) => $operation,
        }
    };
}

impl Meter for AnyMeter<'_> {
    #[inline(always)]
    fn advance(&mut self, now: Now) -> bool {
        each!(self, meter => meter.advance(now))
    }

    #[inline(always)]
    fn used(&self) -> u64 {
        each!(self, meter => meter.used())
    }

    #[inline(always)]
    fn is_blank(&self) -> bool {
        each!(self, meter => meter.is_blank())
    }

    #[inline(always)]
    fn reset(&self, now: Now) -> Millis {
        each!(self, meter => meter.reset(now))
    }

    #[inline(always)]
    fn lifetime(&self, now: Now) -> Millis {
        each!(self, meter => meter.lifetime(now))
    }

    fn horizon(&self) -> Millis {
        each!(self, meter => meter.horizon())
    }

    #[inline(always)]
    fn judge(&self, cost: u64, limit: u64, now: Now) -> Verdict {
        each!(self, meter => meter.judge(cost, limit, now))
    }

    fn room(&self, limit: u64) -> u64 {
        each!(self, meter => meter.room(limit))
    }

    #[inline(always)]
    fn charge(&mut self, units: u64, now: Now) {
        each!(self, meter => meter.charge(units, now));
    }

    fn charge_guest(&mut self, units: u64, now: Now) {
        each!(self, meter => meter.charge_guest(units, now));
    }

    fn refund(&mut self, units: u64, taken: Moment, now: Now) -> u64 {
        each!(self, meter => meter.refund(units, taken, now))
    }

    fn refund_guest(&mut self, units: u64, taken: Moment, now: Now) -> u64 {
        each!(self, meter => meter.refund_guest(units, taken, now))
    }

    fn clear(&mut self) {
        each!(self, meter => meter.clear());
    }

    fn mark(&self) -> u64 {
        each!(self, meter => meter.mark())
    }

    fn pace(&self) -> Option<String> {
        each!(self, meter => meter.pace())
    }
}
