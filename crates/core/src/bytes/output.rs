//! A value in the making: a short head, and then the arrays of slots that its books keep.
//!
//! While no array moves or changes its length, a write is a few patches however long the value is.

use std::ops::Range;

/// Bytes of a buffer, and where they go.
#[derive(Clone, Debug)]
pub struct Patch {
    pub offset: usize,
    pub bytes: Range<usize>,
}

/// How to turn the stored value into the new one.
#[derive(Clone, Debug)]
pub enum Edit {
    /// A range of `Output::bytes`.
    Replace(Range<usize>),
    /// A range of `Output::patches`.
    Patch(Range<usize>),
}

/// One book's slots.
#[derive(Clone, Debug)]
pub struct Array<'a> {
    /// The part of the stored value that the patches change. Empty if one patch is the whole array.
    pub base: &'a [u8],
    pub len: usize,
    /// A range of `Output::slot_patches`.
    pub patches: Range<usize>,
    /// Its patches end in `MAGIC`.
    pub is_signed: bool,
}

/// Keeps its buffers from call to call, so that a write allocates nothing.
#[derive(Debug, Default)]
pub struct Output {
    /// Heads are written here, and the finished edits refer to it.
    pub bytes: Vec<u8>,
    pub patches: Vec<Patch>,
    /// What the books write of their arrays, with offsets from the start of each.
    pub slots: Vec<u8>,
    slot_patches: Vec<Patch>,
    rewrites: usize,
}

impl Output {
    /// Larger buffers are given back, since a call with many long logs is rare.
    const KEPT_LEN: usize = 512 * 1024;

    /// Drops the edits of earlier commands.
    #[inline]
    pub fn begin(&mut self) {
        self.bytes.clear();
        self.patches.clear();
        if self.bytes.capacity() > Self::KEPT_LEN {
            self.bytes = Vec::new();
        }
    }

    /// A number that differs from one call to the next.
    pub fn next_rewrite(&mut self) -> usize {
        self.rewrites = self.rewrites.wrapping_add(1);
        self.rewrites
    }

    /// Starts an array that is `base` with the patches that follow.
    #[inline]
    pub fn patched<'a>(&self, base: &'a [u8]) -> Array<'a> {
        Array {
            base,
            len: base.len(),
            patches: self.slot_patches.len()..self.slot_patches.len(),
            is_signed: false,
        }
    }

    /// Makes `slots[start..]` a patch of the newest array.
    #[inline]
    pub fn patch(&mut self, array: &mut Array, offset: usize, start: usize) {
        let bytes = start..self.slots.len();
        self.slot_patches.push(Patch { offset, bytes });
        array.patches.end += 1;
    }

    /// Makes `slots[start..]` a whole array.
    pub fn whole(&mut self, start: usize) -> Array<'static> {
        let mut array = self.patched(&[]);
        array.len = self.slots.len() - start;
        self.patch(&mut array, 0, start);
        array
    }

    /// Forgets the value whose head starts at `bytes[start]`.
    pub fn abandon(&mut self, start: usize) {
        self.bytes.truncate(start);
        self.forget_slots();
    }

    /// Ends the value whose head is `bytes[start..]`.
    #[inline(always)]
    pub fn finish(&mut self, start: usize, arrays: &[Array], stored: &[u8]) -> Edit {
        if arrays.is_empty() {
            return Edit::Replace(start..self.bytes.len());
        }
        let edit = if stay_in_place(self.bytes.len() - start, arrays, stored) {
            self.as_patches(start, arrays, stored)
        } else {
            self.as_one_value(start, arrays)
        };
        self.forget_slots();
        edit
    }

    /// The edit from `old` to `new`, for a value that several decisions have changed.
    pub fn between(&mut self, old: &[u8], new: &[u8], head_len: usize) -> Edit {
        const STEP: usize = 64;
        let (start, first) = (self.bytes.len(), self.patches.len());
        if old.len() != new.len() || new.len() <= 8 * STEP {
            self.bytes.extend_from_slice(new);
            return Edit::Replace(start..self.bytes.len());
        }
        for (index, (old, new)) in old.chunks(STEP).zip(new.chunks(STEP)).enumerate() {
            if index * STEP < head_len || old != new {
                let (offset, from) = (index * STEP, self.bytes.len());
                self.bytes.extend_from_slice(new);
                let bytes = from..self.bytes.len();
                match self.patches[first..].last_mut() {
                    Some(last) if last.offset + last.bytes.len() == offset => {
                        last.bytes.end = bytes.end
                    }
                    _ => self.patches.push(Patch { offset, bytes }),
                }
            }
        }
        Edit::Patch(first..self.patches.len())
    }

    /// A replica that has lost the key builds a new string from these patches. So that it can be
    /// told from a stranger's, they include the head unless they are signed.
    #[inline(always)]
    fn as_patches(&mut self, start: usize, arrays: &[Array], stored: &[u8]) -> Edit {
        let (first, head) = (self.patches.len(), start..self.bytes.len());
        let mut offset = head.len();
        let is_signed = matches!(arrays, [only] if only.is_signed);
        if !is_signed || self.bytes[start..] != stored[..offset] {
            self.patches.push(Patch {
                offset: 0,
                bytes: head,
            });
        }
        for array in arrays {
            for patch in &self.slot_patches[array.patches.clone()] {
                let from = self.bytes.len();
                self.bytes
                    .extend_from_slice(&self.slots[patch.bytes.clone()]);
                self.patches.push(Patch {
                    offset: offset + patch.offset,
                    bytes: from..self.bytes.len(),
                });
            }
            offset += array.len;
        }
        Edit::Patch(first..self.patches.len())
    }

    fn as_one_value(&mut self, start: usize, arrays: &[Array]) -> Edit {
        for array in arrays {
            let offset = self.bytes.len();
            self.bytes.extend_from_slice(array.base);
            for patch in &self.slot_patches[array.patches.clone()] {
                let bytes = &self.slots[patch.bytes.clone()];
                if array.base.is_empty() {
                    self.bytes.extend_from_slice(bytes);
                } else {
                    self.bytes[offset + patch.offset..][..bytes.len()].copy_from_slice(bytes);
                }
            }
        }
        Edit::Replace(start..self.bytes.len())
    }

    #[inline]
    fn forget_slots(&mut self) {
        self.slots.clear();
        self.slot_patches.clear();
    }
}

#[inline(always)]
fn stay_in_place(head_len: usize, arrays: &[Array], stored: &[u8]) -> bool {
    let (mut offset, mut keeps_any) = (head_len, false);
    for array in arrays {
        if !array.base.is_empty() {
            if array.base.as_ptr() != stored.as_ptr().wrapping_add(offset) {
                return false;
            }
            keeps_any = true;
        }
        offset += array.len;
    }
    keeps_any && offset == stored.len()
}
