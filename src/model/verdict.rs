//! Yes, no, or could not tell, and the word each command has for them.

use serde::{Deserialize, Serialize};

/// Ordered by how much each matters: a definite no outranks a gap, and a gap outranks a yes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "Option<bool>", from = "Option<bool>")]
pub enum Answer {
    Yes,
    Unknown,
    No,
}

impl Answer {
    /// Whether every one of `answers` is a yes.
    pub fn all(answers: impl IntoIterator<Item = Self>) -> Self {
        answers.into_iter().max().unwrap_or(Self::Yes)
    }

    /// A yes holds only if nothing was missed.
    pub fn unless_any<T>(self, gaps: &[T]) -> Self {
        if gaps.is_empty() { self } else { self.max(Self::Unknown) }
    }

    pub fn verdict(self, yes: Verdict, no: Verdict) -> Verdict {
        match self {
            Self::Yes => yes,
            Self::No => no,
            Self::Unknown => Verdict::Unknown,
        }
    }
}

impl From<bool> for Answer {
    fn from(yes: bool) -> Self {
        if yes { Self::Yes } else { Self::No }
    }
}

impl From<Option<bool>> for Answer {
    fn from(ok: Option<bool>) -> Self {
        ok.map_or(Self::Unknown, Self::from)
    }
}

impl From<Answer> for Option<bool> {
    fn from(answer: Answer) -> Self {
        (answer != Answer::Unknown).then_some(answer == Answer::Yes)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Running,
    Absent,
    Under,
    Over,
    Clear,
    Stalled,
    Open,
    Closed,
    Healthy,
    Unhealthy,
    Passed,
    Gone,
    Timeout,
    Paused,
    NotPaused,
    Resumed,
    NotResumed,
    Stopped,
    Survived,
    /// An action that depends on a condition found that it does not hold.
    Unneeded,
    DryRun,
    Recycled,
    NotReady,
    Started,
    Ended,
    /// A job was ended by `fleet stop`.
    Interrupted,
    Refused,
    Failed,
    Ok,
    Listed,
    Unknown,
    Usage,
}

impl Verdict {
    fn meaning(self) -> (&'static str, Answer) {
        use Answer::{No, Yes};
        match self {
            Self::Running => ("running", Yes),
            Self::Absent => ("absent", No),
            Self::Under => ("under", Yes),
            Self::Over => ("over", No),
            Self::Clear => ("clear", Yes),
            Self::Stalled => ("stalled", No),
            Self::Open => ("open", Yes),
            Self::Closed => ("closed", No),
            Self::Healthy => ("healthy", Yes),
            Self::Unhealthy => ("unhealthy", No),
            Self::Passed => ("passed", Yes),
            Self::Gone => ("gone", Yes),
            Self::Timeout => ("timeout", No),
            Self::Paused => ("paused", Yes),
            Self::NotPaused => ("not-paused", No),
            Self::Resumed => ("resumed", Yes),
            Self::NotResumed => ("not-resumed", No),
            Self::Stopped => ("stopped", Yes),
            Self::Survived => ("survived", No),
            Self::Unneeded => ("unneeded", Yes),
            Self::DryRun => ("dry-run", Yes),
            Self::Recycled => ("recycled", Yes),
            Self::NotReady => ("not-ready", No),
            Self::Started => ("started", Yes),
            Self::Ended => ("ended", Yes),
            Self::Interrupted => ("interrupted", No),
            Self::Refused => ("refused", No),
            Self::Failed => ("failed", No),
            Self::Ok => ("ok", Yes),
            Self::Listed => ("listed", Yes),
            Self::Unknown => ("unknown", Answer::Unknown),
            Self::Usage => ("usage", Answer::Unknown),
        }
    }

    /// As it appears in JSON.
    pub fn word(self) -> &'static str {
        self.meaning().0
    }

    pub fn answer(self) -> Answer {
        self.meaning().1
    }

    /// As it leads a line of text.
    pub fn heading(self) -> String {
        match self {
            Self::Unknown => "COULD NOT TELL".to_owned(),
            _ => self.word().replace('-', " ").to_uppercase(),
        }
    }
}
