//! In steady state, a call allocates nothing of its own.

use super::sim::{Key, Op, START_US};
use crate::grammar::{RuleReader, parse_call};
use crate::limiter::{Kind, Rule};

#[test]
fn reading_a_rule_deciding_and_encoding_allocate_nothing() {
    let mut reader = RuleReader::default();
    for text in [
        "leaky 9 0.016666666666666666",
        "sliding 300 1s ban 5ms",
        "token 5 100/s maxwait 1s",
        "fixed 90 1s align tz Asia/Tokyo",
    ] {
        let mut key = Key::default();
        let mut calls = |steps: std::ops::Range<i64>| {
            for us in steps.map(|step| START_US + 2000 * step) {
                let words = ["5", "1mo", "ALIGN", "TZ", "europe/berlin", "COST", "2"]
                    .into_iter()
                    .map(str::as_bytes);
                let mut typed = Rule::UNLIMITED;
                assert_eq!(
                    parse_call(Kind::Fixed, words, &mut reader.zones, &mut typed),
                    Ok(Some(2))
                );
                key.run(&reader.read(text.as_bytes()).unwrap(), Op::Take(1), us);
            }
        };
        assert!(allocation_counter::measure(|| calls(0..3000)).count_total > 0);
        assert_eq!(
            allocation_counter::measure(|| calls(3000..9000)).count_total,
            0,
            "{text}"
        );
    }
}
