//! Keeping panics and stray bytes away from the C boundary.

use std::ffi::{CStr, CString};
use std::panic::{AssertUnwindSafe, catch_unwind};

use redis_module::raw;

/// Runs a callback's body. A panic is logged and gives `None`, where it would abort the server.
#[inline(always)]
pub fn guarded<T>(ctx: *mut raw::RedisModuleCtx, body: impl FnOnce() -> T) -> Option<T> {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(result) => Some(result),
        Err(panic) => {
            let formatted = panic.downcast_ref::<String>().map(String::as_str);
            let cause = formatted.or(panic.downcast_ref::<&str>().copied());
            log(
                ctx,
                c"warning",
                &format!("internal error: {}", cause.unwrap_or("panic")),
            );
            None
        }
    }
}

/// `ctx` is the running callback's context, or null.
#[cold]
pub fn log(ctx: *mut raw::RedisModuleCtx, level: &CStr, message: &str) {
    let message = c_line(message);
    // SAFETY: the format takes one C string, so the message is never read as a format.
    unsafe { api!(RedisModule_Log)(ctx, level.as_ptr(), c"%s".as_ptr(), message.as_ptr()) }
}

/// `text` without the control characters that could end a C string or a protocol line.
pub fn c_line(text: &str) -> CString {
    CString::new(text.replace(char::is_control, " ")).unwrap_or_default()
}
