//! How often something may be started.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Allowance, Count, Limit, Positive, Span, Usage};

/// So many in any stretch of time this long, as in `4/1h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rate {
    pub starts: Limit<Count>,
    pub window: Positive<Span>,
}

impl FromStr for Rate {
    type Err = Usage;

    fn from_str(text: &str) -> Result<Self, Usage> {
        let (starts, window) = text.split_once('/').unwrap_or((text, "1h"));
        let starts: Limit<Count> = starts.parse()?;
        if starts.is_set() && !text.contains('/') {
            return Err(Usage::new("a rate is a count and a duration, such as 4/1h"));
        }
        let one = if window.trim().starts_with(char::is_alphabetic) { "1" } else { "" };
        Ok(Self { starts, window: format!("{one}{}", window.trim()).parse()? })
    }
}

impl Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} in {}", self.starts, self.window.get())
    }
}

/// What the restart fuse allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rating {
    pub rate: Rate,
    /// The least time between one start and the next.
    pub cooldown: Allowance<Span>,
}

impl Rating {
    /// Whether the cooldown alone keeps starts so far apart that the fuse could never blow.
    pub fn is_unreachable(self) -> bool {
        let spacing = |Count(starts)| {
            self.cooldown
                .most()
                .is_none_or(|gap| gap.0.as_secs_f64() * starts as f64 >= self.rate.window.get().0.as_secs_f64())
        };
        self.rate.starts.get().is_some_and(spacing)
    }
}
