//! Keeping the book of stored rules the same in three places: this node's memory, the reserved
//! key, and the other nodes of a cluster. The newest state wins.
//!
//! All of it runs between commands or on the way to an error, so a take pays nothing for it.

mod journal;
mod key;
mod message;
mod peers;
mod route;
mod waiting;

use redis_rl_core::rule::RuleReader;

use crate::host::{Call, Context, NodeId};
use crate::rules::{Book, Entry, Frame, Unreadable, Value};
use journal::Journal;
use key::{Held, Prefer, ReservedKey};
use message::Message;
use peers::Peers;
pub use waiting::Receipt;
use waiting::Waiting;

/// An error reply, with its code.
pub type Refusal = String;

#[derive(Default)]
pub struct Keeper {
    book: Book,
    key: ReservedKey,
    journal: Journal,
    /// The term of this process's last change.
    own_term: u64,
    peers: Peers,
    waiting: Waiting,
}

impl Keeper {
    pub fn book(&self) -> &Book {
        &self.book
    }

    /// Takes the key's book if it is newer. If not, this takes no time, however long the book is.
    pub fn catch_up(&mut self, context: Context, reader: &mut RuleReader) {
        if key::is_in_reach(context) && key::claims_more_than(context, self.book.stamp()) {
            self.read_key(context, Prefer::Newer, reader);
        }
    }

    /// A replica that has loaded its primary's data takes its rules too, even if they are older or
    /// none. In a cluster, most primaries do not hold the key.
    pub fn follow_loaded_data(&mut self, context: Context, reader: &mut RuleReader) {
        let follows = context.is_replica() && !context.is_cluster();
        self.read_key(
            context,
            if follows { Prefer::Key } else { Prefer::Newer },
            reader,
        );
    }

    pub fn tick(&mut self, context: Context, reader: &mut RuleReader) {
        let Some(held) = self.read_key(context, Prefer::Newer, reader) else {
            return;
        };
        let mut may_write = !context.is_replica() && !context.is_paused();
        if context.is_cluster() {
            // A node that has been reset must not carry its rules into the next cluster.
            if self.peers.has_lost_all(context) && route::has_no_slots(context) {
                self.book = Book::default();
            }
            self.peers.tick(context, self.book.stamp());
            self.waiting.release(context, &self.peers);
            may_write &= self.peers.owns_key();
        }
        if may_write
            && held.needs_writing(&self.book)
            && self.key.restore(context, &self.book).is_err()
        {
            self.peers.check_ownership(context, self.book.stamp());
        }
    }

    /// Whether no edit that has been acknowledged can be missing here.
    pub fn is_up_to_date(&mut self, context: Context) -> bool {
        match context.is_cluster() {
            true => self.peers.is_up_to_date(context, self.book.stamp()),
            false => !context.is_cut_off(),
        }
    }

    /// Checks that this node may change the book now, and brings the book up to date.
    pub fn begin_change(
        &mut self,
        context: Context,
        reader: &mut RuleReader,
    ) -> Result<(), Refusal> {
        if context.is_cluster() {
            if context.is_nested() {
                return Err("ERR in a cluster, rules cannot be edited inside a transaction".into());
            }
            if !self.peers.check_ownership(context, self.book.stamp()) {
                return Err(route::to_owner(context));
            }
        } else if context.is_replica() {
            return Err("READONLY You can't write against a read only replica.".into());
        }
        if self.read_key(context, Prefer::Newer, reader) == Some(Held::Newer) {
            return Err(format!(
                "ERR the key {} holds {}",
                key::NAME,
                Unreadable::Newer
            ));
        }
        if context.is_cluster() && !self.peers.may_edit(context, self.book.stamp()) {
            return Err("TRYAGAIN this node is still comparing its rules with the others'".into());
        }
        Ok(())
    }

    /// The frame of the next change.
    pub fn frame(&self, context: Context, entry: &Entry) -> Vec<u8> {
        let now_us = context.running().now_us().max(0) as u64;
        entry.to_frame(self.book.stamp().next(self.own_term, now_us))
    }

    /// Stores, applies and spreads a change, after `begin_change`. An error changes nothing.
    pub fn commit(
        &mut self,
        context: Context,
        frame: &[u8],
        reader: &mut RuleReader,
    ) -> Result<(), Refusal> {
        self.key.add(context, &self.book, frame)?;
        let after = self.book.stamp();
        let applied = self.book.apply(Frame { bytes: frame }, reader);
        applied.expect("the frame was made for this book");
        self.own_term = self.book.stamp().term;
        self.journal
            .record(context, &self.book, Frame { bytes: frame });
        if context.is_cluster() {
            Message::Change { after, frame }.send(context, None);
        }
        Ok(())
    }

    /// In a cluster, the reply waits until the other nodes have the book as it is now.
    pub fn acknowledge(&mut self, call: &Call, receipt: Receipt) {
        let stamp = self.book.stamp();
        match call.context().is_cluster() {
            true => self
                .waiting
                .reply_when_spread(call, receipt, stamp, &self.peers),
            false => receipt.send(call),
        }
    }

    pub fn receive(
        &mut self,
        context: Context,
        from: NodeId,
        bytes: &[u8],
        reader: &mut RuleReader,
    ) {
        let outcome = match Message::read(bytes) {
            None => return,
            Some(Message::Status(status)) => {
                self.peers.hear(context, from, status, self.book.stamp());
                return self.waiting.release(context, &self.peers);
            }
            Some(Message::Want) => {
                return Message::Book(&self.book.encode()).send(context, Some(from));
            }
            Some(Message::Book(value)) => self.take_book(context, value, reader),
            Some(Message::Change { after, frame }) if after == self.book.stamp() => {
                Frame::first_of(frame).and_then(|frame| {
                    self.book.apply(frame, reader)?;
                    self.journal.record(context, &self.book, frame);
                    Ok(())
                })
            }
            // This node has missed a change, or has it already. The sender's answer will tell.
            Some(Message::Change { .. }) => Ok(()),
        };
        match outcome {
            Ok(()) => self.peers.ask(context, Some(from), self.book.stamp()),
            Err(fault) => self.journal.report_message(context, fault),
        }
    }

    fn take_book(
        &mut self,
        context: Context,
        value: &[u8],
        reader: &mut RuleReader,
    ) -> Result<(), Unreadable> {
        let value = Value::open(value)?;
        if value.stamp() > self.book.stamp() {
            self.book = Book::decode(value, reader)?;
            self.journal.record_book(context, &self.book);
        }
        Ok(())
    }

    /// `None` if the key cannot be read now.
    fn read_key(
        &mut self,
        context: Context,
        prefer: Prefer,
        reader: &mut RuleReader,
    ) -> Option<Held> {
        if !key::is_in_reach(context) {
            return None;
        }
        let before = self.book.stamp();
        let held = self.key.read(context, &mut self.book, prefer, reader);
        if self.book.stamp() != before {
            self.journal.record_book(context, &self.book);
        }
        self.journal.report_key(context, held);
        Some(held)
    }
}
