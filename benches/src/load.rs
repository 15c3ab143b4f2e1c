//! A load generator that costs less than the server does, so that the server is the busy side.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

const CONNECTIONS: usize = 16;

/// Sends prepared calls round and round, with one batch in flight on each connection.
pub struct Load {
    connections: Vec<TcpStream>,
    batches: Vec<Vec<u8>>,
    next: usize,
    pipeline: usize,
    lines_per_reply: usize,
}

#[derive(Default)]
pub struct Run {
    pub calls: u64,
    /// One for each batch.
    pub round_trips: Vec<Duration>,
}

impl Load {
    /// Every call's reply has `lines_per_reply` lines.
    pub fn new(port: u16, calls: &[Vec<u8>], pipeline: usize, lines_per_reply: usize) -> Self {
        let connect = |_| {
            let stream = TcpStream::connect(("127.0.0.1", port)).expect("a connection");
            stream.set_nodelay(true).expect("a socket option");
            let patience = Some(Duration::from_secs(20));
            stream.set_read_timeout(patience).expect("a socket option");
            stream
        };
        let mut calls_again = calls.iter().cycle();
        let batch = |_| {
            calls_again
                .by_ref()
                .take(pipeline)
                .flatten()
                .copied()
                .collect()
        };
        Self {
            connections: (0..CONNECTIONS).map(connect).collect(),
            batches: (0..calls.len().div_ceil(pipeline)).map(batch).collect(),
            next: 0,
            pipeline,
            lines_per_reply,
        }
    }

    /// Sends every call once more.
    pub fn run_once(&mut self) -> Run {
        self.next = 0;
        self.run(Duration::ZERO)
    }

    /// Runs for `length`, and then on until every call has been sent at least once.
    pub fn run(&mut self, length: Duration) -> Run {
        let end = Instant::now() + length;
        let (mut run, mut buffer) = (Run::default(), vec![0; 1 << 16]);
        let mut sent = [None::<Instant>; CONNECTIONS];
        loop {
            for (connection, sent) in self.connections.iter_mut().zip(&mut sent) {
                if let Some(start) = sent.take() {
                    read_lines(
                        connection,
                        self.pipeline * self.lines_per_reply,
                        &mut buffer,
                    );
                    run.round_trips.push(start.elapsed());
                    run.calls += self.pipeline as u64;
                }
                if Instant::now() < end || self.next < self.batches.len() {
                    *sent = Some(Instant::now());
                    let batch = &self.batches[self.next % self.batches.len()];
                    connection.write_all(batch).expect("the server reads");
                    self.next += 1;
                }
            }
            if sent.iter().all(Option::is_none) {
                return run;
            }
        }
    }
}

fn read_lines(connection: &mut TcpStream, mut lines: usize, buffer: &mut [u8]) {
    while lines > 0 {
        let len = connection
            .read(buffer)
            .expect("replies of the usual length");
        assert!(len > 0, "the server closed the connection");
        lines -= buffer[..len].iter().filter(|&&byte| byte == b'\n').count();
    }
}
