//! A rate as an exact fraction.

use std::fmt::{self, Display};

use super::{MAX_COUNT, Millis};

/// `count` units every `period_us` microseconds. Both are above zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rate {
    count: u64,
    period_us: u64,
}

impl Rate {
    /// One unit takes longer than any reply can say, so a slower rate would look the same.
    const SLOWEST: Self = Self {
        count: 1,
        period_us: 1 << 63,
    };

    /// A fraction that does not fit is matched to one part in this many.
    const PRECISION: u128 = 1_000_000_000_000;

    pub fn exact(count: u64, period_us: u64) -> Option<Self> {
        (count > 0 && (1..=Self::SLOWEST.period_us).contains(&period_us))
            .then_some(Self { count, period_us })
    }

    /// `top / bottom` units every `period_us`. A number with more than twelve digits stands for the
    /// simplest fraction that agrees with them, so the float 0.016666666666666666 is 1/60 again.
    pub fn from_decimal(mut top: u128, mut bottom: u128, period_us: u64) -> Self {
        if top > Self::PRECISION && bottom > 1 {
            (top, bottom) = simplest_fraction(top, bottom, u128::MAX);
        }
        Self::nearest(top, bottom.saturating_mul(period_us.into()))
    }

    /// `count / period_us` itself if it fits, or else a fraction that agrees to twelve digits.
    fn nearest(count: u128, period_us: u128) -> Self {
        let longest = u128::from(Self::SLOWEST.period_us);
        let (count, period_us) = if count <= u128::from(MAX_COUNT) && period_us <= longest {
            (count, period_us)
        } else {
            simplest_fraction(count, period_us, longest)
        };
        Self::exact(count as u64, period_us as u64).unwrap_or(Self::SLOWEST)
    }

    pub fn count(self) -> u64 {
        self.count
    }

    pub fn period_us(self) -> u64 {
        self.period_us
    }

    /// Whether both are one speed, as 10/s and 600/m are.
    #[inline]
    pub fn same_speed(self, other: Self) -> bool {
        u128::from(self.count) * u128::from(other.period_us)
            == u128::from(other.count) * u128::from(self.period_us)
    }
}

impl Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.period_us / 1000, self.period_us % 1000) {
            (millis, 0) => write!(f, "{}/{}", self.count, Millis(millis as i64)),
            _ => write!(f, "{}/{}us", self.count, self.period_us),
        }
    }
}

/// Walks the continued fraction of `top / bottom`. A convergent p/q followed by p'/q' is within
/// one part in p × q' of the true value.
#[cold]
fn simplest_fraction(mut top: u128, mut bottom: u128, max_bottom: u128) -> (u128, u128) {
    let (mut before, mut best) = ((0, 1), (1, 0));
    while bottom > 0 {
        let term = top / bottom;
        (top, bottom) = (bottom, top - term * bottom);
        let step = |best: u128, before: u128| term.saturating_mul(best).saturating_add(before);
        let next = (step(best.0, before.0), step(best.1, before.1));
        if next.1 > max_bottom || best.0.saturating_mul(next.1) >= Rate::PRECISION {
            break;
        }
        (before, best) = (best, next);
    }
    best
}
