//! Unloading the module.
//!
//! The server frees a module's commands and leaves its own references to them behind, in ACL rules
//! and in connections. It crashes when it next follows one, so an unload waits until there are none.

use std::ffi::CStr;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use libc::{c_int, c_void};
use redis_module::raw;

use super::guard::{guarded, log};
use super::load::{Module, RawContext};
use super::{ERR, OK, replicate, setting};

static SHUTTING_DOWN: AtomicBool = AtomicBool::new(false);

/// Valkey unloads its modules as it exits, when there is nothing left to protect.
pub fn watch_for_shutdown(ctx: *mut raw::RedisModuleCtx) {
    extern "C" fn on_shutdown(
        _: *mut raw::RedisModuleCtx,
        _: raw::RedisModuleEvent,
        _: u64,
        _: *mut c_void,
    ) {
        SHUTTING_DOWN.store(true, Relaxed);
    }
    let event = raw::RedisModuleEvent {
        id: raw::REDISMODULE_EVENT_SHUTDOWN,
        dataver: 1,
    };
    // SAFETY: the context is live, and the callback matches its type.
    unsafe { api!(RedisModule_SubscribeToServerEvent)(ctx, event, Some(on_shutdown)) };
}

pub fn on_unload<M: Module>(RawContext(ctx): RawContext) -> c_int {
    let unloaded = guarded(ctx, || {
        if !SHUTTING_DOWN.load(Relaxed)
            && let Err(refusal) = check_acl::<M>(ctx).and_then(|()| check_connections::<M>(ctx))
        {
            log(ctx, c"warning", &format!("cannot unload: {refusal}"));
            return ERR;
        }
        release::<M>();
        OK
    });
    unloaded.unwrap_or(ERR)
}

pub fn release<M: Module>() {
    M::release();
    setting::release();
    replicate::release();
}

fn check_acl<M: Module>(ctx: *mut raw::RedisModuleCtx) -> Result<(), String> {
    let users = list(ctx, c"ACL")?;
    let rules = users.split([' ', '(', ')', '|', '\r', '\n']);
    let mut named = rules.filter_map(|rule| rule.strip_prefix(['+', '-']));
    match named.find(|name| is_ours::<M>(name)) {
        None => Ok(()),
        Some(name) => Err(format!(
            "an ACL user's rules name {name}, and the server would crash once that command is \
             gone; take it out of the rules first"
        )),
    }
}

fn check_connections<M: Module>(ctx: *mut raw::RedisModuleCtx) -> Result<(), String> {
    let may_hold_ours = |connection: &str| {
        let field = |name| {
            let mut fields = connection.split(' ');
            fields.find_map(|field: &str| field.strip_prefix(name))
        };
        let last = field("cmd=").unwrap_or_default();
        let has_queue = field("multi=").is_some_and(|queued| queued != "-1" && queued != "0");
        let is_blocked = field("flags=").is_some_and(|flags| flags.contains('b'));
        // The one transaction that is running is the one that this unload is part of.
        is_ours::<M>(last) || (has_queue && (last != "exec" || is_blocked))
    };
    if list(ctx, c"CLIENT")?.lines().any(may_hold_ours) {
        return Err(
            "a connection has just used or may have queued one of its commands, and the server \
             would crash once that command is gone; send CLIENT KILL TYPE normal and MODULE UNLOAD \
             in one transaction"
                .into(),
        );
    }
    Ok(())
}

fn is_ours<M: Module>(name: &str) -> bool {
    let mut names = M::COMMANDS
        .iter()
        .copied()
        .flatten()
        .map(|command| command.entry.name);
    names.any(|ours| ours.to_bytes().eq_ignore_ascii_case(name.as_bytes()))
}

/// The reply to `<command> LIST`, as protocol text.
fn list(ctx: *mut raw::RedisModuleCtx, command: &CStr) -> Result<String, String> {
    // SAFETY: the format takes one C string. The reply's bytes are copied before it is freed.
    unsafe {
        let reply = api!(RedisModule_Call)(ctx, command.as_ptr(), c"c".as_ptr(), c"LIST".as_ptr());
        if reply.is_null() {
            return Err(format!(
                "{command:?} has been renamed, and is needed to check that an unload is safe"
            ));
        }
        let mut len = 0;
        let start = api!(RedisModule_CallReplyProto)(reply, &mut len);
        let text = String::from_utf8_lossy(std::slice::from_raw_parts(start.cast(), len)).into();
        api!(RedisModule_FreeCallReply)(reply);
        Ok(text)
    }
}
