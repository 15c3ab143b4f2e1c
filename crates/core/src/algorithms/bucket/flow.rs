//! A bucket's numbers, but for its capacity.

use crate::units::{Millis, Rate};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Token,
    Leaky,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flow {
    pub style: Style,
    pub rate: Rate,
    pub max_wait: Option<Millis>,
    pub warm_up: Option<Millis>,
}

impl Flow {
    pub fn plain(style: Style, rate: Rate) -> Self {
        Self {
            style,
            rate,
            max_wait: None,
            warm_up: None,
        }
    }

    /// Without MAXWAIT a token call never waits, and a queued call waits as long as its turn takes.
    #[inline]
    pub fn patience(&self) -> Millis {
        self.max_wait.unwrap_or(match self.style {
            Style::Token => Millis::ZERO,
            Style::Leaky => Millis::MAX_REPORTED,
        })
    }
}
