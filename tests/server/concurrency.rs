//! Many connections on one key.

use std::sync::Barrier;
use std::thread;

use harness::Server;

/// Rules that admit 200 units and give none back while a test runs.
pub const NO_REFILL: [&str; 4] = [
    "fixed 200 1d",
    "sliding 200 1d",
    "token 200 1/d",
    "leaky 200 1/d",
];

#[test]
fn fifty_connections_admit_exactly_the_limit() {
    let server = Server::start();
    let single = NO_REFILL.map(|rule| format!("RL.{}", rule.replacen(' ', " k ", 1)));
    let composed = [
        "RL.TAKE k 'fixed 200 1d' 1 other 'token 300 1/d' 1",
        "RL.TAKEUPTO k 'sliding 200 1d' 7",
    ];
    for line in single.iter().map(String::as_str).chain(composed) {
        server.client().expect("FLUSHALL", "OK");
        let start = Barrier::new(50);
        let race = || {
            let mut client = server.client();
            start.wait();
            (0..20).map(|_| client.integers(line)[0]).sum::<i64>()
        };
        let admitted: i64 = thread::scope(|scope| {
            let racers: Vec<_> = (0..50).map(|_| scope.spawn(race)).collect();
            racers.into_iter().map(|racer| racer.join().unwrap()).sum()
        });
        assert_eq!(admitted, 200, "{line}");
    }
}
