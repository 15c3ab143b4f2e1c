#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| fuzz::untrusted::check_rule_text(text));
