//! Redis as the store of a transaction: values, deadlines and replication.

use redis_rl_core::{Deadline, Held, Moment, Patches, SHORT_LEN, Source, Store, Write};

use crate::host::{Call, Contents, Key};

pub struct RedisStore<'s, 'a> {
    pub call: &'s Call<'a>,
    pub keys: &'s mut [Key<'a>],
}

impl Source for RedisStore<'_, '_> {
    #[inline]
    fn name(&self, key: usize) -> &[u8] {
        self.keys[key].name().bytes()
    }

    #[inline(always)]
    fn held(&self, key: usize) -> Held<'_> {
        match self.keys[key].contents() {
            Contents::Missing => Held::Nothing,
            Contents::String(value) => Held::String(value),
            Contents::Other(name) => Held::Other(name),
        }
    }

    #[inline(always)]
    fn deadline(&self, key: usize) -> Option<Moment> {
        self.keys[key].deadline()
    }

    #[inline]
    fn is_full(&self) -> bool {
        self.call.is_out_of_memory()
    }
}

impl Store for RedisStore<'_, '_> {
    #[inline(always)]
    fn write(&mut self, key: usize, write: Write) {
        let key = &mut self.keys[key];
        match write {
            Write::Delete => {
                key.replicate_delete();
                key.delete();
            }
            Write::Set(value, deadline) => {
                key.resize(value.len());
                key.bytes_mut().copy_from_slice(value);
                key.replicate_set(value, deadline);
                key.finish_write(deadline);
            }
            Write::Patch(patches, deadline) => patch(key, patches, deadline),
        }
    }
}

#[inline(always)]
fn patch(key: &mut Key, patches: Patches, deadline: Deadline) {
    let value = key.bytes_mut();
    patches.apply_to(value);
    // One SET costs less than the commands that it stands for, unless it is long. It also removes
    // a deadline, which is too rare to depend on PERSIST for.
    if value.len() <= SHORT_LEN * patches.count().pow(2).min(8) || deadline == Deadline::Remove {
        key.replicate_set(key.bytes(), deadline);
    } else {
        for (offset, bytes) in patches.iter() {
            key.replicate_setrange(offset, bytes);
        }
        if let Deadline::At(moment) = deadline {
            key.replicate_deadline(moment);
        }
    }
    key.finish_write(deadline);
}
