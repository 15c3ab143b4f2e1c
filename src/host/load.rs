//! The library's entry points: loading and unloading.

use libc::{c_int, c_void};
use redis_module::raw;

use super::call::Arg;
use super::context::{Context, Running};
use super::guard::guarded;
use super::info::InfoSection;
use super::module::{Event, Module};
use super::{ERR, OK, events, replicate, setting, unload};

/// Valkey's `HANDLE_ATOMIC_SLOT_MIGRATION`. Without it, Valkey 9 refuses `CLUSTER MIGRATESLOTS`.
const VALKEY_SLOT_MIGRATION: u32 = 1 << 5;

/// Exports the entry points that the server looks for in a library.
macro_rules! export_module {
    ($module:ty) => {
        #[allow(unsafe_code)]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn RedisModule_OnLoad(
            context: $crate::host::Context,
            argv: *const $crate::host::Arg,
            argc: libc::c_int,
        ) -> libc::c_int {
            let args = match argc {
                0 => &[],
                // SAFETY: `argv` holds `argc` live strings.
                _ => unsafe { std::slice::from_raw_parts(argv, argc as usize) },
            };
            $crate::host::on_load::<$module>(context, args)
        }

        #[allow(unsafe_code)]
        #[unsafe(no_mangle)]
        extern "C" fn RedisModule_OnUnload(context: $crate::host::Context) -> libc::c_int {
            $crate::host::on_unload::<$module>(context)
        }
    };
}
pub(crate) use export_module;

pub fn on_load<M: Module>(context: Context, args: &[Arg]) -> c_int {
    // Nothing may allocate before this call, which finds the server's allocator. It fails if the
    // module is already loaded, and then the state belongs to that running instance.
    // SAFETY: the context is live, and the server copies the name.
    if unsafe {
        raw::Export_RedisModule_Init(
            context.raw(),
            M::NAME.as_ptr(),
            version(),
            raw::REDISMODULE_APIVER_1 as c_int,
        )
    } != OK
    {
        return ERR;
    }
    match guarded(Some(context), || register::<M>(context, args)) {
        Some(Ok(())) => return OK,
        Some(Err(cause)) => context.warn(&format!("cannot load: {cause}")),
        None => {}
    }
    guarded(Some(context), || release::<M>(context));
    ERR
}

pub fn on_unload<M: Module>(context: Context) -> c_int {
    let unloaded = guarded(Some(context), || {
        if !unload::is_allowed(context) {
            context.warn(
                "cannot unload: the server could crash once the module's commands are gone; \
                 upgrade by failover or by restart",
            );
            return ERR;
        }
        release::<M>(context);
        OK
    });
    unloaded.unwrap_or(ERR)
}

fn release<M: Module>(context: Context) {
    M::release(context.running());
    setting::release();
    replicate::release();
    unload::note_serving();
}

fn register<M: Module>(context: Context, args: &[Arg]) -> Result<(), String> {
    // SAFETY: the pointer was set by `on_load`, and is only read here.
    if unsafe { raw::RedisModule_RegisterStringConfig }.is_none() {
        return Err("this module needs Redis 7.0 or later, or Valkey".into());
    }
    replicate::prepare(context)?;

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
        api!(RedisModule_SetModuleOptions)(context.raw(), options as c_int);
        api!(RedisModule_RegisterInfoFunc)(context.raw(), Some(on_info::<M>));
    }
    register_commands::<M>(context, args)?;
    setting::register::<M>(context)?;
    unload::note_loading(context);
    M::on(context, Event::ModuleLoaded);
    events::subscribe::<M>(context);
    Ok(())
}

/// A name that is taken refuses the load. To go on without it would make the order of two
/// `loadmodule` lines matter, and `CONFIG REWRITE` writes them in any order.
fn register_commands<M: Module>(context: Context, args: &[Arg]) -> Result<(), String> {
    let commands = M::COMMANDS.iter().copied().flatten();
    let known: Vec<_> = commands.clone().filter_map(|c| c.left_out_by).collect();
    let spells = |arg: &Arg, word: &str| arg.bytes().eq_ignore_ascii_case(word.as_bytes());
    if !args
        .iter()
        .all(|arg| known.iter().any(|word| spells(arg, word)))
    {
        return Err(format!(
            "this module takes no arguments but {}; settings go in redis.conf, or in MODULE LOADEX \
             path CONFIG name value",
            known.join(" and ")
        ));
    }
    for command in commands {
        let is_given = |word| args.iter().any(|arg| spells(arg, word));
        if !command.left_out_by.is_some_and(is_given) && !command.register(context)? {
            let advice = command.left_out_by.map(|word| {
                format!("; take that module out, or load this one with the argument {word}")
            });
            return Err(format!(
                "another module has the command {:?}{}",
                command.entry.name,
                advice.unwrap_or_default()
            ));
        }
    }
    Ok(())
}

unsafe extern "C" fn on_info<M: Module>(
    ctx: *mut raw::RedisModuleInfoCtx,
    for_crash_report: c_int,
) {
    // After a crash the heap may be broken, and reporting allocates.
    if for_crash_report != 0 {
        return;
    }
    guarded(None, || {
        // SAFETY: the server passes this callback's context.
        if let (running, Some(section)) = unsafe { (Running::new(), InfoSection::begin(ctx)) } {
            M::info(running, &section);
        }
    });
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
