//! What the compiler says about code that cannot run on a device.
//!
//! Each case is compiled against the library that cargo has just built, and its errors are compared
//! with the `.stderr` file beside it. Set `GRIDLOOM_TEST_OVERWRITE=1` to accept new messages.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

#[test]
fn unsupported_expressions() {
    check("expressions");
}

#[test]
fn unsupported_items() {
    check("items");
}

#[test]
fn wrong_types() {
    check("types");
}

#[test]
fn ordinary_rust_that_devices_lack() {
    check("ordinary");
}

#[test]
fn names_that_mean_something_else_on_the_host() {
    check("hidden");
}

#[test]
fn calls_of_deref() {
    check("deref");
}

fn check(case: &str) {
    let source = Path::new("tests/compile_fail/cases").join(case).with_extension("rs");
    let (seen, snapshot) = (errors(&source), source.with_extension("stderr"));
    if env::var_os("GRIDLOOM_TEST_OVERWRITE").is_some() {
        fs::write(&snapshot, &seen).unwrap();
    }
    let expected = fs::read_to_string(&snapshot).unwrap();
    // The margin widens with the line numbers of any library code that is quoted.
    let is_same = seen.lines().map(str::trim).eq(expected.lines().map(str::trim));
    assert!(is_same, "the errors differ from {}:\n\n{seen}", snapshot.display());
}

/// The compiler's errors, without its closing summary or its quotations from the library.
fn errors(source: &Path) -> String {
    let (library, scratch) = (library(), tempfile::tempdir().unwrap());
    let output = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args(["--edition=2024", "--emit=metadata", "--allow=warnings", "--color=never"])
        .arg("--diagnostic-width=140")
        .arg(format!("--extern=gridloom={}", library.display()))
        .arg(format!("-Ldependency={}", library.parent().unwrap().display()))
        .arg(format!("--out-dir={}", scratch.path().display()))
        .arg(source)
        .output()
        .expect("rustc runs");
    let text = String::from_utf8_lossy(&output.stderr).replace('\\', "/");
    let errors = text.split("\n\n").take_while(|error| !error.starts_with("error: aborting"));
    let quotations = [
        "\nnote: required by a bound",
        "\nnote: function defined",
        "\nnote: method defined",
        "\nnote: the trait `",
        "\nhelp: the trait `Propagates",
    ];
    let trimmed = errors.map(|error| {
        &error
            [..quotations.iter().filter_map(|start| error.find(start)).min().unwrap_or(error.len())]
    });
    trimmed.collect::<Vec<_>>().join("\n\n") + "\n"
}

/// There is a build for each set of features, and the newest is of the current source.
fn library() -> PathBuf {
    let this_test = env::current_exe().unwrap();
    let files = this_test.parent().unwrap().read_dir().unwrap().map(|entry| entry.unwrap().path());
    let builds = files.filter(|path| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.starts_with("libgridloom-") && name.ends_with(".rlib")
    });
    builds
        .max_by_key(|path| path.metadata().and_then(|file| file.modified()).unwrap())
        .expect("the library is built beside its tests")
}
