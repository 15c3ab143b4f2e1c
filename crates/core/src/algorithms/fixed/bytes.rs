//! A fixed window's bytes.

use jiff::civil::Date;
use jiff::tz::Offset;

use super::calendar::Grid;
use super::period::Pace;
use super::window::{Opening, Window};
use super::zone::ZoneName;
use crate::bytes::{Fields, Reader};
use crate::units::{Length, MAX_USAGE, Millis};

/// In the order of their codes.
const OPENINGS: [Opening; 4] = [
    Opening::Own,
    Opening::Inherited,
    Opening::Unclaimed,
    Opening::Claimed,
];

const FROM_FIRST_CALL: u8 = 0;
const ALIGNED: u8 = 1;
const ALIGNED_MONTHS: u8 = 2;

/// Whether its pace can be told from its span.
pub fn is_brief(window: &Window) -> bool {
    window.opening != Opening::Inherited
}

#[inline(always)]
pub fn read_brief<'a>(reader: &mut Reader) -> Option<Window<'a>> {
    let span = reader.span()?;
    Some(Window::unclaimed(
        reader.uint(8).filter(|&count| count <= MAX_USAGE)?,
        span,
    ))
}

#[inline(always)]
pub fn write_brief(window: &Window, out: &mut Vec<u8>) {
    Fields::new()
        .span(window.span)
        .uint(8, window.count)
        .append_to(out);
}

pub fn read<'a>(reader: &mut Reader<'a>) -> Option<Window<'a>> {
    let Window { count, span, .. } = read_brief(reader)?;
    let opening = *OPENINGS.get(usize::from(reader.byte()?))?;
    let pace = match (reader.byte()?, reader.positive_duration()?) {
        (FROM_FIRST_CALL, length) => Pace::FromFirstCall(length),
        (ALIGNED, length) => read_alignment(Length::Exact(length), reader)?,
        (ALIGNED_MONTHS, Millis(months @ ..=Length::MAX_MONTHS)) => {
            read_alignment(Length::Months(months), reader)?
        }
        _ => return None,
    };
    Some(Window {
        count,
        span,
        pace,
        opening,
    })
}

fn read_alignment<'a>(length: Length, reader: &mut Reader<'a>) -> Option<Pace<'a>> {
    let year = Some(reader.uint(2)? as i16).filter(|year| Grid::YEARS.contains(year))?;
    let origin = Date::new(year, reader.byte()? as i8, reader.byte()? as i8).ok()?;
    let offset = Offset::from_seconds(reader.uint(4)? as i32).ok()?;
    let zone = match reader.remainder() {
        [] => ZoneName::Offset(offset),
        name @ [_, ..] if name.len() <= 64 => ZoneName::Iana(name),
        _ => return None,
    };
    Some(Pace::Aligned(Grid { length, origin }, zone))
}

pub fn write(window: &Window, out: &mut Vec<u8>) {
    write_brief(window, out);
    let opening = Fields::new().byte(window.opening as u8);
    let (Grid { length, origin }, zone) = match window.pace {
        Pace::FromFirstCall(length) => {
            return opening
                .byte(FROM_FIRST_CALL)
                .duration(length)
                .append_to(out);
        }
        Pace::Aligned(grid, zone) => (grid, zone),
    };
    let (code, length) = match length {
        Length::Exact(length) => (ALIGNED, length),
        Length::Months(months) => (ALIGNED_MONTHS, Millis(months)),
    };
    let (offset, name) = match zone {
        ZoneName::Offset(offset) => (offset, &[][..]),
        ZoneName::Iana(name) => (Offset::UTC, name),
    };
    let date = opening
        .byte(code)
        .duration(length)
        .uint(2, origin.year() as u64)
        .byte(origin.month() as u8)
        .byte(origin.day() as u8);
    date.uint(4, offset.seconds() as u64).append_to(out);
    out.extend_from_slice(name);
}
