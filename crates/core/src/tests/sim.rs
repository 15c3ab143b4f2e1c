//! A key without a server. Every call goes through the stored bytes. The fuzz targets use it too.

use crate::format::{self, Edit, MAX_LEN, Unreadable};
use crate::grammar::RuleReader;
use crate::limiter::{self, Answer, Lifetime, Limiter, Now, OnOtherAlgorithm, Record, Rule};

/// Monday 2030-01-07 at 12:00 UTC.
pub const START_US: i64 = 1_894_017_600_000_000;

pub fn rule(text: &str) -> Rule {
    let rule = RuleReader::default().read(text.as_bytes());
    rule.unwrap_or_else(|invalid| panic!("{text}: {invalid}"))
}

#[derive(Clone, Copy, Debug)]
pub enum Op {
    Take(u64),
    UpTo(u64),
    Charge(u64),
    Refund { units: u64, ago_ms: i64 },
}

#[derive(Clone, Debug, Default)]
pub struct Key {
    /// Empty while the key does not exist.
    pub value: Vec<u8>,
    /// `None` for good.
    pub expires_ms: Option<i64>,
    buffer: Vec<u8>,
    stored: Vec<u8>,
}

impl Key {
    pub fn holding(value: &[u8]) -> Self {
        Self {
            value: value.into(),
            ..Self::default()
        }
    }

    /// `None` if the operation is refused.
    pub fn try_run(
        &mut self,
        rule: &Rule,
        op: Op,
        now_us: i64,
    ) -> Result<Option<Answer>, Unreadable> {
        self.with_limiter(now_us, |limiter| {
            limiter
                .follow(rule, OnOtherAlgorithm::StartAfresh)
                .expect("it starts afresh");
            let answer = match op {
                Op::Take(cost) => Some(limiter::take(std::slice::from_mut(limiter), |_| cost).0),
                Op::UpTo(max) => Some(limiter.take_up_to(max)),
                Op::Charge(units) => Some(limiter.charge(units)),
                Op::Refund { units, ago_ms } => limiter.refund(units, ago_ms),
            };
            (answer, limiter.must_write())
        })
    }

    pub fn run(&mut self, rule: &Rule, op: Op, now_us: i64) -> Answer {
        let answer = self
            .try_run(rule, op, now_us)
            .expect("the module reads what it wrote");
        answer.expect("the operation suits the rule")
    }

    pub fn peek(&self, rule: &Rule, cost: u64, now_us: i64) -> Answer {
        Self::holding(&self.value).run(rule, Op::Take(cost), now_us)
    }

    pub fn edit(&mut self, now_us: i64, change: impl FnOnce(&mut Record, Now)) {
        let edited = self.with_limiter(now_us, |limiter| {
            (change(&mut limiter.record, Now::from_micros(now_us)), true)
        });
        edited.expect("the module reads what it wrote");
    }

    /// Stores the record afterwards if `action` says so.
    fn with_limiter<T>(
        &mut self,
        now_us: i64,
        action: impl FnOnce(&mut Limiter) -> (T, bool),
    ) -> Result<T, Unreadable> {
        let now = Now::from_micros(now_us);
        self.stored.clone_from(&self.value);
        let mut limiter = Limiter::new(now);
        if !self.stored.is_empty() {
            format::decode(&self.stored, now, &mut limiter.record)?;
        }
        let (result, must_write) = action(&mut limiter);
        if !must_write {
            return Ok(result);
        }
        self.expires_ms = match limiter.record.lifetime(now) {
            Lifetime::Millis(millis) => Some(now.ms + millis),
            Lifetime::Forever => None,
            Lifetime::Over => {
                self.value.clear();
                return Ok(result);
            }
        };
        self.buffer.clear();
        match format::encode(&limiter.record, &self.stored, now, &mut self.buffer) {
            Edit::Replace(value) => self.buffer[value].clone_into(&mut self.value),
            Edit::Patch {
                head,
                slots,
                slots_offset,
            } => {
                self.value[..head.len()].copy_from_slice(&self.buffer[head]);
                self.value[slots_offset..][..slots.len()].copy_from_slice(&self.buffer[slots]);
            }
        }
        assert!(self.value.len() <= MAX_LEN);
        Ok(result)
    }
}
