//! The stored rules, with their scales and history.
//!
//! A change is first worked out and framed, which alters nothing, and then applied from its frame.
//! So the node that takes an edit and those that hear of it run the same code.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use redis_rl_core::grammar::{Invalid, quoted};
use redis_rl_core::rule::RuleReader;
use redis_rl_core::{Moment, RuleScale, Span};

use super::definition::{Definition, MAX_RULES, too_many_rules};
use super::frames::{Action, Change, Edit, Entry, Frame, Scaling, Stamp, Unreadable, Value};

const KEPT_VERSIONS: usize = 100;

/// Of all names and words together. With the versions that are kept, it bounds the book's size.
const MAX_RULES_MIB: usize = 1;

#[derive(Debug, Default)]
pub struct Book {
    stamp: Stamp,
    version: u64,
    /// Both by the name in lower case.
    rules: BTreeMap<Arc<[u8]>, Definition>,
    scales: BTreeMap<Box<[u8]>, RuleScale>,
    /// The bytes of the rules' names and words.
    rules_len: usize,
    /// Oldest first.
    history: VecDeque<Version>,
}

#[derive(Debug)]
struct Version {
    action: Action,
    frame: Box<[u8]>,
}

impl Book {
    pub fn stamp(&self) -> Stamp {
        self.stamp
    }

    pub fn version(&self) -> u64 {
        self.version
    }

    /// `name` is in lower case, here and below.
    pub fn get(&self, name: &[u8]) -> Option<&Definition> {
        self.rules.get(name)
    }

    pub fn scale(&self, name: &[u8]) -> Option<RuleScale> {
        self.scales.get(name).copied()
    }

    pub fn rules(&self) -> impl ExactSizeIterator<Item = &Definition> {
        self.rules.values()
    }

