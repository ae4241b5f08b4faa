//! A report for a tired reader: the verdict, the cause, the fix, and only then the evidence.

use std::borrow::Cow;
use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use super::Body;
use crate::model::{Answer, Blind, Report, Verdict, words};

pub fn render<B: Body>(report: &Report<B>, colored: bool, width: Option<u16>) -> String {
    let answer = report.verdict.answer();
    let style = match answer {
        _ if !colored => Style::new(),
        Answer::Yes => AnsiColor::Green.on_default().bold(),
        Answer::No => AnsiColor::Red.on_default().bold(),
        Answer::Unknown => AnsiColor::BrightWhite.on(AnsiColor::Red).bold(),
    };
    let heading = if report.verdict == Verdict::Usage { "error".to_owned() } else { report.verdict.heading() };
    let mut text = wrap(format!("{style}{heading}{style:#}: {}", escape(&report.summary)), width) + "\n";
    for line in causes(report) {
        // A fix is left whole, to be copied.
        _ = writeln!(text, "{}", wrap(escape(&line).into_owned(), width.filter(|_| !line.starts_with("fix: "))));
    }
    if report.body.raw().is_none() {
        for table in report.body.tables().iter().filter(|table| !table.is_empty()) {
            text.push('\n');
            table.render(&mut text, width);
        }
    }
    text
}

/// Breaks a line between words to fit a terminal, indenting all but its start.
pub(super) fn wrap(line: String, width: Option<u16>) -> String {
    let Some(width) = width else { return line };
    let options = textwrap::Options::new(width.into()).subsequent_indent("  ").break_words(false);
    textwrap::fill(&line, options.word_splitter(textwrap::WordSplitter::NoHyphenation))
}

/// The lines between the verdict and the tables.
pub(super) fn causes<B: Body>(report: &Report<B>) -> Vec<String> {
    let is_unknown = report.verdict.answer() == Answer::Unknown;
    let notes = report.notes.iter().cloned().chain(report.fix.iter().map(|fix| format!("fix: {fix}"))).collect();
    let gaps = gaps(&report.blind, if is_unknown { "" } else { "not seen: " });
    if is_unknown && B::GAPS_LEAD { [gaps, notes] } else { [notes, gaps] }.concat()
}

/// A line for each cause, however many things it hides, and then its fix.
fn gaps(blind: &[Blind], prefix: &str) -> Vec<String> {
    let mut causes: Vec<Vec<&Blind>> = Vec::new();
    for gap in blind {
        match causes.iter_mut().find(|cause| (&cause[0].why, &cause[0].fix) == (&gap.why, &gap.fix)) {
            Some(cause) => cause.push(gap),
            None => causes.push(vec![gap]),
        }
    }
    let lines = |cause: Vec<&Blind>| {
        let line = format!("{prefix}{}: {}", words::list(cause.iter().map(|gap| &gap.what)), cause[0].why);
        [line].into_iter().chain(cause[0].fix.as_ref().map(|fix| format!("fix: {fix}")))
    };
    causes.into_iter().flat_map(lines).collect()
}

/// Makes visible whatever could forge a line, move the cursor or reverse the text.
pub fn escape(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_unsafe(c) { escaped.extend(c.escape_default()) } else { escaped.push(c) }
    }
    Cow::Owned(escaped)
}
