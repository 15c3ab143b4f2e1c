//! The server, as a running callback sees it.

use std::ffi::CStr;
use std::marker::PhantomData;

use libc::c_int;
use redis_module::raw;

use super::text::c_line;

/// Proof that the server is running one of the module's callbacks, on this thread.
#[derive(Clone, Copy)]
pub struct Running<'a>(PhantomData<(&'a (), *mut ())>);

impl Running<'_> {
    /// # Safety
    /// Only a function that the server calls may make one, and it must not outlive that call.
    pub(super) unsafe fn new() -> Self {
        Self(PhantomData)
    }

    /// The server's clock. From 7.2 on, the server has already read it for this callback.
    #[allow(
        clippy::unnecessary_cast,
        reason = "the fields' types vary by platform"
    )]
    #[inline]
    pub fn now_us(self) -> i64 {
        // SAFETY: the pointer is set while loading and never after; the function takes nothing.
        if let Some(cached) = unsafe { raw::RedisModule_CachedMicroseconds.map(|read| read()) } {
            return cached;
        }
        let mut now = libc::timeval {
            tv_sec: 0,
            tv_usec: 0,
        };
        // SAFETY: the call fills in `now`, and takes no zone.
        unsafe { libc::gettimeofday(&mut now, std::ptr::null_mut()) };
        now.tv_sec as i64 * 1_000_000 + now.tv_usec as i64
    }
}

/// The context that the server passes to a callback. Safe code cannot make one.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Context<'a> {
    raw: *mut raw::RedisModuleCtx,
    running: Running<'a>,
}

impl<'a> Context<'a> {
    /// # Safety
    /// `raw` is the context of the running callback, and the result must not outlive that call.
    pub(super) unsafe fn new(raw: *mut raw::RedisModuleCtx) -> Self {
        let running = Running(PhantomData);
        Self { raw, running }
    }

    pub(super) fn raw(self) -> *mut raw::RedisModuleCtx {
        self.raw
    }

    pub fn running(self) -> Running<'a> {
        self.running
    }

    pub(super) fn has_flag(self, flags: u32) -> bool {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_GetContextFlags)(self.raw) & flags as c_int != 0 }
    }

    pub fn is_cluster(self) -> bool {
        self.has_flag(raw::REDISMODULE_CTX_FLAGS_CLUSTER)
    }

    pub fn is_replica(self) -> bool {
        self.has_flag(raw::REDISMODULE_CTX_FLAGS_SLAVE)
    }

    /// Whether this is a replica whose link to its primary is down.
    pub fn is_cut_off(self) -> bool {
        self.has_flag(raw::REDISMODULE_CTX_FLAGS_REPLICA_IS_STALE)
    }

    pub fn is_loading(self) -> bool {
        self.has_flag(raw::REDISMODULE_CTX_FLAGS_LOADING | raw::REDISMODULE_CTX_FLAGS_ASYNC_LOADING)
    }

    /// Whether a transaction, a script or another module's command is running.
    pub fn is_nested(self) -> bool {
        self.has_flag(
            raw::REDISMODULE_CTX_FLAGS_MULTI
                | raw::REDISMODULE_CTX_FLAGS_LUA
                | raw::REDISMODULE_CTX_FLAGS_DENY_BLOCKING,
        )
    }

    /// Whether writes are paused, as during a failover. The server aborts if a module writes then.
    pub fn is_paused(self) -> bool {
        // SAFETY: the function takes nothing.
        unsafe { api!(RedisModule_AvoidReplicaTraffic)() != 0 }
    }

    pub fn note(self, message: &str) {
        log(Some(self), c"notice", message);
    }

    pub fn warn(self, message: &str) {
        log(Some(self), c"warning", message);
    }

    /// One field of a section of the server's own `INFO`.
    pub fn server_info(self, section: &CStr, field: &CStr) -> Option<String> {
        // SAFETY: the context is live. The field is null or a C string, which is copied before the
        // section that owns it is freed.
        unsafe {
            let info = api!(RedisModule_GetServerInfo)(self.raw, section.as_ptr());
            let value = api!(RedisModule_ServerInfoGetFieldC)(info, field.as_ptr());
            let value = (!value.is_null()).then(|| CStr::from_ptr(value).to_string_lossy().into());
            api!(RedisModule_FreeServerInfo)(self.raw, info);
            value
        }
    }
}

/// With a context, the line names the module.
#[cold]
pub fn log(context: Option<Context>, level: &CStr, message: &str) {
    let ctx = context.map_or(std::ptr::null_mut(), Context::raw);
    let message = c_line(message);
    // SAFETY: the format takes one C string, so the message is never read as a format.
    unsafe { api!(RedisModule_Log)(ctx, level.as_ptr(), c"%s".as_ptr(), message.as_ptr()) }
}
