//! Sending an editor on to the node that serves the reserved key.

use super::Refusal;
use super::key::{self, SLOT};
use crate::host::{Context, NotRun, Reply};

/// For a node that is not the owner.
pub fn to_owner(context: Context) -> Refusal {
    if key::probe(context) == Err(NotRun::ClusterDown) {
        return "CLUSTERDOWN The cluster is down".into();
    }
    let Ok(ranges) = context.ask(c"CLUSTER", &[b"SLOTS"]) else {
        return format!(
            "ERR CLUSTER has been renamed; send the edit to the primary of slot {SLOT}"
        );
    };
    let primary = ranges.items().iter().find_map(|range| match range.items() {
        [Reply::Integer(first), Reply::Integer(last), primary, ..] => {
            (*first..=*last).contains(&SLOT).then_some(primary.items())
        }
        _ => None,
    });
    match primary {
        Some([_, _, id, ..]) if id.bytes() == context.own_id().bytes() => {
            format!("TRYAGAIN slot {SLOT}, which holds the rules, is moving")
        }
        Some([host, Reply::Integer(port), ..]) => {
            format!(
                "MOVED {SLOT} {}:{port}",
                String::from_utf8_lossy(host.bytes())
            )
        }
        _ => format!("CLUSTERDOWN slot {SLOT}, which holds the rules, is not served"),
    }
}

/// Whether this node knows of no slot that is served, as after `CLUSTER RESET`.
pub fn has_no_slots(context: Context) -> bool {
    let ranges = context.ask(c"CLUSTER", &[b"SLOTS"]);
    ranges.is_ok_and(|ranges| ranges.items().is_empty())
}
