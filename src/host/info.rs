//! The module's section of `INFO`.

use std::fmt::Display;

use redis_module::raw;

use super::OK;
use super::text::c_line;

pub struct InfoSection(*mut raw::RedisModuleInfoCtx);

impl InfoSection {
    /// `None` if the client did not ask for the module's section.
    ///
    /// # Safety
    /// `ctx` is the context of the running callback, and the result must not outlive that call.
    pub(super) unsafe fn begin(ctx: *mut raw::RedisModuleInfoCtx) -> Option<Self> {
        // SAFETY: the context is live. An empty name gives the section the module's own name.
        (unsafe { api!(RedisModule_InfoAddSection)(ctx, c"".as_ptr()) } == OK).then_some(Self(ctx))
    }

    /// Adds the line `<module>_<name>:<value>`.
    pub fn field(&self, name: &str, value: impl Display) {
        let (name, value) = (c_line(name), c_line(&value.to_string()));
        // SAFETY: the context is live, and the server copies both strings.
        unsafe { api!(RedisModule_InfoAddFieldCString)(self.0, name.as_ptr(), value.as_ptr()) };
    }
}
