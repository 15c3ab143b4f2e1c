//! Counts, durations and rates as people type them.

use proptest::prelude::*;

use super::seeded;
use crate::grammar::value::{self, Reading};

fn rate(text: &str) -> (u64, u64) {
    let rate = Reading::Typed.rate("rate", text.as_bytes()).unwrap();
    (rate.count(), rate.period_us())
}

fn is_rate(text: &str, count: u64, period_us: u64) -> bool {
    let (typed_count, typed_us) = rate(text);
    u128::from(typed_count) * u128::from(period_us) == u128::from(count) * u128::from(typed_us)
}

#[test]
fn counts() {
    let read = |text: &str| value::count("limit", text.as_bytes()).ok();
    for text in [
        "100",
        "100.0",
        "1e2",
        "1.0E+2",
        "+100",
        " 100\r\n",
        "0100",
        "100.",
        "000000000000000000000100",
        "10000e-2",
        "1_00",
        "0.1k",
        "100.00",
    ] {
        assert_eq!(read(text), Some(100), "{text}");
    }
    assert_eq!(read("1e15"), Some(1_000_000_000_000_000));
    assert_eq!(read("-0.0"), Some(0));
    for text in [
        "",
        " ",
        "-1",
        "1.5",
        "1,000",
        "10.000",
        "1__0",
        "1_",
        "1m",
        "1 0",
        "0x10",
        "1e",
        "e1",
        ".",
        "nan",
        "1000000000000001",
        "18446744073709551716",
        "1.00000000000000000001",
    ] {
        assert_eq!(read(text), None, "{text}");
    }
}

#[test]
fn durations() {
    let read = |text: &str| value::duration("window", text.as_bytes()).map(|length| length.0);
    for text in [
        "90",
        "90.0",
        "9e1",
        "90s",
        "90 S",
        "1.5m",
        "1.5MIN",
        " 1.5 minutes ",
        "90000ms",
        "0.025h",
        "1m30s",
        "0h1M30.0S",
        "PT1M30S",
        "pt90s",
        "1 min 30 sec",
    ] {
        assert_eq!(read(text), Ok(90_000), "{text}");
    }
    assert_eq!(read("0.30000000000000004"), Ok(300));
    assert_eq!(read("1w"), read("7days"));
    for (text, cause) in [
        ("5M", "minutes or months"),
        ("1mo", "ALIGN"),
        ("0", "1ms"),
        ("0.4ms", "1ms"),
        ("3654d", "10 years"),
        ("1h30", "a unit"),
        ("-1m30s", "a unit"),
        ("1m ago", "a unit"),
        ("31622401", "nanoseconds"),
        ("m", "a unit"),
    ] {
        assert!(
            read(text).unwrap_err().to_string().contains(cause),
            "{text}"
        );
    }
}

#[test]
fn rates() {
    for text in [
        "0.5",
        "5e-1",
        "30/m",
        "30/60",
        "30 / Minute",
        "1/2s",
        "0.5/s",
        "1800/hour",
        "30r/m",
        "30 rpm",
        "1.8k per hour",
        "1 request per 2s",
    ] {
        assert!(is_rate(text, 1, 2_000_000), "{text}");
    }
    assert!(is_rate("1.0E-4", 1, 10_000_000_000));
    for text in [
        "0", "0/s", "-1", "1/0", "1/", "/s", "10/M", "10/mo", "10 s", "1e16",
    ] {
        assert!(
            Reading::Typed.rate("rate", text.as_bytes()).is_err(),
            "{text}"
        );
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_printed_float_is_read_as_the_fraction_it_came_from(count in 1..2000u64, seconds in proptest::sample::select(&[3u64, 7, 60, 3600, 86_400][..])) {
        prop_assert!(is_rate(&(count as f64 / seconds as f64).to_string(), count, seconds * 1_000_000));
    }

    #[test]
    fn any_rate_keeps_nine_digits(digits in 1.0..10.0f64, power in -9..15i32) {
        let typed = digits * 10f64.powi(power);
        let (count, period_us) = rate(&format!("{typed:e}"));
        prop_assert!((count as f64 * 1e6 / period_us as f64 / typed - 1.0).abs() < 1e-9);
    }
}
