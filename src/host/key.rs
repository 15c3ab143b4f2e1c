//! An open key, and direct access to the string in it.

use std::ptr::NonNull;

use libc::c_int;
use redis_module::raw;
use redis_rl_core::{Deadline, MIN_LEN, Moment};

use super::OK;
use super::call::{Arg, Call};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    /// Opening alone changes nothing: the module signals its writes itself.
    Write,
}

impl Access {
    fn mode(self) -> c_int {
        match self {
            Self::Read => raw::REDISMODULE_READ as c_int,
            Self::Write => (raw::REDISMODULE_READ | raw::REDISMODULE_WRITE) as c_int,
        }
    }
}

pub enum Contents<'a> {
    Missing,
    String(&'a [u8]),
    /// The name of another type, or "string" for one that was too short to read.
    Other(&'static str),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Written {
    Nothing,
    Value,
    Deletion,
}

/// Only a `KeyRing` opens one, so nothing else changes the value while this borrows it.
pub struct Key<'a> {
    pub(super) ctx: *mut raw::RedisModuleCtx,
    pub(super) name: &'a Arg,
    /// Null once it is closed, and for a missing key opened to read.
    handle: *mut raw::RedisModuleKey,
    access: Access,
    /// The string in the key, if there is one and it was read. It is never empty.
    string: Option<NonNull<[u8]>>,
    written: Written,
}

impl<'a> Key<'a> {
    /// Reading a string converts it to the server's raw encoding, so one that is too short for a
    /// limiter, such as somebody's counter, is not read.
    #[inline(always)]
    pub(super) fn open(call: &Call<'a>, name: &'a Arg, access: Access) -> Self {
        // SAFETY: the context and the name are live.
        let handle = unsafe { api!(RedisModule_OpenKey)(call.ctx, name.0, access.mode()) };
        // SAFETY: the handle is open or null, and both are allowed. Only an open one has a length.
        let string = unsafe {
            if api!(RedisModule_ValueLength)(handle) >= MIN_LEN {
                string_in(handle, access)
            } else {
                None
            }
        };
        Self {
            ctx: call.ctx,
            name,
            handle,
            access,
            string,
            written: Written::Nothing,
        }
    }

    #[inline]
    pub fn name(&self) -> &'a Arg {
        self.name
    }

    #[inline(always)]
    pub fn contents(&self) -> Contents<'_> {
        if self.string.is_some() {
            return Contents::String(self.bytes());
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

    /// When the string expires.
    #[inline(always)]
    pub fn deadline(&self) -> Option<Moment> {
        self.string?;
        // SAFETY: the key exists. Redis 8.8 crashes if it is asked about one that does not.
        let deadline = unsafe { api!(RedisModule_GetAbsExpire)(self.handle) };
        (deadline != raw::REDISMODULE_NO_EXPIRE.into()).then_some(Moment(deadline))
    }

    /// Gives up the string, since the server may move a value to make room for its deadline.
    #[inline(always)]
    pub fn finish_write(&mut self, deadline: Deadline) {
        (self.string, self.written) = (None, Written::Value);
        let deadline = match deadline {
            Deadline::Keep => return,
            Deadline::At(moment) => moment.0,
            Deadline::Remove => raw::REDISMODULE_NO_EXPIRE.into(),
        };
        // SAFETY: the handle is open.
        let status = unsafe { api!(RedisModule_SetAbsExpire)(self.open_handle(), deadline) };
        assert!(status == OK, "the key exists and is open to write");
    }

    /// Makes the value a string of `len` bytes, for the caller to fill. The deadline stays.
    #[inline(always)]
    pub fn resize(&mut self, len: usize) {
        if self.string.is_none_or(|string| string.len() != len) {
            self.reallocate(len);
        }
    }

    /// The string. It must exist.
    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the bytes move or change only through `&mut self`.
        unsafe { self.string.expect("the key holds a string").as_ref() }
    }

    /// The string, to edit in place. It must exist.
    #[inline(always)]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        assert!(self.access == Access::Write, "the key is open to write");
        // SAFETY: in write mode the server has unshared the string.
        unsafe { self.string.expect("the key holds a string").as_mut() }
    }

    #[inline]
    pub fn delete(&mut self) {
        (self.string, self.written) = (None, Written::Deletion);
        // SAFETY: the handle is open.
        unsafe { api!(RedisModule_DeleteKey)(self.open_handle()) };
    }

    #[inline(always)]
    pub fn close(&mut self) {
        self.string = None;
        let handle = std::mem::replace(&mut self.handle, std::ptr::null_mut());
        if !handle.is_null() {
            // SAFETY: the handle is open, and is not used again.
            unsafe { api!(RedisModule_CloseKey)(handle) }
        }
    }

    /// Tells the server of a write, if there was one. Close every key first.
    #[inline(always)]
    pub fn announce(&self, call: &Call) {
        match self.written {
            Written::Nothing => {}
            Written::Value => call.announce_write(self.name),
            Written::Deletion => call.announce_delete(self.name),
        }
    }

    #[inline(always)]
    fn reallocate(&mut self, len: usize) {
        assert!(len > 0, "a record is never empty");
        // The server doubles a string that grows, and trims one that is cut to under half. The
        // detour ends with an allocation of the exact size.
        let detour = self.string.take().map(|_| 2 * len + 1);
        for len in detour.into_iter().chain([len]) {
            // SAFETY: the handle is open.
            let status = unsafe { api!(RedisModule_StringTruncate)(self.open_handle(), len) };
            assert!(
                status == OK,
                "the key is a string or missing, and is open to write"
            );
        }
        // SAFETY: the handle is open, and the key exists by now.
        self.string = unsafe { string_in(self.handle, self.access) };
    }

    #[inline(always)]
    fn open_handle(&self) -> *mut raw::RedisModuleKey {
        assert!(
            !self.handle.is_null(),
            "the key is closed, or is missing and was opened only to read"
        );
        self.handle
    }
}

/// `None` if the key holds another type.
///
/// # Safety
/// The handle is open, and the key exists: for a missing one the server returns a read-only literal.
#[inline(always)]
unsafe fn string_in(handle: *mut raw::RedisModuleKey, access: Access) -> Option<NonNull<[u8]>> {
    let mut len = 0;
    // SAFETY: as above.
    let start = unsafe { api!(RedisModule_StringDMA)(handle, &mut len, access.mode()) };
    NonNull::new(std::ptr::slice_from_raw_parts_mut(start.cast(), len))
}

impl Drop for Key<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.close();
    }
}
