//! A connection that takes commands as they are typed, and gives replies as one line of text.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::time::Duration;

use redis::{Cmd, Connection, RedisResult, Value};

pub struct Client(pub Connection);

/// Splits a line as a shell would.
pub fn command(line: &str) -> Cmd {
    let mut command = Cmd::new();
    command.arg(shlex::split(line).expect("balanced quotes"));
    command
}

/// A reply's values with spaces between them. An error reads as its code and message.
pub fn text(reply: &Value) -> String {
    let joined = |parts: Vec<String>| parts.join(" ");
    match reply {
        Value::Nil => "(nil)".into(),
        Value::Okay => "OK".into(),
        Value::Int(number) => number.to_string(),
        Value::SimpleString(line) | Value::VerbatimString { text: line, .. } => line.clone(),
        Value::BulkString(bytes) => String::from_utf8_lossy(bytes).into(),
        Value::Array(items) | Value::Set(items) => joined(items.iter().map(text).collect()),
        Value::Map(pairs) => joined(
            pairs
                .iter()
                .flat_map(|(name, value)| [text(name), text(value)])
                .collect(),
        ),
        Value::ServerError(error) => {
            format!("{} {}", error.code(), error.details().unwrap_or_default())
        }
        other => format!("{other:?}"),
    }
}

impl Client {
    /// `query` is the end of the URL, such as `?protocol=resp3`.
    pub fn connect(port: u16, query: &str) -> RedisResult<Self> {
        let connection =
            redis::Client::open(format!("redis://127.0.0.1:{port}/{query}"))?.get_connection()?;
        connection.set_read_timeout(Some(Duration::from_secs(60)))?;
        Ok(Self(connection))
    }

    /// Fails only if the connection does. An error reply is a value.
    pub fn try_send(&mut self, command: &Cmd) -> RedisResult<Value> {
        redis::ConnectionLike::req_command(&mut self.0, command)
    }

    #[track_caller]
    pub fn send(&mut self, command: &Cmd) -> Value {
        self.try_send(command).expect("the server answers")
    }

    #[track_caller]
    pub fn run(&mut self, line: &str) -> String {
        text(&self.send(&command(line)))
    }

    /// An `expected` that ends in `...` is the start of the reply.
    #[track_caller]
    pub fn expect(&mut self, line: &str, expected: &str) {
        let reply = self.run(line);
        assert!(
            matches(&reply, expected),
            "{line}\n     got: {reply}\nexpected: {expected}"
        );
    }

    #[track_caller]
    pub fn integers(&mut self, line: &str) -> Vec<i64> {
        let reply = self.run(line);
        let numbers = reply.split(' ').map(str::parse).collect::<Result<_, _>>();
        numbers.unwrap_or_else(|_| panic!("{line}: {reply}"))
    }

    /// One field of a section of `INFO`.
    #[track_caller]
    pub fn info<T: FromStr>(&mut self, section: &str, field: &str) -> T {
        let info = self.run(&format!("INFO {section}"));
        let value = info
            .lines()
            .find_map(|line| line.strip_prefix(field)?.strip_prefix(':'));
        value
            .and_then(|value| value.parse().ok())
            .unwrap_or_else(|| panic!("no {field} in {info}"))
    }

    /// Every key's value and deadline.
    pub fn snapshot(&mut self) -> BTreeMap<Vec<u8>, (Vec<u8>, i64)> {
        let keys: Vec<Vec<u8>> = redis::cmd("KEYS")
            .arg("*")
            .query(&mut self.0)
            .expect("KEYS");
        let read = |key: Vec<u8>| {
            let mut both = redis::pipe();
            let state = both
                .get(&key)
                .cmd("PEXPIRETIME")
                .arg(&key)
                .query(&mut self.0);
            (key, state.expect("a string"))
        };
        keys.into_iter().map(read).collect()
    }
}

pub fn matches(reply: &str, expected: &str) -> bool {
    expected
        .strip_suffix("...")
        .map_or(reply == expected, |start| reply.starts_with(start))
}
