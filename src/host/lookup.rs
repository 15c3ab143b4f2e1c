//! Reading a key that is not among a command's arguments.
//!
//! In a cluster, the server may look for every key in the slot of the running command, transaction
//! or script. So use these only where that has no keys.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use libc::c_int;
use redis_module::raw;

use super::context::Context;
use super::held::OwnedString;
use super::run::{NotRun, Reply};

/// No server embeds a longer string in its object. To map an embedded one would convert it for good.
const MAX_EMBEDDED_LEN: usize = 256;

pub enum Found<'a> {
    Missing,
    String { bytes: &'a [u8], expires: bool },
    Other,
}

struct Opened {
    /// Null for a missing key opened to read.
    handle: *mut raw::RedisModuleKey,
    _name: OwnedString,
}

impl Context<'_> {
    /// Reads a key that belongs to the module. That counts as a use, but not as a hit or a miss.
    pub fn read_own<T>(self, name: &[u8], read: impl FnOnce(Found) -> T) -> T {
        // Redis 7.0 leaves a lookup out of its statistics only if it is for a write.
        let key = Opened::new(self, name, raw::REDISMODULE_READ | raw::REDISMODULE_WRITE);
        read(match key.kind() {
            raw::REDISMODULE_KEYTYPE_EMPTY => Found::Missing,
            raw::REDISMODULE_KEYTYPE_STRING => Found::String {
                // SAFETY: the key exists.
                expires: unsafe { api!(RedisModule_GetAbsExpire)(key.handle) }
                    != raw::REDISMODULE_NO_EXPIRE.into(),
                bytes: key.map(),
            },
            _ => Found::Other,
        })
    }

    /// Reads anybody's key, if it is a string of such a length. Its encoding, idle time and
    /// frequency of use stay as they were.
    pub fn peek<T>(
        self,
        name: &[u8],
        lengths: RangeInclusive<usize>,
        read: impl FnOnce(&[u8]) -> T,
    ) -> Result<Option<T>, NotRun> {
        let quietly = raw::REDISMODULE_OPEN_KEY_NOTOUCH
            | raw::REDISMODULE_OPEN_KEY_NONOTIFY
            | raw::REDISMODULE_OPEN_KEY_NOSTATS;
        let open = || Opened::new(self, name, raw::REDISMODULE_READ | quietly);
        let key = open();
        // SAFETY: the handle is open or null, and both are allowed.
        let len = unsafe { api!(RedisModule_ValueLength)(key.handle) };
        if key.kind() != raw::REDISMODULE_KEYTYPE_STRING || !lengths.contains(&len) {
            return Ok(None);
        }
        let value = if len > MAX_EMBEDDED_LEN {
            Cow::Borrowed(key.map())
        } else {
            let usage = key.usage();
            // The key may expire meanwhile, so its handle is not kept.
            drop(key);
            let Reply::Bytes(value) = self.ask(c"GET", &[name])? else {
                return Ok(None);
            };
            open().restore_usage(usage, self.running().now_us());
            Cow::Owned(value)
        };
        Ok(Some(read(&value)))
    }
}

impl Opened {
    fn new(context: Context, name: &[u8], mode: u32) -> Self {
        let name = OwnedString::new(name);
        // SAFETY: the context is live, and the name outlives the handle.
        let handle = unsafe { api!(RedisModule_OpenKey)(context.raw(), name.raw(), mode as c_int) };
        Self {
            handle,
            _name: name,
        }
    }

    fn kind(&self) -> isize {
        // SAFETY: the handle is open or null, and both are allowed.
        unsafe { api!(RedisModule_KeyType)(self.handle) as isize }
    }

    fn map(&self) -> &[u8] {
        assert_eq!(self.kind(), raw::REDISMODULE_KEYTYPE_STRING);
        let (mut len, mode) = (0, raw::REDISMODULE_READ as c_int);
        // SAFETY: the key holds a string. No caller writes while it has the key open.
        unsafe {
            let start = api!(RedisModule_StringDMA)(self.handle, &mut len, mode);
            std::slice::from_raw_parts(start.cast(), len)
        }
    }

    /// The idle time and the frequency. The one that the eviction policy does not keep is -1.
    fn usage(&self) -> (i64, i64) {
        let (mut idle_ms, mut frequency) = (-1, -1);
        if !self.handle.is_null() {
            // SAFETY: the handle is open.
            unsafe {
                api!(RedisModule_GetLRU)(self.handle, &mut idle_ms);
                api!(RedisModule_GetLFU)(self.handle, &mut frequency);
            }
        }
        (idle_ms, frequency)
    }

    fn restore_usage(&self, (idle_ms, frequency): (i64, i64), now_us: i64) {
        // A needless write would copy the page while a child process saves.
        if self.handle.is_null() || self.usage() == (idle_ms, frequency) {
            return;
        }
        // SAFETY: the handle is open.
        unsafe {
            if frequency >= 0 {
                api!(RedisModule_SetLFU)(self.handle, frequency);
                return;
            }
            api!(RedisModule_SetLRU)(self.handle, idle_ms);
            if self.usage().0.abs_diff(idle_ms) > 1000 {
                api!(RedisModule_SetLRU)(self.handle, idle_for_valkey(idle_ms, now_us));
            }
        }
    }
}

/// Valkey 9.1 multiplies an idle time by 1,000 where it should divide, and keeps 24 bits of the
/// seconds. This undoes that for a multiple of 8 seconds, since no argument gives any other. The
/// clock decides which way to round, so that a key that is scanned often still ages.
fn idle_for_valkey(idle_ms: i64, now_us: i64) -> i64 {
    const MODULUS: i64 = 1 << 21;
    const INVERSE_OF_125: i64 = 620_757;
    (idle_ms / 1000 + now_us.rem_euclid(8)) / 8 * INVERSE_OF_125 % MODULUS
}

impl Drop for Opened {
    fn drop(&mut self) {
        // SAFETY: the handle is open or null, and is not used again.
        unsafe { api!(RedisModule_CloseKey)(self.handle) }
    }
}
