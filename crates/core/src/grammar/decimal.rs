//! Decimal numbers, read without a float so that `0.1` is exactly a tenth.

/// `digits` × 10^`exponent`, never negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decimal {
    pub digits: u64,
    pub exponent: i64,
    /// Digits other than zero were dropped after the nineteenth.
    truncated: bool,
}

impl Decimal {
    pub const ONE: Self = Self {
        digits: 1,
        exponent: 0,
        truncated: false,
    };

    /// Reads a number such as `5`, `.5`, `+5.0`, `1_000` or `5E-4` from the start of `text`, past any space,
    /// and returns it with the text after it.
    #[inline]
    pub fn read(text: &[u8]) -> Option<(Self, &[u8])> {
        match Self::plain(text) {
            Some((_, [b'.' | b'e' | b'E' | b'_', ..])) | None => Self::read_any(text),
            Some((digits, rest)) => Some((
                Self {
                    digits,
                    ..Self::ONE
                },
                rest,
            )),
        }
    }

    /// The digits that `text` starts with, if there are 1 to 18 of them, and the text after them.
    #[inline]
    pub fn plain(text: &[u8]) -> Option<(u64, &[u8])> {
        let (mut digits, mut rest) = (0u64, text);
        while let [byte @ b'0'..=b'9', after @ ..] = rest {
            digits = digits.wrapping_mul(10).wrapping_add(u64::from(byte & 0xf));
            rest = after;
        }
        (1..=18)
            .contains(&(text.len() - rest.len()))
            .then_some((digits, rest))
    }

    #[inline(never)]
    fn read_any(text: &[u8]) -> Option<(Self, &[u8])> {
        let (negative, text) = sign(text.trim_ascii_start());
        let mut number = Self {
            digits: 0,
            ..Self::ONE
        };
        let mut rest = number.read_digits(text, 0);
        let mut has_digits = rest.len() < text.len();
        if let [b'.', fraction @ ..] = rest {
            rest = number.read_digits(fraction, -1);
            has_digits |= rest.len() < fraction.len();
        }
        if let [b'e' | b'E', after @ ..] = rest {
            let (negative, after) = sign(after);
            let mut power = Self {
                digits: 0,
                ..Self::ONE
            };
            rest = power.read_digits(after, 0);
            has_digits &= rest.len() < after.len();
            let power = power.digits.min(u32::MAX.into()) as i64;
            number.exponent += if negative { -power } else { power };
        }
        // Some clients print a zero as -0.0.
        (has_digits && (!negative || number.digits == 0)).then_some((number, rest))
    }

    /// All of `text` as one number, with any space around it.
    #[inline]
    pub fn parse(text: &[u8]) -> Option<Self> {
        let (number, rest) = Self::read(text)?;
        rest.trim_ascii_start().is_empty().then_some(number)
    }

    #[inline]
    fn read_digits<'a>(&mut self, mut text: &'a [u8], weight: i64) -> &'a [u8] {
        while let [byte @ b'0'..=b'9', rest @ ..] = text {
            if self.digits < 1_000_000_000_000_000_000 {
                self.digits = self.digits * 10 + u64::from(byte - b'0');
                self.exponent += weight;
            } else {
                self.truncated |= *byte != b'0';
                self.exponent += weight + 1;
            }
            text = match rest {
                [b'_', digit, ..] if digit.is_ascii_digit() => &rest[1..],
                _ => rest,
            };
        }
        text
    }

    /// This number as (numerator, denominator). Either stops at the largest `u128`.
    #[inline]
    pub fn fraction(self) -> (u128, u128) {
        let digits = u128::from(self.digits);
        if self.exponent == 0 {
            return (digits, 1);
        }
        let power = 10u128.saturating_pow(self.exponent.unsigned_abs().min(39) as u32);
        if self.exponent > 0 {
            (digits.saturating_mul(power), 1)
        } else {
            (digits, power)
        }
    }

    /// This number times `factor`, to the nearest integer, and whether that is exact.
    #[inline]
    pub fn times(self, factor: u64) -> (u128, bool) {
        if self.exponent == 0 {
            return (
                u128::from(self.digits) * u128::from(factor),
                !self.truncated,
            );
        }
        let (top, bottom) = self.fraction();
        let top = top.saturating_mul(factor.into());
        let (whole, rest) = (top / bottom, top % bottom);
        let nearest = whole + u128::from(rest >= bottom - rest);
        (nearest, rest == 0 && !self.truncated)
    }
}

#[inline]
fn sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}
