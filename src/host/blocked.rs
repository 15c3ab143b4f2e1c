//! A client whose reply comes after its command has returned.

use redis_module::raw;

use super::call::Call;
use super::context::Running;

/// The client waits until `reply` is called, or until it disconnects.
#[must_use]
pub struct Blocked(*mut raw::RedisModuleBlockedClient);

// SAFETY: the server keeps the handle until it is unblocked, which any thread may do.
unsafe impl Send for Blocked {}

impl Call<'_> {
    /// Takes the place of the reply. The context must not be nested.
    pub fn block(&self) -> Blocked {
        // SAFETY: the context is a command's. Without a timeout, no callback is needed.
        Blocked(unsafe { api!(RedisModule_BlockClient)(self.ctx, None, None, None, 0) })
    }
}

impl Blocked {
    pub fn reply(self, _: Running, reply: impl FnOnce(&Call)) {
        // SAFETY: the handle is live. Its context collects a reply, also for a client that has gone.
        let ctx = unsafe { api!(RedisModule_GetThreadSafeContext)(self.0) };
        let (args, name) = (&[], c"");
        reply(&Call { ctx, args, name });
        // SAFETY: neither the context nor the handle is used again.
        unsafe {
            api!(RedisModule_FreeThreadSafeContext)(ctx);
            api!(RedisModule_UnblockClient)(self.0, std::ptr::null_mut());
        }
    }
}
