//! What the server tells the module between commands.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use libc::{c_char, c_void};
use redis_module::raw;

use super::bus::{MESSAGE_TYPE, NodeId};
use super::context::Context;
use super::guard::guarded;
use super::module::{Event, Module};
use super::unload;

static HAS_TICKED: AtomicBool = AtomicBool::new(false);
static HAS_TIMER: AtomicBool = AtomicBool::new(false);

/// Call it once nothing can fail the load: Redis 7.0 keeps a failed module's subscriptions.
pub fn subscribe<M: Module>(context: Context) {
    for id in [
        raw::REDISMODULE_EVENT_CONFIG,
        raw::REDISMODULE_EVENT_CRON_LOOP,
        raw::REDISMODULE_EVENT_FLUSHDB,
        raw::REDISMODULE_EVENT_LOADING,
        raw::REDISMODULE_EVENT_REPLICATION_ROLE_CHANGED,
        raw::REDISMODULE_EVENT_SHUTDOWN,
        raw::REDISMODULE_EVENT_SWAPDB,
    ] {
        let (ctx, event) = (context.raw(), raw::RedisModuleEvent { id, dataver: 1 });
        // SAFETY: the context is live, and the callback matches its type.
        unsafe { api!(RedisModule_SubscribeToServerEvent)(ctx, event, Some(on_event::<M>)) };
    }
}

unsafe extern "C" fn on_event<M: Module>(
    ctx: *mut raw::RedisModuleCtx,
    event: raw::RedisModuleEvent,
    subevent: u64,
    _data: *mut c_void,
) {
    // SAFETY: the server passes this callback's context.
    let context = unsafe { Context::new(ctx) };
    guarded(Some(context), || match event.id {
        raw::REDISMODULE_EVENT_CONFIG => M::on(context, Event::Configured),
        raw::REDISMODULE_EVENT_CRON_LOOP => {
            if !HAS_TICKED.swap(true, Relaxed) {
                start_serving::<M>(context);
            }
            M::on(context, Event::Tick);
        }
        raw::REDISMODULE_EVENT_FLUSHDB | raw::REDISMODULE_EVENT_SWAPDB => tick_soon::<M>(context),
        raw::REDISMODULE_EVENT_LOADING if subevent == raw::REDISMODULE_SUBEVENT_LOADING_ENDED => {
            M::on(context, Event::DataLoaded);
        }
        raw::REDISMODULE_EVENT_REPLICATION_ROLE_CHANGED => M::on(context, Event::RoleChanged),
        raw::REDISMODULE_EVENT_SHUTDOWN => unload::note_exiting(),
        _ => {}
    });
}

/// Until now the load could be undone, and a receiver that outlives its module crashes the server.
fn start_serving<M: Module>(context: Context) {
    unload::note_serving();
    // SAFETY: the context is live, and the callback matches its type. Outside a cluster this does
    // nothing.
    unsafe {
        let register = api!(RedisModule_RegisterClusterMessageReceiver);
        register(context.raw(), MESSAGE_TYPE, Some(on_message::<M>));
    }
    M::on(context, Event::Configured);
}

/// A write from inside a flush would reach replicas before the flush does. A timer runs after the
/// command, and before its reply is sent.
fn tick_soon<M: Module>(context: Context) {
    if HAS_TICKED.load(Relaxed) && !HAS_TIMER.swap(true, Relaxed) {
        let (ctx, data) = (context.raw(), std::ptr::null_mut());
        // SAFETY: the context is live, and the callback matches its type.
        unsafe { api!(RedisModule_CreateTimer)(ctx, 0, Some(on_timer::<M>), data) };
    }
}

unsafe extern "C" fn on_timer<M: Module>(ctx: *mut raw::RedisModuleCtx, _data: *mut c_void) {
    HAS_TIMER.store(false, Relaxed);
    // SAFETY: the server passes this callback's context.
    let context = unsafe { Context::new(ctx) };
    guarded(Some(context), || M::on(context, Event::Tick));
}

unsafe extern "C" fn on_message<M: Module>(
    ctx: *mut raw::RedisModuleCtx,
    sender: *const c_char,
    _type: u8,
    payload: *const u8,
    len: u32,
) {
    // SAFETY: the server passes this callback's context, a node's id, and `len` bytes.
    let (context, from, bytes) = unsafe {
        let bytes = std::slice::from_raw_parts(payload, len as usize);
        (Context::new(ctx), NodeId::copy(sender), bytes)
    };
    guarded(Some(context), || {
        M::on(context, Event::Message { from, bytes })
    });
}
