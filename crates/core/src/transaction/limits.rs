//! Taking, peeking, charging and refunding.

use smallvec::SmallVec;

use super::change::{Change, Encode};
use super::store::{Source, Store};
use super::{Refusal, Transaction, Workspace, loading};
use crate::bytes::Output;
use crate::policy::{
    ALL, Account, Answer, Binding, Decision, Fault, Limit, PLAIN, Purpose, Record, batch,
};
use crate::units::{Millis, Now};

/// In one call that is all or nothing.
pub const MAX_KEYS: usize = 64;

/// What to do with a limit's units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Take,
    /// Decides, and then writes nothing.
    Peek,
    /// Takes as many as fit, and answers with that number.
    TakeUpTo,
    Charge,
    Refund {
        ago: Millis,
    },
}

/// What a call with several limits came to.
#[derive(Clone, Copy, Debug)]
pub struct Taken<'w> {
    /// The deciding limit's.
    pub answer: Answer,
    pub position: usize,
    pub limits: &'w [Decision],
}

pub(super) type Accounts<'a, const B: usize> = SmallVec<[Account<'a, B>; 4]>;
pub(super) type Changes = SmallVec<[Option<Change>; 4]>;

impl<'w, S: Store> Transaction<'_, 'w, S> {
    #[inline(always)]
    pub fn one(self, limit: &Limit, action: Action) -> Result<Decision, Refusal> {
        self.workspace.output.begin();
        let (decision, change) = decide_one(self.store, limit, action, self.workspace, self.now)
            .map_err(|fault| fault.at(0))?;
        if let Some(change) = change {
            change.commit(limit.key, self.store, &self.workspace.output);
        }
        Ok(decision)
    }

    /// Takes from all the limits or none. Their keys are distinct, and there is at least one.
    pub fn all(mut self, limits: &[Limit], is_peek: bool) -> Result<Taken<'w>, Refusal> {
        let (source, workspace, now) = (&*self.store, &mut *self.workspace, self.now);
        workspace.output.begin();
        let mut changes = Changes::from_elem(None, limits.len());
        let mut plain = Accounts::<PLAIN>::with_capacity(limits.len());
        plain.extend(
            limits
                .iter()
                .map_while(|limit| loading::plain_account(source, limit, now)),
        );
        if plain.len() == limits.len() {
            take(
                &mut plain,
                limits,
                is_peek,
                source,
                &mut changes,
                &mut workspace.output,
                now,
            )?;
            workspace.note_decisions(&plain);
        } else {
            let mut accounts = Accounts::new();
            workspace.open_accounts(
                source,
                limits,
                purpose_of_take(is_peek),
                now,
                &mut accounts,
            )?;
            take(
                &mut accounts,
                limits,
                is_peek,
                source,
                &mut changes,
                &mut workspace.output,
                now,
            )?;
            workspace.note_decisions(&accounts);
        }
        drop(plain);
        self.commit(limits, &changes);
        Ok(self.workspace.taken())
    }

    pub(super) fn commit(&mut self, limits: &[Limit], changes: &[Option<Change>]) {
        for (limit, change) in limits.iter().zip(changes) {
            if let Some(change) = change {
                change.commit(limit.key, self.store, &self.workspace.output);
            }
        }
    }
}

impl Workspace {
    fn binding(&mut self, purpose: Purpose, now: Now) -> Binding<'_> {
        Binding {
            purpose,
            unique: self.unique(now),
            overrides: &mut self.overrides,
            now,
        }
    }

    /// Fills in `accounts`, which are too large to return.
    pub(super) fn open_accounts<'a>(
        &mut self,
        source: &'a impl Source,
        limits: &[Limit<'a>],
        purpose: Purpose,
        now: Now,
        accounts: &mut Accounts<'a, ALL>,
    ) -> Result<(), Refusal> {
        let mut binding = self.binding(purpose, now);
        accounts.reserve_exact(limits.len());
        for (position, limit) in limits.iter().enumerate() {
            accounts.push(
                loading::account(source, limit, &mut binding)
                    .map_err(|fault| fault.at(position))?,
            );
        }
        Ok(())
    }

    pub(super) fn note_decisions<const B: usize>(&mut self, accounts: &[Account<B>]) {
        self.decisions.clear();
        self.decisions
            .extend(accounts.iter().map(Account::decision));
    }

    pub(super) fn taken(&self) -> Taken<'_> {
        let (deciding, position) =
            Decision::deciding(self.decisions.iter().copied()).expect("a call has a limit");
        Taken {
            answer: deciding.answer,
            position,
            limits: &self.decisions,
        }
    }
}

fn purpose_of_take(is_peek: bool) -> Purpose {
    if is_peek {
        Purpose::Begin
    } else {
        Purpose::Take
    }
}

