//! Running the server's own commands.

use std::ffi::CStr;

use libc::c_int;
use redis_module::raw;

use super::OK;
use super::context::Context;
use super::held::OwnedString;

/// A reply as RESP2 has it.
pub enum Reply {
    Null,
    Integer(i64),
    Bytes(Vec<u8>),
    Array(Vec<Reply>),
    /// Starts with its error code.
    Error(String),
}

/// Why the server did not run a command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NotRun {
    /// `rename-command` has hidden it.
    Hidden,
    /// Another node of the cluster serves its key.
    Elsewhere,
    ClusterDown,
}

impl Reply {
    /// Empty unless this is an array.
    pub fn items(&self) -> &[Self] {
        match self {
            Self::Array(items) => items,
            _ => &[],
        }
    }

    /// Empty unless this is a string.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Bytes(bytes) => bytes,
            _ => &[],
        }
    }

    /// # Safety
    /// `reply` is a live reply.
    unsafe fn copy(reply: *mut raw::RedisModuleCallReply) -> Self {
        // SAFETY: each reader is called for the type that it reads, and items live with their array.
        unsafe {
            let bytes = || {
                let mut len = 0;
                let start = api!(RedisModule_CallReplyStringPtr)(reply, &mut len);
                std::slice::from_raw_parts(start.cast(), len)
            };
            let item = |index| Self::copy(api!(RedisModule_CallReplyArrayElement)(reply, index));
            match api!(RedisModule_CallReplyType)(reply) as isize {
                raw::REDISMODULE_REPLY_STRING => Self::Bytes(bytes().into()),
                raw::REDISMODULE_REPLY_ERROR => {
                    Self::Error(String::from_utf8_lossy(bytes()).into())
                }
                raw::REDISMODULE_REPLY_INTEGER => {
                    Self::Integer(api!(RedisModule_CallReplyInteger)(reply))
                }
                raw::REDISMODULE_REPLY_ARRAY => {
                    let len = api!(RedisModule_CallReplyLength)(reply);
                    Self::Array((0..len).map(item).collect())
                }
                _ => Self::Null,
            }
        }
    }
}

impl Context<'_> {
    /// Runs a command that changes nothing. No ACL applies.
    pub fn ask(self, command: &CStr, args: &[&[u8]]) -> Result<Reply, NotRun> {
        self.run(command, c"v", args)
    }

    /// Runs and replicates a write, even on a full server. Only `for_client` is it refused for
    /// lack of replicas or after a disk error, as a client's own write would be.
    pub fn write(self, command: &CStr, args: &[&[u8]], for_client: bool) -> Result<(), String> {
        match self.run(command, if for_client { c"!ESv" } else { c"!Ev" }, args) {
            Ok(Reply::Error(message)) => Err(message),
            Ok(_) => Ok(()),
            Err(_) => Err(format!("ERR the server did not run {command:?}")),
        }
    }

    /// Runs `action` in database 0, whichever the client has selected.
    pub fn in_first_database<T>(self, action: impl FnOnce() -> T) -> T {
        struct Selected<'a>(Context<'a>, c_int);
        impl Drop for Selected<'_> {
            fn drop(&mut self) {
                // SAFETY: the context is live.
                unsafe { api!(RedisModule_SelectDb)(self.0.raw(), self.1) };
            }
        }
        // SAFETY: the context is live.
        let _restored = Selected(self, unsafe { api!(RedisModule_GetSelectedDb)(self.raw()) });
        // SAFETY: the context is live.
        let status = unsafe { api!(RedisModule_SelectDb)(self.raw(), 0) };
        assert_eq!(status, OK, "every server has database 0");
        action()
    }

    fn run(self, command: &CStr, format: &CStr, args: &[&[u8]]) -> Result<Reply, NotRun> {
        let args: Vec<_> = args.iter().copied().map(OwnedString::new).collect();
        // SAFETY: each format has flags and one `v`, which takes an array of live strings and its
        // length. The reply is copied before it is freed.
        unsafe {
            let (name, format) = (command.as_ptr(), format.as_ptr());
            let reply = api!(RedisModule_Call)(self.raw(), name, format, args.as_ptr(), args.len());
            if reply.is_null() {
                return Err(match std::io::Error::last_os_error().raw_os_error() {
                    Some(libc::EPERM) => NotRun::Elsewhere,
                    Some(libc::ENETDOWN | libc::EROFS) => NotRun::ClusterDown,
                    _ => NotRun::Hidden,
                });
            }
            let copy = Reply::copy(reply);
            api!(RedisModule_FreeCallReply)(reply);
            Ok(copy)
        }
    }
}
