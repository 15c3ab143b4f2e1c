//! What the server tells the module between commands.

use libc::c_void;
use redis_module::raw;

use super::context::Context;
use super::guard::guarded;
use super::unload;

/// Call it once nothing can fail the load: Redis 7.0 keeps a failed module's subscriptions.
pub fn subscribe(context: Context) {
    for id in [
        raw::REDISMODULE_EVENT_CRON_LOOP,
        raw::REDISMODULE_EVENT_SHUTDOWN,
    ] {
        let event = raw::RedisModuleEvent { id, dataver: 1 };
        // SAFETY: the context is live, and the callback matches its type.
        unsafe { api!(RedisModule_SubscribeToServerEvent)(context.raw(), event, Some(on_event)) };
    }
}

unsafe extern "C" fn on_event(
    ctx: *mut raw::RedisModuleCtx,
    event: raw::RedisModuleEvent,
    _subevent: u64,
    _data: *mut c_void,
) {
    // SAFETY: the server passes this callback's context.
    let context = unsafe { Context::new(ctx) };
    guarded(Some(context), || match event.id {
        raw::REDISMODULE_EVENT_SHUTDOWN => unload::note_exiting(),
        _ => unload::note_serving(),
    });
}
