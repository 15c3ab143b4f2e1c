//! The module's one setting, a string.

use libc::{c_char, c_int, c_void};
use redis_module::raw;

use super::call::Arg;
use super::context::{Context, Running};
use super::guard::guarded;
use super::held::{HeldString, create_string};
use super::module::Module;
use super::{ERR, OK};

/// The last accepted text, for `CONFIG GET` and `CONFIG REWRITE`.
static TEXT: HeldString = HeldString::new();

/// Registers the setting, and applies the value from `redis.conf` or `MODULE LOADEX`.
pub fn register<M: Module>(context: Context) -> Result<(), String> {
    let ctx = context.raw();
    // SAFETY: the context is that of `RedisModule_OnLoad`, and the callbacks match their types.
    let applied = unsafe {
        api!(RedisModule_RegisterStringConfig)(
            ctx,
            M::SETTING.as_ptr(),
            c"".as_ptr(),
            raw::REDISMODULE_CONFIG_DEFAULT,
            Some(on_get),
            Some(on_set::<M>),
            Some(on_apply::<M>),
            std::ptr::null_mut(),
        ) == OK
            && api!(RedisModule_LoadConfigs)(ctx) == OK
    };
    applied
        .then(|| M::apply_setting(context))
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
    // SAFETY: this is a callback.
    let (running, value) = (unsafe { Running::new() }, Arg(value));
    let checked = guarded(None, || {
        M::propose_setting(running, value.bytes()).inspect(|()| TEXT.set(value.bytes()))
    });
    match checked.unwrap_or_else(|| Err("internal error".into())) {
        Ok(()) => OK,
        Err(message) => {
            // SAFETY: the server passes a place for the message, and frees it afterwards.
            unsafe { *error = create_string(message.as_bytes()) };
            ERR
        }
    }
}

unsafe extern "C" fn on_apply<M: Module>(
    ctx: *mut raw::RedisModuleCtx,
    _data: *mut c_void,
    _error: *mut *mut raw::RedisModuleString,
) -> c_int {
    // SAFETY: the server passes this callback's context.
    let context = unsafe { Context::new(ctx) };
    guarded(Some(context), || M::apply_setting(context)).map_or(ERR, |()| OK)
}
