//! The most denied keys.

use std::collections::HashMap;

use super::top::TopKeys;

const NOW_MS: i64 = 1_000_000;

/// Spreads the denials over a minute, and checks every key's count against the manual's bound.
fn assert_counts_are_within_the_bound(denials: &[u32]) {
    let mut top = TopKeys::default();
    let mut truth = vec![0; *denials.iter().max().unwrap() as usize + 1];
    for (index, &key) in denials.iter().enumerate() {
        let now_ms = NOW_MS + (60_000 * index / denials.len()) as i64;
        top.count(&key.to_le_bytes(), now_ms);
        truth[key as usize] += 1;
    }
    let listed = top.most_denied(2000, NOW_MS + 60_000, |_| true);
    let key = |name: &[u8]| u32::from_le_bytes(name.try_into().unwrap()) as usize;
    let listed: HashMap<_, _> = listed.iter().map(|&(name, n)| (key(name), n)).collect();
    let all = denials.len() as u64;
    for (key, &count) in truth.iter().enumerate() {
        match listed.get(&key) {
            Some(&shown) => assert!(shown <= count && count - shown <= all / 2500, "{key}"),
            None => assert!(count * 1000 < all, "{key} had {count} of {all}"),
        }
    }
}

#[test]
fn a_flood_of_three_million_keys_hides_no_key_with_a_thousandth_of_the_denials() {
    let heavy = (0..250).flat_map(|key| std::iter::repeat_n(key, 4000));
    let mut denials: Vec<u32> = heavy.chain(1000..3_001_000).collect();
    assert_counts_are_within_the_bound(&denials);
    fastrand::Rng::with_seed(1).shuffle(&mut denials);
    assert_counts_are_within_the_bound(&denials);
}

/// The crowd keeps the summary's floor rising as fast as it can.
#[test]
fn a_crowd_of_repeat_offenders_hides_no_steady_key() {
    let mut denials = Vec::new();
    for crowd in 0..4000 {
        denials.extend(std::iter::repeat_n(100 + crowd, 99));
        denials.push(crowd % 10);
    }
    assert_counts_are_within_the_bound(&denials);
    let mut rng = fastrand::Rng::with_seed(2);
    let zipf = (0..400_000).map(|_| (rng.f64() * 13.0).exp() as u32);
    assert_counts_are_within_the_bound(&zipf.collect::<Vec<_>>());
}

#[test]
fn counts_cover_the_last_minute() {
    let mut top = TopKeys::default();
    for second in 0..300 {
        top.count(b"steady", NOW_MS + 1000 * second);
    }
    let mut count_at = |second: i64| {
        top.most_denied(1, NOW_MS + 1000 * second, |_| true)
            .first()
            .map(|(_, count)| *count)
    };
    assert_eq!(
        [299, 300, 330, 360].map(&mut count_at),
        [Some(70), Some(60), Some(30), None]
    );
}
