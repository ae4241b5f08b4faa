//! The one value from which every output format is rendered.

use std::fmt::Display;

use super::{Blind, Verdict};

/// A command's answer: the effect, then its causes, then the fix, then the evidence in `body`.
#[derive(Debug)]
pub struct Report<B> {
    pub verdict: Verdict,
    pub summary: String,
    pub notes: Vec<String>,
    pub fix: Option<String>,
    pub blind: Vec<Blind>,
    pub body: B,
}

impl<B> Report<B> {
    pub fn new(verdict: Verdict, summary: impl Display, body: B) -> Self {
        Self { verdict, summary: summary.to_string(), notes: Vec::new(), fix: None, blind: Vec::new(), body }
    }

    pub fn note(self, note: impl Display) -> Self {
        self.notes([note])
    }

    pub fn notes(mut self, notes: impl IntoIterator<Item: Display>) -> Self {
        self.notes.extend(notes.into_iter().map(|note| note.to_string()));
        self
    }

    pub fn fix(mut self, fix: impl Display) -> Self {
        self.fix = Some(fix.to_string());
        self
    }

    /// Gives a known cause of a definite answer, with its fix.
    pub fn because(mut self, cause: Blind) -> Self {
        self.notes.push(cause.to_string());
        self.fix = self.fix.or(cause.fix);
        self
    }

    /// Lists gaps, each once. Whether they change the verdict is the caller's decision.
    pub fn blind(mut self, gaps: impl IntoIterator<Item = Blind>) -> Self {
        self.blind.extend(gaps);
        let mut seen = std::collections::HashSet::new();
        self.blind.retain(|gap| seen.insert((gap.what.clone(), gap.why.clone())));
        self
    }
}

impl<B: Default> Report<B> {
    pub fn bare(verdict: Verdict, summary: impl Display) -> Self {
        Self::new(verdict, summary, B::default())
    }
}
