//! From what a key holds to a record, and on to an account.

use super::store::{Held, Source};
use crate::algorithms::bucket::Bucket;
use crate::algorithms::fixed::Window;
use crate::algorithms::sliding::Log;
use crate::algorithms::{Algorithm, AnyMeter};
use crate::format::{self, Brief, Unreadable};
use crate::policy::{Account, Any, Binding, Fault, Limit, Origin, Plain, Record, Standing};
use crate::rule::Part;
use crate::units::{Now, Span};

/// `None` unless `value` is a limiter that still has something to remember.
pub fn standing(value: &[u8], now: Now) -> Option<Standing> {
    let mut record = Record::empty();
    load(Held::String(value), now, &mut record).ok()?;
    record.standing(now)
}

/// Fills in an empty `record`.
#[inline]
pub fn load<'a>(held: Held<'a>, now: Now, record: &mut Record<'a, Any>) -> Result<(), Fault> {
    match held {
        Held::Nothing => Ok(()),
        Held::Other(name) => Err(Fault::Foreign(name)),
        Held::String(value) => format::decode(value, now, record).or_else(|unreadable| {
            *record = Record::empty();
            fault_of(unreadable).map_or(Ok(()), Err)
        }),
    }
}

/// `None` if the value stands for no value.
pub fn fault_of(unreadable: Unreadable) -> Option<Fault> {
    match unreadable {
        Unreadable::Foreign(name) => Some(Fault::Foreign(name)),
        Unreadable::Damaged => Some(Fault::Damaged),
        Unreadable::Newer(version) => Some(Fault::Newer(version)),
        Unreadable::Stray => None,
    }
}

/// The key's meter and ban, if it is plain and has no books but this part's.
#[inline(always)]
pub fn plain<'a, M: Brief<'a>>(
    held: Held<'a>,
    part: &Part,
    blank: impl FnOnce() -> M,
) -> Option<(M, Option<Span>)> {
    let (meter, ban) = match held {
        Held::Nothing => return Some((blank(), None)),
        Held::String(value) => format::decode_plain(value, blank)?,
        Held::Other(_) => return None,
    };
    if meter.has_pace_of(&part.algorithm) || meter.may_have_pace_of(&part.algorithm) {
        Some((meter, ban))
    } else {
        None
    }
}

/// `None` unless every key and every rule is plain.
pub fn plain_accounts<'a>(
    source: &'a impl Source,
    limits: &[Limit],
    now: Now,
) -> Option<Vec<Account<'a, Plain<AnyMeter<'a>>>>> {
    let mut accounts = Vec::with_capacity(limits.len());
    for limit in limits {
        let part = limit.plain_part(now)?;
        let held = source.held(limit.key);
        // Each meter is read as its own type, since any is several times a window's size to move.
        macro_rules! push {
            ($any:path, $blank:expr) => {{
                let (meter, ban) = plain(held, part, || $blank)?;
                accounts.push(Account::plain($any(meter), ban, part, limit.units, now));
            }};
        }
        match &part.algorithm {
            Algorithm::Fixed(period) => push!(AnyMeter::Fixed, Window::new(period, now)),
            Algorithm::Sliding(slide) => push!(AnyMeter::Sliding, Log::new(*slide)),
            Algorithm::Bucket(flow) => push!(AnyMeter::Bucket, Bucket::new(flow, now)),
            _ => return None,
        }
        accounts.last_mut()?.bind(part);
    }
    Some(accounts)
}

/// Fills in an empty `account`.
pub fn open<'a>(
    account: &mut Account<'a, Any>,
    source: &'a impl Source,
    limit: &Limit,
    binding: &mut Binding,
    now: Now,
) -> Result<(), Fault> {
    let held = source.held(limit.key);
    if let Err(fault) = load(held, now, &mut account.record) {
        let deadline = source
            .deadline(limit.key)
            .filter(|_| limit.origin == Origin::RedisCell);
        let converted = deadline.and_then(|deadline| {
            format::decode_redis_cell(
                held.bytes(),
                deadline,
                &limit.parts[0],
                now,
                &mut account.record,
            )
        });
        converted.ok_or(fault)?;
    }
    account.bind(limit, binding)
}
