//! One pace's books in a key: a meter, and how long it stays open.

use crate::algorithms::Viewed;
use crate::units::{Millis, Moment, Now, Span};

#[derive(Clone, Debug)]
pub struct Book<M> {
    pub meter: M,
    /// `None` while it is among the books used last.
    pub tenure: Option<Tenure>,
    /// Its last call was under an override, so it does not keep another algorithm out.
    pub is_by_override: bool,
    /// No enforced rule has used it.
    pub is_rehearsal: bool,
    /// It started with the usage of other books, and some of that may be left.
    pub is_heir: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Tenure {
    /// From its last call until it closes.
    pub span: Span,
    /// How often the key has changed hands since.
    pub age: u8,
}

impl<'a, M: Viewed<'a>> Book<M> {
    #[inline(always)]
    pub fn new(meter: M) -> Self {
        Self {
            meter,
            tenure: None,
            is_by_override: false,
            is_rehearsal: false,
            is_heir: false,
        }
    }

    /// Returns whether times were moved to follow a clock that stepped back.
    #[inline(always)]
    pub fn advance(&mut self, now: Now) -> bool {
        let mut stepped = self.meter.advance(now);
        if let Some(tenure) = &mut self.tenure {
            stepped |= tenure.span.follow_clock(now);
            if self.is_closed(now) {
                self.meter.clear();
            }
        }
        if self.is_heir && self.meter.is_blank() {
            self.is_heir = false;
        }
        stepped
    }

    /// A closed book counts nothing more. It stays for a while to say that its pace is not new.
    #[inline(always)]
    pub fn is_closed(&self, now: Now) -> bool {
        match self.tenure {
            Some(_) if self.meter.kind().needs_ticket() => self.meter.is_blank(),
            Some(tenure) => tenure.span.is_over(now),
            None => false,
        }
    }

    #[inline(always)]
    pub fn lifetime(&self, now: Now) -> Millis {
        let lifetime = self.meter.lifetime(now);
        match self.tenure {
            Some(tenure) if !self.meter.kind().needs_ticket() => {
                lifetime.min(tenure.span.left(now))
            }
            _ => lifetime,
        }
    }

    #[inline]
    pub fn age(&self) -> u8 {
        self.tenure.map_or(0, |tenure| tenure.age)
    }

    /// Notes that a call of another pace has come. If none had yet, its own came at `last_call`.
    pub fn stand_aside(&mut self, last_call: Moment, now: Now) {
        let meter = &self.meter;
        let tenure = self.tenure.get_or_insert_with(|| {
            let start = last_call.min(now.ms);
            let end = (start + meter.horizon())
                .max(now.ms + meter.lifetime(now))
                .min(Moment::LAST);
            Tenure {
                span: Span { start, end },
                age: 0,
            }
        });
        tenure.age = tenure.age.saturating_add(1);
    }
}
