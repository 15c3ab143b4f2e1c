//! Keeping panics away from the C boundary.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::context::{Context, log};

/// Runs a callback's body. A panic is logged and gives `None`, where it would abort the server.
#[inline(always)]
pub fn guarded<T>(context: Option<Context>, body: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(body))
        .map_err(|panic| report(context, panic))
        .ok()
}

#[cold]
fn report(context: Option<Context>, panic: Box<dyn Any + Send>) {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let cause = formatted.or(panic.downcast_ref::<&str>().copied());
    let message = format!("internal error: {}", cause.unwrap_or("panic"));
    log(context, c"warning", &message);
}
