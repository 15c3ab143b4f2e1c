//! What nodes say to each other on the cluster bus. Releases meet here during an upgrade, so the
//! order of fields and variants is fixed, and a message that cannot be read is ignored.

use serde::{Deserialize, Serialize, Serializer};

use crate::host::{Context, NodeId};
use crate::rules::Stamp;

/// Another module may use the same message type.
const MAGIC: &[u8] = b"\xffrl1";

#[derive(Serialize, Deserialize)]
pub enum Message<'a> {
    Status(Status),
    /// Asks for the whole book.
    Want,
    Book(#[serde(serialize_with = "in_one_piece")] &'a [u8]),
    Change {
        after: Stamp,
        #[serde(serialize_with = "in_one_piece")]
        frame: &'a [u8],
    },
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Status {
    pub stamp: Stamp,
    pub owns_key: bool,
    /// The sender owns the key, and no acknowledged edit is missing from its book.
    pub vouches: bool,
    pub turn: Turn,
}

/// Both hold the asker's own clock, so that it knows how fresh an answer is.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Turn {
    Question(u64),
    Answer(u64),
}

impl<'a> Message<'a> {
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        postcard::from_bytes(bytes.strip_prefix(MAGIC)?).ok()
    }

    /// To one node, or to all.
    pub fn send(&self, context: Context, to: Option<NodeId>) {
        let bytes = postcard::to_extend(self, MAGIC.to_vec()).expect("a vector takes any message");
        context.send(to, &bytes);
    }
}

/// Serde would write a slice byte by byte.
fn in_one_piece<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}
