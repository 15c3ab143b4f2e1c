//! Rule texts.

use super::sim::rule;
use crate::grammar::RuleReader;

#[test]
fn spacing_case_and_order_do_not_change_a_rule() {
    let clean = rule("token 200 100/s maxwait 2s ban 15m");
    for text in [
        "TOKEN\t200.0  100 / S\r\nBAN 15 min MaxWait 2",
        " token 2e2 100/ second ban 900 maxwait 2000 ms ",
    ] {
        assert_eq!(rule(text), clean, "{text}");
    }
}

#[test]
fn remembered_rules_are_never_mixed_up() {
    let mut reader = RuleReader::default();
    for limit in (0..3000).chain(2900..3000) {
        assert_eq!(
            reader
                .read(format!("fixed {limit} 1m").as_bytes())
                .unwrap()
                .limit,
            limit
        );
    }
}
