#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Some((steps, value)) = input.split_at_checked(4) {
        fuzz::untrusted::check_stored_value(value, steps);
    }
});
