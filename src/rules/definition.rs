//! One name with its rule.

use std::sync::Arc;

use redis_rl_core::Rule;
use redis_rl_core::grammar::{Invalid, MAX_NAME_LEN, is, quoted, single_spaced};
use redis_rl_core::rule::{MAX_RULE_LEN, RuleReader, kind_named};

/// In the setting, and again in the book.
pub const MAX_RULES: usize = 10_000;
pub const FORM: &str = "write name = rule, as in 'login = sliding 5 1m; api = token 200 100/s'";

#[derive(Clone, Debug)]
pub struct Definition {
    /// In lower case.
    pub name: Arc<[u8]>,
    /// As it was typed, which is how callers will spell it.
    pub spelling: Arc<[u8]>,
    pub words: Arc<[u8]>,
    /// Only a rule that another release stored can be an error.
    pub rule: Result<Rule, Invalid>,
}

impl Definition {
    /// Checks what a user typed.
    pub fn new(name: &[u8], words: &[u8], reader: &mut RuleReader) -> Result<Self, Invalid> {
        let within = |error: Invalid| error.within(format_args!("rule {}", quoted(name)));
        check_name(name).map_err(within)?;
        let definition = Self::stored(name, &single_spaced(words, MAX_RULE_LEN), reader);
        match definition.rule {
            Ok(_) => Ok(definition),
            Err(error) => Err(within(error)),
        }
    }

    pub fn stored(name: &[u8], words: &[u8], reader: &mut RuleReader) -> Self {
        Self {
            name: name.to_ascii_lowercase().into(),
            spelling: name.into(),
            words: words.into(),
            rule: reader.parse(words),
        }
    }
}

pub fn too_many_rules() -> Invalid {
    Invalid::new(format_args!("there can be at most {MAX_RULES} rules"))
}

fn check_name(name: &[u8]) -> Result<(), Invalid> {
    let is_visible = |byte: &u8| byte.is_ascii_graphic() || !byte.is_ascii();
    if name.is_empty() || name.len() > MAX_NAME_LEN || !name.iter().all(is_visible) {
        return Err(Invalid::new(format_args!(
            "a name is one word of at most {MAX_NAME_LEN} bytes; {FORM}"
        )));
    }
    let text = String::from_utf8_lossy(name);
    if text.contains(['"', '\'', '`', '‘', '’', '“', '”', '„']) {
        return Err(Invalid::new("a name cannot have a quote in it"));
    }
    if text.contains(['=', ';', '#']) {
        return Err(Invalid::new("a name cannot have =, ; or # in it"));
    }
    if kind_named(name).is_some() || is(name, "clear") {
        return Err(Invalid::new(
            "that name is reserved: it could be read as an inline rule or a keyword",
        ));
    }
    Ok(())
}
