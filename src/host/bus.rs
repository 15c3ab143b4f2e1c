//! The other nodes of a cluster, and messages to them.

use libc::{c_char, c_int};
use redis_module::raw;

use super::context::Context;

/// Modules whose names are not nine characters long all share one set of 256 message types.
pub(super) const MESSAGE_TYPE: u8 = 0xb5;

const ID_LEN: usize = raw::REDISMODULE_NODE_ID_LEN as usize;

/// Ends in a zero, which Redis 7.0 looks for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct NodeId([u8; ID_LEN + 1]);

pub struct Node {
    pub id: NodeId,
    pub is_primary: bool,
    /// This node has not heard from it for `cluster-node-timeout`.
    pub is_unreachable: bool,
    /// Most primaries agree that it is unreachable.
    pub has_failed: bool,
}

impl NodeId {
    /// # Safety
    /// `id` points to a node's id.
    pub(super) unsafe fn copy(id: *const c_char) -> Self {
        let mut bytes = [0; ID_LEN + 1];
        // SAFETY: an id has this many bytes.
        bytes[..ID_LEN].copy_from_slice(unsafe { std::slice::from_raw_parts(id.cast(), ID_LEN) });
        Self(bytes)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0[..ID_LEN]
    }
}

impl Context<'_> {
    /// Sends to one node, or to all. A node that has no link at the moment gets nothing.
    pub fn send(self, to: Option<NodeId>, message: &[u8]) {
        let target = to.as_ref().map_or(std::ptr::null(), |id| id.0.as_ptr());
        let len = u32::try_from(message.len()).expect("a message is shorter than 4 GiB");
        let (ctx, message) = (self.raw(), message.as_ptr().cast());
        // SAFETY: the context is live, and the server copies the message.
        unsafe {
            api!(RedisModule_SendClusterMessage)(ctx, target.cast(), MESSAGE_TYPE, message, len)
        };
    }

    /// Only in a cluster.
    pub fn own_id(self) -> NodeId {
        assert!(self.is_cluster());
        // SAFETY: in a cluster, the result is an id.
        unsafe { NodeId::copy(api!(RedisModule_GetMyClusterID)()) }
    }

    /// Whether this node knows of no other.
    pub fn is_alone(self) -> bool {
        // SAFETY: the function takes nothing.
        unsafe { api!(RedisModule_GetClusterSize)() <= 1 }
    }

    pub fn other_nodes(self) -> Vec<Node> {
        let mut count = 0;
        // SAFETY: the list holds `count` ids, which are copied before it is freed.
        let ids: Vec<_> = unsafe {
            let list = api!(RedisModule_GetClusterNodesList)(self.raw(), &mut count);
            let ids = (0..count).map(|at| NodeId::copy(*list.add(at))).collect();
            api!(RedisModule_FreeClusterNodesList)(list);
            ids
        };
        ids.into_iter()
            .filter_map(|id| self.other_node(id))
            .collect()
    }

    fn other_node(self, id: NodeId) -> Option<Node> {
        use std::ptr::null_mut;
        let (mut flags, name): (c_int, _) = (0, id.0.as_ptr().cast());
        // SAFETY: the context is live, and the server skips the outputs that are null.
        unsafe {
            let info = api!(RedisModule_GetClusterNodeInfo);
            info(
                self.raw(),
                name,
                null_mut(),
                null_mut(),
                null_mut(),
                &mut flags,
            )
        };
        let has = |flag: u32| flags & flag as c_int != 0;
        (!has(raw::REDISMODULE_NODE_MYSELF)).then_some(Node {
            id,
            is_primary: has(raw::REDISMODULE_NODE_MASTER),
            is_unreachable: has(raw::REDISMODULE_NODE_PFAIL | raw::REDISMODULE_NODE_FAIL),
            has_failed: has(raw::REDISMODULE_NODE_FAIL),
        })
    }
}
