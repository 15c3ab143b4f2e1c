//! Splitting a rule's text into the words that a command would get as arguments.

use std::borrow::Cow;

use super::value::is_unit;

/// Whether `word` is `keyword`, in any letter case and with any space around it.
#[inline(always)]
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

/// The words of a rule. A value with spaces inside, such as `5 min` or `100 / s`, is one word.
pub struct Words<'a>(&'a [u8]);

impl<'a> Words<'a> {
    pub fn of(text: &'a [u8]) -> Self {
        Self(text.trim_ascii())
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        let text = self.0;
        if text.is_empty() {
            return None;
        }
        let mut len = first_word(text).len();
        loop {
            self.0 = text[len..].trim_ascii_start();
            let continues = match (text[len - 1], self.0.first()) {
                (b'/', Some(_)) | (_, Some(b'/')) => true,
                (b'0'..=b'9', Some(next)) => {
                    next.is_ascii_alphabetic() && is_unit(first_word(self.0))
                }
                _ => false,
            };
            if !continues {
                return Some(&text[..len]);
            }
            len = text.len() - self.0.len() + first_word(self.0).len();
        }
    }
}

#[inline(always)]
fn first_word(text: &[u8]) -> &[u8] {
    let len = text.iter().position(u8::is_ascii_whitespace);
    &text[..len.unwrap_or(text.len())]
}
