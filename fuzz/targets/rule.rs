#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| redis_rl_core::checks::check_rule_text(text));
