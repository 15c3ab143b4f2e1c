//! The error replies for what a transaction refuses.

use redis_rl_core::Fault;
use redis_rl_core::grammar::quoted;

use super::error::Error;
use crate::host::Arg;

/// `expected` is what the command needs in the key: a limiter or a ticket.
#[cold]
pub fn error(fault: Fault, key: &Arg, expected: &str) -> Error {
    let key = quoted(key.bytes());
    let holds = |what: String| format!("WRONGTYPE key {key} holds a {what}");
    Error::new(match fault {
        Fault::Foreign(held) => holds(format!("{held}, not a {expected}")),
        Fault::Damaged => holds(format!("damaged {expected}; DEL removes it")),
        Fault::Newer(Some(version)) => holds(format!(
            "{expected} in the newer format {version}; upgrade the rl module"
        )),
        Fault::Newer(None) => holds(format!(
            "{expected} that a newer release wrote; upgrade the rl module"
        )),
        Fault::OtherAlgorithm { held, wanted } => holds(format!(
            "{} limiter, not a {} one",
            held.name(),
            wanted.name()
        )),
        Fault::Override(invalid) => format!("ERR the override in key {key}: {invalid}"),
        Fault::NeedsTicket(kind) => format!(
            "ERR a {} rule needs a ticket: use RL.BEGIN (at key {key})",
            kind.name()
        ),
        Fault::LeakyRefund => {
            "ERR a leaky rule cannot be refunded: its turns are already promised".into()
        }
        Fault::Full => return Error::out_of_memory(),
        Fault::TooManyLeaseEnds(most) => format!(
            "ERR the leases of key {key} already lapse in {most} different seconds, which is the \
             most: use a shorter FOR, and RL.RENEW"
        ),
        Fault::OtherKeys => {
            format!("ERR ticket {key} began with other keys: give the same ones as to RL.BEGIN")
        }
        Fault::UnknownRule => format!("ERR unknown rule (at key {key})"),
    })
}

#[cold]
pub fn in_limiter(fault: Fault, key: &Arg) -> Error {
    error(fault, key, "limiter")
}
