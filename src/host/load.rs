//! What a module tells the server, and loading it.

use std::ffi::CStr;

use libc::{c_int, c_void};
use redis_module::raw;

use super::guard::{guarded, log};
use super::info::{InfoSection, on_info};
use super::spec::CommandSpec;
use super::{ERR, OK, replicate, setting, unload};

/// Valkey's `HANDLE_ATOMIC_SLOT_MIGRATION`. Without it, Valkey 9 refuses `CLUSTER MIGRATESLOTS`.
const VALKEY_SLOT_MIGRATION: u32 = 1 << 5;

pub trait Module {
    const NAME: &'static CStr;
    const COMMANDS: &'static [&'static [CommandSpec]];
    /// The setting's name, after the module's name and a dot.
    const SETTING: &'static CStr;

    fn apply_setting(text: &[u8]) -> Result<(), String>;

    fn info(section: &InfoSection);

    /// Frees all that the module holds. The library may stay mapped and be loaded again.
    fn release();
}

/// The context that the server passes to a module's entry points. Only the server can make one.
#[repr(transparent)]
pub struct RawContext(pub(super) *mut raw::RedisModuleCtx);

/// Exports the entry points that the server looks for in a library.
macro_rules! export_module {
    ($module:ty) => {
        #[allow(unsafe_code)]
        #[unsafe(no_mangle)]
        extern "C" fn RedisModule_OnLoad(
            ctx: $crate::host::RawContext,
            _argv: *mut libc::c_void,
            argc: libc::c_int,
        ) -> libc::c_int {
            $crate::host::on_load::<$module>(ctx, argc)
        }

        #[allow(unsafe_code)]
        #[unsafe(no_mangle)]
        extern "C" fn RedisModule_OnUnload(ctx: $crate::host::RawContext) -> libc::c_int {
            $crate::host::on_unload::<$module>(ctx)
        }
    };
}
pub(crate) use export_module;

pub fn on_load<M: Module>(RawContext(ctx): RawContext, argc: c_int) -> c_int {
    // Nothing may allocate before this call, which finds the server's allocator. It fails if the
    // module is already loaded, and then the state belongs to that running instance.
    // SAFETY: the context is live, and the server copies the name.
    if unsafe {
        raw::Export_RedisModule_Init(
            ctx,
            M::NAME.as_ptr(),
            version(),
            raw::REDISMODULE_APIVER_1 as c_int,
        )
    } != OK
    {
        return ERR;
    }
    match guarded(ctx, || register::<M>(ctx, argc)) {
        Some(Ok(())) => return OK,
        Some(Err(cause)) => log(ctx, c"warning", &format!("cannot load: {cause}")),
        None => {}
    }
    guarded(ctx, unload::release::<M>);
    ERR
}

fn register<M: Module>(ctx: *mut raw::RedisModuleCtx, argc: c_int) -> Result<(), String> {
    // SAFETY: the pointer was set by the call above, and is only read here.
    if unsafe { raw::RedisModule_RegisterStringConfig }.is_none() {
        return Err("this module needs Redis 7.0 or later, or Valkey".into());
    }
    if argc > 0 {
        return Err("this module takes no arguments; set rl.rules in redis.conf, or with MODULE LOADEX path CONFIG rl.rules".into());
    }
    replicate::prepare(ctx)?;

    // All state is in plain keys, so a diskless load or a slot migration needs nothing of the module.
    let options = raw::REDISMODULE_OPTION_NO_IMPLICIT_SIGNAL_MODIFIED
        | raw::REDISMODULE_OPTIONS_HANDLE_REPL_ASYNC_LOAD
        | if is_valkey() {
            VALKEY_SLOT_MIGRATION
        } else {
            0
        };
    // SAFETY: the context is live, and the callback matches its type.
    unsafe {
        api!(RedisModule_SetModuleOptions)(ctx, options as c_int);
        api!(RedisModule_RegisterInfoFunc)(ctx, Some(on_info::<M>));
    }

    for command in M::COMMANDS.iter().copied().flatten() {
        if !command.register(ctx)? {
            let taken = format!("another module has the command {:?}", command.entry.name);
            if !command.yields_name {
                return Err(taken);
            }
            log(ctx, c"notice", &format!("{taken}; loading without it"));
        }
    }
    setting::register::<M>(ctx)?;
    unload::watch_for_shutdown(ctx);
    Ok(())
}

fn is_valkey() -> bool {
    let mut function: *mut c_void = std::ptr::null_mut();
    // SAFETY: the server writes one function pointer, if it knows the name.
    unsafe {
        api!(RedisModule_GetApi)(c"ValkeyModule_Alloc".as_ptr(), (&raw mut function).cast()) == OK
    }
}

/// As `MODULE LIST` shows versions: 1.2.3 is 10203.
fn version() -> c_int {
    let parts = env!("CARGO_PKG_VERSION").split('.');
    parts.fold(0, |version, part| version * 100 + part.parse().unwrap_or(0))
}
