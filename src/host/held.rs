//! Server strings that the module makes.

use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use redis_module::raw;

/// One that is kept between calls.
pub struct HeldString(AtomicPtr<raw::RedisModuleString>);

impl HeldString {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()))
    }

    /// Null while empty.
    #[inline]
    pub fn get(&self) -> *mut raw::RedisModuleString {
        self.0.load(Relaxed)
    }

    pub fn set(&self, bytes: &[u8]) {
        self.clear();
        self.0.store(create_string(bytes), Relaxed);
    }

    pub fn clear(&self) {
        let old = self.0.swap(std::ptr::null_mut(), Relaxed);
        if !old.is_null() {
            drop(OwnedString(old));
        }
    }
}

/// One that is freed when it is dropped.
#[repr(transparent)]
pub struct OwnedString(*mut raw::RedisModuleString);

impl OwnedString {
    pub fn new(bytes: &[u8]) -> Self {
        Self(create_string(bytes))
    }

    pub fn raw(&self) -> *mut raw::RedisModuleString {
        self.0
    }
}

impl Drop for OwnedString {
    fn drop(&mut self) {
        // SAFETY: this gives up the module's one reference. The server counts its own.
        unsafe { api!(RedisModule_FreeString)(std::ptr::null_mut(), self.0) }
    }
}

/// A string that belongs to no context. Whoever takes it frees it.
pub fn create_string(bytes: &[u8]) -> *mut raw::RedisModuleString {
    // SAFETY: the server copies the bytes, and allows a null context.
    unsafe {
        api!(RedisModule_CreateString)(std::ptr::null_mut(), bytes.as_ptr().cast(), bytes.len())
    }
}
