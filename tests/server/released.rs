//! This build and release 0.1, on each other's dumps and AOFs.

use std::io::{Write, stderr};
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use harness::{Client, Clock, Server, Setup, root};

use crate::traffic::{RULES, Traffic};

const COMMIT: &str = "fb158aad9b034bdc512d29b489a4d7e199f9238b";

/// The release's library, built once under `target/`. `None` in a checkout that lacks its commit.
static LIBRARY: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let succeeds = |script: &str| {
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(root());
        shell.status().is_ok_and(|status| status.success())
    };
    let folder = format!("target/released/{COMMIT}");
    let library = root().join(format!("{folder}.so"));
    if !library.exists() {
        if !succeeds(&format!("git cat-file -e {COMMIT}")) {
            // `eprintln!` would be hidden in a test that passes.
            let note = format!("SKIPPED: the tests in released.rs need commit {COMMIT}\n");
            stderr().write_all(note.as_bytes()).unwrap();
            return None;
        }
        let build = format!(
            "mkdir -p {folder}
             git archive {COMMIT} | tar -xC {folder}
             (cd {folder} && {} build --locked --quiet --target-dir target \
                 --config profile.dev.debug=false)
             mv {folder}/target/debug/libredis_rl.so {folder}.so
             rm -r {folder}",
            env!("CARGO")
        );
        assert!(succeeds(&build), "the release did not build");
    }
    Some(library)
});

/// Setups for the release and for this build, on one clock.
fn builds(config: &str) -> Option<([Setup; 2], Clock)> {
    let old = Setup::without_module().config(&format!("loadmodule {:?}", LIBRARY.as_ref()?));
    let clock = Clock::stopped();
    let both = [old, Setup::with_module()];
    Some((
        both.map(|setup| setup.clock(&clock).config(RULES).config(config)),
        clock,
    ))
}

/// Saves a dump, kills the server, and starts another build on its files.
fn switch(server: &mut Server, setup: &Setup) -> Client {
    server.client().expect("SAVE", "OK");
    let before = server.client().snapshot();
    server.restart(Some(setup.clone()));
    assert_eq!(server.client().snapshot(), before);
    server.client()
}

/// What `RL.INFO` says of every key, in the fields that both builds have.
fn infos(client: &mut Client) -> Vec<String> {
    let keys = client.snapshot().into_keys();
    let info = |key| {
        let key = String::from_utf8(key).unwrap();
        let reply = client.run(&format!("RL.INFO {key}"));
        format!("{key}: {}", reply.split(" books ").next().unwrap())
    };
    keys.map(info).collect()
}

#[test]
fn a_dump_and_an_aof_of_the_release_open_whole() {
    for config in ["", "appendonly yes"] {
        let Some(([old, new], clock)) = builds(config) else {
            return;
        };
        let mut server = old.start();
        let mut client = server.client();
        Traffic::released(9).send(&mut client, &clock, 3000);
        for (line, reply) in [
            ("RL.OVERRIDE point 'fixed 10.000 1m'", "OK"),
            ("RL.OVERRIDE bare 'sliding 5 40000000' FOR 1h", "OK"),
            ("RL.ADAPT debt LOAD 0.5 FOR 1h", "50"),
            ("RL.CHARGE debt 'token 10 1' 25", "1 5 0 0 50000"),
            ("RL.TOKEN wide 2e12 1e10/d COST 1e12", "1 ..."),
            ("RL.FIXED month 9 1mo ALIGN TZ Asia/Tokyo COST 9", "1 ..."),
            ("RL.CHARGE banned 'sliding 1 1s' 1", "1 ..."),
            ("RL.SLIDING banned 1 1s BAN 1h", "0 ..."),
        ] {
            client.expect(line, reply);
        }
        let before = infos(&mut client);

        let mut client = switch(&mut server, &new);
        assert_eq!(infos(&mut client), before);
        for (line, reply) in [
            ("RL.TAKE point unlimited", "1 10 9 0 60000 0"),
            ("RL.TAKE bare unlimited", "1 5 4 0 40000000000 0"),
            ("RL.TOKEN debt 10 1", "0 5 0 42000 50000"),
            ("RL.FIXED month 9 1mo ALIGN TZ Asia/Tokyo", "0 9 0 ..."),
            ("RL.SLIDING banned 1 1s", "0 1 0 3600000 3600000"),
        ] {
            client.expect(line, reply);
        }
        clock.step(42_000);
        client.expect("RL.TOKEN debt 10 1", "1 5 0 0 10000");
        Traffic::new(10).send(&mut client, &clock, 1000);
    }
}

#[test]
fn the_release_carries_on_with_plain_keys_and_leaves_newer_ones_alone() {
    let Some(([old, new], clock)) = builds("") else {
        return;
    };
    let plain = [
        "RL.FIXED fixed 5000 1mo ALIGN",
        "RL.SLIDING short 5 1s",
        "RL.SLIDING long 5000 10s",
        "RL.SLIDING coarse 5000 1m BUCKETS 100",
        "RL.TOKEN token 500 10 BAN 2s",
        "RL.LEAKY leaky 500 10",
        "RL.TAKE vip unlimited",
    ];
    let newer = [
        "RL.TAKE joined 'token 9 1/d and fixed 9 1d'",
        "RL.BEGIN ticket FOR 1d leases 'concurrent 5' 1 breaker 'breaker 5 1m' 1",
    ];
    // The twin runs this build throughout.
    let (mut server, twin) = (new.clone().start(), new.clone().start());
    let same_replies = |client: &mut Client| {
        let mut twin = twin.client();
        for _ in 0..400 {
            clock.step(13);
            for line in plain {
                client.expect(line, &twin.run(line));
            }
        }
    };
    for mut client in [server.client(), twin.client()] {
        client.expect("RL.OVERRIDE vip 'sliding 900 1h'", "OK");
        newer.iter().for_each(|line| client.expect(line, "1 ..."));
    }
    same_replies(&mut server.client());

    let mut client = switch(&mut server, &old);
    let before = client.snapshot();
    for key in ["joined", "ticket", "leases", "breaker"] {
        for form in [
            "RL.FIXED $ 9 1d",
            "RL.TAKE $ named",
            "RL.RESET $",
            "RL.OVERRIDE $ unlimited",
            "CL.THROTTLE $ 8 1 1",
        ] {
            let refusal = format!("WRONGTYPE key '{key}' holds a limiter in the newer format 2...");
            client.expect(&form.replace('$', key), &refusal);
        }
    }
    assert_eq!(client.snapshot(), before);
    same_replies(&mut client);

    let mut client = switch(&mut server, &new);
    same_replies(&mut client);
    assert_eq!(infos(&mut client), infos(&mut twin.client()));
}
