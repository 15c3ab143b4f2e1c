//! The README and `docs/` against the running module.

use std::collections::BTreeSet;
use std::fs;

use harness::{Server, Setup, command, root, text};
use redis::Value;

use crate::transcript;

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

#[test]
fn examples_give_the_replies_that_they_show() {
    let docs = fs::read_dir(root().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages = docs.chain([root().join("README.md")]);
    let (mut differences, mut played) = (Vec::new(), 0);
    for path in pages.filter(|path| path.extension().is_some_and(|extension| extension == "md")) {
        for session in blocks(&fs::read_to_string(&path).unwrap(), "redis") {
            differences.extend(transcript::play(&path.display().to_string(), session));
            played += 1;
        }
    }
    assert!(played > 0);
    assert!(differences.is_empty(), "\n{}", differences.join("\n\n"));
}

fn field<'a>(map: &'a Value, name: &str) -> Option<&'a Value> {
    map.as_map_iter()?
        .find(|(key, _)| text(key) == name)
        .map(|(_, value)| value)
}

/// The hint that `redis-cli` builds from the arguments in `COMMAND DOCS`.
fn syntax(parent: &Value, separator: &str) -> String {
    let arguments = field(parent, "arguments")
        .and_then(Value::as_sequence)
        .unwrap_or_default();
    let words = arguments.iter().map(|argument| {
        let get = |name| field(argument, name).map(text).unwrap_or_default();
        let value = match get("type").as_str() {
            "pure-token" => String::new(),
            "block" => syntax(argument, " "),
            "oneof" => format!("<{}>", syntax(argument, " | ")),
            _ => get("name"),
        };
        let repeats = if get("flags").contains("multiple") {
            " ..."
        } else {
            ""
        };
        let words = format!("{} {value}{repeats}", get("token"))
            .trim()
            .to_owned();
        if get("flags").contains("optional") {
            format!("[{words}]")
        } else {
            words
        }
    });
    words.collect::<Vec<_>>().join(separator)
}

#[test]
fn the_reference_has_the_syntax_of_every_command_and_no_other() {
    let server = Server::start();
    let mut client = server.client();
    let names = client.run("COMMAND LIST FILTERBY MODULE rl");
    let is_container = |name: &&str| names.contains(&format!("{name}|"));
    let registered = names
        .split(' ')
        .filter(|name| !is_container(name))
        .map(|name| {
            let docs = client.send(&command(&format!("COMMAND DOCS {name}")));
            format!(
                "{} {}",
                name.to_uppercase().replace('|', " "),
                syntax(field(&docs, name).unwrap(), " ")
            )
            .trim()
            .to_owned()
        });
    let reference = ["docs/commands.md", "docs/tickets.md", "docs/rules.md"]
        .map(|page| fs::read_to_string(root().join(page)).unwrap())
        .concat();
    let documented = blocks(&reference, "syntax")
        .flat_map(str::lines)
        .map(String::from);
    assert_eq!(documented.collect::<BTreeSet<_>>(), registered.collect());
}

#[test]
fn the_shipped_configuration_starts_with_its_rules() {
    let shipped = fs::read_to_string(root().join("redis.conf")).unwrap();
    let settings = shipped
        .lines()
        .filter(|line| !line.starts_with("port ") && !line.starts_with("loadmodule "));
    let server = Setup::with_module()
        .config(&settings.collect::<Vec<_>>().join("\n"))
        .start();
    let mut client = server.client();
    client.expect("CONFIG GET bind", "bind 127.0.0.1");
    client.expect("RL.TAKE login:ada login", "1 5 4 0 60000 0");
}

#[test]
fn the_application_acl_takes_but_does_not_operate() {
    let operations = fs::read_to_string(root().join("docs/operations.md")).unwrap();
    let acl = operations
        .lines()
        .find(|line| line.starts_with("ACL SETUSER app "))
        .unwrap();
    let server = Server::start();
    let mut client = server.client();
    client.expect(acl, "OK");
    client.expect("AUTH app change-me", "OK");
    for allowed in [
        "RL.FIXED rl:a 5 60",
        "RL.TAKE rl:b 'token 5 1'",
        "RL.PEEK rl:b 'token 5 1'",
    ] {
        client.expect(allowed, "1 5 ...");
    }
    for refused in [
        "RL.OVERRIDE rl:a unlimited",
        "RL.RESET rl:a",
        "RL.ADAPT rl:a LOAD 0",
        "RL.RULES",
        "RL.RULE SET api unlimited",
        "RL.SCAN 0",
        "RL.TOP",
        "DEL rl:a",
        "RL.FIXED other 5 60",
    ] {
        client.expect(refused, "NOPERM ...");
    }
}
