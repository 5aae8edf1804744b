//! Runs the command, and reads its JSON.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub fn conform(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gridloom"));
    command.arg("conform").args(arguments);
    command.env_remove("GRIDLOOM_DEVICE").env_remove("GRIDLOOM_LIMITS");
    command
}

/// The command, with only this driver of `scripts/install-drivers` in sight.
pub fn on(driver: &str, arguments: &[&str]) -> Command {
    let usual = || env::home_dir().unwrap().join(".cache/gridloom-drivers");
    let root = env::var_os("GRIDLOOM_DRIVERS").map_or_else(usual, PathBuf::from);
    let vendors = root.join("vendors").join(driver);
    assert!(Path::is_dir(&vendors), "{} is missing", vendors.display());
    let mut command = conform(arguments);
    command.env("OCL_ICD_VENDORS", vendors).env("RUSTICL_ENABLE", "llvmpipe");
    // Looking for races makes Oclgrind several times slower.
    command.env_remove("OCLGRIND_DATA_RACES");
    command
}

pub struct Results(pub Value);

impl Results {
    pub fn of(command: &mut Command) -> Self {
        let output = command.arg("--json").output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        let results = Self(serde_json::from_slice(&output.stdout).expect(&errors));
        assert_eq!(output.status.code(), Some((!results.bad().is_empty()).into()), "{errors}");
        results
    }

    pub fn checks(&self) -> &[Value] {
        self.0["checks"].as_array().unwrap()
    }

    pub fn check(&self, name: &str) -> &Value {
        self.checks().iter().find(|check| check["name"] == name).expect(name)
    }

    pub fn count(&self, outcome: &str) -> usize {
        self.checks().iter().filter(|check| check["outcome"] == outcome).count()
    }

    /// The checks that neither passed nor were skipped, each as its outcome and its name.
    pub fn bad(&self) -> Vec<String> {
        let title = |check: &Value| ["outcome", "name"].map(|key| text(&check[key])).join(" ");
        let is_bad = |check: &&Value| !["pass", "skip"].contains(&text(&check["outcome"]).as_str());
        self.checks().iter().filter(is_bad).map(title).collect()
    }
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap().into()
}
