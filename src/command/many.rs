//! The commands that take `key rule cost` for each of several limits.

use redis_rl_core::grammar::{Invalid, quoted};
use redis_rl_core::{Decision, Fault, Limit, MAX_EACH, MAX_KEYS, Now, Refusal, Taken, Transaction};
use smallvec::SmallVec;

use super::error::Error;
use super::resolve::{IfUnknown, Request};
use super::state::State;
use super::{faults, reply};
use crate::host::{Access, Arg, Call};
use crate::metrics::Metrics;
use crate::store::RedisStore;

/// How a command's arguments are laid out, and what it does to its keys.
#[derive(Clone, Copy)]
pub struct Form {
    /// The first key is a ticket, and two more words follow it.
    pub has_ticket: bool,
    pub access: Access,
    /// Each limit is a decision of its own, so keys may repeat and there may be more of them.
    pub is_separate: bool,
}

impl Form {
    pub const TAKE: Self = Self {
        has_ticket: false,
        access: Access::Write,

        is_separate: false,
    };
}

/// What a transaction on several limits came to.
pub struct Done<'s, 'a, T> {
    pub result: T,
    requests: SmallVec<[Request<'a>; 8]>,
    metrics: &'s mut Metrics,
    now: Now,
}

/// `RL.TAKE` and `RL.PEEK` with more than one key.
#[inline(never)]
pub fn take(is_peek: bool, call: &Call, state: &mut State) -> Result<(), Error> {
    let taken = take_together(is_peek, call, state)?;
    reply::answer(call, taken.answer, Some(taken.position));
    Ok(())
}

pub fn take_all(call: &Call, state: &mut State) -> Result<(), Error> {
    reply::all(call, take_together(false, call, state)?);
    Ok(())
}

pub fn each(call: &Call, state: &mut State) -> Result<(), Error> {
    let form = Form {
        is_separate: true,
        ..Form::TAKE
    };
    let done = run(call, state, form, |transaction, limits| {
        transaction.each(limits)
    })?;
    for (request, decision) in done.requests.iter().zip(done.result) {
        count(
            done.metrics,
            !decision.outcome.denied,
            std::iter::once((request, decision)),
            done.now,
        );
    }
    reply::each(call, done.result);
    Ok(())
}

#[inline(never)]
fn take_together<'s>(
    is_peek: bool,
    call: &Call<'s>,
    state: &'s mut State,
) -> Result<Taken<'s>, Error> {
    let form = Form {
        access: if is_peek { Access::Read } else { Access::Write },
        ..Form::TAKE
    };
    let mut done = run(call, state, form, |transaction, limits| {
        transaction.all(limits, is_peek)
    })?;
    if !is_peek {
        done.count_as_one_call(done.result);
    }
    Ok(done.result)
}

/// Reads the limits, opens their keys, and runs `command` on them.
#[inline(always)]
pub fn run<'s, T>(
    call: &Call<'s>,
    State {
        rules, workspace, ..
    }: &'s mut State,
    form: Form,
    command: impl FnOnce(Transaction<'_, 's, RedisStore>, &[Limit]) -> Result<T, Refusal>,
) -> Result<Done<'s, 's, T>, Error> {
    let (triples, []) = call.args.as_chunks::<3>() else {
        return Err(Error::arity(
            call,
            "key rule cost for each key, with the rule as one argument",
        ));
    };
    let skipped = usize::from(form.has_ticket);
    let (given, most) = (
        triples.len() - skipped,
        if form.is_separate { MAX_EACH } else { MAX_KEYS },
    );
    if given > most {
        return Err(Invalid::new(format_args!(
            "too many keys: {given} given, and at most {most} allowed"
        ))
        .into());
    }
    let reader = &mut workspace.reader;
    reader.tidy();
    let if_unknown = if form.has_ticket {
        IfUnknown::GoOn
    } else {
        IfUnknown::Refuse
    };
    let mut requests = SmallVec::<[Request; 8]>::with_capacity(given);
    for triple in &triples[skipped..] {
        requests.push(Request::read(triple, "cost", if_unknown, rules, reader)?);
    }

    let now = Now::from_micros(call.now_us());
    let mut open = workspace
        .ring
        .open_all(call, triples.iter().map(|[key, ..]| key), form.access);
    if !form.is_separate
        && let Some(repeat) = open.first_repeat()
    {
        return Err(repeated(&triples[repeat][0]));
    }
    let keyed = requests.iter().zip(&open.positions[skipped..]);
    let limits: SmallVec<[Limit; 8]> = keyed
        .map(|(request, &key)| request.limit(key, reader))
        .collect();
    let store = &mut RedisStore {
        call,
        keys: &mut open.keys,
    };
    let result = command(
        Transaction {
            store,
            workspace: &mut workspace.core,
            now,
        },
        &limits,
    );
    open.close(call);
    let result = result.map_err(|Refusal { limit, fault }| match limit {
        Some(position) if fault == Fault::UnknownRule => {
            let [key, name, _] = &triples[skipped + position];
            Error::unknown_rule(name.bytes().trim_ascii()).at_key(key)
        }
        Some(position) => {
            requests[position].blame(faults::in_limiter(fault, requests[position].key), reader)
        }
        None => faults::error(fault, &call.args[0], "ticket"),
    })?;
    Ok(Done {
        result,
        requests,
        metrics: &mut workspace.metrics,
        now,
    })
}

impl<T> Done<'_, '_, T> {
    pub fn count_as_one_call(&mut self, taken: Taken) {
        count(
            self.metrics,
            taken.answer.allowed > 0,
            self.requests.iter().zip(taken.limits),
            self.now,
        );
    }
}

#[inline(always)]
fn count<'a>(
    metrics: &mut Metrics,
    admitted: bool,
    limits: impl Iterator<Item = (&'a Request<'a>, &'a Decision)>,
    now: Now,
) {
    let limits = limits.map(|(request, decision)| {
        (
            request.source(decision.kind),
            decision.outcome,
            request.units,
            || request.key.bytes(),
        )
    });
    metrics.count_call(admitted, limits, now.ms.0);
}

#[cold]
fn repeated(key: &Arg) -> Error {
    let key = quoted(key.bytes());
    Invalid::new(format_args!(
        "key {key} is repeated: give each limit its own key, or join the rules with 'and'"
    ))
    .into()
}
