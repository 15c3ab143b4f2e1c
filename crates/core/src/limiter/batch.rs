//! Several limits on one call, all or nothing. A single limit is a batch of one.

use super::policy::{Answer, Limiter};

/// Takes each cost from its limiter if every enforced limit allows it. Returns the answer of the
/// deciding limit, and its position. There is at least one limiter.
#[inline(always)]
pub fn take(limiters: &mut [Limiter], costs: impl Fn(usize) -> u64) -> (Answer, usize) {
    let mut admitted = true;
    for (position, limiter) in limiters.iter_mut().enumerate() {
        admitted &= limiter.decide(costs(position));
    }
    for (position, limiter) in limiters.iter_mut().enumerate() {
        limiter.settle(costs(position), admitted);
    }

    let all_shadow = limiters.iter().all(Limiter::is_shadow);
    let mut deciding: Option<(Answer, usize)> = None;
    let mut longest_wait_ms = 0;
    for (position, limiter) in limiters.iter().enumerate() {
        if limiter.is_shadow() != all_shadow || limiter.outcome().denied == admitted {
            continue;
        }
        let answer = limiter.answer();
        longest_wait_ms = longest_wait_ms.max(answer.wait_ms);
        if deciding.is_none_or(|(best, _)| is_tighter(&answer, &best)) {
            deciding = Some((answer, position));
        }
    }
    let (mut answer, position) = deciding.expect("some limit agrees with the call's outcome");
    if admitted {
        answer.wait_ms = longest_wait_ms;
    }
    (answer, position)
}

/// Of two denials the longer wait, and of two admissions the smaller share left.
fn is_tighter(this: &Answer, that: &Answer) -> bool {
    if this.allowed == 0 {
        return that.wait_ms != Answer::NEVER
            && (this.wait_ms == Answer::NEVER || this.wait_ms > that.wait_ms);
    }
    let share = |a: &Answer, b: &Answer| u128::from(a.remaining) * u128::from(b.limit.max(1));
    share(this, that) < share(that, this)
}
