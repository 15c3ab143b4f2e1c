//! An open key, and direct access to the string in it.

use std::ffi::CStr;

use libc::c_int;
use redis_module::raw;

use super::OK;
use super::call::{Arg, Call};

const READ: c_int = raw::REDISMODULE_READ as c_int;
const WRITE: c_int = raw::REDISMODULE_WRITE as c_int;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    /// Opening alone changes nothing: the module signals its writes itself.
    Write,
}

/// What a write does to a key's deadline.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Deadline {
    Keep,
    /// A Unix time in milliseconds.
    At(i64),
    Remove,
}

pub enum Contents<'a> {
    Missing,
    String(&'a [u8]),
    /// The name of another type, or "string" for one that was too short to read.
    Other(&'static str),
}

/// A command opens a key at most once, so nothing else changes the value while this borrows it.
pub struct Key<'a> {
    pub(super) ctx: *mut raw::RedisModuleCtx,
    pub(super) name: &'a Arg,
    /// Null for a missing key opened to read.
    handle: *mut raw::RedisModuleKey,
}

impl<'a> Key<'a> {
    #[inline]
    pub fn open(call: &Call<'a>, name: &'a Arg, access: Access) -> Self {
        let mode = match access {
            Access::Read => READ,
            Access::Write => READ | WRITE,
        };
        Self {
            ctx: call.ctx,
            name,
            // SAFETY: the context and the name are live.
            handle: unsafe { api!(RedisModule_OpenKey)(call.ctx, name.0, mode) },
        }
    }

    /// Reading a string converts it to the server's raw encoding, so one shorter than `min_len`,
    /// such as somebody's counter, is not read.
    #[inline]
    pub fn contents(&self, min_len: usize) -> Contents<'_> {
        if self.len() >= min_len
            && let Some(bytes) = self.string(READ)
        {
            // SAFETY: the bytes move or change only through `&mut self`.
            return Contents::String(unsafe { &*bytes });
        }
        // SAFETY: the handle is open or null, and both are allowed.
        Contents::Other(
            match unsafe { api!(RedisModule_KeyType)(self.handle) } as isize {
                raw::REDISMODULE_KEYTYPE_EMPTY => return Contents::Missing,
                raw::REDISMODULE_KEYTYPE_STRING => "string",
                raw::REDISMODULE_KEYTYPE_LIST => "list",
                raw::REDISMODULE_KEYTYPE_HASH => "hash",
                raw::REDISMODULE_KEYTYPE_SET => "set",
                raw::REDISMODULE_KEYTYPE_ZSET => "sorted set",
                raw::REDISMODULE_KEYTYPE_STREAM => "stream",
                raw::REDISMODULE_KEYTYPE_MODULE => "value of a module's data type",
                _ => "value of another type",
            },
        )
    }

    /// The Unix time in milliseconds at which the key expires.
    #[inline]
    pub fn deadline_ms(&self) -> Option<i64> {
        // SAFETY: the key exists. Redis 8.8 crashes if it is asked about one that does not.
        let deadline =
            (self.len() > 0).then(|| unsafe { api!(RedisModule_GetAbsExpire)(self.handle) });
        deadline.filter(|&deadline| deadline != raw::REDISMODULE_NO_EXPIRE.into())
    }

    #[inline]
    pub fn set_deadline(&mut self, deadline: Deadline) {
        let deadline = match deadline {
            Deadline::Keep => return,
            Deadline::At(deadline_ms) => deadline_ms,
            Deadline::Remove => raw::REDISMODULE_NO_EXPIRE.into(),
        };
        // SAFETY: the handle is open.
        let status = unsafe { api!(RedisModule_SetAbsExpire)(self.open_handle(), deadline) };
        assert_eq!(status, OK, "the key exists and is open to write");
    }

    /// Makes the value a string of `len` bytes, for the caller to fill. The deadline stays.
    #[inline]
    pub fn resize(&mut self, len: usize) {
        let old_len = self.len();
        if old_len == len {
            return;
        }
        if old_len > 0 {
            // The server doubles a string that grows, and trims one that is cut to under half.
            // This detour ends with an allocation of the exact size.
            self.truncate(2 * len + 1);
        }
        self.truncate(len);
    }

    /// The string. It must exist.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the bytes move or change only through `&mut self`.
        unsafe { &*self.string(READ).expect("the key holds a string") }
    }

    /// The string, to edit in place. It must exist.
    #[inline]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        let bytes = self.string(WRITE).filter(|bytes| !bytes.is_empty());
        // SAFETY: in write mode the server has unshared the string. For a missing key it returns a
        // read-only literal of length 0, which is ruled out.
        unsafe { &mut *bytes.expect("the key holds a string") }
    }

    pub fn delete(&mut self) {
        // SAFETY: the handle is open.
        unsafe { api!(RedisModule_DeleteKey)(self.open_handle()) };
    }

    /// Closes the key, and tells `WATCH`, tracking clients and keyspace subscribers of a write.
    #[inline]
    pub fn announce_write(self, event: &CStr) {
        self.announce(raw::REDISMODULE_NOTIFY_STRING, event);
    }

    pub fn announce_delete(self) {
        self.announce(raw::REDISMODULE_NOTIFY_GENERIC, c"del");
    }

    #[inline]
    fn announce(self, class: c_int, event: &CStr) {
        let (ctx, name) = (self.ctx, self.name.0);
        drop(self);
        // SAFETY: the context and the name are live.
        unsafe {
            api!(RedisModule_SignalModifiedKey)(ctx, name);
            api!(RedisModule_NotifyKeyspaceEvent)(ctx, class, event.as_ptr(), name);
        }
    }

    #[inline]
    fn len(&self) -> usize {
        // SAFETY: the handle is open or null, and both are allowed.
        unsafe { api!(RedisModule_ValueLength)(self.handle) }
    }

    /// `None` if the key holds another type.
    #[inline]
    fn string(&self, mode: c_int) -> Option<*mut [u8]> {
        let mut len = 0;
        // SAFETY: the handle is open.
        let start = unsafe { api!(RedisModule_StringDMA)(self.open_handle(), &mut len, mode) };
        (!start.is_null()).then(|| std::ptr::slice_from_raw_parts_mut(start.cast(), len))
    }

    fn truncate(&mut self, len: usize) {
        // SAFETY: the handle is open.
        let status = unsafe { api!(RedisModule_StringTruncate)(self.open_handle(), len) };
        assert_eq!(
            status, OK,
            "the key is a string or missing, and is open to write"
        );
    }

    #[inline]
    fn open_handle(&self) -> *mut raw::RedisModuleKey {
        assert!(
            !self.handle.is_null(),
            "a missing key was opened only to read"
        );
        self.handle
    }
}

impl Drop for Key<'_> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the handle is open or null, and is not used again.
        unsafe { api!(RedisModule_CloseKey)(self.handle) }
    }
}
