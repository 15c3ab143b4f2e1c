//! Opening the keys of a command, each only once.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use smallvec::SmallVec;

use super::call::{Arg, Call};
use super::key::{Access, Key};

/// Two handles on one key would let a write move the bytes that the other has lent out. Open keys
/// borrow the module's one ring, so no more can be opened until they are closed.
#[derive(Default)]
pub struct KeyRing {
    hasher: foldhash::fast::RandomState,
    seen: HashTable<usize>,
    positions: Vec<usize>,
}

pub struct OpenKeys<'a> {
    /// Distinct, in the order of their first mention.
    pub keys: SmallVec<[Key<'a>; 8]>,
    /// For each name that was given, its position in `keys`.
    pub positions: &'a [usize],
}

impl KeyRing {
    #[inline(always)]
    pub fn open_one<'a>(&'a mut self, call: &Call<'a>, name: &'a Arg, access: Access) -> Key<'a> {
        Key::open(call, name, access)
    }

    pub fn open_all<'a>(
        &'a mut self,
        call: &Call<'a>,
        names: impl Iterator<Item = &'a Arg>,
        access: Access,
    ) -> OpenKeys<'a> {
        let mut keys = SmallVec::<[Key; 8]>::with_capacity(names.size_hint().0);
        self.seen.clear();
        self.positions.clear();
        for name in names {
            let (bytes, hash) = (name.bytes(), |bytes: &[u8]| self.hasher.hash_one(bytes));
            let name_at = |position: &usize| keys[*position].name().bytes();
            let position = match self.seen.entry(
                hash(bytes),
                |seen| name_at(seen) == bytes,
                |seen| hash(name_at(seen)),
            ) {
                Entry::Occupied(seen) => *seen.get(),
                Entry::Vacant(place) => {
                    place.insert(keys.len());
                    keys.push(Key::open(call, name, access));
                    keys.len() - 1
                }
            };
            self.positions.push(position);
        }
        OpenKeys {
            keys,
            positions: &self.positions,
        }
    }
}

impl OpenKeys<'_> {
    /// The position of the first name that was given before.
    pub fn first_repeat(&self) -> Option<usize> {
        (0..self.positions.len()).find(|&index| self.positions[index] != index)
    }

    /// Closes them all, and then announces the writes.
    pub fn close(mut self, call: &Call) {
        self.keys.iter_mut().for_each(Key::close);
        self.keys.iter().for_each(|key| key.announce(call));
    }
}
