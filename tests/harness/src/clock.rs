//! A wall clock that a test sets, by preloading `c/clock.c` into the server.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use tempfile::TempDir;

/// Clones share one time, and any number of servers can run on it.
#[derive(Clone)]
pub struct Clock(Arc<Shared>);

struct Shared {
    folder: TempDir,
    file: File,
    offset_ms: AtomicI64,
}

impl Clock {
    /// Where a stopped clock starts: Monday 2030-01-07 at 12:00 UTC.
    pub const START_MS: i64 = 1_894_017_600_000;

    /// Stands still between steps, so that every reply is exact.
    pub fn stopped() -> Self {
        let clock = Self::running();
        clock.write(0, Self::START_MS);
        clock
    }

    /// Follows the real clock between steps, as replication's timers need.
    pub fn running() -> Self {
        let folder = TempDir::new().expect("a temporary folder");
        crate::compile_c("tests/harness/c/clock.c", folder.path());
        let file = File::create(folder.path().join("setting")).expect("the clock's file");
        file.set_len(16).expect("the clock's file");
        Self(Arc::new(Shared {
            folder,
            file,
            offset_ms: AtomicI64::new(0),
        }))
    }

    pub fn step(&self, millis: i64) {
        self.write(8, self.0.offset_ms.fetch_add(millis, Relaxed) + millis);
    }

    /// Sets a stopped clock to a Unix time.
    pub fn set(&self, unix_ms: i64) {
        self.step(unix_ms - Self::START_MS - self.0.offset_ms.load(Relaxed));
    }

    pub(crate) fn install(&self, server: &mut Command) {
        let folder = self.0.folder.path();
        server
            .env("LD_PRELOAD", folder.join("library.so"))
            .env("RL_CLOCK_FILE", folder.join("setting"));
    }

    fn write(&self, position: u64, millis: i64) {
        let written = self
            .0
            .file
            .write_all_at(&(millis * 1000).to_ne_bytes(), position);
        written.expect("the clock's file");
    }
}
