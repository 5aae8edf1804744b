//! Commands summed by name and source line, the costliest first.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use super::command::ProfiledCommand;

#[derive(Default)]
struct Totals {
    calls: u32,
    time: Duration,
    bytes: Option<usize>,
}

pub(super) fn write(f: &mut fmt::Formatter<'_>, commands: &[ProfiledCommand]) -> fmt::Result {
    let mut rows = BTreeMap::<_, Totals>::new();
    for command in commands {
        let totals = rows.entry((command.name(), command.location())).or_default();
        totals.calls += 1;
        totals.time += command.duration();
        totals.bytes = command.bytes().map(|bytes| bytes + totals.bytes.unwrap_or(0));
    }
    let mut rows = Vec::from_iter(rows);
    rows.sort_by_key(|(_, totals)| Reverse(totals.time));

    let all: Duration = commands.iter().map(ProfiledCommand::duration).sum();
    let width = rows.iter().map(|((name, _), _)| name.chars().count()).fold(7, usize::max);
    let mut line = |[name, calls, total, mean, share, bytes, at]: [&str; 7]| {
        writeln!(f, "{name:width$} {calls:>7} {total:>9} {mean:>9} {share:>6} {bytes:>12}  {at}")
    };
    line(["command", "calls", "total", "mean", "share", "bytes", "at"])?;
    for ((name, at), Totals { calls, time, bytes }) in rows {
        let share = if all.is_zero() { 0.0 } else { 100.0 * time.div_duration_f64(all) };
        line([
            name,
            &calls.to_string(),
            &format!("{time:.1?}"),
            &format!("{:.1?}", time / calls),
            &format!("{share:.1}%"),
            &bytes.map_or("-".into(), |bytes| bytes.to_string()),
            &at.to_string(),
        ])?;
    }
    Ok(())
}
