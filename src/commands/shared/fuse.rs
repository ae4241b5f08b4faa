//! The restart fuse's flags.

use crate::model::{Allowance, Rate, Rating, Span};
use crate::store::Job;

const USUAL: &str = "4/1h";

#[derive(clap::Args, Clone, Copy)]
pub struct FuseArgs {
    /// The most restarts in any stretch of time this long; or `unlimited` [default: 4/1h, or a recycled job's own]
    #[arg(long, value_name = "RATE", help_heading = "Restart fuse")]
    max_starts: Option<Rate>,
    /// The least time between restarts; for `run`, also since the name's last run ended [default: 5m for ensure, else none]
    #[arg(long, value_name = "DURATION", help_heading = "Restart fuse")]
    pub cooldown: Option<Allowance<Span>>,
}

impl FuseArgs {
    pub fn rating(self, usual_cooldown: Allowance<Span>) -> Rating {
        let rate = self.max_starts.unwrap_or_else(|| USUAL.parse().expect("it is a rate"));
        Rating { rate, cooldown: self.cooldown.unwrap_or(usual_cooldown) }
    }

    /// For recycling `job`, whose own rate stands unless another was given.
    pub fn rating_for(self, job: Option<&Job>) -> Rating {
        let own = || Some(job?.record.as_ref().ok()?.conduct?.rating.rate);
        Self { max_starts: self.max_starts.or_else(own), ..self }.rating(Allowance::None)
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
