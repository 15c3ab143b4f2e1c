//! A meter by reference, for what depends on its algorithm. Where the meter's type is known, the
//! compiler keeps only that arm of each match.

use super::any::{Algorithm, AnyMeter, Kind};
use super::breaker::Breaker;
use super::bucket::Bucket;
use super::concurrent::Leases;
use super::fixed::Window;
use super::meter::Meter;
use super::sliding::Log;

#[derive(Clone, Copy)]
pub enum View<'m, 'a> {
    Fixed(&'m Window<'a>),
    Sliding(&'m Log<'a>),
    Bucket(&'m Bucket),
    Concurrent,
    Breaker(&'m Breaker),
}

pub enum ViewMut<'m, 'a> {
    Fixed(&'m mut Window<'a>),
    Sliding(&'m mut Log<'a>),
    Bucket(&'m mut Bucket),
    Concurrent(&'m mut Leases<'a>),
    Breaker(&'m mut Breaker),
}

pub trait Viewed<'a>: Meter {
    fn view(&self) -> View<'_, 'a>;

    fn view_mut(&mut self) -> ViewMut<'_, 'a>;

    #[inline(always)]
    fn kind(&self) -> Kind {
        match self.view() {
            View::Fixed(_) => Kind::Fixed,
            View::Sliding(_) => Kind::Sliding,
            View::Bucket(bucket) => bucket.style.into(),
            View::Concurrent => Kind::Concurrent,
            View::Breaker(_) => Kind::Breaker,
        }
    }

    /// Whether it is known to count at this algorithm's pace.
    #[inline(always)]
    fn has_pace_of(&self, algorithm: &Algorithm) -> bool {
        match (self.view(), algorithm) {
            (View::Fixed(window), Algorithm::Fixed(period)) => window.keeps(period),
            (View::Sliding(log), Algorithm::Sliding(slide)) => log.header.window == slide.window,
            (View::Bucket(bucket), Algorithm::Bucket(flow)) => bucket.keeps(flow),
            (View::Concurrent, Algorithm::Concurrent) => true,
            (View::Breaker(breaker), Algorithm::Breaker(trip)) => breaker.keeps(trip),
            _ => false,
        }
    }

    /// Whether it was stored without its pace, and could have this algorithm's.
    #[inline(always)]
    fn may_have_pace_of(&self, algorithm: &Algorithm) -> bool {
        match (self.view(), algorithm) {
            (View::Fixed(window), Algorithm::Fixed(period)) => window.may_keep(period),
            (View::Bucket(bucket), Algorithm::Bucket(flow)) => bucket.may_keep(flow),
            _ => false,
        }
    }
}

macro_rules! viewed {
    ($meter:ty, $variant:ident) => {
        impl<'a> Viewed<'a> for $meter {
            #[inline(always)]
            fn view(&self) -> View<'_, 'a> {
                View::$variant(self)
            }

            #[inline(always)]
            fn view_mut(&mut self) -> ViewMut<'_, 'a> {
                ViewMut::$variant(self)
            }
        }
    };
}

viewed!(Window<'a>, Fixed);
viewed!(Log<'a>, Sliding);
viewed!(Bucket, Bucket);

impl<'a> Viewed<'a> for AnyMeter<'a> {
    #[inline(always)]
    fn view(&self) -> View<'_, 'a> {
        match self {
            Self::Fixed(window) => View::Fixed(window),
            Self::Sliding(log) => View::Sliding(log),
            Self::Bucket(bucket) => View::Bucket(bucket),
            Self::Concurrent(_) => View::Concurrent,
            Self::Breaker(breaker) => View::Breaker(breaker),
        }
    }

    #[inline(always)]
    fn view_mut(&mut self) -> ViewMut<'_, 'a> {
        match self {
            Self::Fixed(window) => ViewMut::Fixed(window),
            Self::Sliding(log) => ViewMut::Sliding(log),
            Self::Bucket(bucket) => ViewMut::Bucket(bucket),
            Self::Concurrent(leases) => ViewMut::Concurrent(leases),
            Self::Breaker(breaker) => ViewMut::Breaker(breaker),
        }
    }
}
