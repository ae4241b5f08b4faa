//! Several checks as one answer.

use serde::Serialize;

use super::Checked;
use crate::check::finding::{Evidence, Finding, Item, Kind};
use crate::commands::Context;
use crate::commands::shared::{cell, yes_or_no};
use crate::model::{Answer, Blind, Report, Verdict, words};
use crate::output::{self, Column, Gauge, Metric, Table};

#[derive(Default, Serialize)]
pub struct Body {
    findings: Vec<Of<Finding>>,
    evidence: Evidence,
    #[serde(skip_serializing_if = "Option::is_none")]
    items: Option<Vec<Of<Item>>>,
}

/// Something from one watch, or from none.
#[derive(Serialize)]
pub struct Of<T> {
    #[serde(flatten)]
    pub it: T,
    watch: Option<String>,
}

pub(super) fn of(checks: Vec<Checked>, why: bool, cx: &Context) -> Report<Body> {
    let mut body = Body { items: why.then(Vec::new), ..Body::default() };
    let (mut gaps, mut harmless, mut notes, mut scopes) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for Checked { watch, outcome } in checks {
        let prefix = watch.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
        // These may quote the config.
        let shown = |gap: Blind| Blind {
            what: format!("{prefix}{}", gap.what),
            why: cx.shown_text(&gap.why),
            fix: gap.fix.map(|fix| cx.shown_text(&fix)),
            ..gap
        };
        let is_news =
            |gap: &Blind| outcome.gaps.iter().all(|said| !said.why.contains(&gap.what) && said.what != gap.what);
        harmless.extend(outcome.harmless.iter().filter(|gap| is_news(gap)).cloned().map(shown));
        gaps.extend(outcome.gaps.into_iter().map(shown));
        for note in outcome.notes {
            notes.extend((!notes.contains(&note)).then_some(note));
        }
        scopes.extend((!outcome.scope.is_empty()).then(|| format!("{prefix}{}", outcome.scope)));
        body.findings.extend(outcome.findings.into_iter().map(|it| Of { it, watch: watch.clone() }));
        if let Some(items) = &mut body.items {
            items.extend(outcome.items.into_iter().map(|it| Of { it, watch: watch.clone() }));
        }
        body.evidence.records += outcome.evidence.records;
        body.evidence.matched += outcome.evidence.matched;
        body.evidence.skipped += outcome.evidence.skipped;
    }

    let answer = Answer::from(body.findings.is_empty()).unless_any(&gaps);
    let summary = match answer {
        Answer::No => {
            let kinds = body.findings.chunk_by(|a, b| a.it.kind == b.it.kind);
            let phrase = |same: &[Of<Finding>]| {
                format!(
                    "{} {} {}",
                    words::list(same.iter().map(|found| &found.it.id)),
                    if same.len() == 1 { "is" } else { "are" },
                    same[0].it.kind.word()
                )
            };
            kinds.take(6).map(phrase).collect::<Vec<_>>().join("; ")
        }
        Answer::Unknown => "whether all work is moving".to_owned(),
        Answer::Yes => scopes.join("; "),
    };
    let Evidence { records, matched, skipped } = body.evidence;
    notes.extend(
        (records + skipped > 0).then(|| {
            format!("read {}: {matched} matched, {skipped} skipped", words::count(records as usize, "record"))
        }),
    );
    let fix = body.findings.iter().find_map(Of::fix).filter(|_| !why);
    Report { fix, ..Report::new(answer.verdict(Verdict::Clear, Verdict::Stalled), summary, body) }
        .notes(notes)
        .blind(gaps)
        .blind(harmless)
}

/// The findings, and the gaps that may hide more.
pub fn outcome(checks: Vec<Checked>, cx: &Context) -> (Vec<Of<Finding>>, Vec<Blind>) {
    let is_complete = checks.iter().all(|it| it.outcome.gaps.is_empty());
    let Report { body, blind, .. } = of(checks, false, cx);
    (body.findings, if is_complete { Vec::new() } else { blind })
}

impl Of<Finding> {
    /// Where to look next. A lost job's detail says so itself.
    pub fn fix(&self) -> Option<String> {
        let id = words::quoted(&self.it.id);
        match (&self.watch, self.it.kind) {
            (Some(watch), _) => Some(format!("see the evidence: fleet stalled --watch {} --why", words::quoted(watch))),
            (None, Kind::Silent) => {
                Some(format!("look with `fleet ps {id} --tree`; if it is stuck: fleet recycle {id}"))
            }
            (None, Kind::Lingering) => Some(format!("fleet stop --job {id}")),
            (None, Kind::Overdue) => Some(format!("check what schedules it; to run it now: fleet run {id}")),
            (None, _) => None,
        }
    }
}

impl<T> Of<T> {
    pub fn label(&self, id: &str) -> String {
        self.watch.as_ref().map_or_else(|| id.to_owned(), |watch| format!("{watch}: {id}"))
    }
}

impl output::Body for Body {
    fn metrics(&self) -> Vec<Metric> {
        const STALL: Gauge = Gauge::new("stall", "1 for each thing that is not moving.");
        const LENGTH: Gauge = Gauge::new("stall_seconds", "How long it has not been moving.");
        let figures = |of: &Of<Finding>| {
            [STALL.is(1.0), LENGTH.is(of.it.for_seconds.map(|span| span.0.as_secs_f64()))]
                .map(|metric| metric.of("kind", of.it.kind.word()).of("id", of.label(&of.it.id)))
        };
        self.findings.iter().flat_map(figures).collect()
    }

    fn tables(&self) -> Vec<Table> {
        let findings =
            [Column::text("WHAT"), Column::text("FINDING").minor(), Column::number("FOR"), Column::text("DETAIL")];
        let finding = |of: &Of<Finding>| {
            [of.label(&of.it.id), of.it.kind.word().to_owned(), cell(of.it.for_seconds), of.it.detail.clone()]
        };
        let items = [Column::text("ITEM"), Column::text("OK"), Column::text("WHY")];
        let item = |of: &Of<Item>| [of.label(&of.it.id), yes_or_no(of.it.ok).to_owned(), of.it.why.clone()];
        vec![
            Table::new(findings, self.findings.iter().map(finding)),
            Table::new(items, self.items.iter().flatten().map(item)),
        ]
    }
}
