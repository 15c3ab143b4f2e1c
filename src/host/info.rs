//! The module's section of `INFO`.

use std::fmt::Display;

use libc::c_int;
use redis_module::raw;

use super::OK;
use super::guard::{c_line, guarded};
use super::load::Module;

pub struct InfoSection(*mut raw::RedisModuleInfoCtx);

impl InfoSection {
    /// Adds the line `<module>_<name>:<value>`.
    pub fn field(&self, name: &str, value: impl Display) {
        let (name, value) = (c_line(name), c_line(&value.to_string()));
        // SAFETY: the context is live, and the server copies both strings.
        unsafe { api!(RedisModule_InfoAddFieldCString)(self.0, name.as_ptr(), value.as_ptr()) };
    }
}

pub extern "C" fn on_info<M: Module>(ctx: *mut raw::RedisModuleInfoCtx, for_crash_report: c_int) {
    // After a crash the heap may be broken, and reporting allocates.
    if for_crash_report != 0 {
        return;
    }
    guarded(std::ptr::null_mut(), || {
        // SAFETY: the context is live. An empty name gives the section the module's own name.
        let is_requested = unsafe { api!(RedisModule_InfoAddSection)(ctx, c"".as_ptr()) } == OK;
        if is_requested {
            M::info(&InfoSection(ctx));
        }
    });
}
