//! The commands behave as built-in ones do.

use harness::{Client, Server, Setup, command, text};
use redis::{PushKind, Value};

/// Every command that writes, each changing the key `k` after a ticket took a token from it.
const WRITES: [&str; 14] = [
    "RL.TAKEALL k 'token 9 1/d' 1",
    "RL.EACH k 'token 9 1/d' 1 k 'token 9 1/d' 1",
    "RL.BEGIN new FOR 1h k 'token 9 1/d' 1",
    "RL.END begun AS OK k 'token 9 1/d' 2",
    "RL.BAN k 1h",
    "RL.TOKEN k 9 1/d",
    "RL.TAKE k 'token 9 1/d'",
    "RL.TAKEUPTO k 'token 9 1/d' 2",
    "RL.CHARGE k 'token 9 1/d' 2",
    "CL.THROTTLE k 8 1 86400",
    "RL.ADAPT k LOAD 0.5",
    "RL.OVERRIDE k unlimited",
    "RL.REFUND k 'token 9 1/d' 1",
    "RL.RESET k",
];

const NO_WRITES: [&str; 9] = [
    "RL.BEGIN begun FOR 1h k 'token 9 1/d' 1",
    "RL.RENEW begun FOR 2h k 'token 9 1/d' 1",
    "RL.END new AS OK k 'token 9 1/d' 2",
    "RL.EACH k 'token 9 1/d' 9",
    "RL.UNBAN k",
    "RL.TOKEN k 9 1/d COST 9",
    "RL.TOKEN k 9 1/d COST 0",
    "RL.PEEK k 'token 9 1/d'",
    "RL.INFO k",
];

const TICKET_FORMS: [&str; 3] = ["RL.BEGIN t FOR 1m", "RL.RENEW t FOR 2m", "RL.END t AS OK"];

/// Calls `check` for each of the commands above, with whether it writes.
fn for_each_command(client: &mut Client, mut check: impl FnMut(&mut Client, &str, bool)) {
    for line in WRITES.into_iter().chain(NO_WRITES) {
        client.run("DEL k begun new");
        client.expect("RL.BEGIN begun FOR 1h k 'token 9 1/d' 1", "1 ...");
        check(client, line, WRITES.contains(&line));
    }
}

#[test]
fn only_a_write_breaks_a_watch() {
    let server = Server::start();
    let mut watcher = server.client();
    for_each_command(&mut server.client(), |client, line, writes| {
        watcher.expect("WATCH k", "OK");
        client.run(line);
        watcher.expect("MULTI", "OK");
        watcher.expect("PING", "QUEUED");
        assert_eq!(watcher.run("EXEC") == "(nil)", writes, "{line}");
    });
}

#[test]
fn only_a_write_invalidates_a_tracked_peek() {
    let server = Server::start();
    let mut tracker = Client::connect(server.port, "?protocol=resp3").unwrap();
    let (sender, pushes) = std::sync::mpsc::channel();
    tracker.0.set_push_sender(sender);
    tracker.expect("CLIENT TRACKING ON", "OK");
    for_each_command(&mut server.client(), |client, line, writes| {
        let invalidations = |tracker: &mut Client| {
            tracker.expect("PING", "PONG");
            pushes
                .try_iter()
                .filter(|push| push.kind == PushKind::Invalidate)
                .count()
        };
        tracker.expect("RL.PEEK k 'token 9 1/d'", "1 ...");
        invalidations(&mut tracker);
        client.run(line);
        assert_eq!(invalidations(&mut tracker), usize::from(writes), "{line}");
    });
}

#[test]
fn only_a_write_sends_a_keyspace_event() {
    let (server, mut client, _clock) = Server::on_stopped_clock();
    let mut listener = server.client();
    let mut events = listener.0.as_pubsub();
    events.subscribe("__keyspace@0__:k").unwrap();
    for_each_command(&mut client, |client, line, writes| {
        client.expect("CONFIG SET notify-keyspace-events K$g", "OK");
        client.run(line);
        client.expect("CONFIG SET notify-keyspace-events ''", "OK");
        client.expect("PUBLISH __keyspace@0__:k end", "1");
        let messages = std::iter::repeat_with(|| {
            events
                .get_message()
                .unwrap()
                .get_payload::<String>()
                .unwrap()
        });
        let seen: Vec<_> = messages.take_while(|event| event != "end").collect();
        let expected = match line.split(' ').next().unwrap() {
            _ if !writes => vec![],
            "RL.REFUND" | "RL.RESET" => vec!["del".to_owned()],
            name => vec![name.to_lowercase()],
        };
        assert_eq!(seen, expected, "{line}");
    });
}

