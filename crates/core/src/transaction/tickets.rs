//! Beginning, renewing and ending the ticket in the store's first key.

use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64;

use super::change::{Change, Expiry};
use super::limits::Taken;
use super::staging::{Changes, Need};
use super::store::{Held, Source, Store};
use super::{Refusal, Transaction, loading};
use crate::format;
use crate::policy::{Ending, Fault, Limit, Origin, Purpose, Receipt, Record, Ticket, batch};
use crate::units::{Millis, Moment, Now, Span};

const TICKET_KEY: usize = 0;

impl<'w, S: Store> Transaction<'_, 'w, S> {
    /// Takes from all the limits or none. Also returns whether the ticket had begun already, in
    /// which case nothing is taken.
    pub fn begin(mut self, length: Millis, limits: &[Limit]) -> Result<(Taken<'w>, bool), Refusal> {
        let (source, workspace, now) = (&*self.store, &mut *self.workspace, self.now);
        let earlier = live_ticket(source, limits, now)?;
        if earlier.is_none()
            && let Some(position) = limits.iter().position(|limit| limit.parts.is_empty())
        {
            return Err(Fault::UnknownRule.at(position));
        }
        let mut accounts = workspace.open_accounts(source, limits, Purpose::Begin, now)?;
        if let Some((ticket, _)) = earlier {
            workspace.note_decisions(accounts);
            for decision in &mut workspace.decisions {
                decision.answer.wait_ms = now.ms.max(ticket.began).until(ticket.leaves).0;
            }
            return Ok((self.workspace.taken(), true));
        }

        let admitted = batch::take(&mut accounts, false);
        let mut receipts = SmallVec::new();
        if admitted {
            if source.is_full() {
                return Err(Fault::Full.into());
            }
            for (position, (account, limit)) in accounts.iter_mut().zip(limits).enumerate() {
                receipts.push(Receipt {
                    key: xxh3_64(source.name(limit.key)),
                    units: limit.units,
                    is_named: limit.origin == Origin::Named,
                    is_shadow: account.is_shadow(),
                    stubs: account.issue(length).map_err(|fault| fault.at(position))?,
                });
            }
        }
        let mut changes = Changes::new();
        workspace.stage(
            &mut accounts,
            source,
            limits,
            &mut changes,
            Need::of(admitted),
            now,
        )?;
        workspace.note_decisions(accounts);
        if admitted {
            let leaves = (now.ms + Millis(workspace.taken().answer.wait_ms)).min(Moment::LAST);
            self.store_ticket(&Ticket {
                began: now.ms,
                leaves,
                span: Span::starting(now, length),
                receipts,
            });
        }
        self.commit(limits, &changes);
        Ok((self.workspace.taken(), false))
    }

    /// Makes the ticket live for `length` from now. Returns false if it or a lease is gone.
    pub fn renew(mut self, length: Millis, limits: &[Limit]) -> Result<bool, Refusal> {
        let (source, out, now) = (&*self.store, &mut self.workspace.output, self.now);
        let Some((mut ticket, order)) = live_ticket(source, limits, now)? else {
            return Ok(false);
        };
        out.begin();
        let mut changes = Changes::new();
        for (position, (limit, receipt)) in limits.iter().zip(order).enumerate() {
            let held = source.held(limit.key);
            let mut record = Record::empty();
            loading::load(held, now, &mut record).map_err(|fault| fault.at(position))?;
            if !record
                .renew(&mut ticket.receipts[receipt], length)
                .map_err(|fault| fault.at(position))?
            {
                return Ok(false);
            }
            changes.push(Change::of(&record, held.bytes(), now, out));
        }
        ticket.span = Span::starting(now, length);
        self.store_ticket(&ticket);
        self.commit(limits, &changes);
        Ok(true)
    }

    /// Each limit's units are the true cost. Returns false if the ticket is gone. A full store does
    /// not refuse it, since the work is done and its places must be freed.
    pub fn end(mut self, ending: Ending, limits: &[Limit]) -> Result<bool, Refusal> {
        let (source, workspace, now) = (&*self.store, &mut *self.workspace, self.now);
        let Some((ticket, order)) = live_ticket(source, limits, now)? else {
            return Ok(false);
        };
        let mut accounts = workspace.open_accounts(source, limits, Purpose::End, now)?;
        for (account, receipt) in accounts.iter_mut().zip(order) {
            account.settle(
                &ticket.receipts[receipt],
                ending,
                ticket.began,
                workspace.unique(now),
            );
        }
        let mut changes = Changes::new();
        workspace.stage(
            &mut accounts,
            source,
            limits,
            &mut changes,
            Need::Release,
            now,
        )?;
        drop(accounts);
        Change::Delete.commit(TICKET_KEY, self.store, &self.workspace.output);
        self.commit(limits, &changes);
        Ok(true)
    }

    fn store_ticket(&mut self, ticket: &Ticket) {
        let out = &mut self.workspace.output;
        Change::Write(
            format::ticket::encode(ticket, out),
            Expiry::At(ticket.span.end),
        )
        .commit(TICKET_KEY, self.store, out);
    }
}

type Order = SmallVec<[usize; 8]>;

/// The ticket, with the position of each limit's receipt in it.
fn live_ticket(
    source: &impl Source,
    limits: &[Limit],
    now: Now,
) -> Result<Option<(Ticket, Order)>, Refusal> {
    let mut ticket = match source.held(TICKET_KEY) {
        Held::Nothing => return Ok(None),
        Held::Other(name) => return Err(Fault::Foreign(name).into()),
        Held::String(value) => {
            let fault = |unreadable| loading::fault_of(unreadable).unwrap_or(Fault::Damaged);
            format::ticket::decode(value).map_err(fault)?
        }
    };
    ticket.span.follow_clock(now);
    if ticket.span.is_over(now) {
        return Ok(None);
    }
    if ticket.receipts.len() != limits.len() {
        return Err(Fault::OtherKeys.into());
    }
    let mut order = Order::new();
    for (position, limit) in limits.iter().enumerate() {
        let key = xxh3_64(source.name(limit.key));
        let receipt = ticket
            .receipts
            .iter()
            .position(|receipt| receipt.key == key)
            .ok_or(Fault::OtherKeys)?;
        if limit.parts.is_empty() && !ticket.receipts[receipt].is_named {
            return Err(Fault::UnknownRule.at(position));
        }
        order.push(receipt);
    }
    Ok(Some((ticket, order)))
}
