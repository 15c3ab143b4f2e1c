//! One running command: its arguments, the clock and the reply.

use std::ffi::CStr;

use libc::c_int;
use redis_module::raw;

use super::context::Context;
use super::text::c_line;

/// A string that the server owns.
#[repr(transparent)]
pub struct Arg(pub(super) *mut raw::RedisModuleString);

impl Arg {
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        let mut len = 0;
        // SAFETY: the server keeps the string alive and unchanged while the callback runs.
        unsafe {
            let start = api!(RedisModule_StringPtrLen)(self.0, &mut len);
            std::slice::from_raw_parts(start.cast(), len)
        }
    }
}

pub struct Call<'a> {
    pub(super) ctx: *mut raw::RedisModuleCtx,
    /// The arguments after the command's name. The server has checked the arity.
    pub args: &'a [Arg],
    /// In lower case. It is also the name of the command's keyspace event.
    pub name: &'static CStr,
}

impl<'a> Call<'a> {
    #[inline]
    pub fn context(&self) -> Context<'a> {
        // SAFETY: a call is made only for a running command, and borrows its arguments.
        unsafe { Context::new(self.ctx) }
    }

    #[inline]
    pub fn now_us(&self) -> i64 {
        self.context().running().now_us()
    }

    /// Tells `WATCH`, tracking clients and keyspace subscribers of a write. Subscribers in other
    /// modules run at once, so close every key first.
    #[inline]
    pub fn announce_write(&self, key: &Arg) {
        self.announce(key, raw::REDISMODULE_NOTIFY_STRING, self.name);
    }

    pub fn announce_delete(&self, key: &Arg) {
        self.announce(key, raw::REDISMODULE_NOTIFY_GENERIC, c"del");
    }

    #[inline]
    fn announce(&self, key: &Arg, class: c_int, event: &CStr) {
        // SAFETY: the context and the name are live.
        unsafe {
            api!(RedisModule_SignalModifiedKey)(self.ctx, key.0);
            api!(RedisModule_NotifyKeyspaceEvent)(self.ctx, class, event.as_ptr(), key.0);
        }
    }

    /// Whether the server is full and cannot evict. One that evicts is often over its limit in the
    /// middle of a script or a transaction, and makes room before the next command.
    pub fn is_out_of_memory(&self) -> bool {
        let context = self.context();
        context.has_flag(raw::REDISMODULE_CTX_FLAGS_OOM)
            && !context.has_flag(raw::REDISMODULE_CTX_FLAGS_EVICT)
    }

    #[inline]
    pub fn reply_integer(&self, value: i64) {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_ReplyWithLongLong)(self.ctx, value) };
    }

    #[inline(always)]
    pub fn reply_integers<const N: usize>(&self, values: [i64; N]) {
        // SAFETY: the context is live.
        unsafe {
            let reply = api!(RedisModule_ReplyWithLongLong);
            for value in values {
                reply(self.ctx, value);
            }
        }
    }

    /// Starts an array. The next `len` replies are its items.
    #[inline]
    pub fn reply_array(&self, len: usize) {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_ReplyWithArray)(self.ctx, len as libc::c_long) };
    }

    /// Starts a map, which RESP2 sends as a flat array. The next `2 * pairs` replies fill it.
    pub fn reply_map(&self, pairs: usize) {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_ReplyWithMap)(self.ctx, pairs as libc::c_long) };
    }

    /// A bulk string, or null.
    pub fn reply_bytes(&self, bytes: Option<&[u8]>) {
        // SAFETY: the context is live, and the server copies the bytes.
        unsafe {
            match bytes {
                Some(bytes) => api!(RedisModule_ReplyWithStringBuffer)(
                    self.ctx,
                    bytes.as_ptr().cast(),
                    bytes.len(),
                ),
                None => api!(RedisModule_ReplyWithNull)(self.ctx),
            }
        };
    }

    pub fn reply_ok(&self) {
        self.reply_status(c"OK");
    }

    pub fn reply_status(&self, line: &CStr) {
        // SAFETY: the context is live, and the server copies the string.
        unsafe { api!(RedisModule_ReplyWithSimpleString)(self.ctx, line.as_ptr()) };
    }

    /// `message` starts with its error code.
    #[cold]
    pub fn reply_error(&self, message: &str) {
        let message = c_line(message);
        // SAFETY: the context is live, and the server copies the string.
        unsafe { api!(RedisModule_ReplyWithError)(self.ctx, message.as_ptr()) };
    }
}
