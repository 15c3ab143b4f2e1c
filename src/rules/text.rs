//! A text of definitions, as `rl.rules` and `RL.RULE LOAD` take it.

use std::sync::Arc;

use foldhash::HashSet;
use redis_rl_core::grammar::{Invalid, quoted, with_plain_spaces};
use redis_rl_core::rule::{RuleReader, kind_named};

use super::definition::{Definition, FORM, MAX_RULES, too_many_rules};

const MAX_TEXT_MIB: usize = 16;

/// A definition that the next line may continue.
struct Draft {
    name: Vec<u8>,
    words: Vec<u8>,
    line: usize,
    indent: usize,
}

struct Parser<'a> {
    reader: &'a mut RuleReader,
    has_many_lines: bool,
    definitions: Vec<Definition>,
    names: HashSet<Arc<[u8]>>,
    draft: Option<Draft>,
}

/// In the order of the text.
pub fn parse(text: &[u8], reader: &mut RuleReader) -> Result<Vec<Definition>, Invalid> {
    if text.len() > MAX_TEXT_MIB << 20 {
        return Err(Invalid::new(format_args!(
            "a text of rules is at most {MAX_TEXT_MIB} MiB long"
        )));
    }
    if text.contains(&0) {
        return Err(Invalid::new(
            "the text has zero bytes in it, as UTF-16 does: save it as UTF-8",
        ));
    }
    let mut parser = Parser {
        reader,
        has_many_lines: text.trim_ascii().iter().any(|byte| b"\r\n".contains(byte)),
        definitions: Vec::new(),
        names: HashSet::default(),
        draft: None,
    };
    let line_end = if text.contains(&b'\n') { b'\n' } else { b'\r' };
    for (number, line) in (1..).zip(text.split(|&byte| byte == line_end)) {
        parser.read_line(number, line)?;
    }
    parser.finish_draft()?;
    Ok(parser.definitions)
}

impl Parser<'_> {
    fn read_line(&mut self, number: usize, line: &[u8]) -> Result<(), Invalid> {
        let comment_start = line.iter().position(|&byte| byte == b'#');
        let (code, comment) = line.split_at(comment_start.unwrap_or(line.len()));
        let code = with_plain_spaces(code);
        let is_commented_out = self.has_many_lines && code.trim_ascii().is_empty();
        if !is_commented_out && hides_a_definition(comment) {
            let advice = "it runs to the end of the line, and would hide the rule after the ;";
            return Err(self.at(number, Invalid::argument("comment", comment, advice)));
        }
        let indent = match number {
            1 => 0,
            _ => code.len() - code.trim_ascii_start().len(),
        };
        for (index, part) in code.split(|&byte| byte == b';').enumerate() {
            if index > 0 {
                self.finish_draft()?;
            }
            match part.trim_ascii() {
                [] => {}
                part if part.contains(&b'=') => self.read_definitions(part, number, indent)?,
                part => self.continue_draft(part, number, indent)?,
            }
        }
        Ok(())
    }

    /// Without a `;`, a definition runs up to the word before the next `=`.
    fn read_definitions(&mut self, part: &[u8], line: usize, indent: usize) -> Result<(), Invalid> {
        let pieces = part.split(|&byte| byte == b'=').map(<[u8]>::trim_ascii);
        let mut pieces = pieces.peekable();
        let mut name = pieces.next().unwrap_or_default();
        while let Some(piece) = pieces.next() {
            let words_len = match pieces.peek() {
                Some(_) => piece.iter().rposition(u8::is_ascii_whitespace).unwrap_or(0),
                None => piece.len(),
            };
            self.finish_draft()?;
            self.draft = Some(Draft {
                name: name.into(),
                words: piece[..words_len].into(),
                line,
                indent,
            });
            name = piece[words_len..].trim_ascii_start();
        }
        Ok(())
    }

    fn continue_draft(&mut self, part: &[u8], line: usize, indent: usize) -> Result<(), Invalid> {
        let advice = match &mut self.draft {
            Some(draft) if indent > draft.indent => {
                draft.words.push(b' ');
                draft.words.extend_from_slice(part);
                return Ok(());
            }
            Some(draft) => &format!(
                "write name = rule, or indent it to continue rule {}",
                quoted(&draft.name)
            ),
            None => FORM,
        };
        Err(self.at(line, Invalid::argument("definition", part, advice)))
    }

    fn finish_draft(&mut self) -> Result<(), Invalid> {
        let Some(draft) = self.draft.take() else {
            return Ok(());
        };
        let definition = Definition::new(&draft.name, &draft.words, self.reader);
        let definition = definition.map_err(|error| self.at(draft.line, error))?;
        let fault = if self.definitions.len() == MAX_RULES {
            too_many_rules()
        } else if !self.names.insert(definition.name.clone()) {
            Invalid::new("that name is defined twice")
        } else {
            self.definitions.push(definition);
            return Ok(());
        };
        let fault = fault.within(format_args!("rule {}", quoted(&draft.name)));
        Err(self.at(draft.line, fault))
    }

    fn at(&self, line: usize, error: Invalid) -> Invalid {
        match self.has_many_lines {
            true => Invalid::new(format_args!("{error} (line {line})")),
            false => error,
        }
    }
}

/// Whether a `;` in the comment is followed by `name = algorithm`.
fn hides_a_definition(comment: &[u8]) -> bool {
    let mut parts = comment.split(|&byte| byte == b';').skip(1);
    parts.any(|part| {
        let mut sides = part.split(|&byte| byte == b'=').map(<[u8]>::trim_ascii);
        let (name, rule) = (sides.next().unwrap_or_default(), sides.next());
        let algorithm = rule.and_then(|rule| rule.split(u8::is_ascii_whitespace).next());
        !name.starts_with(b"#") && algorithm.and_then(kind_named).is_some()
    })
}
