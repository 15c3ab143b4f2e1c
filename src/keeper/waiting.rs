//! Editors whose reply waits until the other nodes have their change.

use std::time::{Duration, Instant};

use super::peers::Peers;
use crate::host::{Blocked, Call, Context};
use crate::rules::Stamp;

const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy)]
pub enum Receipt {
    Version(u64),
    Ok,
}

#[derive(Default)]
pub struct Waiting(Vec<Editor>);

struct Editor {
    client: Blocked,
    receipt: Receipt,
    stamp: Stamp,
    since: Instant,
}

impl Receipt {
    pub fn send(self, call: &Call) {
        match self {
            Self::Version(version) => call.reply_integer(version as i64),
            Self::Ok => call.reply_ok(),
        }
    }
}

impl Waiting {
    pub fn reply_when_spread(
        &mut self,
        call: &Call,
        receipt: Receipt,
        stamp: Stamp,
        peers: &Peers,
    ) {
        let since = Instant::now();
        if peers.has_spread(call.context(), stamp, since) {
            return receipt.send(call);
        }
        let client = call.block();
        self.0.push(Editor {
            client,
            receipt,
            stamp,
            since,
        });
    }

    pub fn release(&mut self, context: Context, peers: &Peers) {
        for editor in std::mem::take(&mut self.0) {
            if peers.has_spread(context, editor.stamp, editor.since) {
                editor
                    .client
                    .reply(context.running(), |call| editor.receipt.send(call));
            } else if editor.since.elapsed() > PATIENCE {
                editor.client.reply(context.running(), |call| {
                    call.reply_error(
                        "TRYAGAIN most primaries have not confirmed the edit, so it may or may \
                         not last; send it again",
                    );
                });
            } else {
                self.0.push(editor);
            }
        }
    }
}
