//! What every value starts with, and the tagged sections of format 2.

use crate::algorithms::Kind;
use crate::bytes::{Array, Edit, Fields, MAGIC, Output, Reader};

/// Format 1 holds one pace's books, a ban, an override and a scale. Format 2 holds anything.
pub const BRIEF: u8 = 1;
pub const SECTIONED: u8 = 2;

/// The length of a record that holds only a ban.
pub const MIN_LEN: usize = 17;
pub const MAX_LEN: usize = 256 * 1024;

/// The tags of sections. Books have their algorithm's, and format 1 uses the first four too.
pub mod tag {
    pub const FIXED: u8 = 1;
    pub const SLIDING: u8 = 2;
    pub const TOKEN: u8 = 3;
    pub const LEAKY: u8 = 4;
    pub const CONCURRENT: u8 = 5;
    pub const BREAKER: u8 = 6;
    pub const LAST_CALL: u8 = 8;
    pub const PENALTY: u8 = 9;
    pub const SHADOW_PENALTY: u8 = 10;
    pub const OVERRIDE: u8 = 11;
    pub const SCALE: u8 = 12;
    pub const TICKET: u8 = 13;
    pub const RECEIPT: u8 = 14;
    /// The sections end here, and the arrays follow.
    pub const END: u8 = 0;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    /// It is what is named here, and not what was expected.
    Foreign(&'static str),
    Damaged,
    /// A later release wrote it: in this version, or with a code that is not known here.
    Newer(Option<u8>),
    /// A replica that had lost the key built it from a patch. It stands for no value.
    Stray,
}

#[derive(Clone, Debug)]
pub struct Encoded {
    pub edit: Edit,
    pub len: usize,
    /// The part of it that is not arrays.
    pub head_len: usize,
}

/// A value's version, and the bytes after it.
#[inline(always)]
pub fn open(value: &[u8]) -> Result<(u8, &[u8]), Unreadable> {
    match value.strip_prefix(MAGIC) {
        Some(&[version @ (BRIEF | SECTIONED), ref rest @ ..]) if value.len() <= MAX_LEN => {
            Ok((version, rest))
        }
        Some(&[version, ..]) if version > SECTIONED => Err(Unreadable::Newer(Some(version))),
        Some(_) => Err(Unreadable::Damaged),
        None if is_signed_patch(value) => Err(Unreadable::Stray),
        None => Err(Unreadable::Foreign("string")),
    }
}

#[cold]
fn is_signed_patch(value: &[u8]) -> bool {
    value.len() <= MAX_LEN && value.starts_with(&[0; MIN_LEN]) && value.ends_with(MAGIC)
}

#[inline(always)]
pub fn first_word(version: u8) -> u64 {
    u32::from_le_bytes([MAGIC[0], MAGIC[1], MAGIC[2], version]).into()
}

#[inline(always)]
pub fn start(version: u8) -> Fields {
    Fields::new().uint(4, first_word(version))
}

/// The sections of a value, as tags and bodies.
#[derive(Clone)]
pub struct Sections<'a>(&'a [u8]);

/// Splits the bytes after the version into the sections and the arrays.
#[inline]
pub fn split(bytes: &[u8]) -> Result<(Sections<'_>, Reader<'_>), Unreadable> {
    let mut reader = Reader::new(bytes);
    loop {
        match reader.byte().ok_or(Unreadable::Damaged)? {
            tag::END => return Ok((Sections(bytes), reader)),
            tag::FIXED..=tag::BREAKER | tag::LAST_CALL..=tag::RECEIPT => {
                body(&mut reader).ok_or(Unreadable::Damaged)?
            }
            _ => return Err(Unreadable::Newer(None)),
        };
    }
}

impl<'a> Iterator for Sections<'a> {
    type Item = (u8, Reader<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let mut reader = Reader::new(self.0);
        let tag = reader.byte().filter(|&tag| tag != tag::END)?;
        let body = body(&mut reader)?;
        self.0 = reader.rest;
        Some((tag, Reader::new(body)))
    }
}

#[inline]
fn body<'a>(reader: &mut Reader<'a>) -> Option<&'a [u8]> {
    let len = reader.uint(2)?;
    reader.bytes(len as usize)
}

/// Starts a section. Returns where its body starts, for `end_section`.
#[inline]
pub fn start_section(tag: u8, out: &mut Vec<u8>) -> usize {
    out.extend_from_slice(&[tag, 0, 0]);
    out.len()
}

#[inline]
pub fn end_section(body: usize, out: &mut [u8]) {
    let len = u16::try_from(out.len() - body).expect("every section is short");
    out[body - 2..body].copy_from_slice(&len.to_le_bytes());
}

#[inline]
pub fn section(tag: u8, out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    let body = start_section(tag, out);
    write(out);
    end_section(body, out);
}

impl Encoded {
    /// Ends the value whose head starts at `out.bytes[start]`.
    #[inline(always)]
    pub fn finish(start: usize, arrays: &[Array], stored: &[u8], out: &mut Output) -> Self {
        let head_len = out.bytes.len() - start;
        Self {
            len: arrays.iter().fold(head_len, |len, array| len + array.len),
            edit: out.finish(start, arrays, stored),
            head_len,
        }
    }
}

#[inline(always)]
pub fn tag_of(kind: Kind) -> u8 {
    match kind {
        Kind::Fixed => tag::FIXED,
        Kind::Sliding => tag::SLIDING,
        Kind::Token => tag::TOKEN,
        Kind::Leaky => tag::LEAKY,
        Kind::Concurrent => tag::CONCURRENT,
        Kind::Breaker => tag::BREAKER,
        Kind::Unlimited => tag::END,
    }
}
