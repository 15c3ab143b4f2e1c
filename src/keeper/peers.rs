//! What this node knows of the others' books.
//!
//! The primary that serves the reserved key is the *owner*, and takes all edits. Every other node
//! asks it for its stamp a few times a second, and whoever hears of a newer stamp asks for that
//! book. An answer from the owner is good for one `LEASE`, and the owner acknowledges an edit only
//! when each node has it or has no lease left. So a node with a lease knows every acknowledged rule.

use std::time::{Duration, Instant};

use foldhash::HashMap;

use super::key;
use super::message::{Message, Status, Turn};
use crate::host::{Context, NodeId};
use crate::rules::Stamp;

const LEASE: Duration = Duration::from_secs(1);
const ASK_OWNER_EVERY: Duration = Duration::from_millis(150);
/// The owner does so always, and another node while it has no lease.
const ASK_ALL_EVERY: Duration = Duration::from_millis(450);
const WANT_EVERY: Duration = Duration::from_millis(300);

/// A process that stood still for this long may have been replaced. Ticks are at most 1 s apart.
const STALL: Duration = Duration::from_millis(1500);

/// If no node has spoken of rules or vouched by then, the owner runs a release without them.
const GRACE: Duration = Duration::from_secs(30);

pub struct Peers {
    /// The zero of the clock in questions.
    epoch: Instant,
    role: Role,
    peers: HashMap<NodeId, Peer>,
    /// When this node came to know of others.
    joined: Option<Instant>,
    has_been_sure: bool,
    last_tick: Instant,
    asked_owner: Option<Instant>,
    asked_all: Option<Instant>,
    wanted: Option<Instant>,
}

#[derive(Clone, Copy)]
enum Role {
    Follower {
        owner: Option<NodeId>,
        /// When this node asked the question that the owner last vouched for.
        leased: Option<Instant>,
    },
    Owner {
        since: Instant,
        /// It has heard what the others hold, and so may have lost its data without harm.
        is_settled: bool,
        is_disputed: bool,
    },
}

struct Peer {
    stamp: Stamp,
    heard: Instant,
    /// When this node asked the question that the peer last answered.
    answered: Option<Instant>,
}

const LOST: Role = Role::Follower {
    owner: None,
    leased: None,
};

impl Default for Peers {
    fn default() -> Self {
        Self {
            epoch: Instant::now(),
            role: LOST,
            peers: HashMap::default(),
            joined: None,
            has_been_sure: false,
            last_tick: Instant::now(),
            asked_owner: None,
            asked_all: None,
            wanted: None,
        }
    }
}

impl Peers {
    pub fn owns_key(&self) -> bool {
        matches!(self.role, Role::Owner { .. })
    }

    /// True once, when this node stops knowing of any other.
    pub fn has_lost_all(&mut self, context: Context) -> bool {
        if !context.is_alone() {
            self.joined.get_or_insert_with(Instant::now);
            return false;
        }
        let had_others = self.joined.is_some();
        if had_others {
            *self = Self::default();
        }
        had_others
    }

    pub fn tick(&mut self, context: Context, stamp: Stamp) {
        self.notice_a_stall();
        self.last_tick = Instant::now();
        self.peers.retain(|_, peer| peer.heard.elapsed() < GRACE);
        // The check shows in MONITOR only where it succeeds, so an owner makes it only with cause.
        let is_undisputed = matches!(
            self.role,
            Role::Owner {
                is_disputed: false,
                ..
            }
        );
        if context.is_replica() || !(is_undisputed || context.is_paused()) {
            self.check_ownership(context, stamp);
        }
        let has_lease =
            matches!(self.role, Role::Follower { leased, .. } if is_within(leased, LEASE));
        if !has_lease && is_due(&mut self.asked_all, ASK_ALL_EVERY) {
            self.ask(context, None, stamp);
        } else if let Role::Follower {
            owner: Some(owner), ..
        } = self.role
            && is_due(&mut self.asked_owner, ASK_OWNER_EVERY)
        {
            self.ask(context, Some(owner), stamp);
        }
    }

    /// Asks the server whether this node is the owner.
    pub fn check_ownership(&mut self, context: Context, stamp: Stamp) -> bool {
        self.notice_a_stall();
        let owns_key = !context.is_replica() && key::probe(context).is_ok();
        match (&mut self.role, owns_key) {
            (Role::Owner { is_disputed, .. }, true) => *is_disputed = false,
            (Role::Owner { .. }, false) => self.role = LOST,
            (Role::Follower { .. }, true) => {
                self.role = Role::Owner {
                    since: Instant::now(),
                    is_settled: false,
                    is_disputed: false,
                };
                self.ask(context, None, stamp);
            }
            (Role::Follower { .. }, false) => {}
        }
        owns_key
    }

