//! Splitting a rule's text into the words that a command would get as arguments.

use std::borrow::Cow;

use super::duration::is_unit;
use super::value::{is_abbreviated_period, is_counted_noun};

/// Whether `word` is `keyword`, in any letter case and with any space around it.
#[inline]
pub fn is(word: &[u8], keyword: &str) -> bool {
    word.trim_ascii().eq_ignore_ascii_case(keyword.as_bytes())
}

/// `text` with a plain space for each no-break space, byte order mark or the like. Pasted text has
/// them, and nobody sees them.
pub fn with_plain_spaces(text: &[u8]) -> Cow<'_, [u8]> {
    let is_blank = |c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}');
    match str::from_utf8(text) {
        Ok(text) if !text.is_ascii() => text.replace(is_blank, " ").into_bytes().into(),
        _ => text.into(),
    }
}

/// `text` with one space between its words. It stops one byte past `max_len`, which is enough to
/// refuse it.
pub fn single_spaced(text: &[u8], max_len: usize) -> Vec<u8> {
    let text = with_plain_spaces(text);
    let words = text
        .split(u8::is_ascii_whitespace)
        .filter(|word| !word.is_empty());
    let spaced = words.flat_map(|word| b" ".iter().chain(word));
    spaced.skip(1).take(max_len + 1).copied().collect()
}

/// The words of a rule. A value with spaces inside, such as `5 min`, `1h 30m`, `100 per minute` or
/// `1m, 10m`, is one word.
pub struct Words<'a>(&'a [u8]);

impl<'a> Words<'a> {
    pub fn of(text: &'a [u8]) -> Self {
        Self(text.trim_ascii())
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        let text = self.0;
        let mut piece = first_word(text);
        let is_value = !piece.first()?.is_ascii_alphabetic();
        loop {
            let len = text.len() - self.0.len() + piece.len();
            self.0 = text[len..].trim_ascii_start();
            let next = first_word(self.0);
            if !is_value || !belong_together(piece, next) {
                return Some(&text[..len]);
            }
            piece = next;
        }
    }
}

fn belong_together(piece: &[u8], next: &[u8]) -> bool {
    let letters = |word: &[u8]| {
        word.iter()
            .take_while(|byte| byte.is_ascii_alphabetic())
            .count()
    };
    let suffix = piece
        .rsplit(|byte| !byte.is_ascii_alphabetic())
        .next()
        .unwrap_or_default();
    match (piece.last(), next.first()) {
        (_, None) => false,
        (Some(b'/' | b','), _) | (_, Some(b'/' | b',' | b'%')) => true,
        _ if is(piece, "per") || is(next, "per") => true,
        // A second unit follows the first, but a rate's period is followed by nothing.
        (_, Some(b'0'..=b'9')) => is_unit(suffix) && !piece.contains(&b'/'),
        (Some(b'0'..=b'9' | b'k' | b'K'), _) => {
            let word = &next[..letters(next)];
            is_unit(word) || is_counted_noun(word) || is_abbreviated_period(word)
        }
        _ => false,
    }
}

fn first_word(text: &[u8]) -> &[u8] {
    let len = text.iter().position(u8::is_ascii_whitespace);
    &text[..len.unwrap_or(text.len())]
}
