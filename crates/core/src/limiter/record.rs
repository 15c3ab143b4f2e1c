//! Everything that one key holds.

use super::scale::Scale;
use super::time::{Now, Span};
use super::usage::{Meter, Usage};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Override<'a> {
    pub words: &'a [u8],
    /// `None` for good.
    pub span: Option<Span>,
}

#[derive(Clone, Debug, Default)]
pub struct Record<'a> {
    pub usage: Usage<'a>,
    /// The usage was counted under an override, so once that is gone the caller's own algorithm
    /// may take its place.
    pub counted_under_override: bool,
    pub ban: Option<Span>,
    pub rule_override: Option<Override<'a>>,
    pub scale: Option<Scale>,
    /// Times were moved to follow a clock that stepped back. Unless that is written down, the
    /// key's waits would not run out until the clock caught up.
    pub clock_stepped: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    Over,
    Millis(i64),
    Forever,
}

impl Record<'_> {
    /// Lets time pass, dropping whatever has run out.
    #[inline(always)]
    pub fn advance(&mut self, now: Now) {
        self.clock_stepped |= self.usage.advance(now);
        if let Some(ban) = &mut self.ban {
            self.clock_stepped |= ban.follow_clock(now);
            self.ban.take_if(|ban| ban.left_ms(now) == 0);
        }
        if let Some(Override {
            span: Some(span), ..
        }) = &mut self.rule_override
        {
            self.clock_stepped |= span.follow_clock(now);
            if span.left_ms(now) == 0 {
                self.rule_override = None;
            }
        }
        if let Some(scale) = &mut self.scale {
            self.clock_stepped |= scale.follow_clock(now);
            self.scale.take_if(|scale| scale.span.left_ms(now) == 0);
        }
    }

    /// Forgets usage and ban. Returns whether there was any.
    pub fn reset(&mut self) -> bool {
        let had_usage = !std::mem::take(&mut self.usage).is_idle();
        self.ban.take().is_some() || had_usage
    }

    pub fn ban_ms(&self, now: Now) -> i64 {
        self.ban.map_or(0, |ban| ban.left_ms(now))
    }

    /// What is left of a timed override.
    pub fn override_ms(&self, now: Now) -> Option<i64> {
        Some(self.rule_override?.span?.left_ms(now))
    }

    pub fn scale_ms(&self, now: Now) -> i64 {
        self.scale.map_or(0, |scale| scale.span.left_ms(now))
    }

    /// Time until the limiter is as new.
    #[inline(always)]
    pub fn reset_ms(&self, now: Now) -> i64 {
        self.usage.reset_ms(now).max(self.ban_ms(now))
    }

    /// How long the key has anything to remember.
    #[inline(always)]
    pub fn lifetime(&self, now: Now) -> Lifetime {
        let override_ms = self.override_ms(now);
        if self.rule_override.is_some() && override_ms.is_none() {
            return Lifetime::Forever;
        }
        let settings_ms = self.scale_ms(now).max(override_ms.unwrap_or(0));
        match self.reset_ms(now).max(settings_ms) {
            0 => Lifetime::Over,
            millis => Lifetime::Millis(millis),
        }
    }
}
