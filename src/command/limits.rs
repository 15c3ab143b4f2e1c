//! The commands that take from, charge or refund one key.

use redis_rl_core::grammar::{Invalid, is, value};
use redis_rl_core::{Action, Answer, Kind, Limit, Millis, Now, Origin, Refusal, Transaction};

use super::error::Error;
use super::resolve::{IfUnknown, Request};
use super::state::State;
use super::{faults, many, reply};
use crate::host::{Access, Arg, Call, KeyRing};
use crate::metrics::{Metrics, Source};
use crate::store::RedisStore;

/// A transaction on the call's first key.
pub struct OneKey<'s> {
    pub ring: &'s mut KeyRing,
    pub core: &'s mut redis_rl_core::Workspace,
    pub metrics: &'s mut Metrics,
    /// Where the named rule's counters are.
    pub counters: Option<usize>,
}

/// `RL.FIXED`, `RL.SLIDING`, `RL.TOKEN` and `RL.LEAKY`.
#[inline(always)]
pub fn limit(kind: Kind, call: &Call, State { workspace, .. }: &mut State) -> Result<(), Error> {
    let words = call.args[1..].iter().map(Arg::bytes);
    let (part, units) = workspace
        .calls
        .read(kind, words)
        .map_err(|invalid| refused_words(call, kind, invalid))?;
    let limit = Limit {
        key: 0,
        parts: std::slice::from_ref(part),
        origin: Origin::Inline,
        scale: None,
        units,
    };
    let one = OneKey {
        ring: &mut workspace.ring,
        core: &mut workspace.core,
        metrics: &mut workspace.metrics,
        counters: None,
    };
    reply::answer(call, one.take(call, &limit)?, None);
    Ok(())
}

/// A window's command has two arguments only if its second is a rate.
#[cold]
fn refused_words(call: &Call, kind: Kind, invalid: Invalid) -> Error {
    match call.args {
        [_, limit] if !value::has_period(limit.bytes()) => Error::arity(call, "key limit window"),
        _ => Error::from(invalid).charged_to(Source { kind, rule: None }),
    }
}

/// `RL.TAKE` and `RL.PEEK`.
#[inline(always)]
pub fn take(action: Action, call: &Call, state: &mut State) -> Result<(), Error> {
    match call.args.len() {
        2 | 3 => by_rule(call, state, "cost", action),
        _ => many::take(action == Action::Peek, call, state),
    }
}

pub fn take_up_to(call: &Call, state: &mut State) -> Result<(), Error> {
    by_rule(call, state, "max", Action::TakeUpTo)
}

pub fn charge(call: &Call, state: &mut State) -> Result<(), Error> {
    by_rule(call, state, "units", Action::Charge)
}

pub fn refund(call: &Call, state: &mut State) -> Result<(), Error> {
    let ago = match &call.args[3..] {
        [] => Millis::ZERO,
        [option, ago] if is(option.bytes(), "ago") => value::elapsed("AGO", ago.bytes())?,
        [option, ..] => {
            return Err(Invalid::argument(
                "option",
                option.bytes(),
                "use AGO duration, as in AGO 5s",
            )
            .into());
        }
    };
    by_rule(call, state, "units", Action::Refund { ago })
}

/// A command of the form `key rule [units]`.
#[inline(always)]
fn by_rule(
    call: &Call,
    State {
        rules, workspace, ..
    }: &mut State,
    units_name: &str,
    action: Action,
) -> Result<(), Error> {
    workspace.reader.tidy();
    let request = Request::read(
        call.args,
        units_name,
        IfUnknown::Refuse,
        rules,
        &mut workspace.reader,
    )?;
    let limit = request.limit(0, &workspace.reader);
    let one = OneKey {
        ring: &mut workspace.ring,
        core: &mut workspace.core,
        metrics: &mut workspace.metrics,
        counters: request.counters(),
    };
    let answer = if action == Action::Take {
        one.take(call, &limit)
    } else {
        one.act(call, &limit, action)
    }?;
    reply::answer(
        call,
        answer,
        matches!(action, Action::Take | Action::Peek).then_some(0),
    );
    Ok(())
}

impl OneKey<'_> {
    /// `act`, compiled for its most common action.
    #[inline(never)]
    pub fn take(self, call: &Call, limit: &Limit) -> Result<Answer, Error> {
        self.run(call, limit, Action::Take)
    }

    #[inline(never)]
    pub fn act(self, call: &Call, limit: &Limit, action: Action) -> Result<Answer, Error> {
        self.run(call, limit, action)
    }

    #[inline(always)]
    fn run(self, call: &Call, limit: &Limit, action: Action) -> Result<Answer, Error> {
        let (name, now) = (&call.args[0], Now::from_micros(call.now_us()));
        let access = if action == Action::Peek {
            Access::Read
        } else {
            Access::Write
        };
        let mut key = self.ring.open_one(call, name, access);
        let store = &mut RedisStore {
            call,
            keys: std::slice::from_mut(&mut key),
        };
        let decided = Transaction {
            store,
            workspace: self.core,
            now,
        }
        .one(&Limit { key: 0, ..*limit }, action);
        key.close();
        key.announce(call);

        let rule = self.counters;
        let decision = match decided {
            Ok(decision) => decision,
            Err(refusal) => {
                return Err(refused(
                    refusal,
                    name,
                    Source {
                        kind: limit.parts[0].kind(),
                        rule,
                    },
                ));
            }
        };
        if matches!(action, Action::Take | Action::TakeUpTo) {
            let units = if action == Action::Take {
                limit.units
            } else {
                decision.answer.allowed
            };
            let counted = (
                Source {
                    kind: decision.kind,
                    rule,
                },
                decision.outcome,
                units,
                || name.bytes(),
            );
            self.metrics
                .count_call(!decision.outcome.denied, std::iter::once(counted), now.ms.0);
        }
        Ok(decision.answer)
    }
}

#[cold]
fn refused(refusal: Refusal, key: &Arg, source: Source) -> Error {
    faults::in_limiter(refusal.fault, key).charged_to(source)
}
