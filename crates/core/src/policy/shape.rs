//! The two shapes of a record. The same code is compiled for both.

use std::marker::PhantomData;
use std::ops::DerefMut;

use arrayvec::ArrayVec;

use crate::algorithms::{AnyMeter, Viewed};

/// Two rules of four parts each.
pub const MAX_BOOKS: usize = 8;

pub trait Shape<'a> {
    const IS_PLAIN: bool;
    type Meter: Viewed<'a>;
    /// Holds its books, or the parts of its rule.
    type Few<T>: DerefMut<Target = [T]>;
}

/// One rule's books and ban and nothing else, as most keys have. With no loop, no choice of
/// algorithm and nothing to drop, such a record stays in the processor's registers.
pub struct Plain<M>(PhantomData<M>);

/// Whatever a key can hold.
pub struct Any;

pub struct One<T>(pub T);

impl<'a, M: Viewed<'a>> Shape<'a> for Plain<M> {
    const IS_PLAIN: bool = true;
    type Meter = M;
    type Few<T> = One<T>;
}

impl<'a> Shape<'a> for Any {
    const IS_PLAIN: bool = false;
    type Meter = AnyMeter<'a>;
    type Few<T> = ArrayVec<T, MAX_BOOKS>;
}

impl<T> std::ops::Deref for One<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        std::slice::from_ref(&self.0)
    }
}

impl<T> DerefMut for One<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        std::slice::from_mut(&mut self.0)
    }
}
