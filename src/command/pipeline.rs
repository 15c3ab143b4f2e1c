//! The one path of every limiter command: open the keys, load their records, put each under its
//! rule, decide, and only then write.

use std::borrow::Cow;

use arrayvec::ArrayVec;

use super::error::Error;
use super::resolve::Resolved;
use super::state::Workspace;
use crate::host::{Access, Arg, Call, Key};
use crate::metrics::Source;
use crate::store::{self, Plan, WrongType};
use redis_rl_core::grammar::{RuleReader, quoted};
use redis_rl_core::limiter::{Answer, Limiter, Now, OnOtherAlgorithm, Rule};

/// One limit of a call.
pub struct Request<'a> {
    pub key: &'a Arg,
    pub rule: Cow<'a, Rule>,
    pub origin: Origin,
    pub units: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Inline,
    /// The rule's position in the table.
    Named(usize),
    RedisCell,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Admits or denies, and is counted in the metrics.
    Decide,
    /// Decides, and then writes and counts nothing.
    Predict,
    /// Corrects the books.
    Adjust,
}

impl<'a> Request<'a> {
    #[inline(always)]
    pub fn new(key: &'a Arg, Resolved { rule, named }: Resolved<'a>, units: u64) -> Self {
        let origin = named.map_or(Origin::Inline, |named| Origin::Named(named.position));
        Self {
            key,
            rule,
            origin,
            units,
        }
    }

    #[inline(always)]
    pub fn source(&self) -> Source {
        Source {
            kind: self.rule.kind(),
            rule: match self.origin {
                Origin::Named(position) => Some(position),
                Origin::Inline | Origin::RedisCell => None,
            },
        }
    }
}

/// Runs `operation` on the limiters of up to `N` requests with distinct keys. It returns the answer
/// and the position of the limit that gave it.
#[inline(always)]
pub fn run<'a, const N: usize>(
    call: &Call<'a>,
    workspace: &mut Workspace,
    requests: &[Request<'a>],
    purpose: Purpose,
    operation: impl FnOnce(&mut [Limiter]) -> Result<(Answer, usize), Error>,
) -> Result<(Answer, usize), Error> {
    let Workspace {
        reader,
        metrics,
        writer,
    } = workspace;
    let now = Now::from_micros(call.now_us());
    let access = if purpose == Purpose::Predict {
        Access::Read
    } else {
        Access::Write
    };
    // Counting up to `count` lets the compiler drop every loop from a batch of one.
    let count = requests.len();
    let mut keys = ArrayVec::<Option<Key>, N>::new();
    for request in requests {
        keys.push(Some(store::open(call, request.key, access)));
    }

    let mut limiters = ArrayVec::<Limiter, N>::new();
    let mut stored = ArrayVec::<&[u8], N>::new();
    for (index, request) in requests.iter().enumerate() {
        limiters.push(Limiter::new(now));
        let key = keys[index].as_ref().expect("opened above");
        let bound = bind(&mut limiters[index], key, request, reader, now);
        stored.push(bound.map_err(|error| error.charged_to(request.source()))?);
    }

    let (answer, position) = operation(&mut limiters[..count])?;
    if purpose == Purpose::Predict {
        return Ok((answer, position));
    }
    if purpose == Purpose::Decide {
        let admitted = !limiters[position].outcome().denied;
        let limits = limiters[..count]
            .iter()
            .zip(requests)
            .map(|(limiter, request)| {
                let source = Source {
                    kind: limiter.kind(),
                    ..request.source()
                };
                (source, limiter.outcome(), || request.key.bytes())
            });
        metrics.count_call(admitted, limits, now.ms);
    }
    if !limiters[..count].iter().any(Limiter::must_write) {
        return Ok((answer, position));
    }

    writer.begin();
    let mut plans = ArrayVec::<Option<Plan>, N>::new();
    for (limiter, stored) in limiters[..count].iter().zip(&stored[..count]) {
        plans.push(match limiter.must_write() {
            true => writer.plan(&limiter.record, stored, now),
            false => None,
        });
    }
    drop(limiters);
    drop(stored);
    for (key, plan) in keys[..count].iter_mut().zip(&plans[..count]) {
        if let (Some(key), Some(plan)) = (key.take(), plan) {
            writer.commit(key, plan);
        }
    }
    for (request, plan) in requests.iter().zip(&plans[..count]) {
        if let Some(plan) = plan {
            plan.announce(call, request.key);
        }
    }
    Ok((answer, position))
}

/// Loads the key into a new limiter, under its override or else the request's rule. Returns the
/// stored value.
#[inline(always)]
fn bind<'k>(
    limiter: &mut Limiter<'k>,
    key: &'k Key,
    request: &Request,
    reader: &mut RuleReader,
    now: Now,
) -> Result<&'k [u8], Error> {
    let wrong_type = |held| Error::wrong_type(request.key, held);
    let stored = match store::load(key, now, &mut limiter.record) {
        Ok(stored) => stored,
        Err(held) if request.origin == Origin::RedisCell => {
            store::load_redis_cell(key, &request.rule, now, &mut limiter.record)
                .ok_or_else(|| wrong_type(held))?
        }
        Err(held) => return Err(wrong_type(held)),
    };
    let overriding;
    let rule = match limiter.record.rule_override {
        None => &*request.rule,
        Some(rule_override) => {
            overriding = reader.read(rule_override.words).map_err(|invalid| {
                invalid.within(format_args!(
                    "the override in key {}",
                    quoted(request.key.bytes())
                ))
            })?;
            &overriding
        }
    };
    // An operator may change a named rule's algorithm, and callers must not start to fail.
    let on_other = match request.origin {
        Origin::Named(_) => OnOtherAlgorithm::StartAfresh,
        Origin::Inline | Origin::RedisCell => OnOtherAlgorithm::Refuse,
    };
    let wanted = rule.kind();
    limiter
        .follow(rule, on_other)
        .map_err(|held| wrong_type(WrongType::Algorithm { held, wanted }))?;
    Ok(stored)
}
