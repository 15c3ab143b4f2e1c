//! The arguments of a command as a tree. The parser, its messages and `COMMAND DOCS` all read it.

use std::ffi::CStr;
use std::fmt::{self, Display};

#[derive(Clone, Copy, Debug)]
pub struct ArgSpec {
    pub name: &'static CStr,
    pub kind: ArgKind,
    /// The keyword that comes first.
    pub token: Option<&'static CStr>,
    pub optional: bool,
    pub repeated: bool,
    /// A value to show when none was given.
    pub example: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub enum ArgKind {
    Key,
    Integer,
    Text,
    Flag,
    Block(&'static [ArgSpec]),
    OneOf(&'static [ArgSpec]),
}

pub const fn arg(name: &'static CStr, kind: ArgKind) -> ArgSpec {
    ArgSpec {
        name,
        kind,
        token: None,
        optional: false,
        repeated: false,
        example: "",
    }
}

pub const fn keyword(token: &'static CStr, spec: ArgSpec) -> ArgSpec {
    ArgSpec {
        token: Some(token),
        ..spec
    }
}

pub const fn optional(spec: ArgSpec) -> ArgSpec {
    ArgSpec {
        optional: true,
        ..spec
    }
}

pub const fn option(token: &'static CStr, name: &'static CStr, kind: ArgKind) -> ArgSpec {
    optional(keyword(token, arg(name, kind)))
}

pub const KEY: ArgSpec = arg(c"key", ArgKind::Key);
pub const LIMIT: ArgSpec = arg(c"limit", ArgKind::Integer);
pub const WINDOW: ArgSpec = arg(c"window", ArgKind::Text);
pub const COST: ArgSpec = option(c"COST", c"cost", ArgKind::Integer).such_as("5");
pub const SHADOW: ArgSpec = option(c"SHADOW", c"shadow", ArgKind::Flag);
pub const BAN: ArgSpec = keyword(c"BAN", arg(c"duration", ArgKind::Text)).such_as("15m");
pub const FORGIVE: ArgSpec = option(c"FORGIVE", c"time", ArgKind::Text).such_as("1d");
pub const BANS: ArgSpec = optional(arg(c"bans", ArgKind::Block(&[BAN, FORGIVE])));

impl ArgSpec {
    pub const fn such_as(self, example: &'static str) -> Self {
        Self { example, ..self }
    }

    /// What a message calls it.
    pub fn label(&self) -> &'static str {
        self.token.unwrap_or(self.name).to_str().unwrap_or_default()
    }
}

/// As the manual writes it, such as `[ALIGN [TZ zone]]`.
impl Display for ArgSpec {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let joined = |parts: &[Self], gap| {
            parts
                .iter()
                .map(Self::to_string)
                .collect::<Vec<_>>()
                .join(gap)
        };
        let value = match self.kind {
            ArgKind::Flag => None,
            ArgKind::Block(parts) => Some(joined(parts, " ")),
            ArgKind::OneOf(parts) => Some(joined(parts, " | ")),
            _ => Some(self.name.to_string_lossy().into()),
        };
        let token = self.token.map(|_| self.label().to_owned());
        let words = token.into_iter().chain(value).collect::<Vec<_>>().join(" ");
        if self.optional {
            write!(f, "[{words}]")
        } else {
            f.write_str(&words)
        }
    }
}
