#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Some((steps, value)) = input.split_at_checked(8) {
        let steps: Vec<_> = steps
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(u16::from_le_bytes)
            .collect();
        redis_rl_core::checks::check_stored_value(value, &steps);
    }
});
