//! A validated limit.

use super::MAX_COUNT;
use super::bucket::{Flow, Style};
use super::calendar::Period;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    pub limit: u64,
    pub algorithm: Algorithm,
    pub ban_ms: Option<i64>,
    pub shadow: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Algorithm {
    Fixed(Period),
    /// Units taken within one multiple of `slot_ms` share a log entry.
    Sliding {
        window_ms: i64,
        slot_ms: i64,
    },
    Bucket(Flow),
    Unlimited,
}

/// An algorithm without its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Fixed,
    Sliding,
    Token,
    Leaky,
    Unlimited,
}

impl Rule {
    pub const UNLIMITED: Self = Self::plain(MAX_COUNT, Algorithm::Unlimited);

    pub const fn plain(limit: u64, algorithm: Algorithm) -> Self {
        Self {
            limit,
            algorithm,
            ban_ms: None,
            shadow: false,
        }
    }

    pub fn kind(&self) -> Kind {
        match &self.algorithm {
            Algorithm::Fixed(_) => Kind::Fixed,
            Algorithm::Sliding { .. } => Kind::Sliding,
            Algorithm::Bucket(flow) => flow.style.into(),
            Algorithm::Unlimited => Kind::Unlimited,
        }
    }
}

impl Kind {
    pub const ALL: [Self; 5] = [
        Self::Fixed,
        Self::Sliding,
        Self::Token,
        Self::Leaky,
        Self::Unlimited,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Fixed => "fixed",
            Self::Sliding => "sliding",
            Self::Token => "token",
            Self::Leaky => "leaky",
            Self::Unlimited => "unlimited",
        }
    }
}

impl From<Style> for Kind {
    fn from(style: Style) -> Self {
        match style {
            Style::Token => Self::Token,
            Style::Leaky => Self::Leaky,
        }
    }
}
