//! Unloading the module.

use libc::c_int;
use redis_module::raw;

use super::guard::{guarded, log};
use super::load::{Module, RawContext};
use super::{ERR, OK, replicate, setting};

pub fn on_unload<M: Module>(RawContext(ctx): RawContext) -> c_int {
    let unloaded = guarded(ctx, || {
        if let Some(refusal) = acl_obstacle::<M>(ctx) {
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

/// From 7.2 on, the server applies every user's ACL rules again after an unload, and crashes on a
/// rule that names a command which is gone.
fn acl_obstacle<M: Module>(ctx: *mut raw::RedisModuleCtx) -> Option<String> {
    // SAFETY: the pointer is set while loading and never after. It came with 7.2 as well.
    unsafe { raw::RedisModule_SetCommandACLCategories }?;
    let Some(users) = acl_list(ctx) else {
        return Some(
            "ACL LIST is not available to check that no user's rules name its commands".into(),
        );
    };
    let rules = users.split(|byte| b" ()|\r\n".contains(byte));
    let mut named = rules.filter_map(|rule| rule.strip_prefix(b"+").or(rule.strip_prefix(b"-")));
    let ours = named.find(|name| {
        M::COMMANDS
            .iter()
            .any(|command| command.entry.name.to_bytes().eq_ignore_ascii_case(name))
    })?;
    Some(format!(
        "an ACL user's rules name {}, and the server would crash once that command is gone; \
         take it out of the rules first",
        ours.escape_ascii()
    ))
}

/// The reply to `ACL LIST`, as protocol text.
fn acl_list(ctx: *mut raw::RedisModuleCtx) -> Option<Vec<u8>> {
    // SAFETY: the format takes one C string. The reply's bytes are copied before it is freed.
    unsafe {
        let reply = api!(RedisModule_Call)(ctx, c"ACL".as_ptr(), c"c".as_ptr(), c"LIST".as_ptr());
        if reply.is_null() {
            return None;
        }
        let mut len = 0;
        let start = api!(RedisModule_CallReplyProto)(reply, &mut len);
        let text = std::slice::from_raw_parts(start.cast(), len).to_vec();
        api!(RedisModule_FreeCallReply)(reply);
        Some(text)
    }
}