/// Encodes the write, and leaves it to the caller.
#[inline(always)]
pub(super) fn decide_one(
    source: &impl Source,
    limit: &Limit,
    action: Action,
    workspace: &mut Workspace,
    now: Now,
) -> Result<(Decision, Option<Change>), Fault> {
    match loading::plain_account(source, limit, now) {
        Some(mut account) => act(
            &mut account,
            limit,
            action,
            source,
            &mut workspace.output,
            now,
        ),
        None => decide_any(source, *limit, action, workspace, now),
    }
}

#[inline(never)]
fn decide_any(
    source: &impl Source,
    limit: Limit,
    action: Action,
    workspace: &mut Workspace,
    now: Now,
) -> Result<(Decision, Option<Change>), Fault> {
    let purpose = match action {
        Action::Take | Action::Peek | Action::TakeUpTo => purpose_of_take(action == Action::Peek),
        Action::Charge | Action::Refund { .. } => Purpose::Correct,
    };
    let mut account = loading::account(source, &limit, &mut workspace.binding(purpose, now))?;
    act(
        &mut account,
        &limit,
        action,
        source,
        &mut workspace.output,
        now,
    )
}

#[inline(always)]
fn act<'a, const B: usize>(
    account: &mut Account<'a, B>,
    limit: &Limit,
    action: Action,
    source: &impl Source,
    out: &mut Output,
    now: Now,
) -> Result<(Decision, Option<Change>), Fault>
where
    Record<'a, B>: Encode,
{
    let (mut changes, mut granted) = ([None], None);
    let (accounts, limits) = (std::slice::from_mut(account), std::slice::from_ref(limit));
    let staged = match action {
        Action::Take | Action::Peek => take(
            accounts,
            limits,
            action == Action::Peek,
            source,
            &mut changes,
            out,
            now,
        ),
        Action::TakeUpTo => {
            let units = *granted.insert(batch::take_up_to(&mut accounts[0]));
            stage_within_memory(accounts, limits, units > 0, source, &mut changes, out, now)
        }
        Action::Charge => {
            accounts[0].charge(Millis::ZERO);
            stage_within_memory(accounts, limits, true, source, &mut changes, out, now)
        }
        Action::Refund { ago } => {
            accounts[0].refund(now.ms - ago)?;
            stage(accounts, limits, source, &mut changes, out, now);
            Ok(())
        }
    };
    staged.map_err(|refusal| refusal.fault)?;
    let (mut decision, [change]) = (account.decision(), changes);
    decision.answer.allowed = granted.unwrap_or(decision.answer.allowed);
    Ok((decision, change))
}

#[inline(always)]
fn take<'a, const B: usize>(
    accounts: &mut [Account<'a, B>],
    limits: &[Limit],
    is_peek: bool,
    source: &impl Source,
    changes: &mut [Option<Change>],
    out: &mut Output,
    now: Now,
) -> Result<(), Refusal>
where
    Record<'a, B>: Encode,
{
    let admitted = batch::take(accounts, is_peek);
    if !is_peek {
        return stage_within_memory(accounts, limits, admitted, source, changes, out, now);
    }
    if B > PLAIN && admitted {
        for (position, account) in accounts.iter_mut().enumerate() {
            account
                .issue(Millis::ZERO)
                .map_err(|fault| fault.at(position))?;
        }
    }
    Ok(())
}

/// Encodes each account that changed. Returns whether any needs more memory than it has.
#[inline(always)]
pub(super) fn stage<'a, const B: usize>(
    accounts: &[Account<'a, B>],
    limits: &[Limit],
    source: &impl Source,
    changes: &mut [Option<Change>],
    out: &mut Output,
    now: Now,
) -> bool
where
    Record<'a, B>: Encode,
{
    let mut grows = false;
    for ((account, limit), change) in accounts.iter().zip(limits).zip(changes) {
        let stored = source.held(limit.key).bytes();
        *change = Change::of(&account.record, stored, now, out);
        grows |= change
            .as_ref()
            .is_some_and(|change| change.outgrows(stored));
    }
    grows
}

/// In a full store, an admission that needs more memory is refused. A denial stands without its
/// writes, since callers take an error for an outage and may let the call through.
#[inline(always)]
pub(super) fn stage_within_memory<'a, const B: usize>(
    accounts: &mut [Account<'a, B>],
    limits: &[Limit],
    admitted: bool,
    source: &impl Source,
    changes: &mut [Option<Change>],
    out: &mut Output,
    now: Now,
) -> Result<(), Refusal>
where
    Record<'a, B>: Encode,
{
    if stage(accounts, limits, source, changes, out, now) && source.is_full() {
        if admitted {
            return Err(Fault::Full.at(0));
        }
        changes.fill(None);
        accounts.iter_mut().for_each(Account::withdraw_bans);
    }
    Ok(())
}
