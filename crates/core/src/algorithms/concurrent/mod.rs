//! A limit on the units that live tickets hold.

pub mod bytes;
mod leases;
mod slots;

pub use leases::{Lease, Leases};

use crate::grammar::syntax::{ArgSpec, BANS, LIMIT, SHADOW};

pub const SYNTAX: &[ArgSpec] = &[LIMIT, BANS, SHADOW];
