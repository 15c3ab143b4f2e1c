//! The results that a closed breaker has had in its window.

use arrayvec::ArrayVec;

use crate::units::{Millis, Moment};

const PARTS: i64 = 16;

/// The results in one sixteenth of a window. They count until the last of them is a window old.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub last: Moment,
    pub calls: u32,
    pub failures: u32,
}

/// Oldest first.
#[derive(Clone, Debug, Default)]
pub struct Results(pub ArrayVec<Part, { PARTS as usize + 1 }>);

impl Results {
    pub fn expire(&mut self, window: Millis, now: Moment) {
        self.0.retain(|part| now < part.last + window);
    }

    pub fn add(&mut self, failed: bool, window: Millis, now: Moment) {
        let index = |moment: Moment| moment.0 / ((window.0 + PARTS - 1) / PARTS);
        // It is full only after a change of window.
        if self
            .0
            .last()
            .is_none_or(|last| index(last.last) != index(now))
            && !self.0.is_full()
        {
            self.0.push(Part {
                last: now,
                calls: 0,
                failures: 0,
            });
        }
        if let Some(part) = self.0.last_mut() {
            part.last = now;
            part.calls = part.calls.saturating_add(1);
            part.failures = part.failures.saturating_add(failed.into());
        }
    }

    pub fn calls(&self) -> u64 {
        self.0.iter().map(|part| u64::from(part.calls)).sum()
    }

    pub fn failures(&self) -> u64 {
        self.0.iter().map(|part| u64::from(part.failures)).sum()
    }
}
