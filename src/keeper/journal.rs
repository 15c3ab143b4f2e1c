//! What the server's log says about stored rules.

use std::fmt::{Display, Write};

use redis_rl_core::grammar::quoted;

use super::key::{self, Held};
use crate::host::Context;
use crate::rules::{Book, Change, Edit, Entry, Frame, Unreadable};

const LOGGED_CHANGES: usize = 3;

/// Logs a lasting fault once.
#[derive(Default)]
pub struct Journal {
    key_held: Held,
    last_complaint: Option<Unreadable>,
}

impl Journal {
    /// `frame` has just been applied to `book`.
    pub fn record(&mut self, context: Context, book: &Book, frame: Frame) {
        self.last_complaint = None;
        match frame.entry() {
            Ok(Entry::Edit(edit)) => {
                context.note(&describe(&edit));
                report_unknown_words(context, book);
            }
            Ok(Entry::Scale(scale)) => context.note(&format!(
                "rule {} is scaled to {}% for {} ms",
                quoted(scale.name),
                scale.percent,
                scale.end_ms - scale.start_ms
            )),
            _ => {}
        }
    }

    /// `book` has just been read whole.
    pub fn record_book(&mut self, context: Context, book: &Book) {
        self.last_complaint = None;
        let newest = book.history().next().map(|edit| describe(&edit));
        context.note(&format!(
            "read {}",
            newest.as_deref().unwrap_or("no stored rules")
        ));
        report_unknown_words(context, book);
    }

    pub fn report_key(&mut self, context: Context, held: Held) {
        if std::mem::replace(&mut self.key_held, held) == held {
            return;
        }
        let fault: &dyn Display = match held {
            Held::Unrelated => &"the rules of another server",
            Held::Foreign => &Unreadable::Foreign,
            Held::Damaged => &Unreadable::Damaged,
            Held::Newer => &Unreadable::Newer,
            Held::Nothing | Held::Current { .. } | Held::Stale => return,
        };
        let name = key::NAME;
        context.warn(&format!(
            "the key {name} holds {fault}; the rules in force stay"
        ));
    }

    pub fn report_message(&mut self, context: Context, fault: Unreadable) {
        if self.last_complaint.replace(fault) != Some(fault) {
            context.warn(&format!(
                "another node sent {fault}; the rules in force stay"
            ));
        }
    }
}

fn describe(edit: &Edit) -> String {
    let (action, user) = (edit.action.name(), quoted(edit.user));
    let mut line = format!("rules version {}: {action} by user {user}", edit.version);
    if let Some(note) = edit.note {
        let _ = write!(line, ", note {}", quoted(note));
    }
    for &Change { name, old, new } in edit.changes.iter().take(LOGGED_CHANGES) {
        let [old, new] = [old, new].map(|words| words.map_or("none".into(), quoted));
        let _ = write!(line, "; {} from {old} to {new}", quoted(name));
    }
    if let more @ 1.. = edit.changes.len().saturating_sub(LOGGED_CHANGES) {
        let _ = write!(line, "; and {more} more");
    }
    line
}

fn report_unknown_words(context: Context, book: &Book) {
    let mut faults = book
        .rules()
        .filter_map(|r| Some((&r.name, r.rule.as_ref().err()?)));
    if let Some((name, fault)) = faults.next() {
        context.warn(&format!(
            "{} of the stored rules cannot be read by this release, and are not in force; rule {}: {fault}",
            faults.count() + 1,
            quoted(name)
        ));
    }
}
