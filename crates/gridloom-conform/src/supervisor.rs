//! Runs checks in a worker process, and outlives whatever the driver does to it.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, thread};

use super::checks::Check;
use super::finding::Verdict;
use super::report::Checked;
use super::worker::{MARK, Reply, Subject};

/// How much of the driver's output is kept for one check.
const LOG_BYTES: usize = 16 << 10;

/// Starting a driver is slow, so one worker serves until it dies or hangs.
pub struct Supervisor {
    subject: Subject,
    limit: Duration,
    worker: Option<Worker>,
}

impl Supervisor {
    pub fn start(device: Option<&str>, limit: Duration) -> Result<Self, String> {
        let (worker, subject) = Worker::start(device, limit)?;
        Ok(Self { subject, limit, worker: Some(worker) })
    }

    pub fn subject(&self) -> &Subject {
        &self.subject
    }

    pub fn run(&mut self, check: &Check) -> Checked {
        let started = Instant::now();
        let had_history = self.worker.as_ref().is_some_and(|worker| worker.has_history);
        let (mut verdict, mut log) = self.attempt(check);
        // The cause of a death may be damage from an earlier check, so this one gets a fair trial.
        if had_history && let Verdict::Crash { reason } | Verdict::Timeout { reason } = &mut verdict
        {
            match self.attempt(check) {
                alone if alone.0.is_bad() => (verdict, log) = alone,
                _ => *reason += ", but only after earlier checks: alone, it passed",
            }
        }
        if matches!(verdict, Verdict::Pass) && !log.contains(check.prints) {
            let expected = format!("the output {:?}", check.prints);
            verdict = Verdict::Fail { expected, seen: format!("{log:?}") };
        }
        Checked {
            name: check.name.clone(),
            family: check.family().into(),
            rule: check.rule.clone(),
            verdict,
            seconds: started.elapsed().as_millis() as f64 / 1e3,
            log,
        }
    }

    fn attempt(&mut self, check: &Check) -> (Verdict, String) {
        let restart = || Worker::start(Some(&self.subject.device), self.limit).map(|new| new.0);
        let mut worker = match self.worker.take().map_or_else(restart, Ok) {
            Ok(worker) => worker,
            Err(reason) => return (Verdict::Crash { reason }, String::new()),
        };
        worker.request(&check.name);
        let (reply, log) = worker.listen(self.limit);
        let verdict = match reply {
            Ok(Reply::Checked(verdict)) => {
                self.worker = Some(worker);
                verdict
            }
            Ok(_) => Verdict::Crash { reason: "the process answered out of turn".into() },
            Err(Silence::Died(reason)) => Verdict::Crash { reason },
            Err(Silence::Hung(reason)) => Verdict::Timeout { reason },
        };
        (verdict, log)
    }
}

struct Worker {
    process: Child,
    /// Its standard output and standard error, which share a pipe to keep their order.
    lines: Receiver<String>,
    has_history: bool,
}

/// Why no reply came, with a sentence that says so.
enum Silence {
    Died(String),
    Hung(String),
}

impl Worker {
    fn start(device: Option<&str>, limit: Duration) -> Result<(Self, Subject), String> {
        let mut worker =
            Self::spawn(device).map_err(|error| format!("cannot start a process: {error}"))?;
        match worker.listen(limit) {
            (Ok(Reply::Opened(subject)), _) => Ok((worker, subject)),
            (Ok(Reply::CannotOpen(reason)), _) => Err(reason),
            (Ok(Reply::Checked(_)), _) => Err("the process answered out of turn".into()),
            (Err(Silence::Died(reason) | Silence::Hung(reason)), log) => {
                Err(format!("the driver did not start: {reason}\n{log}").trim_end().into())
            }
        }
    }

    fn spawn(device: Option<&str>) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        let process = Command::new(env::current_exe()?)
            .args(["conform", "--worker"])
            .args(device.map(|name| format!("--device={name}")))
            .stdin(Stdio::piped())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()?;
        let (sender, lines) = mpsc::sync_channel(64);
        thread::spawn(move || {
            let mut lines = BufReader::new(reader).split(b'\n').map_while(Result::ok);
            lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into_owned()))
        });
        Ok(Self { process, lines, has_history: false })
    }

    fn request(&mut self, check: &str) {
        self.has_history = true;
        // If it has died, listening will tell.
        self.process.stdin.as_mut().map(|input| writeln!(input, "{check}"));
    }

    /// The next reply, and what the driver printed before it.
    fn listen(&mut self, limit: Duration) -> (Result<Reply, Silence>, String) {
        let (started, mut log) = (Instant::now(), String::new());
        let reply = loop {
            let left = limit.checked_sub(started.elapsed()).ok_or(RecvTimeoutError::Timeout);
            let line = match left.and_then(|left| self.lines.recv_timeout(left)) {
                Ok(line) => line,
                Err(RecvTimeoutError::Timeout) => {
                    break Err(Silence::Hung(format!("no answer in {} s", limit.as_secs())));
                }
                Err(RecvTimeoutError::Disconnected) => {
                    break Err(Silence::Died(format!("the process ended with {}", self.end())));
                }
            };
            match line.strip_prefix(MARK).map(serde_json::from_str) {
                Some(Ok(reply)) => break Ok(reply),
                _ if log.len() < LOG_BYTES => log += &format!("{}\n", line.trim_end()),
                _ => {}
            }
        };
        log.truncate(log.floor_char_boundary(LOG_BYTES));
        (reply, log.trim().into())
    }

    /// Kills it, which spares it the driver's exit handlers, and gives its status.
    fn end(&mut self) -> String {
        self.process.kill().ok();
        self.process.wait().map_or_else(|error| error.to_string(), |status| status.to_string())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.end();
    }
}
