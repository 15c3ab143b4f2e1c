//! The module's one setting, a string.

use libc::{c_char, c_int, c_void};
use redis_module::raw;

use super::call::Arg;
use super::guard::guarded;
use super::held::{HeldString, create_string};
use super::load::Module;
use super::{ERR, OK};

/// The last accepted text, for `CONFIG GET` and `CONFIG REWRITE`.
static TEXT: HeldString = HeldString::new();

/// Registers the setting, and applies the value from `redis.conf` or `MODULE LOADEX`.
pub fn register<M: Module>(ctx: *mut raw::RedisModuleCtx) -> Result<(), String> {
    // SAFETY: the context is that of `RedisModule_OnLoad`, and the callbacks match their types.
    let applied = unsafe {
        api!(RedisModule_RegisterStringConfig)(
            ctx,
            M::SETTING.as_ptr(),
            c"".as_ptr(),
            raw::REDISMODULE_CONFIG_DEFAULT,
            Some(on_get),
            Some(on_set::<M>),
            None,
            std::ptr::null_mut(),
        ) == OK
            && api!(RedisModule_LoadConfigs)(ctx) == OK
    };
    applied
        .then_some(())
        .ok_or_else(|| format!("the setting {:?} was refused", M::SETTING))
}

pub fn release() {
    TEXT.clear();
}

extern "C" fn on_get(_name: *const c_char, _data: *mut c_void) -> *mut raw::RedisModuleString {
    TEXT.get()
}

unsafe extern "C" fn on_set<M: Module>(
    _name: *const c_char,
    value: *mut raw::RedisModuleString,
    _data: *mut c_void,
    error: *mut *mut raw::RedisModuleString,
) -> c_int {
    let value = Arg(value);
    let applied = guarded(std::ptr::null_mut(), || {
        M::apply_setting(value.bytes()).inspect(|()| TEXT.set(value.bytes()))
    });
    match applied.unwrap_or_else(|| Err("internal error".into())) {
        Ok(()) => OK,
        Err(message) => {
            // SAFETY: the server passes a place for the message, and frees it afterwards.
            unsafe { *error = create_string(message.as_bytes()) };
            ERR
        }
    }
}
