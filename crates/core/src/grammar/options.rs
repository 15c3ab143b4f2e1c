//! The options of a rule, as typed, checked against its syntax.

use arrayvec::ArrayVec;

use super::invalid::{Invalid, quoted};
use super::syntax::{ArgKind, ArgSpec};
use super::value::Reading;
use super::words::is;
use crate::units::Millis;

/// More than any syntax has.
const MAX_OPTIONS: usize = 10;

pub struct Options<'a> {
    /// Each keyword with its value. A flag holds its own word.
    given: ArrayVec<(&'static str, &'a [u8]), MAX_OPTIONS>,
    pub reading: Reading,
}

impl<'a> Options<'a> {
    /// `usage` is the advice for a word that is no option.
    pub fn read(
        syntax: &'static [ArgSpec],
        mut words: impl Iterator<Item = &'a [u8]>,
        reading: Reading,
        usage: impl Fn() -> String,
    ) -> Result<Self, Invalid> {
        let mut options = Self {
            given: ArrayVec::new(),
            reading,
        };
        while let Some(word) = words.next() {
            let spec = keywords(syntax).find(|spec| is(word, spec.label()));
            let spec = spec.ok_or_else(|| Invalid::argument("option", word, &usage()))?;
            let value = match spec.kind {
                ArgKind::Flag => word,
                _ => words.next().ok_or_else(|| {
                    let (word, example) = (quoted(word), example(spec));
                    Invalid::new(format_args!("option {word} needs a value, as in {example}"))
                })?,
            };
            if options.has(spec) {
                return Err(Invalid::argument("option", word, "give it only once"));
            }
            options.given.push((spec.label(), value));
        }
        if !options.given.is_empty() {
            options.check_blocks(syntax)?;
        }
        Ok(options)
    }

    pub fn get(&self, spec: &ArgSpec) -> Option<&'a [u8]> {
        let found = self.given.iter().find(|(label, _)| *label == spec.label());
        found.map(|&(_, value)| value)
    }

    pub fn has(&self, spec: &ArgSpec) -> bool {
        self.get(spec).is_some()
    }

    pub fn duration(&self, spec: &ArgSpec) -> Result<Option<Millis>, Invalid> {
        let typed = self.get(spec);
        typed
            .map(|typed| self.reading.duration(spec.label(), typed))
            .transpose()
    }

    pub fn count_up_to(&self, spec: &ArgSpec, max: u64) -> Result<Option<u64>, Invalid> {
        let read = |typed| {
            let count = self.reading.count(spec.label(), typed).ok();
            count
                .filter(|count| (1..=max).contains(count))
                .ok_or_else(|| {
                    let advice = format!(
                        "use a whole number from 1 to {max}, such as {}",
                        spec.example
                    );
                    Invalid::argument(spec.label(), typed, &advice)
                })
        };
        self.get(spec).map(read).transpose()
    }

    /// An option inside a block needs the one that opens the block.
    fn check_blocks(&self, syntax: &[ArgSpec]) -> Result<(), Invalid> {
        for spec in syntax {
            if let ArgKind::Block([opening, rest @ ..]) = spec.kind
                && !self.has(opening)
                && let Some(stray) = rest.iter().find(|spec| self.has(spec))
            {
                let (names, examples) = (
                    [stray, opening].map(ArgSpec::label),
                    [opening, stray].map(example),
                );
                return Err(Invalid::new(format_args!(
                    "{}, as in {}",
                    names.join(" needs "),
                    examples.join(" ")
                )));
            }
        }
        Ok(())
    }
}

fn keywords(syntax: &'static [ArgSpec]) -> impl Iterator<Item = &'static ArgSpec> {
    let flat = syntax.iter().flat_map(|spec| match spec.kind {
        ArgKind::Block(parts) => parts,
        _ => std::slice::from_ref(spec),
    });
    flat.filter(|spec| spec.token.is_some())
}

fn example(spec: &ArgSpec) -> String {
    format!("{} {}", spec.label(), spec.example)
        .trim_end()
        .into()
}
