//! An error reply, and the counters that it is charged to.

use crate::host::{Arg, Call};
use crate::metrics::Source;
use crate::store::WrongType;
use redis_rl_core::grammar::{Invalid, quoted};

/// Boxed, so that a successful result stays small.
pub struct Error(Box<(String, Option<Source>)>);

impl Error {
    fn new(message: String) -> Self {
        Self(Box::new((message, None)))
    }

    #[cold]
    pub fn wrong_type(key: &Arg, held: WrongType) -> Self {
        Self::new(format!(
            "WRONGTYPE key {} holds {held}",
            quoted(key.bytes())
        ))
    }

    /// Starts like the server's own arity error, which clients recognise.
    #[cold]
    pub fn arity(call: &Call, form: &str) -> Self {
        let name = quoted(call.name.to_bytes());
        Self::new(format!(
            "ERR wrong number of arguments for {name} command: use {form}"
        ))
    }

    #[cold]
    pub fn unknown_rule(name: &[u8]) -> Self {
        Self::new(format!(
            "ERR unknown rule {}: use a name from rl.rules, or write the rule out in one \
             argument, such as \"sliding 100 1m\"",
            quoted(name)
        ))
    }

    /// Says which of a call's keys the faulty argument belongs to.
    #[cold]
    pub fn at_key(mut self, key: &Arg) -> Self {
        self.0.0 += &format!(" (at key {})", quoted(key.bytes()));
        self
    }

    #[cold]
    pub fn out_of_memory() -> Self {
        Self::new("OOM command not allowed when used memory > 'maxmemory'.".into())
    }

    #[cold]
    pub fn charged_to(mut self, source: Source) -> Self {
        self.0.1 = Some(source);
        self
    }

    pub fn message(&self) -> &str {
        &self.0.0
    }

    pub fn source(&self) -> Option<Source> {
        self.0.1
    }
}

impl From<Invalid> for Error {
    #[cold]
    fn from(invalid: Invalid) -> Self {
        Self::new(format!("ERR {invalid}"))
    }
}
