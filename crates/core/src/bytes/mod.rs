//! Reading and writing the fields of a stored value, whatever they mean.

mod fields;
mod output;

pub use fields::{Fields, Reader, flag};
pub use output::{Array, Edit, Output, Patch};

/// How every value starts. No UTF-8 text does.
pub const MAGIC: &[u8; 3] = b"\xffRL";

/// Up to this length, one `SET` costs less than the patches and deadline that it stands for.
pub const SHORT_LEN: usize = 128;
