//! Rule texts.

use crate::Kind;
use crate::checks::rule;
use crate::rule::{CallReader, RuleReader};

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
    for limit in (0..9000).chain(8900..9000) {
        assert_eq!(
            reader
                .read(format!("fixed {limit} 1m").as_bytes())
                .unwrap()
                .parts()[0]
                .limit,
            limit
        );
    }
}

#[test]
fn other_tools_spellings_are_the_same_rule() {
    for (text, clean) in [
        ("sliding 100/minute", "sliding 100 1m"),
        ("sliding 100 per minute ban 1m0s", "sliding 100 1m ban 60"),
        ("sliding 1k requests per 5 min", "sliding 1000 5m"),
        ("fixed 60 RPM", "fixed 60 1m"),
        ("fixed 1_000/month align", "fixed 1000 1mo align"),
        (
            "fixed 10k P1M align tz gmt+8",
            "fixed 10000 1mo align tz +08:00",
        ),
        (
            "fixed 5 1h 30m ban 1m, 10 min ,PT1H",
            "fixed 5 90m ban 1m,10m,1h",
        ),
        ("token 10k 10r/s", "token 10000 10"),
        (
            "token 5 60 rpm AND leaky 5 100 req / 1m0s",
            "token 5 60/m and leaky 5 100/m",
        ),
        (
            "breaker 50 % 10 s",
            "breaker 50% 10s mincalls 20 open 30s probes 1",
        ),
    ] {
        assert_eq!(rule(text), rule(clean), "{text}");
    }
}

#[test]
fn a_faulty_rule_is_refused_with_its_cause() {
    for (text, cause) in [
        ("fixed 1 1m and fixed 2 60s", "same algorithm and window"),
        (
            "token 1 10/s and token 2 600/m",
            "same algorithm and window",
        ),
        (
            "fixed 1 1 and fixed 1 2 and fixed 1 3 and fixed 1 4 and fixed 1 5",
            "at most 4",
        ),
        ("fixed 1 1m and", "invalid algorithm ''"),
        ("fixed 1 1m and unlimited", "unlimited stands alone"),
        (
            "fixed 1 1m forgive 1d",
            "FORGIVE needs BAN, as in BAN 15m FORGIVE 1d",
        ),
        ("fixed 1 1m ban 1,5m", "give each step a unit"),
        (
            "fixed 1 1m ban 1s,2s,3s,4s,5s,6s,7s,8s,9s",
            "at most 8 steps",
        ),
        ("fixed 1 1mo align from 03/04/2026", "the year first"),
        ("fixed 1 1d from 2026-03-04", "FROM needs ALIGN"),
        ("fixed 10.000 1m", "thousands"),
        ("token 5 10.000/h", "thousands"),
        ("fixed 10 250000000", "nanoseconds"),
        ("sliding 10/month", "ALIGN"),
        ("breaker 0.5 10s", "such as 5 or 50%"),
        ("breaker 101% 10s", "up to 100%"),
        ("concurrent 5 1m", "use concurrent limit [BAN"),
    ] {
        let error = RuleReader::default()
            .parse(text.as_bytes())
            .unwrap_err()
            .to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn remembered_calls_are_never_mixed_up() {
    let (mut calls, mut rng) = (CallReader::default(), fastrand::Rng::with_seed(1));
    let zeros = "0".repeat(90);
    let options = [
        "",
        "ban 1m",
        "BAN 1m,1h shadow",
        "ban cost",
        "ban cost cost",
        "shadow cost",
        "cost",
        "cost 1",
    ];
    for _ in 0..6000 {
        let kind = rng
            .choice([Kind::Fixed, Kind::Sliding, Kind::Token, Kind::Leaky])
            .unwrap();
        let text = format!(
            "{}{} {} {}",
            &zeros[..rng.usize(..4).pow(4)],
            rng.u32(..4),
            rng.u32(1..3),
            rng.choice(options).unwrap()
        );
        let (cost, keyword) = (
            rng.u32(..3).to_string(),
            rng.choice(["COST", "cost", " Cost "]).unwrap(),
        );
        let words = text
            .split_whitespace()
            .chain([keyword, &cost].into_iter().take(rng.usize(..3)))
            .map(str::as_bytes);
        let words = words.collect::<Vec<_>>().into_iter();
        let fresh = CallReader::default()
            .read(kind, words.clone())
            .map(|(part, cost)| (part.clone(), cost));
        assert_eq!(
            calls
                .read(kind, words)
                .map(|(part, cost)| (part.clone(), cost)),
            fresh,
            "{text}"
        );
    }
}
