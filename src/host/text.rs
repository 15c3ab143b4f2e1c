//! Keeping stray bytes away from the C boundary.

use std::ffi::CString;

/// `text` without the control characters that could end a C string or a protocol line.
pub fn c_line(text: &str) -> CString {
    CString::new(text.replace(char::is_control, " ")).unwrap_or_default()
}
