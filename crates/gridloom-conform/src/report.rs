//! The results, as text and as JSON.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::finding::Verdict;
use super::worker::Subject;

/// How much of a driver's output the text shows for one check.
const LOG_LINES: usize = 8;

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub subject: Subject,
    pub checks: Vec<Checked>,
}

#[derive(Serialize)]
pub struct Checked {
    pub name: String,
    #[serde(skip)]
    pub family: String,
    pub rule: String,
    #[serde(flatten)]
    pub verdict: Verdict,
    pub seconds: f64,
    /// What the driver printed meanwhile.
    pub log: String,
}

pub fn count(checks: &[Checked], outcome: &str) -> usize {
    checks.iter().filter(|check| check.verdict.outcome() == outcome).count()
}

/// A driver's text, less what would command a terminal or cannot be written in XML at all.
pub fn printable(text: &str) -> String {
    let is_unfit = |character: char| match character {
        '\n' | '\t' => false,
        '\u{fffe}' | '\u{ffff}' => true,
        other => other.is_control(),
    };
    text.replace(is_unfit, "\u{fffd}")
}

impl Report {
    pub fn families(&self) -> impl Iterator<Item = (&str, &[Checked])> {
        let families = self.checks.chunk_by(|one, next| one.family == next.family);
        families.map(|checks| (checks[0].family.as_str(), checks))
    }

    pub fn write_json(&self, out: &mut impl Write) -> io::Result<()> {
        serde_json::to_writer_pretty(&mut *out, self)?;
        writeln!(out)
    }

    pub fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        let Subject { device, name, platform, version, driver } = &self.subject;
        let heading = format!("{device}: {name}\n{platform}, {version}, driver {driver}");
        writeln!(out, "{}\n", printable(&heading))?;
        for check in self.checks.iter().filter(|check| check.verdict.is_bad()) {
            write_details(check, out)?;
        }
        self.write_skips(out)?;
        self.write_totals(out)
    }

    fn write_skips(&self, out: &mut impl Write) -> io::Result<()> {
        let mut skipped = BTreeMap::<_, Vec<_>>::new();
        for check in &self.checks {
            if let Verdict::Skip { reason } = &check.verdict {
                skipped.entry(reason).or_default().push(&check.name);
            }
        }
        for (reason, names) in &skipped {
            let others = names.len() - 1;
            let others = if others > 0 { format!(" and {others} more") } else { String::new() };
            writeln!(out, "skip {}{others}: {}", names[0], printable(reason))?;
        }
        if skipped.is_empty() { Ok(()) } else { writeln!(out) }
    }

    fn write_totals(&self, out: &mut impl Write) -> io::Result<()> {
        const HEADING: &str = "FAMILY";
        let width = self.families().map(|(family, _)| family.len()).fold(HEADING.len(), usize::max);
        let mut row = |title: &str, cell: &dyn Fn(&str) -> String| {
            let cells = Verdict::OUTCOMES.map(|it| format!("{:1$}", cell(it), it.len()));
            writeln!(out, "{title:width$}  {}", cells.join("  ").trim_end())
        };
        row(HEADING, &str::to_uppercase)?;
        for (family, checks) in self.families().chain([("all", &self.checks[..])]) {
            row(family, &|outcome| count(checks, outcome).to_string())?;
        }
        Ok(())
    }
}

fn write_details(check: &Checked, out: &mut impl Write) -> io::Result<()> {
    let mut details = vec![("rule", check.rule.as_str())];
    match &check.verdict {
        Verdict::Fail { expected, seen } => {
            details.extend([("expected", expected.as_str()), ("seen", seen)]);
        }
        Verdict::Crash { reason } | Verdict::Timeout { reason } => details.push(("seen", reason)),
        Verdict::Pass | Verdict::Skip { .. } => {}
    }
    details.extend(check.log.lines().take(LOG_LINES).map(|line| ("printed", line)));
    writeln!(out, "{} {}", check.verdict.outcome().to_uppercase(), check.name)?;
    for (label, text) in details {
        writeln!(out, "  {label:8}  {}", printable(text))?;
    }
    writeln!(out)
}
