//! The results as JUnit XML: a suite for each family, and a case for each check.

use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::finding::Verdict;
use super::report::{Checked, Report, count, printable};

pub fn write(report: &Report, out: impl Write) -> io::Result<()> {
    let mut xml = Writer::new_with_indent(out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let title = format!("{}: {}", report.subject.platform, report.subject.name);
    write_group(&mut xml, "testsuites", &title, &report.checks, |xml| {
        report.families().try_for_each(|(family, checks)| {
            write_group(xml, "testsuite", family, checks, |xml| {
                checks.iter().try_for_each(|check| write_case(xml, check))
            })
        })
    })?;
    writeln!(xml.get_mut())?;
    xml.get_mut().flush()
}

fn write_group<W: Write>(
    xml: &mut Writer<W>,
    tag: &str,
    name: &str,
    checks: &[Checked],
    content: impl FnOnce(&mut Writer<W>) -> io::Result<()>,
) -> io::Result<()> {
    let attributes = [
        ("name", printable(name)),
        ("tests", checks.len().to_string()),
        ("failures", count(checks, "fail").to_string()),
        ("errors", (count(checks, "crash") + count(checks, "timeout")).to_string()),
        ("skipped", count(checks, "skip").to_string()),
        ("time", format!("{:.3}", checks.iter().map(|check| check.seconds).sum::<f64>())),
    ];
    let attributes = attributes.iter().map(|(key, value)| (*key, value.as_str()));
    xml.create_element(tag).with_attributes(attributes).write_inner_content(content).map(drop)
}

fn write_case(xml: &mut Writer<impl Write>, check: &Checked) -> io::Result<()> {
    let remark = match &check.verdict {
        Verdict::Pass => None,
        Verdict::Fail { expected, seen } => {
            Some(("failure", format!("expected {expected}; seen {seen}")))
        }
        Verdict::Skip { reason } => Some(("skipped", reason.clone())),
        Verdict::Crash { reason } | Verdict::Timeout { reason } => Some(("error", reason.clone())),
    };
    let time = check.seconds.to_string();
    let attributes = [("classname", &*check.family), ("name", &check.name), ("time", &time)];
    xml.create_element("testcase").with_attributes(attributes).write_inner_content(|xml| {
        if let Some((tag, message)) = remark {
            let kind = check.verdict.is_bad().then(|| ("type", check.verdict.outcome()));
            xml.create_element(tag)
                .with_attribute(("message", printable(&message).as_str()))
                .with_attributes(kind)
                .write_text_content(BytesText::new(&check.rule))?;
        }
        if !check.log.is_empty() {
            let log = printable(&check.log);
            xml.create_element("system-out").write_text_content(BytesText::new(&log))?;
        }
        Ok(())
    })?;
    Ok(())
}
