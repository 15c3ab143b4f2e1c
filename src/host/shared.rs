//! State that lives from one callback to the next.

use std::cell::RefCell;

use super::context::Running;

/// A value that only the server's callbacks touch. A mutex would add two atomic operations to
/// every call.
#[derive(Default)]
pub struct Shared<T>(RefCell<T>);

// SAFETY: the value is reached only with a `Running`, and the server runs one callback at a time,
// under its global lock.
unsafe impl<T: Send> Sync for Shared<T> {}

impl<T> Shared<T> {
    /// `None` if the value is in use further up the stack.
    #[inline(always)]
    pub fn with<R>(&self, _: Running, action: impl FnOnce(&mut T) -> R) -> Option<R> {
        Some(action(&mut *self.0.try_borrow_mut().ok()?))
    }
}
