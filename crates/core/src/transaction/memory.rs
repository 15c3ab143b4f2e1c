//! A store in memory, whose keys expire as a server's do.

use super::store::{Deadline, Held, Source, Store, Write};
use crate::units::{Moment, Now};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Memory {
    entries: foldhash::HashMap<Vec<u8>, Entry>,
    /// Refuses writes that need more memory.
    pub is_full: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Entry {
    value: Vec<u8>,
    deadline: Option<Moment>,
}

/// The keys of one transaction.
pub struct MemoryKeys<'m> {
    memory: &'m mut Memory,
    names: &'m [&'m [u8]],
}

impl Memory {
    /// The names are distinct.
    pub fn open<'m>(&'m mut self, names: &'m [&'m [u8]], now: Now) -> MemoryKeys<'m> {
        for &name in names {
            if self
                .get(name)
                .is_some_and(|(_, deadline)| deadline.is_some_and(|deadline| deadline < now.ms))
            {
                self.entries.remove(name);
            }
        }
        MemoryKeys {
            memory: self,
            names,
        }
    }

    /// A key's value and deadline.
    pub fn get(&self, name: &[u8]) -> Option<(&[u8], Option<Moment>)> {
        self.entries
            .get(name)
            .map(|entry| (&entry.value[..], entry.deadline))
    }

    pub fn set(&mut self, name: &[u8], value: &[u8], deadline: Option<Moment>) {
        self.entries.insert(
            name.into(),
            Entry {
                value: value.into(),
                deadline,
            },
        );
    }
}

impl Source for MemoryKeys<'_> {
    fn name(&self, key: usize) -> &[u8] {
        self.names[key]
    }

    fn held(&self, key: usize) -> Held<'_> {
        self.memory
            .get(self.names[key])
            .map_or(Held::Nothing, |(value, _)| Held::String(value))
    }

    fn deadline(&self, key: usize) -> Option<Moment> {
        self.memory.get(self.names[key])?.1
    }

    fn is_full(&self) -> bool {
        self.memory.is_full
    }
}

impl Store for MemoryKeys<'_> {
    fn write(&mut self, key: usize, write: Write) {
        let (entries, name) = (&mut self.memory.entries, self.names[key]);
        let (Write::Set(_, deadline) | Write::Patch(_, deadline)) = write else {
            entries.remove(name);
            return;
        };
        let entry = match entries.get_mut(name) {
            Some(entry) => entry,
            None => entries.entry(name.into()).or_default(),
        };
        write.apply_to(&mut entry.value);
        match deadline {
            Deadline::Keep => {}
            Deadline::At(moment) => entry.deadline = Some(moment),
            Deadline::Remove => entry.deadline = None,
        }
    }
}
