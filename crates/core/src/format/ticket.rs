//! A ticket in format 2: one section for itself, and one for each of its keys.

use smallvec::SmallVec;

use super::frame::{self, BRIEF, Encoded, SECTIONED, Unreadable, section, tag};
use crate::algorithms::Kind;
use crate::algorithms::breaker::Pass;
use crate::algorithms::bucket::Draught;
use crate::algorithms::concurrent::Lease;
use crate::bytes::{Fields, Output, Reader, flag};
use crate::policy::{MAX_BOOKS, Receipt, Stub, Ticket};
use crate::units::MAX_COUNT;

const UNITS: usize = 7;
const GENERATION: usize = 7;

const UNITS_TAKEN: u8 = 0;
const OWN_PARTS: u8 = 1;
const GUEST_PARTS: u8 = 2;

const IS_NAMED: u8 = 0x01;
const IS_SHADOW: u8 = 0x02;

pub fn decode(value: &[u8]) -> Result<Ticket, Unreadable> {
    let mut sections = match frame::open(value)? {
        (BRIEF, _) => return Err(Unreadable::Foreign("limiter")),
        (_, bytes) => frame::split(bytes)?.0,
    };
    let Some((tag::TICKET, mut body)) = sections.next() else {
        return Err(Unreadable::Foreign("limiter"));
    };
    let mut read = || Some((body.moment()?, body.moment()?, body.timer()?));
    let (began, leaves, span) = read().ok_or(Unreadable::Damaged)?;
    if !body.rest.is_empty() {
        return Err(Unreadable::Newer(None));
    }
    let mut receipts = SmallVec::new();
    for (tag, mut body) in sections {
        match read_receipt(&mut body).filter(|_| tag == tag::RECEIPT) {
            Some(receipt) => receipts.push(receipt),
            None if body.ran_out => return Err(Unreadable::Damaged),
            None => return Err(Unreadable::Newer(None)),
        }
    }
    Ok(Ticket {
        began,
        leaves,
        span,
        receipts,
    })
}

fn read_receipt(body: &mut Reader) -> Option<Receipt> {
    let (key, units) = (
        body.uint(8)?,
        body.uint(UNITS).filter(|&units| units <= MAX_COUNT)?,
    );
    let (flags, mut stubs) = (body.byte()?, SmallVec::new());
    while let Some(code) = body.byte() {
        let (kind, id) = (
            Kind::ALL
                .into_iter()
                .find(|&kind| frame::tag_of(kind) == code)?,
            body.uint(8)?,
        );
        stubs.push(match kind {
            Kind::Concurrent => Stub::Lease(Lease {
                generation: id,
                end: body.moment()?,
            }),
            Kind::Breaker => Stub::Pass(Pass {
                generation: id,
                end: body.moment()?,
            }),
            _ => match body.byte()? {
                UNITS_TAKEN => Stub::Units { kind, mark: id },
                role @ (OWN_PARTS | GUEST_PARTS) => {
                    let draught = Draught {
                        is_own: role == OWN_PARTS,
                        added: body.wide()?,
                        level_after: body.wide()?,
                        generation: body.uint(GENERATION)?,
                    };
                    Stub::Parts {
                        kind,
                        mark: id,
                        draught,
                    }
                }
                _ => return None,
            },
        });
    }
    (stubs.len() <= MAX_BOOKS).then_some(Receipt {
        key,
        units,
        is_named: flags & IS_NAMED != 0,
        is_shadow: flags & IS_SHADOW != 0,
        stubs,
    })
}

pub fn encode(ticket: &Ticket, out: &mut Output) -> Encoded {
    let (start, head) = (out.bytes.len(), &mut out.bytes);
    frame::start(SECTIONED).append_to(head);
    section(tag::TICKET, head, |out| {
        Fields::new()
            .moment(ticket.began)
            .moment(ticket.leaves)
            .span(ticket.span)
            .append_to(out)
    });
    for receipt in &ticket.receipts {
        section(tag::RECEIPT, head, |out| write_receipt(receipt, out));
    }
    head.push(tag::END);
    Encoded::finish(start, &[], &[], out)
}

fn write_receipt(receipt: &Receipt, out: &mut Vec<u8>) {
    Fields::new()
        .uint(8, receipt.key)
        .uint(UNITS, receipt.units)
        .byte(flag(IS_NAMED, receipt.is_named) | flag(IS_SHADOW, receipt.is_shadow))
        .append_to(out);
    for &stub in &receipt.stubs {
        let start = |kind, id| Fields::new().byte(frame::tag_of(kind)).uint(8, id);
        match stub {
            Stub::Units { kind, mark } => start(kind, mark).byte(UNITS_TAKEN).append_to(out),
            Stub::Parts {
                kind,
                mark,
                draught,
            } => {
                let role = start(kind, mark).byte(if draught.is_own {
                    OWN_PARTS
                } else {
                    GUEST_PARTS
                });
                role.wide(draught.added)
                    .wide(draught.level_after)
                    .uint(GENERATION, draught.generation)
                    .append_to(out);
            }

            Stub::Lease(lease) => start(Kind::Concurrent, lease.generation)
                .moment(lease.end)
                .append_to(out),
            Stub::Pass(pass) => start(Kind::Breaker, pass.generation)
                .moment(pass.end)
                .append_to(out),
        }
    }
}