    /// Newest first.
    pub fn history(&self) -> impl ExactSizeIterator<Item = Edit<'_>> {
        self.history.iter().rev().map(Version::edit)
    }

    /// What it takes to give `name` these words, or with `None` to remove it.
    pub fn change<'a>(&'a self, name: &'a [u8], new: Option<&'a [u8]>) -> Option<Change<'a>> {
        let old = self.get(&name.to_ascii_lowercase()).map(|old| &*old.words);
        (old != new).then_some(Change { name, old, new })
    }

    /// What it takes to have these rules and no others.
    pub fn changes_to<'a>(&'a self, rules: &'a [Definition]) -> Vec<Change<'a>> {
        let mut wanted = BTreeMap::new();
        wanted.extend(self.rules().map(|old| (&old.name, (&*old.spelling, None))));
        wanted.extend(
            rules
                .iter()
                .map(|new| (&new.name, (&*new.spelling, Some(&*new.words)))),
        );
        self.changes(wanted.into_values())
    }

    /// What it takes to have the rules of `version` again.
    pub fn changes_back_to(&self, version: u64) -> Result<Vec<Change<'_>>, Invalid> {
        let oldest = self.version - self.history.len() as u64;
        if !(oldest..=self.version).contains(&version) {
            return Err(Invalid::new(format_args!(
                "there is no version {version}: use one from {oldest} to {}",
                self.version
            )));
        }
        let undone = self.history().take((self.version - version) as usize);
        let mut wanted = foldhash::HashMap::default();
        for Change { name, old, .. } in undone.flat_map(|edit| edit.changes) {
            wanted.insert(name.to_ascii_lowercase(), (name, old));
        }
        Ok(self.changes(BTreeMap::from_iter(wanted).into_values()))
    }

    /// Whether one of the versions that are kept was an `RL.RULE DEL` of `name`.
    pub fn has_deleted(&self, name: &[u8]) -> bool {
        let deletions = self.history.iter().filter(|old| old.action == Action::Del);
        let mut changes = deletions.flat_map(|deletion| deletion.edit().changes);
        changes.any(|change| change.name.eq_ignore_ascii_case(name))
    }

    /// Refuses an entry that would take the book past its limits.
    pub fn check_room(&self, entry: &Entry) -> Result<(), Invalid> {
        match entry {
            Entry::Edit(edit) => {
                let (mut count, mut len) = (self.rules.len(), self.rules_len);
                for Change { name, old, new } in &edit.changes {
                    let size = |words: Option<&[u8]>| words.map_or(0, |w| name.len() + w.len());
                    count = count + usize::from(new.is_some()) - usize::from(old.is_some());
                    len = len + size(*new) - size(*old);
                }
                if count > MAX_RULES {
                    return Err(too_many_rules());
                }
                if len > MAX_RULES_MIB << 20 {
                    return Err(Invalid::new(format_args!(
                        "the stored names and rules would take {len} bytes, and can take at most \
                         {MAX_RULES_MIB} MiB"
                    )));
                }
            }
            Entry::Scale(new) if !self.scales.contains_key(new.name) => {
                let live = |old: &&RuleScale| old.span.end.0 > new.start_ms as i64;
                if self.scales.values().filter(live).count() >= MAX_RULES {
                    return Err(Invalid::new(format_args!(
                        "rule {} cannot be scaled: {MAX_RULES} others are",
                        quoted(new.name)
                    )));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Applies the frame of the next change. An error leaves the book as it was.
    pub fn apply(&mut self, frame: Frame, reader: &mut RuleReader) -> Result<(), Unreadable> {
        let is_next = frame.stamp().serial == self.stamp.serial + 1;
        match frame.entry()? {
            Entry::Edit(edit) if is_next && edit.version == self.version + 1 => {
                for change in &edit.changes {
                    self.put(change.name, change.new, reader);
                }
                self.remember(&edit, frame);
            }
            Entry::Scale(scale) if is_next => {
                let now_ms = scale.start_ms as i64;
                self.scales.retain(|_, old| old.span.end.0 > now_ms);
                self.put_scale(scale);
            }
            _ => return Err(Unreadable::Damaged),
        }
        self.stamp = frame.stamp();
        Ok(())
    }

    pub fn encode(&self) -> Vec<u8> {
        let scales = self.scales.iter().map(|(name, scale)| Scaling {
            name,
            percent: scale.percent,
            start_ms: scale.span.start.0 as u64,
            end_ms: scale.span.end.0 as u64,
        });
        let snapshot = Entry::Snapshot {
            version: self.version,
            rules: self.rules().map(|r| (&*r.spelling, &*r.words)).collect(),
            scales: scales.collect(),
        };
        let mut value = Value::header();
        value.reserve(self.max_encoded_len());
        for version in &self.history {
            value.extend_from_slice(&version.frame);
        }
        value.extend(snapshot.to_frame(self.stamp));
        value
    }

    /// A little more than `encode` gives.
    pub fn max_encoded_len(&self) -> usize {
        let history: usize = self.history.iter().map(|old| old.frame.len()).sum();
        let scales: usize = self.scales.keys().map(|name| name.len() + 24).sum();
        history + self.rules_len + 4 * self.rules.len() + scales + 64
    }

    pub fn decode(value: Value, reader: &mut RuleReader) -> Result<Self, Unreadable> {
        // Checksums first, since they are quick and rules are slow to read.
        let mut frames = value.frames(0).collect::<Result<Vec<_>, _>>()?.into_iter();
        let mut book = Self::default();
        loop {
            let frame = frames.next().ok_or(Unreadable::Damaged)?;
            let is_first = book.history.is_empty();
            match frame.entry()? {
                Entry::Edit(edit) if edit.version == book.version + 1 => {
                    book.remember(&edit, frame)
                }
                Entry::Edit(edit) if is_first && edit.version > 0 => book.remember(&edit, frame),
                Entry::Snapshot {
                    version,
                    rules,
                    scales,
                } if is_first || version == book.version => {
                    (book.stamp, book.version) = (frame.stamp(), version);
                    for (name, words) in rules {
                        book.put(name, Some(words), reader);
                    }
                    scales.into_iter().for_each(|scale| book.put_scale(scale));
                    break;
                }
                _ => return Err(Unreadable::Damaged),
            }
        }
        frames.try_for_each(|frame| book.apply(frame, reader))?;
        Ok(book)
    }

    fn changes<'a>(
        &'a self,
        wanted: impl Iterator<Item = (&'a [u8], Option<&'a [u8]>)>,
    ) -> Vec<Change<'a>> {
        wanted
            .filter_map(|(name, new)| self.change(name, new))
            .collect()
    }

    fn put(&mut self, name: &[u8], words: Option<&[u8]>, reader: &mut RuleReader) {
        let old = match words {
            Some(words) => {
                self.rules_len += name.len() + words.len();
                let new = Definition::stored(name, words, reader);
                self.rules.insert(new.name.clone(), new)
            }
            None => self.rules.remove(&name.to_ascii_lowercase()[..]),
        };
        self.rules_len -= old.map_or(0, |old| old.name.len() + old.words.len());
    }

    fn put_scale(
        &mut self,
        Scaling {
            name,
            percent,
            start_ms,
            end_ms,
        }: Scaling,
    ) {
        let (start_ms, end_ms) = (start_ms as i64, end_ms as i64);
        let span = Span {
            start: Moment(start_ms),
            end: Moment(end_ms),
        };
        match percent {
            100 => self.scales.remove(name),
            _ => self.scales.insert(name.into(), RuleScale { percent, span }),
        };
    }

    fn remember(&mut self, edit: &Edit, frame: Frame) {
        if self.history.len() == KEPT_VERSIONS {
            self.history.pop_front();
        }
        self.version = edit.version;
        self.history.push_back(Version {
            action: edit.action,
            frame: frame.bytes.into(),
        });
    }
}

impl Version {
    fn edit(&self) -> Edit<'_> {
        match (Frame { bytes: &self.frame }).entry() {
            Ok(Entry::Edit(edit)) => edit,
            _ => unreachable!("the frame was read as an edit before it was kept"),
        }
    }
}
