//! A thin safe layer over the module API, and the only `unsafe` code.
//!
//! It uses `redis_module::raw` alone. The crate's wrappers allocate for every argument and reply,
//! and let a panic abort the server.
//!
//! Two facts carry every safety argument here. The server runs one callback at a time.
//! And the pointers that it passes stay valid until the callback returns, which the lifetimes of
//! these types do not outlast.

/// A function of the module API. Loading checks that the server is recent enough to have it.
macro_rules! api {
    ($function:ident) => {{
        let function = redis_module::raw::$function;
        function.expect("the server lacks a module API function")
    }};
}

mod acl;
mod blocked;
mod bus;
mod call;
mod context;
mod events;
mod guard;
mod held;
mod info;
mod key;
mod keyring;
mod load;
mod lookup;
mod module;
mod replicate;
mod run;
mod setting;
mod shared;
mod spec;
mod text;
mod unload;

pub use blocked::Blocked;
pub use bus::NodeId;
pub use call::{Arg, Call};
pub use context::{Context, Running};
pub use info::InfoSection;
pub use key::{Access, Contents, Key};
pub use keyring::KeyRing;
pub(crate) use load::export_module;
pub use load::{on_load, on_unload};
pub use lookup::Found;
pub use module::{Event, Module};
pub use redis_rl_core::grammar::syntax::{ArgKind, ArgSpec};
pub use run::{NotRun, Reply};
pub use shared::Shared;
pub use spec::{CommandSpec, Entry, Handler, Keys};

const OK: libc::c_int = redis_module::raw::REDISMODULE_OK as libc::c_int;
const ERR: libc::c_int = redis_module::raw::REDISMODULE_ERR as libc::c_int;

/// The server's allocator, so that `INFO memory` and `maxmemory` see what the module holds.
/// Unit tests run without a server.
#[cfg(not(test))]
#[global_allocator]
static ALLOCATOR: redis_module::alloc::RedisAlloc = redis_module::alloc::RedisAlloc;
