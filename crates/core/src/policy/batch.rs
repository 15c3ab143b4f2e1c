//! Several limits on one call, all or nothing. A single limit is a batch of one.

use super::account::Account;
use super::shape::Shape;
use crate::units::Millis;

/// Takes each account's units if every enforced limit allows it, and returns whether it did.
/// A peek leaves denials without consequence.
#[inline(always)]
pub fn take<'a, S: Shape<'a>>(accounts: &mut [Account<'a, S>], is_peek: bool) -> bool {
    let (mut delay, mut admitted) = (Millis::ZERO, true);
    let has_company = !S::IS_PLAIN || accounts.len() > 1;
    for account in accounts.iter_mut() {
        let own_delay = account.judge();
        if has_company {
            delay = delay.max(own_delay);
        }
    }
    for account in accounts.iter_mut() {
        if delay > Millis::ZERO {
            account.hold_up(delay);
        }
        admitted &= account.admits();
    }
    for account in accounts {
        if !is_peek {
            account.note_denials();
        }
        if admitted {
            account.charge(delay);
        }
    }
    admitted
}

/// Takes as many of the account's units as fit. Returns how many the caller may use.
#[inline(always)]
pub fn take_up_to<'a, S: Shape<'a>>(account: &mut Account<'a, S>) -> u64 {
    let most = account.units;
    let fitting = account.room().min(most);
    // With nothing granted, the wait is the wait for one unit.
    account.units = fitting.max(1);
    if most == 0 {
        account.judge();
        return 0;
    }
    match take(std::slice::from_mut(account), false) {
        _ if account.is_shadow() => most,
        true => fitting,
        false => 0,
    }
}
