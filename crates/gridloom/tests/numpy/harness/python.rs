//! The one Python process, which runs `oracle.py`.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{LazyLock, Mutex};

use serde_json::Value as Json;

struct Pipes(ChildStdin, BufReader<ChildStdout>);

static ORACLE: LazyLock<io::Result<Mutex<Pipes>>> = LazyLock::new(|| {
    let mut command = Command::new("python3");
    command
        .args(["-c", include_str!("oracle.py"), crate::REFERENCES])
        .env("OPENBLAS_NUM_THREADS", "1");
    // It ends when this process does, which closes its input.
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (input, output) = child.stdin.zip(child.stdout).expect("both are piped");
    let mut pipes = Pipes(input, BufReader::new(output));
    pipes.answer()?;
    Ok(Mutex::new(pipes))
});

impl Pipes {
    fn answer(&mut self) -> io::Result<Option<String>> {
        let mut line = String::new();
        match self.1.read_line(&mut line)? {
            0 => Err(io::Error::other("python3 stopped")),
            _ => Ok(serde_json::from_str(&line)?),
        }
    }
}

fn oracle() -> &'static Mutex<Pipes> {
    ORACLE.as_ref().unwrap_or_else(|error| {
        panic!("this test needs python3 with the packages that it names: {error}")
    })
}

/// Fails the test unless NumPy and SciPy are there.
pub fn expect_numpy() {
    oracle();
}

/// Gives what is wrong, if anything.
pub fn ask(request: &Json, bytes: &[u8]) -> Option<String> {
    let mut pipes = oracle().lock().unwrap();
    let message = [format!("{request}\n").as_bytes(), bytes].concat();
    let answer = pipes.0.write_all(&message).and_then(|()| pipes.answer());
    answer.unwrap_or_else(|error| Some(error.to_string()))
}

/// Runs Python statements, with `folder` set to the path given.
#[track_caller]
pub fn run_in(folder: &std::path::Path, script: &str) {
    let variables = serde_json::json!({ "folder": serde_json::json!(folder).to_string() });
    if let Some(failure) =
        ask(&serde_json::json!({ "script": script, "variables": variables, "arrays": [] }), &[])
    {
        panic!("{failure}");
    }
}
