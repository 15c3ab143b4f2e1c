//! A cluster of three primaries, and any nodes that a test adds.

use std::ops::Index;

use crate::{Server, Setup, eventually};

const SLOTS: [&str; 3] = ["0 5460", "5461 10922", "10923 16383"];

pub struct Cluster {
    pub nodes: Vec<Server>,
    setup: Setup,
}

impl Cluster {
    /// Each primary has a third of the slots, in order.
    pub fn start(setup: Setup) -> Self {
        let mut cluster = Self {
            nodes: Vec::new(),
            setup,
        };
        for (epoch, slots) in (1..).zip(SLOTS) {
            let node = cluster.setup.clone().cluster().start();
            let mut client = node.client();
            client.expect(&format!("CLUSTER ADDSLOTSRANGE {slots}"), "OK");
            client.expect(&format!("CLUSTER SET-CONFIG-EPOCH {epoch}"), "OK");
            cluster.meet(node);
        }
        cluster.wait_until_up();
        cluster
    }

    /// Adds a primary without slots, and returns its index.
    pub fn add_primary(&mut self) -> usize {
        self.meet(self.setup.clone().cluster().start());
        self.wait_until_up();
        self.nodes.len() - 1
    }

    /// Returns the replica's index.
    pub fn add_replica_of(&mut self, primary: usize) -> usize {
        let index = self.add_primary();
        let mut replica = self[index].client();
        replica.expect(&format!("CLUSTER REPLICATE {}", self.id(primary)), "OK");
        let line = format!("slave {}", self.id(primary));
        eventually("every node knows of the replica", || {
            replica.info::<String>("replication", "master_link_status") == "up"
                && self.all("CLUSTER NODES", |nodes| nodes.contains(&line))
        });
        index
    }

    pub fn id(&self, index: usize) -> String {
        self[index].client().run("CLUSTER MYID")
    }

    /// Whether every node's reply to `line` passes the test.
    pub fn all(&self, line: &str, test: impl Fn(&str) -> bool) -> bool {
        self.nodes.iter().all(|node| test(&node.client().run(line)))
    }

    pub fn wait_until_up(&self) {
        let is_complete = |nodes: &str| {
            let connected = nodes.lines().filter(|node| node.contains(" connected"));
            connected.count() == self.nodes.len() && !nodes.contains("handshake")
        };
        eventually("the cluster is up", || {
            self.all("CLUSTER NODES", is_complete)
                && self.all("CLUSTER INFO", |info| info.contains("cluster_state:ok"))
        });
    }

    /// Introduces a node to all the others, which is quicker than gossip, and does not wait.
    pub fn meet(&mut self, new: Server) {
        for node in &self.nodes {
            let bus = node.client().run("CONFIG GET cluster-port");
            let bus = bus.replace("cluster-port ", "");
            let meet = format!("CLUSTER MEET 127.0.0.1 {} {bus}", node.port);
            new.client().expect(&meet, "OK");
        }
        self.nodes.push(new);
    }
}

impl Index<usize> for Cluster {
    type Output = Server;

    fn index(&self, index: usize) -> &Server {
        &self.nodes[index]
    }
}
