//! Where the programs and libraries under test are.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

pub fn root() -> &'static Path {
    let harness = Path::new(env!("CARGO_MANIFEST_DIR"));
    harness
        .ancestors()
        .nth(2)
        .expect("the harness is two folders deep")
}

/// `redis-server`, or one of the tools that come with it.
pub fn program(name: &str) -> PathBuf {
    match env::var_os("REDIS_SERVER").map(PathBuf::from) {
        Some(server) if name == "redis-server" => server,
        Some(server) => server.with_file_name(name),
        None => name.into(),
    }
}

/// The module's library. `cargo test` does not build a `cdylib`, so this does.
pub fn module() -> &'static str {
    static MODULE: LazyLock<String> = LazyLock::new(|| {
        env::var("RL_MODULE").unwrap_or_else(|_| {
            let target = root().join("target");
            let mut cargo = Command::new(env!("CARGO"));
            cargo
                .args(["build", "--release", "--quiet", "--target-dir"])
                .arg(&target);
            // Build scripts watch some of the variables that cargo sets for a running test.
            for (name, _) in env::vars().filter(|(name, _)| name.starts_with("CARGO_PKG_")) {
                cargo.env_remove(name);
            }
            run(cargo.current_dir(root()));
            format!(
                "{}/release/libredis_rl.{}",
                target.display(),
                env::consts::DLL_EXTENSION
            )
        })
    });
    &MODULE
}

/// Builds a C file of the checkout as a shared library in `folder`.
pub fn compile_c(source: &str, folder: &Path) -> PathBuf {
    let (source, library) = (root().join(source), folder.join("library.so"));
    let flags = [
        "-O2", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-o",
    ];
    run(Command::new("cc").args(flags).arg(&library).arg(source));
    library
}

fn run(command: &mut Command) {
    let succeeded = command.status().is_ok_and(|status| status.success());
    assert!(succeeded, "{command:?} failed");
}
