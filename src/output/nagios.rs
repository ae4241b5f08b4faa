//! A report as a Nagios plugin's output: a state and one line, performance data, then the causes.

use super::metric::{self, Metric};
use super::{Body, text};
use crate::model::{Answer, Report};

/// The state's name, and the exit code that means it.
pub fn state(answer: Answer) -> (&'static str, u8) {
    match answer {
        Answer::Yes => ("OK", 0),
        Answer::No => ("CRITICAL", 2),
        Answer::Unknown => ("UNKNOWN", 3),
    }
}

pub fn render<B: Body>(command: &str, report: &Report<B>) -> String {
    // Whatever follows a bar, on any line, is read as performance data.
    let plain = |line: &str| text::escape(line).replace('|', "¦");
    let (state, _) = state(report.verdict.answer());
    let mut text =
        format!("FLEET {} {state} - {}: {}", command.to_uppercase(), report.verdict.heading(), plain(&report.summary));
    let data: Vec<String> = metric::arrange(report.body.metrics()).iter().map(datum).collect();
    text.extend((!data.is_empty()).then(|| format!(" | {}", data.join(" "))));
    text.extend(text::causes(report).iter().map(|line| format!("\n{}", plain(line))));
    text + "\n"
}

fn datum(Metric { gauge, labels, value }: &Metric) -> String {
    let label: Vec<&str> = labels.iter().map(|(_, value)| value.as_str()).chain([gauge.name]).collect();
    let label = text::escape(&label.join(" ")).replace(['\'', '=', '|'], "_");
    let units = [("_seconds", "s"), ("_bytes", "B")];
    let unit = units.iter().find(|(suffix, _)| gauge.name.ends_with(suffix)).map_or("", |(_, unit)| unit);
    format!(
        "'{label}'={}",
        value.map_or_else(|| "U".to_owned(), |value| format!("{}{unit}", (value * 1e6).round() / 1e6))
    )
}
