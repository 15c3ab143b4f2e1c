//! What the tests and the fuzz targets share.

mod keyspace;
mod untrusted;

pub use keyspace::{Keyspace, START_US, Triple, rule};
pub use untrusted::{STEPS, check_rule_text, check_stored_value, step};
