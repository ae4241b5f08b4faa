//! A report as one JSON object on one line.

use serde::Serialize;

use crate::model::{Answer, Blind, Report};

const SCHEMA: u32 = 1;

#[derive(Serialize)]
struct Object<'a, B> {
    schema: u32,
    command: &'a str,
    ok: Answer,
    verdict: &'a str,
    summary: &'a str,
    notes: &'a [String],
    fix: Option<&'a str>,
    blind: &'a [Blind],
    #[serde(flatten)]
    body: &'a B,
}

pub fn render<B: Serialize>(command: &str, report: &Report<B>) -> Vec<u8> {
    let Report { verdict, summary, notes, fix, blind, body } = report;
    let (ok, verdict, fix) = (verdict.answer(), verdict.word(), fix.as_deref());
    let object = Object { schema: SCHEMA, command, ok, verdict, summary, notes, fix, blind, body };
    let mut line = serde_json::to_vec(&object).expect("a report has only string keys");
    line.push(b'\n');
    line
}
