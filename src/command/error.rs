//! An error reply, and the counters that it is charged to.

use crate::host::{Arg, Call};
use crate::metrics::Source;
use redis_rl_core::grammar::{Invalid, quoted};

const UNKNOWN_RULE: &str = "ERR unknown rule";

/// Boxed, so that a successful result stays small.
pub struct Error(Box<(String, Option<Source>)>);

impl Error {
    /// `message` starts with its error code.
    pub fn new(message: String) -> Self {
        Self(Box::new((message, None)))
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
            "{UNKNOWN_RULE} {}: use a name that RL.RULES lists, or write the rule out in one \
             argument, such as \"sliding 100 1m\"",
            quoted(name)
        ))
    }

    pub fn is_unknown_rule(&self) -> bool {
        self.message().starts_with(UNKNOWN_RULE)
    }

    /// In place of `unknown_rule`, where the name may be one that this node has not heard of yet.
    pub fn rules_on_their_way() -> Self {
        Self::new("TRYAGAIN this node may not have the latest stored rules yet".into())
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
