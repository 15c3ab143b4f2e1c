//! Where a fixed window ends: one length after its first call, or at a boundary.

use std::fmt::{self, Display};
use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use jiff::tz::TimeZone;

use super::calendar::Grid;
use super::zone::ZoneName;
use crate::units::{Length, Millis, Moment, Span};

/// A period as a key stores it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace<'a> {
    FromFirstCall(Millis),
    Aligned(Grid, ZoneName<'a>),
}

#[derive(Clone, Debug)]
pub struct Period {
    pub pace: Pace<'static>,
    zone: TimeZone,
    /// The boundary that was worked out last, which most open windows end on.
    known_boundary: Option<Arc<AtomicI64>>,
}

impl Pace<'_> {
    #[inline]
    pub fn nominal(self) -> Millis {
        match self {
            Self::FromFirstCall(length) => length,
            Self::Aligned(grid, _) => grid.length.nominal(),
        }
    }

    /// The end of a window that opens at `start`, with no rule at hand.
    pub fn end(self, start: Moment) -> Moment {
        match self {
            Self::FromFirstCall(length) => start + length,
            // Only a release with a newer database could have stored a zone that is not found.
            Self::Aligned(grid, zone) => {
                grid.next_boundary_in(&zone.find().unwrap_or(TimeZone::UTC), start)
            }
        }
    }
}

impl Period {
    pub fn from_first_call(length: Millis) -> Self {
        Self {
            pace: Pace::FromFirstCall(length),
            zone: TimeZone::UTC,
            known_boundary: None,
        }
    }

    pub fn aligned(grid: Grid, name: ZoneName<'static>, zone: TimeZone) -> Self {
        Self {
            pace: Pace::Aligned(grid, name),
            zone,
            known_boundary: Some(Arc::default()),
        }
    }

    /// The end of a window that opens at `start`.
    #[inline]
    pub fn end(&self, start: Moment) -> Moment {
        match self.pace {
            Pace::FromFirstCall(length) => start + length,
            Pace::Aligned(grid, _) => self.next_boundary(grid, start),
        }
    }

    /// Whether this period could have opened a window with this span.
    #[inline(always)]
    pub fn fits(&self, span: Span) -> bool {
        let is_known = |known: &AtomicI64| known.load(Relaxed) == span.end.0;
        match self.pace {
            Pace::FromFirstCall(length) => span.length() == length,
            Pace::Aligned(grid, _) => {
                (self.known_boundary.as_deref().is_some_and(is_known)
                    && span.length() <= grid.length.nominal())
                    || self.next_boundary(grid, span.start) == span.end
            }
        }
    }

    #[inline(never)]
    fn next_boundary(&self, grid: Grid, start: Moment) -> Moment {
        let boundary = grid.next_boundary_in(&self.zone, start);
        if let Some(known) = &self.known_boundary {
            known.store(boundary.0, Relaxed);
        }
        boundary
    }
}

impl PartialEq for Period {
    fn eq(&self, other: &Self) -> bool {
        self.pace == other.pace
    }
}

impl Eq for Period {}

impl Display for Pace<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (grid, zone) = match *self {
            Self::FromFirstCall(length) => return length.fmt(f),
            Self::Aligned(grid, zone) => (grid, zone),
        };
        match grid.length {
            Length::Exact(length) => write!(f, "{length} align")?,
            Length::Months(months) => write!(f, "{months}mo align")?,
        }
        if zone != ZoneName::UTC {
            write!(f, " tz {zone}")?;
        }
        if grid != Grid::default_for(grid.length) {
            write!(f, " from {}", grid.origin)?;
        }
        Ok(())
    }
}
