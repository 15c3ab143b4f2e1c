//! Plays a `redis-cli` session and compares the output. `tests/README.md` describes the form.

use std::io::Write;
use std::process::Stdio;

use harness::{Clock, Server, matches};
use jiff::{SignedDuration, Timestamp};

/// Plays the session on a new server, and describes each reply that differs.
pub fn play(name: &str, session: &str) -> Vec<String> {
    let (server, _, clock) = Server::on_stopped_clock();
    let mut lines = session
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    let (mut differences, mut commands) = (Vec::new(), 0);
    while let Some(line) = lines.next() {
        let Some(command) = line.strip_prefix("> ") else {
            move_clock(&clock, line).unwrap_or_else(|| panic!("{name}: cannot read {line:?}"));
            continue;
        };
        commands += 1;
        let expected = lines
            .next()
            .unwrap_or_else(|| panic!("{name}: no reply after {line:?}"));
        let reply = redis_cli(&server, command);
        if !matches(&reply, expected) {
            differences.push(format!(
                "{name}: {command}\n     got: {reply}\nexpected: {expected}"
            ));
        }
    }
    assert!(commands > 0, "{name} has no commands");
    differences
}

fn move_clock(clock: &Clock, line: &str) -> Option<()> {
    let words = line.strip_prefix('(')?.strip_suffix(')')?;
    let millis = |duration: &str| Some(duration.parse::<SignedDuration>().ok()?.as_millis() as i64);
    if let Some(time) = words.strip_prefix("at ") {
        clock.set(time.parse::<Timestamp>().ok()?.as_millisecond());
    } else if let Some(duration) = words.strip_prefix("the clock steps back ") {
        clock.step(-millis(duration)?);
    } else {
        clock.step(millis(words.strip_suffix(" later")?)?);
    }
    Some(())
}

fn redis_cli(server: &Server, command: &str) -> String {
    let mut cli = server.tool("redis-cli");
    let mut cli = cli
        .arg("--raw")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    writeln!(cli.stdin.take().unwrap(), "{command}").unwrap();
    let output = String::from_utf8_lossy(&cli.wait_with_output().unwrap().stdout).into_owned();
    // redis-cli prints a null as an empty line, and one more line break after an error.
    let values = output.strip_suffix("\n\n").unwrap_or(&output).lines();
    values
        .map(|value| if value.is_empty() { "(nil)" } else { value })
        .collect::<Vec<_>>()
        .join(" ")
}