#[test]
fn a_ticket_and_its_leases_send_events_and_break_a_watch() {
    let (server, mut client, _clock) = Server::on_stopped_clock();
    client.expect("CONFIG SET notify-keyspace-events K$g", "OK");
    let (mut listener, mut watcher) = (server.client(), server.client());
    let mut events = listener.0.as_pubsub();
    events.psubscribe("__keyspace@0__:*").unwrap();
    for (form, event) in TICKET_FORMS.iter().zip(["rl.begin", "rl.renew", "del"]) {
        watcher.expect("WATCH t", "OK");
        client.expect(&format!("{form} c 'concurrent 1' 1"), "1...");
        watcher.expect("MULTI", "OK");
        watcher.expect("EXEC", "(nil)");
        for key in ["t", "c"] {
            let message = events.get_message().unwrap();
            assert_eq!(message.get_channel_name(), format!("__keyspace@0__:{key}"));
            assert_eq!(message.get_payload::<String>().unwrap(), event);
        }
    }
}

#[test]
fn a_peek_tells_clients_not_to_compare_its_replies() {
    let info = Server::start().client().run("COMMAND INFO rl.peek");
    assert!(info.contains("nondeterministic_output"), "{info}");
}

#[test]
fn out_of_memory_refuses_what_grows_and_nothing_else() {
    let server = Server::start();
    for_each_command(&mut server.client(), |client, line, _| {
        client.expect("CONFIG SET maxmemory 1", "OK");
        let grows = ["RL.ADAPT", "RL.OVERRIDE", "RL.BAN", "RL.BEGIN new"]
            .iter()
            .any(|start| line.starts_with(start));
        assert_eq!(client.run(line).starts_with("OOM"), grows, "{line}");
        client.expect("RL.OVERRIDE k CLEAR", "OK");
        client.expect("CONFIG SET maxmemory 0", "OK");
    });
}

#[test]
fn volatile_eviction_takes_limits_but_not_permanent_overrides() {
    let server = Setup::with_module()
        .config("maxmemory-policy volatile-lru")
        .start();
    let mut client = server.client();
    client.expect("RL.FIXED k 1 1d", "1 ...");
    client.expect("RL.OVERRIDE vip unlimited", "OK");
    client.expect("CONFIG SET maxmemory 1", "OK");
    client.expect("KEYS *", "vip");
}

#[test]
fn acl_key_patterns_cover_every_key_and_tell_reads_from_writes() {
    let server = Server::start();
    let (mut admin, mut user) = (server.client(), server.client());
    admin.expect("ACL SETUSER app on nopass +@all ~mine:* %R~k", "OK");
    user.expect("AUTH app any", "OK");
    for_each_command(&mut admin, |_, line, _| {
        let reads = line.starts_with("RL.PEEK") || line.starts_with("RL.INFO");
        assert_eq!(user.run(line).starts_with("NOPERM"), !reads, "{line}");
    });
    user.expect(
        "RL.TAKE mine:a 'fixed 1 1' 1 theirs 'fixed 1 1' 1",
        "NOPERM ...",
    );
    admin.expect("EXISTS mine:a", "0");
    for line in TICKET_FORMS {
        user.expect(&format!("{line} mine:a unlimited 1"), "NOPERM ...");
        let mine = line.replace(" t ", " mine:t ");
        user.expect(&format!("{mine} theirs unlimited 1"), "NOPERM ...");
        user.expect(&format!("{mine} mine:a unlimited 1"), "1...");
    }
    user.expect("RL.EACH mine:a unlimited 1 k unlimited 1", "NOPERM ...");
    user.expect("RL.TAKE mine:a 'fixed 1 1' 1 mine:b 'fixed 1 1' 1", "1 ...");
}

