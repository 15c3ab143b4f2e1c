//! Why input was refused.

use std::fmt::{self, Display};

/// A message in printable ASCII, so that it is safe in a reply, a log line or a C string.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invalid(Box<str>);

impl Invalid {
    #[cold]
    pub fn new(message: impl Display) -> Self {
        Self(message.to_string().into())
    }

    /// A bad value for the argument `name`, with the way to put it right.
    #[cold]
    pub fn argument(name: &str, typed: &[u8], advice: &str) -> Self {
        Self::new(format_args!("invalid {name} {}: {advice}", quoted(typed)))
    }

    #[cold]
    pub fn within(self, place: impl Display) -> Self {
        Self::new(format_args!("{place}: {self}"))
    }
}

impl Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Users' bytes for a message: escaped, shortened and in quotes.
pub fn quoted(bytes: &[u8]) -> String {
    const SHOWN: usize = 64;
    let more = if bytes.len() > SHOWN { "..." } else { "" };
    format!("'{}{more}'", bytes[..bytes.len().min(SHOWN)].escape_ascii())
}
