//! Every check, on each test driver. A check that starts to fail fails the test, and so does a
//! known failure that starts to pass.

use std::collections::{BTreeMap, BTreeSet};

use crate::command::{Results, on};

/// Drivers, an outcome and checks on each line, where `{a,b}` stands for both.
const KNOWN: &str = include_str!("known_failures.txt");

/// Writes out each `{a,b}` in a name.
fn expand(name: &str) -> Vec<String> {
    let Some((start, rest)) = name.split_once('{') else { return vec![name.into()] };
    let (choices, end) = rest.split_once('}').unwrap();
    choices.split(',').flat_map(|choice| expand(&format!("{start}{choice}{end}"))).collect()
}

/// Each check that is listed for this run, with its outcome.
fn known_for(run: &str) -> impl Iterator<Item = (String, &str)> {
    let rows = KNOWN.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let rows = rows.map(|row| <[_; 3]>::try_from(Vec::from_iter(row.split_whitespace())).unwrap());
    rows.filter(move |[runs, ..]| runs.split(',').any(|listed| listed == run))
        .flat_map(|[_, outcome, names]| expand(names).into_iter().map(move |name| (name, outcome)))
}

/// Expects the known failures and this many skips, so that no check drops out unnoticed. `run` is
/// a driver, or `driver@N` for PoCL with groups of up to N items, whose own rows come on top.
fn matches_the_table(run: &str, skips: usize) {
    let (driver, limit) = run.split_once('@').map_or((run, None), |(name, n)| (name, Some(n)));
    let mut command = on(driver, &["--timeout", "600"]);
    let results = Results::of(command.envs(limit.map(|limit| ("POCL_MAX_WORK_GROUP_SIZE", limit))));
    let bad = BTreeSet::from_iter(results.bad());

    let mut known: BTreeMap<_, _> = known_for(driver).chain(known_for(run)).collect();
    known.retain(|name, _| results.check(name)["reason"] != "the device's groups have one item");
    let known = known.iter().map(|(name, outcome)| format!("{outcome} {name}")).collect();

    let details = |title: &String| results.check(title.split_once(' ').unwrap().1).to_string();
    let new: Vec<_> = bad.difference(&known).map(details).collect();
    assert!(new.is_empty(), "these failures are new: {new:#?}");
    assert_eq!(Vec::from_iter(known.difference(&bad)), [""; 0], "these no longer fail");
    assert_eq!(results.count("skip"), skips);
}

macro_rules! runs {
    ($($name:ident: $run:literal, $skips:literal;)*) => {$(
        #[test]
        #[ignore = "needs the test drivers"]
        fn $name() {
            matches_the_table($run, $skips);
        }
    )*};
}

runs! {
    intel: "intel", 20;
    oclgrind: "oclgrind", 248;
    pocl3: "pocl3", 114;
    pocl6: "pocl6", 96;
    pocl7: "pocl7", 35;
    pocl7_with_groups_of_1: "pocl7@1", 42;
    pocl7_with_groups_of_12: "pocl7@12", 35;
    pocl7_with_groups_of_768: "pocl7@768", 35;
    rusticl: "rusticl", 264;
}