    pub fn ask(&mut self, context: Context, to: Option<NodeId>, stamp: Stamp) {
        let clock = self.epoch.elapsed().as_micros() as u64;
        self.tell(context, to, stamp, Turn::Question(clock));
    }

    pub fn hear(&mut self, context: Context, from: NodeId, status: Status, stamp: Stamp) {
        self.notice_a_stall();
        let asked = match status.turn {
            Turn::Question(_) => None,
            Turn::Answer(clock) => self.epoch.checked_add(Duration::from_micros(clock)),
        };
        let earlier = self.peers.get(&from).and_then(|peer| peer.answered);
        let peer = Peer {
            stamp: status.stamp,
            heard: Instant::now(),
            answered: asked.or(earlier),
        };
        self.peers.insert(from, peer);
        match &mut self.role {
            Role::Owner { is_disputed, .. } => *is_disputed |= status.owns_key,
            Role::Follower { owner, leased } if status.owns_key => {
                *owner = Some(from);
                *leased = asked.filter(|_| status.vouches).or(*leased);
                self.has_been_sure |= leased.is_some();
            }
            Role::Follower { .. } => {}
        }
        if status.stamp > stamp && is_due(&mut self.wanted, WANT_EVERY) {
            Message::Want.send(context, Some(from));
        }
        if let Turn::Question(clock) = status.turn {
            self.tell(context, Some(from), stamp, Turn::Answer(clock));
        }
    }

    pub fn is_up_to_date(&mut self, context: Context, stamp: Stamp) -> bool {
        let is_sure = match self.role {
            Role::Owner { .. } => self.may_edit(context, stamp),
            Role::Follower { leased, .. } => is_within(leased, LEASE),
        };
        let has_waited = self.joined.is_some_and(|joined| joined.elapsed() > GRACE);
        let has_no_rules = has_waited && !self.has_been_sure && stamp.is_empty();
        (is_sure || has_no_rules || context.is_alone()) && !self.is_behind(stamp)
    }

    /// Whether this node is the owner, and has the newest book.
    pub fn may_edit(&mut self, context: Context, stamp: Stamp) -> bool {
        self.notice_a_stall();
        let Role::Owner {
            since,
            is_settled,
            is_disputed,
        } = self.role
        else {
            return false;
        };
        if !is_settled {
            let has_answered = |peer: &Peer| is_within(peer.answered, LEASE);
            let mut others = context.other_nodes().into_iter();
            let all = others.all(|node| {
                node.is_unreachable || self.peers.get(&node.id).is_some_and(has_answered)
            });
            if !((all || since.elapsed() > LEASE) && self.most_primaries(context, has_answered)) {
                return false;
            }
            self.role = Role::Owner {
                since,
                is_settled: true,
                is_disputed,
            };
            self.has_been_sure = true;
        }
        !self.is_behind(stamp)
    }

    /// Whether the state `stamp`, which the owner had at `since`, can be acknowledged.
    pub fn has_spread(&self, context: Context, stamp: Stamp, since: Instant) -> bool {
        let has_it = |peer: &Peer| peer.stamp.includes(stamp);
        let is_ready = |peer: &Peer| has_it(peer) || peer.heard.elapsed() > LEASE;
        (since.elapsed() > LEASE || self.peers.values().all(is_ready))
            && self.most_primaries(context, has_it)
    }

    /// This node counts as one of them.
    fn most_primaries(&self, context: Context, holds: impl Fn(&Peer) -> bool) -> bool {
        let mut others = context.other_nodes();
        others.retain(|node| node.is_primary && !node.has_failed);
        let peers = others.iter().filter_map(|node| self.peers.get(&node.id));
        2 * (1 + peers.filter(|peer| holds(peer)).count()) > 1 + others.len()
    }

    fn is_behind(&self, stamp: Stamp) -> bool {
        let mut peers = self.peers.values();
        peers.any(|peer| peer.stamp > stamp && peer.heard.elapsed() < LEASE)
    }

    fn tell(&mut self, context: Context, to: Option<NodeId>, stamp: Stamp, turn: Turn) {
        let status = Status {
            stamp,
            vouches: self.may_edit(context, stamp),
            owns_key: self.owns_key(),
            turn,
        };
        Message::Status(status).send(context, to);
    }

    fn notice_a_stall(&mut self) {
        if self.last_tick.elapsed() > STALL {
            (self.role, self.last_tick) = (LOST, Instant::now());
        }
    }
}

fn is_within(moment: Option<Instant>, length: Duration) -> bool {
    moment.is_some_and(|moment| moment.elapsed() < length)
}

/// Notes the time if it says yes.
fn is_due(last: &mut Option<Instant>, every: Duration) -> bool {
    let is_due = !is_within(*last, every);
    if is_due {
        *last = Some(Instant::now());
    }
    is_due
}
