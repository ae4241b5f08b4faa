//! A report in Prometheus's text exposition format.

use std::fmt::Write;

use super::metric::{self, Gauge};
use super::{Body, text};
use crate::model::{Answer, Report};
use crate::sys::clock;

const ANSWER: Gauge = Gauge::new("answer", "1 for the answer that was given: yes, no or unknown.");
const BLIND: Gauge = Gauge::new("blind_spots", "How many things could not be seen.");
const CHECKED: Gauge = Gauge::new("check_timestamp_seconds", "When the question was asked.");

pub fn render<B: Body>(command: &str, report: &Report<B>) -> String {
    let answers = [(Answer::Yes, "yes"), (Answer::No, "no"), (Answer::Unknown, "unknown")];
    let mut metrics = report.body.metrics();
    metrics.extend(answers.map(|(it, word)| ANSWER.says((it == report.verdict.answer()).into()).of("answer", word)));
    metrics.extend([BLIND.is(report.blind.len() as f64), CHECKED.is(clock::wall().as_second() as f64)]);
    metrics.retain(|metric| metric.value.is_some());

    let mut text = format!("# {}: {}\n", report.verdict.heading(), text::escape(&report.summary));
    for family in metric::arrange(metrics).chunk_by(|a, b| a.gauge == b.gauge) {
        let Gauge { name, help } = family[0].gauge;
        _ = writeln!(text, "# HELP fleet_{name} {help}\n# TYPE fleet_{name} gauge");
        for metric in family {
            let labels: String =
                metric.labels.iter().map(|(label, it)| format!(",{label}=\"{}\"", escape(it))).collect();
            _ = writeln!(text, "fleet_{name}{{command=\"{command}\"{labels}}} {}", metric.value.unwrap_or(f64::NAN));
        }
    }
    text
}

fn escape(value: &str) -> String {
    value.replace('\\', r"\\").replace('"', r#"\""#).replace('\n', r"\n")
}
