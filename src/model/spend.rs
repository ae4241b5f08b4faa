//! Tokens and dollars.

use std::fmt::{self, Display};
use std::ops::Add;

use serde::{Deserialize, Serialize};

use super::{Blind, Bounds, Count, Quantity, Usage};

/// US dollars, in billionths, so that sums are exact. It is a number of dollars in JSON.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "f64", from = "f64")]
pub struct Dollars(u64);

impl From<f64> for Dollars {
    fn from(dollars: f64) -> Self {
        Self((dollars * 1e9).round() as u64)
    }
}

impl From<Dollars> for f64 {
    fn from(Dollars(billionths): Dollars) -> Self {
        billionths as f64 / 1e9
    }
}

impl Quantity for Dollars {
    const ZERO: Self = Self(0);
    const EXAMPLE: &str = "20 or '$20.50'";

    fn amount(self) -> f64 {
        self.into()
    }

    fn parse(text: &str) -> Result<Self, Usage> {
        let dollars = text.trim_start_matches('$').parse::<f64>().ok().filter(|dollars| (0.0..1e9).contains(dollars));
        dollars.map(Self::from).ok_or_else(|| Usage::new(format!("a cost is US dollars, such as {}", Self::EXAMPLE)))
    }
}

impl Add for Dollars {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Display for Dollars {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match f64::from(*self) {
            small if small > 0.0 && small < 0.1 => write!(f, "${small:.4}"),
            dollars => write!(f, "${dollars:.2}"),
        }
    }
}

/// Token counts that do not overlap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    pub cache_write: u64,
    pub cache_read: u64,
    /// Declared with `fleet spend`.
    pub other: u64,
    pub total: u64,
}

impl Tokens {
    pub fn new([input, output, cache_write, cache_read, other]: [u64; 5]) -> Self {
        let total = [input, output, cache_write, cache_read, other].into_iter().fold(0, u64::saturating_add);
        Self { input, output, cache_write, cache_read, other, total }
    }

    fn parts(self) -> [u64; 5] {
        [self.input, self.output, self.cache_write, self.cache_read, self.other]
    }
}

impl Add for Tokens {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(std::array::from_fn(|part| self.parts()[part].saturating_add(other.parts()[part])))
    }
}

/// How spending was tied to a job, surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Means {
    /// A member called `fleet spend`.
    Declared,
    Hook,
    PidFile,
    Arguments,
    OpenFile,
    /// It began where and while an agent of the job's was running, and no other was seen there.
    Directory,
    /// There is no job: every log was counted.
    Logs,
}

impl Display for Means {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Declared => "declared",
            Self::Hook => "hook",
            Self::PidFile => "pid file",
            Self::Arguments => "arguments",
            Self::OpenFile => "open file",
            Self::Directory => "directory",
            Self::Logs => "logs",
        })
    }
}

/// What one helper spent on one model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub helper: String,
    pub model: Option<String>,
    pub means: Means,
    pub tokens: Option<Tokens>,
    pub cost_usd: Option<Dollars>,
}

impl Part {
    /// A source that says that nothing was spent.
    pub fn nothing(helper: String, means: Means) -> Self {
        Self { helper, model: None, means, tokens: Some(Tokens::default()), cost_usd: Some(Dollars::ZERO) }
    }
}

/// What a run has spent. With no part, there was no source of usage at all.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spend {
    /// Dearest first.
    pub parts: Vec<Part>,
    /// Why there may be more tokens, and so more cost.
    pub gaps: Vec<Blind>,
    /// Why some tokens have no price.
    pub unpriced: Vec<Blind>,
    /// Sub-agents that have a log of their own.
    pub subagents: u64,
    /// Responses whose final count was never logged.
    pub unfinished: u64,
}

impl Spend {
    pub fn tokens(&self) -> Option<Tokens> {
        self.parts.iter().filter_map(|part| part.tokens).reduce(Add::add)
    }

    pub fn cost(&self) -> Option<Dollars> {
        let cost = self.parts.iter().filter_map(|part| part.cost_usd).reduce(Add::add);
        cost.filter(|&cost| cost > Dollars::ZERO || self.gaps.is_empty() && self.unpriced.is_empty())
    }

    pub fn token_bounds(&self) -> Bounds<Count> {
        self.tokens().map_or(Bounds::UNKNOWN, |tokens| Bounds::counted(Count(tokens.total), self.gaps.is_empty()))
    }

    pub fn cost_bounds(&self) -> Bounds<Dollars> {
        self.cost()
            .map_or(Bounds::UNKNOWN, |cost| Bounds::counted(cost, self.gaps.is_empty() && self.unpriced.is_empty()))
    }

    pub fn sort(&mut self) {
        self.parts.sort_by_key(|part| std::cmp::Reverse((part.cost_usd, part.tokens.map(|tokens| tokens.total))));
    }

    /// Who spent the most, in words.
    pub fn spenders(&self) -> String {
        super::words::list(self.parts.iter().filter(|part| part.tokens != Some(Tokens::default())).map(|part| {
            let amount = part
                .cost_usd
                .map(|cost| cost.to_string())
                .or(part.tokens.map(|tokens| format!("{} tokens", Count(tokens.total))));
            format!(
                "{} {}{}",
                part.helper,
                amount.unwrap_or_default(),
                part.model.as_ref().map(|model| format!(" on {model}")).unwrap_or_default()
            )
        }))
    }
}
