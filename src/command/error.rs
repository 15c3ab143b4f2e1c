//! An error reply, and the counters that it is charged to.

use crate::metrics::Source;
use crate::rule::{Invalid, quoted};
use crate::server::{Arg, Call};
use crate::store::WrongType;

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
