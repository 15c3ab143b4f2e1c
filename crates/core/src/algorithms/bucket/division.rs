//! Dividing numbers that are rarely as wide as their type.

/// Everyday numbers fit the processor's own division, which is several times faster.
#[inline(always)]
pub fn div_ceil(top: u128, bottom: u128) -> u128 {
    match (u64::try_from(top), u64::try_from(bottom)) {
        (Ok(top), Ok(bottom)) => top.div_ceil(bottom).into(),
        _ => wide_div_ceil(top, bottom),
    }
}

#[cold]
#[inline(never)]
fn wide_div_ceil(top: u128, bottom: u128) -> u128 {
    top.div_ceil(bottom)
}
