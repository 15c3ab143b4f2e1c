//! A server process that ends when its test does.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use tempfile::TempDir;

use crate::{Client, Clock, command, eventually, module, program};

#[derive(Clone, Default)]
pub struct Setup {
    config: String,
    wrapper: Vec<String>,
    clock: Option<Clock>,
}

pub struct Server {
    pub port: u16,
    process: Child,
    folder: TempDir,
    clock: Option<Clock>,
}

impl Setup {
    pub fn without_module() -> Self {
        Self::default()
    }

    pub fn with_module() -> Self {
        Self::default().config(&format!("loadmodule {:?}", module()))
    }

    /// Adds lines to the server's configuration file.
    pub fn config(mut self, lines: &str) -> Self {
        self.config += &format!("{lines}\n");
        self
    }

    /// Runs the server under another program, such as a profiler.
    pub fn under(mut self, wrapper: &[&str]) -> Self {
        self.wrapper = wrapper.iter().map(|&word| word.into()).collect();
        self
    }

    pub fn clock(mut self, clock: &Clock) -> Self {
        self.clock = Some(clock.clone());
        self
    }

    pub fn cluster(self) -> Self {
        self.config(&format!(
            "cluster-enabled yes\ncluster-port {}",
            free_port()
        ))
    }

    /// A Sentinel that watches `primary` under the name `limits`, and acts alone.
    pub fn sentinel_of(primary: &Server) -> Self {
        let port = primary.port;
        Self::default().config(&format!(
            "sentinel monitor limits 127.0.0.1 {port} 1\n\
             sentinel down-after-milliseconds limits 1000\nsentinel failover-timeout limits 5000"
        ))
    }

    #[track_caller]
    pub fn start(self) -> Server {
        self.try_start()
            .unwrap_or_else(|log| panic!("the server did not start:\n{log}"))
    }

    /// The error is the server's log.
    pub fn try_start(self) -> Result<Server, String> {
        let (folder, port) = (TempDir::new().expect("a temporary folder"), free_port());
        self.write_config(folder.path(), port);
        let process = spawn(folder.path(), self.clock.as_ref(), &self.wrapper);
        let mut server = Server {
            port,
            process,
            folder,
            clock: self.clock,
        };
        server.wait_until_ready().map(|()| server)
    }

    fn write_config(&self, folder: &Path, port: u16) {
        let base = "bind 127.0.0.1\nsave \"\"\nenable-module-command yes\nenable-debug-command yes\n\
                    repl-diskless-sync-delay 0";
        let written = fs::write(
            folder.join("redis.conf"),
            format!("port {port}\n{base}\n{}", self.config),
        );
        written.expect("the configuration file");
    }
}

impl Server {
    pub fn start() -> Self {
        Setup::with_module().start()
    }

    /// A server with the module on a stopped clock, and a connection to it.
    pub fn on_stopped_clock() -> (Self, Client, Clock) {
        let clock = Clock::stopped();
        let server = Setup::with_module().clock(&clock).start();
        let client = server.client();
        (server, client, clock)
    }

    #[track_caller]
    pub fn client(&self) -> Client {
        Client::connect(self.port, "").expect("the server accepts connections")
    }

    /// `redis-cli` or `redis-benchmark`, pointed at this server.
    pub fn tool(&self, name: &str) -> Command {
        let mut tool = Command::new(program(name));
        tool.args(["-h", "127.0.0.1", "-p", &self.port.to_string()]);
        tool
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    pub fn log(&self) -> String {
        let log = fs::read(self.folder.path().join("log")).unwrap_or_default();
        String::from_utf8_lossy(&log).into()
    }

    /// Sends a signal such as `STOP` or `CONT`.
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.pid());
        let sent = Command::new("sh").args(["-c", &kill]).status();
        assert!(sent.is_ok_and(|status| status.success()), "{kill}");
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        // Either call fails only if the process is already gone.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }

    /// `SHUTDOWN` with the given arguments. Returns whether the server exited cleanly.
    pub fn shut_down(&mut self, arguments: &str) -> bool {
        let shutdown = command(&format!("SHUTDOWN {arguments}"));
        self.client().try_send(&shutdown).is_err()
            && self.process.wait().is_ok_and(|status| status.success())
    }

    /// Kills the server and starts it again on the same files, with a new setup if one is given.
    #[track_caller]
    pub fn restart(&mut self, setup: Option<Setup>) {
        self.kill();
        if let Some(setup) = setup {
            setup.write_config(self.folder.path(), self.port);
            self.clock = setup.clock;
        }
        self.process = spawn(self.folder.path(), self.clock.as_ref(), &[]);
        self.wait_until_ready()
            .unwrap_or_else(|log| panic!("the server did not restart:\n{log}"));
    }

    fn wait_until_ready(&mut self) -> Result<(), String> {
        let mut exited = false;
        eventually("the server is ready", || {
            exited = self.process.try_wait().is_ok_and(|status| status.is_some());
            let log = self.log();
            exited || log.contains("Ready to accept connections") || log.contains("+monitor")
        });
        if exited { Err(self.log()) } else { Ok(()) }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!("log of the server on port {}:\n{}", self.port, self.log());
        }
    }
}

fn spawn(folder: &Path, clock: Option<&Clock>, wrapper: &[String]) -> Child {
    let log = File::create(folder.join("log")).expect("the log file");
    let mut words = wrapper
        .iter()
        .map(Into::into)
        .chain([program("redis-server")]);
    let mut server = Command::new(words.next().expect("a program"));
    server.args(words);
    let config = folder.join("redis.conf");
    server.arg(&config).current_dir(folder);
    if fs::read_to_string(config).is_ok_and(|lines| lines.contains("\nsentinel monitor ")) {
        server.arg("--sentinel");
    }
    server
        .stderr(log.try_clone().expect("the log file"))
        .stdout(log);
    if let Some(clock) = clock {
        clock.install(&mut server);
    }
    server.spawn().expect("redis-server is installed")
}

/// Below the range that outgoing connections use, so that a port stays free across a restart.
fn free_port() -> u16 {
    static TRIED: AtomicU32 = AtomicU32::new(0);
    let next =
        || 12_000 + ((std::process::id() % 40 * 500 + TRIED.fetch_add(1, Relaxed)) % 20_000) as u16;
    let mut ports = std::iter::repeat_with(next).take(20_000);
    ports
        .find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok())
        .expect("a free port")
}
