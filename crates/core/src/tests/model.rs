//! The contract, written the slow and obvious way: it keeps every call, and finds each wait by
//! trying one moment after another.

use crate::Answer;

#[derive(Clone, Copy, Debug)]
pub enum Op {
    Take(u64),
    UpTo(u64),
    Charge(u64),
    Refund { units: u64, ago_ms: i64 },
}

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Fixed {
        window_ms: i64,
        aligned: bool,
    },
    Sliding {
        window_ms: i64,
    },
    Bucket {
        leaky: bool,
        count: i64,
        period_ms: i64,
        max_wait_ms: Option<i64>,
    },
}

#[derive(Clone, Debug)]
pub struct Model {
    pub shape: Shape,
    pub limit: u64,
    pub ban_ms: Option<i64>,
    banned_until_ms: i64,
    /// A window's units, each with the time it was taken and the time it stops counting.
    units: Vec<(i64, i64)>,
    /// When a bucket is as new, in steps of 1 / `count` µs.
    idle_at: i128,
}

/// The first number of milliseconds after which `holds` does, if it then goes on holding.
fn first_ms(holds: impl Fn(i64) -> bool) -> i64 {
    let mut millis = 0;
    for step in [1000, 30, 1] {
        while !holds(millis + step - 1) {
            millis += step;
        }
    }
    millis
}

impl Model {
    pub fn new(shape: Shape, limit: u64, ban_ms: Option<i64>) -> Self {
        Self {
            shape,
            limit,
            ban_ms,
            banned_until_ms: 0,
            units: Vec::new(),
            idle_at: 0,
        }
    }

    pub fn text(&self) -> String {
        let option = |name: &str, millis: Option<i64>| {
            millis.map_or(String::new(), |millis| format!(" {name} {millis}ms"))
        };
        let limit = self.limit;
        let algorithm = match self.shape {
            Shape::Fixed { window_ms, aligned } => format!(
                "fixed {limit} {window_ms}ms {}",
                if aligned { "align" } else { "" }
            ),
            Shape::Sliding { window_ms } => format!("sliding {limit} {window_ms}ms"),
            Shape::Bucket {
                leaky,
                count,
                period_ms,
                max_wait_ms,
            } => {
                let name = if leaky { "leaky" } else { "token" };
                format!(
                    "{name} {limit} {count}/{period_ms}ms{}",
                    option("maxwait", max_wait_ms)
                )
            }
        };
        algorithm + &option("ban", self.ban_ms)
    }

    /// `None` if the operation is refused.
    pub fn run(&mut self, op: Op, us: i64) -> Option<Answer> {
        self.units.retain(|&(_, until_ms)| us / 1000 < until_ms);
        let (allowed, wait_ms) = match op {
            Op::Take(cost) => self.take(cost, us),
            Op::UpTo(max) => {
                let granted = (1..=max).rev().find(|&units| self.admits(units, us));
                (granted.unwrap_or(0), self.take(granted.unwrap_or(1), us).1)
            }
            Op::Charge(units) => {
                self.charge(units, us);
                (1, 0)
            }
            Op::Refund { units, ago_ms } => {
                self.refund(units, ago_ms, us / 1000 - ago_ms)?;
                (1, 0)
            }
        };
        let as_new = |us| self.used(us) == 0 && !self.is_banned(us);
        Some(Answer {
            allowed,
            limit: self.limit,
            remaining: if self.is_banned(us) {
                0
            } else {
                self.limit.saturating_sub(self.used(us))
            },
            wait_ms,
            reset_ms: first_ms(|millis| as_new(us + 1000 * millis)),
        })
    }

    fn take(&mut self, cost: u64, us: i64) -> (u64, i64) {
        if cost > self.limit {
            return (0, Answer::NEVER);
        }
        if self.admits(cost, us) {
            let wait_ms = first_ms(|millis| self.may_act(cost, us + 1000 * millis));
            self.charge(cost, us);
            return (1, wait_ms);
        }
        if let Some(ban_ms) = self.ban_ms.filter(|_| !self.is_banned(us)) {
            self.banned_until_ms = us / 1000 + ban_ms;
        }
        (0, first_ms(|millis| self.admits(cost, us + 1000 * millis)))
    }

    fn admits(&self, cost: u64, us: i64) -> bool {
        let in_time = |max_wait_ms: i64| self.may_act(cost, us + 1000 * max_wait_ms);
        let fits = match self.shape {
            Shape::Bucket {
                leaky: true,
                max_wait_ms,
                ..
            } => self.has_room(cost, us) && max_wait_ms.is_none_or(in_time),
            Shape::Bucket {
                max_wait_ms: Some(max_wait_ms),
                ..
            } => in_time(max_wait_ms),
            _ => self.has_room(cost, us),
        };
        !self.is_banned(us) && (cost == 0 || fits)
    }

    fn may_act(&self, cost: u64, us: i64) -> bool {
        match self.shape {
            Shape::Bucket { leaky: true, .. } => self.used(us) == 0,
            _ => cost == 0 || self.has_room(cost, us),
        }
    }

    fn has_room(&self, cost: u64, us: i64) -> bool {
        self.used(us) + cost <= self.limit
    }

    fn is_banned(&self, us: i64) -> bool {
        us / 1000 < self.banned_until_ms
    }

    fn used(&self, us: i64) -> u64 {
        match self.shape {
            Shape::Bucket {
                count, period_ms, ..
            } => {
                let steps_left = (self.idle_at - i128::from(us) * i128::from(count)).max(0);
                (steps_left as u64).div_ceil(1000 * period_ms as u64)
            }
            _ => self
                .units
                .iter()
                .filter(|&&(_, until_ms)| us / 1000 < until_ms)
                .count() as u64,
        }
    }

    fn charge(&mut self, units: u64, us: i64) {
        let ms = us / 1000;
        let unit = match self.shape {
            Shape::Bucket {
                count, period_ms, ..
            } => {
                let from = self.idle_at.max(i128::from(us) * i128::from(count));
                self.idle_at = from + i128::from(1000 * period_ms * units as i64);
                return;
            }
            Shape::Sliding { window_ms } => (ms, ms + window_ms),
            Shape::Fixed { .. } if !self.units.is_empty() => self.units[0],
            Shape::Fixed {
                window_ms,
                aligned: true,
            } => (ms, (ms / window_ms + 1) * window_ms),
            Shape::Fixed { window_ms, .. } => (ms, ms + window_ms),
        };
        self.units.extend(std::iter::repeat_n(unit, units as usize));
    }

    fn refund(&mut self, units: u64, ago_ms: i64, taken_ms: i64) -> Option<()> {
        match self.shape {
            Shape::Bucket { leaky: true, .. } => return None,
            Shape::Bucket {
                count, period_ms, ..
            } if ago_ms * count > self.limit as i64 * period_ms => {}
            Shape::Bucket { period_ms, .. } => {
                self.idle_at -= i128::from(1000 * period_ms * units as i64)
            }
            _ => {
                let end = self
                    .units
                    .iter()
                    .filter(|&&(at_ms, _)| at_ms <= taken_ms)
                    .count();
                self.units.drain(end.saturating_sub(units as usize)..end);
            }
        }
        Some(())
    }
}