#[test]
fn acl_categories_are_set_where_the_server_has_them() {
    let server = Server::start();
    let mut client = server.client();
    let has_categories = !client
        .info::<String>("server", "redis_version")
        .starts_with("7.0.");
    let mut ours = |category: &str| {
        let listed = client.run("COMMAND LIST FILTERBY MODULE rl");
        let mut names: Vec<_> = listed.split(' ').collect();
        names.retain(|name| !name.contains('|'));
        names.retain(|name| {
            client
                .run(&format!("COMMAND INFO {name}"))
                .contains(category)
        });
        names.sort_unstable();
        names.join(" ")
    };
    if has_categories {
        assert_eq!(ours("@read"), "rl.info rl.peek");
        assert_eq!(
            ours("@admin"),
            "rl.ban rl.override rl.rule rl.rules rl.scan rl.top rl.unban"
        );
        assert_eq!(ours("@write").split(' ').count(), 20);
    }
    assert_eq!(ours(" readonly "), "rl.info rl.peek rl.scan");
}

#[test]
fn key_specs_find_every_key() {
    let server = Server::start();
    let mut client = server.client();
    for line in WRITES.into_iter().chain(NO_WRITES).chain([
        "RL.FIXED k 1 1",
        "RL.SLIDING k 1 1",
        "RL.LEAKY k 1 1",
    ]) {
        let mut keys: Vec<_> = line.split(' ').collect();
        keys.retain(|word| ["k", "begun", "new"].contains(word));
        client.expect(&format!("COMMAND GETKEYS {line}"), &keys.join(" "));
    }
    for form in ["RL.TAKE", "RL.TAKEALL", "RL.EACH"] {
        client.expect(
            &format!("COMMAND GETKEYS {form} a r 1 b r 1 c r 1"),
            "a b c",
        );
    }
    for form in TICKET_FORMS {
        client.expect(&format!("COMMAND GETKEYS {form} a r 1 b r 1"), "t a b");
    }
    client.expect(
        "COMMAND GETKEYSANDFLAGS RL.PEEK a r 1 b r 1",
        "a RO access b RO access",
    );
}

#[test]
fn transactions_and_scripts_see_their_own_writes() {
    let (_server, mut client, _clock) = Server::on_stopped_clock();
    client.expect("MULTI", "OK");
    for line in [
        "RL.SLIDING k 2 1m",
        "RL.SLIDING k 2 1m",
        "RL.FIXED k 2 1m",
        "RL.RESET k",
    ] {
        client.expect(line, "QUEUED");
    }
    client.expect(
        "EXEC",
        "1 2 1 0 60000 1 2 0 0 60000 WRONGTYPE key 'k' holds a sliding limiter, not a fixed one 1",
    );

    let twice =
        "redis.call('RL.TOKEN', KEYS[1], 5, 0.1) return redis.call('RL.TOKEN', KEYS[1], 5, 0.1)";
    client.expect(&format!("EVAL \"{twice}\" 1 k"), "1 5 3 0 20000");
    client.expect(
        &format!("EVAL_RO \"{twice}\" 1 k"),
        "ERR Write commands are not allowed...",
    );
    client.expect(
        "EVAL_RO \"return redis.call('RL.PEEK', KEYS[1], 'token 5 0.1')\" 1 k",
        "1 5 2 0 30000 0",
    );
}

#[test]
fn copies_of_a_key_are_separate_limiters() {
    let (_server, mut client, _clock) = Server::on_stopped_clock();
    client.expect("RL.FIXED k 9 1m", "1 9 8 0 60000");
    client.expect("COPY k copy DB 1", "1");
    client.expect("RL.FIXED k 9 1m COST 5", "1 9 3 0 60000");
    client.expect("SELECT 1", "OK");
    client.expect("RL.FIXED copy 9 1m", "1 9 7 0 60000");
}

#[test]
fn resp3_has_the_same_arrays_and_real_maps() {
    let server = Setup::with_module()
        .config("rl.rules \"api = fixed 5 1m\"")
        .start();
    let mut client = Client::connect(server.port, "?protocol=resp3").unwrap();
    let numbers = [1, 5, 4, 0, 60_000].map(Value::Int);
    assert_eq!(
        client.send(&command("RL.FIXED k 5 1m")),
        Value::Array(numbers.to_vec())
    );
    assert!(matches!(client.send(&command("RL.INFO k")), Value::Map(_)));
    assert_eq!(client.send(&command("RL.INFO none")), Value::Nil);
    let rules = client.send(&command("RL.RULES"));
    assert!(matches!(rules, Value::Map(_)));
    assert_eq!(text(&rules), "api fixed 5 1m");
}
