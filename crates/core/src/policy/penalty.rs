//! A ban, and the strikes that make the next one longer.

use crate::rule::Bans;
use crate::units::{Millis, Now, Span};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Penalty {
    pub ban: Option<Span>,
    /// A timed override started the ban, which ends with it.
    pub is_by_override: bool,
    pub strikes: Option<Strikes>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strikes {
    pub count: u8,
    /// From the start of the last ban until they are forgiven.
    pub span: Span,
}

impl Penalty {
    /// Returns whether times were moved to follow a clock that stepped back.
    #[inline(always)]
    pub fn advance(&mut self, now: Now) -> bool {
        let mut stepped = false;
        if let Some(ban) = &mut self.ban {
            stepped |= ban.follow_clock(now);
            if ban.is_over(now) {
                self.lift_ban();
            }
        }
        if let Some(strikes) = &mut self.strikes {
            stepped |= strikes.span.follow_clock(now);
            self.strikes.take_if(|strikes| strikes.span.is_over(now));
        }
        stepped
    }

    #[inline]
    pub fn lift_ban(&mut self) {
        (self.ban, self.is_by_override) = (None, false);
    }

    #[inline]
    pub fn ban_left(&self, now: Now) -> Millis {
        self.ban.map_or(Millis::ZERO, |ban| ban.left(now))
    }

    #[inline]
    pub fn lifetime(&self, now: Now) -> Millis {
        let forgiven_in = self
            .strikes
            .map_or(Millis::ZERO, |strikes| strikes.span.left(now));
        self.ban_left(now).max(forgiven_in)
    }

    #[inline]
    pub fn strike_count(&self) -> u8 {
        self.strikes.map_or(0, |strikes| strikes.count)
    }

    /// What this becomes with the next ban. `override_left` is what is left of a timed override.
    #[inline]
    pub fn after_offence(self, bans: &Bans, override_left: Option<Millis>, now: Now) -> Self {
        let step = bans.steps[usize::from(self.strike_count()).min(bans.steps.len() - 1)];
        let length = step.min(override_left.unwrap_or(step));
        let strikes = (bans.steps.len() > 1).then(|| Strikes {
            count: self.strike_count().saturating_add(1),
            span: Span::starting(now, length + bans.forgive),
        });
        Self {
            ban: Some(Span::starting(now, length)),
            is_by_override: override_left.is_some(),
            strikes: strikes.or(self.strikes),
        }
    }
}
