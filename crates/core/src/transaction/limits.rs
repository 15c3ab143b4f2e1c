//! Taking, peeking, charging and refunding.

use super::change::Change;
use super::staging::{Changes, Need, Staging};
use super::store::{Source, Store};
use super::{Refusal, Transaction, Workspace, loading};
use crate::algorithms::Algorithm;
use crate::algorithms::bucket::Bucket;
use crate::algorithms::fixed::Window;
use crate::algorithms::sliding::Log;
use crate::bytes::Output;
use crate::format::Stored;
use crate::policy::{Account, Answer, Any, Binding, Decision, Fault, Limit, Purpose, batch};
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
        let mut changes = Changes::new();
        if let Some(accounts) = loading::plain_accounts(source, limits, now) {
            workspace.take_all(accounts, source, limits, &mut changes, is_peek, now)?;
        } else {
            let purpose = if is_peek { Action::Peek } else { Action::Take }.purpose();
            let accounts = workspace.open_accounts(source, limits, purpose, now)?;
            workspace.take_all(accounts, source, limits, &mut changes, is_peek, now)?;
        }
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
        }
    }

    pub(super) fn open_accounts<'a>(
        &mut self,
        source: &'a impl Source,
        limits: &[Limit],
        purpose: Purpose,
        now: Now,
    ) -> Result<Vec<Account<'a, Any>>, Refusal> {
        let mut binding = self.binding(purpose, now);
        let mut accounts: Vec<_> = limits
            .iter()
            .map(|limit| Account::empty(limit.units, now))
            .collect();
        for (position, (account, limit)) in accounts.iter_mut().zip(limits).enumerate() {
            loading::open(account, source, limit, &mut binding, now)
                .map_err(|fault| fault.at(position))?;
        }
        Ok(accounts)
    }

    fn take_all<'a, S: Stored<'a>>(
        &mut self,
        mut accounts: Vec<Account<'a, S>>,
        source: &impl Source,
        limits: &[Limit],
        changes: &mut Changes,
        is_peek: bool,
        now: Now,
    ) -> Result<(), Refusal> {
        if let Some(need) = decide(&mut accounts, is_peek)? {
            self.stage(&mut accounts, source, limits, changes, need, now)?;
        }
        self.note_decisions(accounts);
        Ok(())
    }

    /// Encodes a call's accounts into `changes`, in the order of its limits.
    #[inline(always)]
    pub(super) fn stage<'a, S: Stored<'a>>(
        &mut self,
        accounts: &mut [Account<'a, S>],
        source: &impl Source,
        limits: &[Limit],
        changes: &mut Changes,
        need: Need,
        now: Now,
    ) -> Result<(), Refusal> {
        self.output.begin();
        changes.resize(limits.len(), None);
        Staging {
            source,
            limits,
            changes,
            out: &mut self.output,
            now,
        }
        .stage(accounts, need)
    }

    pub(super) fn note_decisions<'a, S: Stored<'a>>(&mut self, accounts: Vec<Account<'a, S>>) {
        self.decisions.clear();
        self.decisions
            .extend(accounts.iter().map(Account::decision));
    }

    pub(super) fn taken(&self) -> Taken<'_> {
        let (mut joint, mut position) = (self.decisions[0], 0);
        for (index, &next) in self.decisions[1..].iter().enumerate() {
            let is_next;
            (joint, is_next) = joint.join(next);
            position = if is_next { index + 1 } else { position };
        }
        Taken {
            answer: joint.answer,
            position,
            limits: &self.decisions,
        }
    }
}

impl Action {
    fn purpose(self) -> Purpose {
        match self {
            Self::Take | Self::TakeUpTo => Purpose::Take,
            Self::Peek => Purpose::Begin,
            Self::Charge | Self::Refund { .. } => Purpose::Correct,
        }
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
    if let Some(part) = limit.plain_part(now) {
        let held = source.held(limit.key);
        macro_rules! try_plain {
            ($blank:expr) => {
                if let Some((meter, ban)) = loading::plain(held, part, || $blank) {
                    let mut account = Account::plain(meter, ban, part, limit.units, now);
                    account.bind(part);
                    return act(
                        &mut account,
                        limit,
                        action,
                        source,
                        &mut workspace.output,
                        now,
                    );
                }
            };
        }
        match &part.algorithm {
            Algorithm::Fixed(period) => try_plain!(Window::new(period, now)),
            Algorithm::Sliding(slide) => try_plain!(Log::new(*slide)),
            Algorithm::Bucket(flow) => try_plain!(Bucket::new(flow, now)),
            _ => {}
        }
    }
    decide_any(source, *limit, action, workspace, now)
}

#[inline(never)]
fn decide_any(
    source: &impl Source,
    limit: Limit,
    action: Action,
    workspace: &mut Workspace,
    now: Now,
) -> Result<(Decision, Option<Change>), Fault> {
    let mut account = Account::empty(limit.units, now);
    loading::open(
        &mut account,
        source,
        &limit,
        &mut workspace.binding(action.purpose(), now),
        now,
    )?;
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
fn act<'a, S: Stored<'a>>(
    account: &mut Account<'a, S>,
    limit: &Limit,
    action: Action,
    source: &impl Source,
    out: &mut Output,
    now: Now,
) -> Result<(Decision, Option<Change>), Fault> {
    let (mut changes, mut granted) = ([None], None);
    let accounts = std::slice::from_mut(account);
    let mut staging = Staging {
        source,
        limits: std::slice::from_ref(limit),
        changes: &mut changes,
        out,
        now,
    };
    let need = match action {
        Action::Take | Action::Peek => {
            decide(accounts, action == Action::Peek).map_err(|refusal| refusal.fault)?
        }
        Action::TakeUpTo => Some(Need::of(
            *granted.insert(batch::take_up_to(&mut accounts[0])) > 0,
        )),
        Action::Charge => {
            accounts[0].charge(Millis::ZERO);
            Some(Need::Usage)
        }
        Action::Refund { ago } => accounts[0]
            .refund(now.ms - ago)
            .map(|()| Some(Need::Release))?,
    };
    if let Some(need) = need {
        staging
            .stage(accounts, need)
            .map_err(|refusal| refusal.fault)?;
    }
    let (mut decision, [change]) = (account.decision(), changes);
    decision.answer.allowed = granted.unwrap_or(decision.answer.allowed);
    Ok((decision, change))
}

/// `None` for a peek, which writes nothing.
#[inline(always)]
fn decide<'a, S: Stored<'a>>(
    accounts: &mut [Account<'a, S>],
    is_peek: bool,
) -> Result<Option<Need>, Refusal> {
    let admitted = batch::take(accounts, is_peek);
    if !S::IS_PLAIN && is_peek && admitted {
        for (position, account) in accounts.iter_mut().enumerate() {
            account
                .issue(Millis::ZERO)
                .map_err(|fault| fault.at(position))?;
        }
    }
    Ok((!is_peek).then_some(Need::of(admitted)))
}
