//! In steady state, a call allocates nothing of its own.

use crate::Kind;
use crate::checks::Keyspace;
use crate::rule::{CallReader, RuleReader};

#[test]
fn reading_a_rule_deciding_and_encoding_allocate_nothing() {
    let (mut reader, mut calls) = (RuleReader::default(), CallReader::default());
    for text in [
        "leaky 9 0.016666666666666666",
        "sliding 300 1s ban 5ms",
        "token 5 100/s maxwait 1s",
        "fixed 90 1s align tz Asia/Tokyo",
        "token 9 400/s warmup 1s and sliding 300 1s ban 5ms,9ms and fixed 1e6 1d align",
    ] {
        let mut keys = Keyspace::default();
        let mut run = |count| {
            for _ in 0..count {
                keys.now_us += 2000;
                let words = ["5", "1mo", "ALIGN", "TZ", "europe/berlin", "COST", "2"];
                assert_eq!(
                    calls
                        .read(Kind::Fixed, words.into_iter().map(str::as_bytes))
                        .unwrap()
                        .1,
                    2
                );
                keys.take(reader.read(text.as_bytes()).unwrap(), 1);
            }
        };
        assert!(allocation_counter::measure(|| run(6000)).count_total > 0);
        assert_eq!(
            allocation_counter::measure(|| run(6000)).count_total,
            0,
            "{text}"
        );
    }
}
