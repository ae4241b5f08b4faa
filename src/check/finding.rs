//! What `stalled` finds, and the rule that each finding is journalled once as it comes and goes.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{Answer, Blind, JobName, Reading, Span, mask};
use crate::store::{self, Journal, Note, StateDir};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Silent,
    Lost,
    Lingering,
    Overdue,
    Unattempted,
    Unfinished,
    Stale,
}

impl Kind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Silent => "silent",
            Self::Lost => "lost",
            Self::Lingering => "lingering",
            Self::Overdue => "overdue",
            Self::Unattempted => "unattempted",
            Self::Unfinished => "unfinished",
            Self::Stale => "stale",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub kind: Kind,
    pub id: String,
    pub since: Option<Timestamp>,
    pub for_seconds: Option<Span>,
    pub detail: String,
}

/// How one item stands, and the evidence for that.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Item {
    pub id: String,
    pub ok: Answer,
    pub why: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Evidence {
    pub records: u64,
    pub matched: u64,
    pub skipped: u64,
}

/// What one check came to.
#[derive(Debug, Default)]
pub struct Outcome {
    pub findings: Vec<Finding>,
    pub items: Vec<Item>,
    /// Why there may be findings that are not listed.
    pub gaps: Vec<Blind>,
    /// Gaps that could not have changed the answer.
    pub harmless: Vec<Blind>,
    pub notes: Vec<String>,
    /// What was looked at, in a few words.
    pub scope: String,
    pub evidence: Evidence,
}

impl Outcome {
    pub fn blind(gaps: impl IntoIterator<Item = Blind>) -> Self {
        Self { gaps: gaps.into_iter().collect(), ..Self::default() }
    }

    pub fn moving(&mut self, id: &str, why: String) {
        self.items.push(Item { id: id.to_owned(), ok: Answer::Yes, why });
    }

    pub fn unsure(&mut self, id: &str, cause: Blind) {
        self.items.push(Item { id: id.to_owned(), ok: Answer::Unknown, why: cause.to_string() });
        self.gaps.push(Blind { what: id.to_owned(), why: cause.to_string(), ..cause });
    }

    pub fn found(&mut self, finding: Finding) {
        self.items.push(Item { id: finding.id.clone(), ok: Answer::No, why: finding.detail.clone() });
        self.findings.push(finding);
    }

    /// Hides credentials in everything that may quote a user's file.
    pub fn mask(&mut self) {
        let gaps = self.gaps.iter_mut().chain(&mut self.harmless);
        gaps.flat_map(|gap| [&mut gap.what, &mut gap.why].into_iter().chain(&mut gap.fix))
            .chain(self.findings.iter_mut().map(|finding| &mut finding.id))
            .chain(self.items.iter_mut().flat_map(|item| [&mut item.id, &mut item.why]))
            .chain(&mut self.notes)
            .chain([&mut self.scope])
            .for_each(|text| *text = mask::text(text).into_owned());
    }

    /// Whether an earlier finding that is not found now has been seen to clear.
    fn clears(&self, is_about: impl Fn(&str) -> bool) -> bool {
        self.gaps.is_empty() || self.items.iter().any(|item| item.ok == Answer::Yes && is_about(&item.id))
    }

    /// Journals what has changed since the last check of the same `subject`. Whoever creates or
    /// removes a finding's note journals that, so checks that run at once do not repeat each other.
    pub fn journal(&self, subject: &str, watch: Option<&str>, dir: &StateDir, journal: &Journal) -> Reading<()> {
        let (notes, prefix) = (dir.notes::<Standing>(), store::key_for(subject));
        let key_of = |kind: Kind, id: &str| format!("{prefix}-{}", store::key_for(&format!("{} {id}", kind.word())));
        let key = |it: &Finding| key_of(it.kind, &it.id);
        let current: std::collections::HashSet<String> = self.findings.iter().map(key).collect();
        let known = notes.keys()?;
        let record = |ok, Standing { kind, id }: &Standing, what: String| {
            let job: Option<JobName> = matches!(kind, Kind::Silent | Kind::Lost | Kind::Lingering | Kind::Overdue)
                .then(|| id.parse().ok())
                .flatten();
            journal.record(
                "stalled",
                ok,
                job.as_ref(),
                format!("{}{id} {what}", watch.map(|name| format!("{name}: ")).unwrap_or_default()),
            );
        };
        for finding in self.findings.iter().filter(|finding| known.binary_search(&key(finding)).is_err()) {
            let standing = Standing { kind: finding.kind, id: mask::text(&finding.id).into_owned() };
            if notes.add(&key(finding), &standing)? {
                record(Answer::No, &standing, format!("is {}: {}", finding.kind.word(), finding.detail));
            }
        }
        for key in known.iter().filter(|key| key.starts_with(&prefix) && !current.contains(*key)) {
            match notes.get(key) {
                Ok(Some(standing)) if self.clears(|id| key_of(standing.kind, id) == *key) && notes.remove(key)? => {
                    record(Answer::Yes, &standing, format!("is no longer {}", standing.kind.word()));
                }
                Ok(_) => {}
                Err(_) => _ = notes.remove(key)?,
            }
        }
        Ok(())
    }
}

/// A finding that has been journalled and has not cleared.
#[derive(Serialize, Deserialize)]
struct Standing {
    kind: Kind,
    id: String,
}

impl Note for Standing {
    const KIND: &str = "findings";
}
