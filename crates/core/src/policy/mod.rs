//! What a key holds, and what books, bans, scales, overrides and shadow mode add to an algorithm.

mod account;
pub mod batch;
mod book;
mod books;
mod decision;
mod limit;
mod penalty;
mod receipts;
mod record;
mod scale;
mod seat;
mod shape;
mod summary;
mod ticket;

pub use account::{Account, Binding, Purpose};
pub use book::{Book, Tenure};
pub use decision::{Answer, Decision, Outcome};
pub use limit::{Fault, Limit, Origin};
pub use penalty::{Penalty, Strikes};
pub use record::{Lifetime, Record, TimedOverride};
pub use scale::{Report, RuleScale, Scale};
pub use shape::{Any, MAX_BOOKS, Plain, Shape};
pub use summary::{BookSummary, Standing, Summary};
pub use ticket::{Ending, Receipt, Stub, Ticket};
