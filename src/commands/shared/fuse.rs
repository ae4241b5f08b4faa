//! The restart fuse's flags.

use crate::model::{Allowance, Rate, Rating, Span};

#[derive(clap::Args, Clone, Copy)]
pub struct FuseArgs {
    /// The most restarts in any stretch of time this long; or `unlimited`
    #[arg(long, value_name = "RATE", default_value = "4/1h", help_heading = "Restart fuse")]
    max_starts: Rate,
    /// The least time between restarts; for `run`, also since the name's last run ended [default: 5m for ensure, else none]
    #[arg(long, value_name = "DURATION", help_heading = "Restart fuse")]
    pub cooldown: Option<Allowance<Span>>,
}

impl FuseArgs {
    pub fn rating(self, usual_cooldown: Allowance<Span>) -> Rating {
        Rating { rate: self.max_starts, cooldown: self.cooldown.unwrap_or(usual_cooldown) }
    }
}

/// A warning if the fuse could never blow.
pub fn unreachable_fuse(rating: Rating) -> Option<String> {
    let warning = || {
        format!(
            "warning: with a cooldown of {}, the fuse of {} can never blow; lengthen its window",
            rating.cooldown, rating.rate
        )
    };
    rating.is_unreachable().then(warning)
}
