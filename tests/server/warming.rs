//! `WARMUP` under full load.

use harness::Server;

#[test]
fn a_cold_key_stays_cold_when_its_warm_up_is_corrected() {
    let (_server, mut client, clock) = Server::on_stopped_clock();
    client.expect("RL.TOKEN k 90 90 WARMUP 10h", "1 30 29 ...");
    client.expect("RL.TOKEN k 90 90 WARMUP 10s COST 29", "1 30 0 ...");
    clock.step(1000);
    client.expect("RL.TOKEN k 90 90 WARMUP 10s", "1 36 ...");
}

#[test]
fn admissions_rise_from_a_third_to_the_whole_and_fall_back_after_a_rest() {
    let (_server, mut client, clock) = Server::on_stopped_clock();
    for algorithm in ["token", "leaky"] {
        let take = format!("RL.TAKEUPTO {algorithm} '{algorithm} 6 100/s warmup 10s' 100");
        let mut second = || {
            let tick = |_| {
                clock.step(10);
                client.integers(&take)[0]
            };
            (0..100).map(tick).sum::<i64>()
        };
        let seconds: Vec<_> = (0..12).map(|_| second()).collect();
        let rises = seconds[..11].is_sorted_by(|one, next| one < next);
        assert!(rises && (33..=40).contains(&seconds[0]), "{seconds:?}");
        assert_eq!(seconds[11], 100);
        clock.step(10_000);
        assert_eq!(second(), seconds[0]);
    }
}
