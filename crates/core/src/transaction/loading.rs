//! From what a key holds to a record, and on to an account.

use super::store::{Held, Source};
use crate::format::{self, Unreadable};
use crate::policy::{ALL, Account, Binding, Fault, Limit, Origin, PLAIN, Record, Standing};
use crate::units::Now;

/// `None` unless `value` is a limiter that still has something to remember.
pub fn standing(value: &[u8], now: Now) -> Option<Standing> {
    record(Held::String(value), now).ok()?.standing(now)
}

#[inline(always)]
pub fn record(held: Held<'_>, now: Now) -> Result<Record<'_, ALL>, Fault> {
    let mut record = Record::new();
    match held {
        Held::Nothing => {}
        Held::Other(name) => return Err(Fault::Foreign(name)),
        Held::String(value) => {
            if let Err(unreadable) = format::decode(value, now, &mut record) {
                fault_of(unreadable).map_or(Ok(()), Err)?;
                record = Record::new();
            }
        }
    }
    Ok(record)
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

/// `None` unless both the key and the rule are plain.
#[inline(always)]
pub fn plain_account<'a>(
    source: &'a impl Source,
    limit: &Limit<'a>,
    now: Now,
) -> Option<Account<'a, PLAIN>> {
    let record = match source.held(limit.key) {
        Held::Nothing => Record::new(),
        Held::String(value) => format::decode_plain(value, now)?,
        Held::Other(_) => return None,
    };
    Account::open_plain(record, limit, now)
}

#[inline(always)]
pub fn account<'a>(
    source: &'a impl Source,
    limit: &Limit<'a>,
    binding: &mut Binding,
) -> Result<Account<'a, ALL>, Fault> {
    let (held, now) = (source.held(limit.key), binding.now);
    let record = record(held, now).or_else(|fault| {
        let converted = match (limit.origin, source.deadline(limit.key)) {
            (Origin::RedisCell, Some(deadline)) => {
                format::redis_cell_record(held.bytes(), deadline, &limit.parts[0], now)
            }
            _ => None,
        };
        converted.ok_or(fault)
    })?;
    Account::open(record, limit, binding)
}
