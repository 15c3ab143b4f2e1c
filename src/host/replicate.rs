//! Sending a write to replicas and the AOF as the built-in command with the same effect.

use std::ffi::CStr;

use redis_rl_core::{Deadline, Moment};

use super::OK;
use super::context::Context;
use super::held::HeldString;
use super::key::Key;

const SET: &CStr = c"SET";
const SETRANGE: &CStr = c"SETRANGE";
const PEXPIREAT: &CStr = c"PEXPIREAT";
const DEL: &CStr = c"DEL";

// Made once, to spare each write an allocation.
static KEEPTTL: HeldString = HeldString::new();
static PXAT: HeldString = HeldString::new();

/// Calls `RedisModule_Replicate` with the key's name and then the given arguments.
macro_rules! replicate {
    ($key:expr, $command:expr, $format:expr $(, $argument:expr)*) => {{
        let (ctx, name) = ($key.ctx, $key.name.0);
        // SAFETY: each use matches its format: `s` takes a live server string, and `b` a pointer
        // and a length, which the server copies.
        let status = unsafe {
            api!(RedisModule_Replicate)(ctx, $command.as_ptr(), $format.as_ptr(), name $(, $argument)*)
        };
        assert!(status == OK, "loading checked that the command exists");
    }};
}

impl Key<'_> {
    #[inline(always)]
    pub fn replicate_set(&self, value: &[u8], deadline: Deadline) {
        let (value, len) = (value.as_ptr(), value.len());
        match deadline {
            Deadline::Keep => replicate!(self, SET, c"sbs", value, len, KEEPTTL.get()),
            Deadline::Remove => replicate!(self, SET, c"sb", value, len),
            Deadline::At(Moment(deadline_ms)) => {
                let mut digits = itoa::Buffer::new();
                let time = digits.format(deadline_ms);
                replicate!(
                    self,
                    SET,
                    c"sbsb",
                    value,
                    len,
                    PXAT.get(),
                    time.as_ptr(),
                    time.len()
                );
            }
        }
    }

    #[inline]
    pub fn replicate_setrange(&self, offset: usize, bytes: &[u8]) {
        let mut digits = itoa::Buffer::new();
        let offset = digits.format(offset);
        replicate!(
            self,
            SETRANGE,
            c"sbb",
            offset.as_ptr(),
            offset.len(),
            bytes.as_ptr(),
            bytes.len()
        );
    }

    #[inline]
    pub fn replicate_deadline(&self, Moment(deadline_ms): Moment) {
        let mut digits = itoa::Buffer::new();
        let time = digits.format(deadline_ms);
        replicate!(self, PEXPIREAT, c"sb", time.as_ptr(), time.len());
    }

    #[inline]
    pub fn replicate_delete(&self) {
        replicate!(self, DEL, c"s");
    }
}

/// Fails if `rename-command` has taken away a command that writes are replicated as. That can
/// only be set at start-up, so one check is enough.
pub fn prepare(context: Context) -> Result<(), String> {
    if let Some(missing) = [SET, SETRANGE, PEXPIREAT, DEL]
        .into_iter()
        .find(|name| !exists(context, name))
    {
        return Err(format!(
            "limits are replicated and persisted as {missing:?}, which rename-command has hidden; \
             remove that line and restrict the command with an ACL instead"
        ));
    }
    KEEPTTL.set(b"KEEPTTL");
    PXAT.set(b"PXAT");
    Ok(())
}

pub fn release() {
    KEEPTTL.clear();
    PXAT.clear();
}

/// Asks for the keys of a call without arguments. That runs nothing, and fails with `ENOENT` only
/// if there is no such command.
fn exists(context: Context, command: &CStr) -> bool {
    let name = HeldString::new();
    name.set(command.to_bytes());
    // SAFETY: the array holds one live string. With too few arguments there is no result to free.
    unsafe {
        api!(RedisModule_GetCommandKeys)(context.raw(), [name.get()].as_mut_ptr(), 1, &mut 0)
    };
    let errno = std::io::Error::last_os_error().raw_os_error();
    name.clear();
    errno != Some(libc::ENOENT)
}
