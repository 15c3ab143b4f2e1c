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

#[derive(Clone, Copy, Debug)]
pub struct Sentence {
    length: Millis,
    /// For a ban that grows: the strikes after it, and how long after its end they are forgiven.
    strike: Option<(u8, Millis)>,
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
            if strikes.span.is_over(now) {
                self.strikes = None;
            }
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

    /// The next ban under a rule.
    #[inline(always)]
    pub fn sentence(&self, bans: &Bans) -> Sentence {
        let strikes = self.strike_count();
        Sentence {
            length: bans.steps[usize::from(strikes).min(bans.steps.len() - 1)],
            strike: (bans.steps.len() > 1).then_some((strikes.saturating_add(1), bans.forgive)),
        }
    }

    /// Of two bans that one call starts, the longer stands. `override_left` is what is left of a
    /// timed override.
    #[inline(always)]
    pub fn impose(&mut self, sentence: Sentence, override_left: Option<Millis>, now: Now) {
        let length = sentence
            .length
            .min(override_left.unwrap_or(Millis::NEVER))
            .max(self.ban_left(now));
        self.ban = Some(Span::starting(now, length));
        self.is_by_override = override_left.is_some();
        if let Some((count, forgive)) = sentence.strike {
            self.strikes = Some(Strikes {
                count,
                span: Span::starting(now, length + forgive),
            });
        }
    }
}
