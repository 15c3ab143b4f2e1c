//! The most denied keys.

use crate::metrics::Metrics;

const NOW_MS: i64 = 1_000_000;

/// Every one of a million keys is denied once, and a million more denials fall on them by Zipf's law.
#[test]
fn finds_the_true_top_ten_among_a_million_keys() {
    let mut denials: Vec<u32> = (1..=1_000_000)
        .flat_map(|key| std::iter::repeat_n(key, 1 + 80_000 / key as usize))
        .collect();
    fastrand::Rng::with_seed(1).shuffle(&mut denials);
    let mut top = Metrics::default().top;
    for key in denials {
        top.count(format!("user:{key}").as_bytes(), NOW_MS);
    }
    let found = top.most_denied(10, NOW_MS);
    assert_eq!(found.len(), 10);
    for ((name, count), key) in found.into_iter().zip(1..) {
        let true_count = 1 + 80_000 / key;
        assert_eq!(name, format!("user:{key}").as_bytes());
        assert!(
            (true_count * 97 / 100..=true_count).contains(&count),
            "{key}: {count}"
        );
    }
}

#[test]
fn counts_cover_the_last_minute() {
    let mut top = Metrics::default().top;
    for second in 0..300 {
        top.count(b"steady", NOW_MS + 1000 * second);
    }
    let mut count_at = |second: i64| {
        top.most_denied(1, NOW_MS + 1000 * second)
            .first()
            .map(|(_, count)| *count)
    };
    assert_eq!(
        [299, 300, 330, 360].map(&mut count_at),
        [Some(70), Some(60), Some(30), None]
    );
}
