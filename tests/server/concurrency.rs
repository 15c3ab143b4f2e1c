//! Many connections on one key.

use std::sync::Barrier;
use std::thread;

use harness::{Client, Server};

/// Rules that admit 200 units and give none back while a test runs.
pub const NO_REFILL: [&str; 4] = [
    "fixed 200 1d",
    "sliding 200 1d",
    "token 200 1/d",
    "leaky 200 1/d",
];

/// Runs `work` on 50 numbered connections at once.
pub fn race<T: Send>(server: &Server, work: impl Fn(&mut Client, usize) -> T + Sync) -> Vec<T> {
    let start = Barrier::new(50);
    thread::scope(|scope| {
        let racer = |number| {
            let (mut client, start, work) = (server.client(), &start, &work);
            scope.spawn(move || {
                start.wait();
                work(&mut client, number)
            })
        };
        let racers: Vec<_> = (0..50).map(racer).collect();
        racers.into_iter().map(|one| one.join().unwrap()).collect()
    })
}

#[test]
fn fifty_connections_admit_exactly_the_limit() {
    let server = Server::start();
    let single = NO_REFILL.map(|rule| format!("RL.{}", rule.replacen(' ', " k ", 1)));
    let composed = [
        "RL.TAKE k 'fixed 200 1d' 1 other 'token 300 1/d' 1",
        "RL.TAKEUPTO k 'sliding 200 1d' 7",
        "RL.TAKEALL k 'token 300 1/d and fixed 200 1d' 1",
        "RL.BEGIN ticket:# FOR 1d k 'concurrent 200' 1",
    ];
    for line in single.iter().map(String::as_str).chain(composed) {
        server.client().expect("FLUSHALL", "OK");
        let admitted = race(&server, |client, racer| {
            let call = |turn| client.integers(&line.replace('#', &format!("{racer}:{turn}")))[0];
            (0..20).map(call).sum::<i64>()
        });
        assert_eq!(admitted.iter().sum::<i64>(), 200, "{line}");
    }
}
