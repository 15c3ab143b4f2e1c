//! Commands on keys in memory, through the transaction that a server runs.

use arrayvec::ArrayVec;

use crate::rule::{Rule, RuleReader};
use crate::transaction::{MemoryKeys, Transaction};
use crate::{
    Action, Answer, Decision, Ending, Limit, MAX_LEN, Memory, Millis, Now, Origin, Refusal,
    RuleScale, Workspace,
};

/// Monday 2030-01-07 at 12:00 UTC.
pub const START_US: i64 = 1_894_017_600_000_000;

#[track_caller]
pub fn rule(text: &str) -> Rule {
    let rule = RuleReader::default().parse(text.as_bytes());
    rule.unwrap_or_else(|invalid| panic!("{text}: {invalid}"))
}

/// A key, a rule and a cost.
pub type Triple<'a> = (&'a str, &'a Rule, u64);

/// Every rule counts as a named one.
#[derive(Debug)]
pub struct Keyspace {
    pub memory: Memory,
    pub now_us: i64,
    pub scale: Option<RuleScale>,
    workspace: Workspace,
}

impl Default for Keyspace {
    fn default() -> Self {
        Self {
            memory: Memory::default(),
            now_us: START_US,
            scale: None,
            workspace: Workspace::default(),
        }
    }
}

impl Clone for Keyspace {
    fn clone(&self) -> Self {
        Self {
            memory: self.memory.clone(),
            workspace: Workspace::default(),
            ..*self
        }
    }
}

impl Keyspace {
    pub fn now(&self) -> Now {
        Now::from_micros(self.now_us)
    }

    pub fn at(&mut self, now_us: i64) -> &mut Self {
        self.now_us = now_us;
        self
    }

    /// A copy, some time on.
    pub fn after(&self, millis: i64) -> Self {
        Self {
            now_us: self.now_us + 1000 * millis,
            ..self.clone()
        }
    }

    /// Empty if the key does not exist.
    pub fn value(&self, key: &str) -> &[u8] {
        self.memory
            .get(key.as_bytes())
            .map_or(&[], |(value, _)| value)
    }

    /// Runs a command on the `first` key, if any, and then the distinct keys of `triples`.
    pub fn run<T>(
        &mut self,
        first: Option<&str>,
        triples: &[Triple],
        command: impl FnOnce(Transaction<MemoryKeys>, &[Limit]) -> T,
    ) -> T {
        let mut names: ArrayVec<&[u8], 40> = first.map(str::as_bytes).into_iter().collect();
        let mut limits = ArrayVec::<Limit, 40>::new();
        for &(name, rule, units) in triples {
            let key = names
                .iter()
                .position(|known| *known == name.as_bytes())
                .unwrap_or_else(|| {
                    names.push(name.as_bytes());
                    names.len() - 1
                });
            limits.push(Limit {
                key,
                parts: rule.parts(),
                origin: Origin::Named,
                scale: self.scale.as_ref(),
                units,
            });
        }
        let now = self.now();
        let store = &mut self.memory.open(&names, now);
        let result = command(
            Transaction {
                store,
                workspace: &mut self.workspace,
                now,
            },
            &limits,
        );
        assert!(
            names
                .iter()
                .filter_map(|name| self.memory.get(name))
                .all(|(value, _)| value.len() <= MAX_LEN)
        );
        result
    }

    pub fn on_key<T>(
        &mut self,
        key: &str,
        command: impl FnOnce(Transaction<MemoryKeys>) -> T,
    ) -> T {
        self.run(Some(key), &[], |transaction, _| command(transaction))
    }

    pub fn try_act(&mut self, triple: Triple, action: Action) -> Result<Decision, Refusal> {
        self.run(None, &[triple], |transaction, limits| {
            transaction.one(&limits[0], action)
        })
    }

    /// On the key `k`.
    #[track_caller]
    pub fn act(&mut self, rule: &Rule, action: Action, units: u64) -> Answer {
        self.try_act(("k", rule, units), action)
            .expect("the action suits the rule and the key")
            .answer
    }

    #[track_caller]
    pub fn take(&mut self, rule: &Rule, cost: u64) -> Answer {
        self.act(rule, Action::Take, cost)
    }

    #[track_caller]
    pub fn peek(&mut self, rule: &Rule, cost: u64) -> Answer {
        self.act(rule, Action::Peek, cost)
    }

    pub fn begin(
        &mut self,
        ticket: &str,
        length: Millis,
        triples: &[Triple],
    ) -> Result<Answer, Refusal> {
        self.run(Some(ticket), triples, |transaction, limits| {
            Ok(transaction.begin(length, limits)?.0.answer)
        })
    }

    pub fn renew(
        &mut self,
        ticket: &str,
        length: Millis,
        triples: &[Triple],
    ) -> Result<bool, Refusal> {
        self.run(Some(ticket), triples, |transaction, limits| {
            transaction.renew(length, limits)
        })
    }

    pub fn end(
        &mut self,
        ticket: &str,
        ending: Ending,
        triples: &[Triple],
    ) -> Result<bool, Refusal> {
        self.run(Some(ticket), triples, |transaction, limits| {
            transaction.end(ending, limits)
        })
    }
}
