//! The ceilings that `run` enforces and `budget` reports on.

use crate::model::{Allowance, Ceilings, Count, Dollars, Limit, Span};

#[derive(clap::Args, Clone, Copy, Default)]
pub struct CeilingArgs {
    /// The most time it may take, pauses aside, such as 8h; or `unlimited`
    #[arg(long, value_name = "DURATION", help_heading = "Limits")]
    max_time: Option<Limit<Span>>,
    /// The most CPU time that it and its helpers, living or ended, may use
    #[arg(long, value_name = "DURATION", help_heading = "Limits")]
    max_cpu: Option<Limit<Span>>,
    /// The most processes it may have at once
    #[arg(long, value_name = "COUNT", help_heading = "Limits")]
    max_procs: Option<Limit<Count>>,
    /// The most tokens that its agents and helpers may use, cached ones included, such as 5M
    #[arg(long, value_name = "COUNT", help_heading = "Limits")]
    max_tokens: Option<Limit<Count>>,
    /// The most that they may spend, in US dollars at list price
    #[arg(long, value_name = "DOLLARS", help_heading = "Limits")]
    max_cost: Option<Limit<Dollars>>,
    /// The most nested jobs and sub-agents it may start, in total; or `none`
    #[arg(long, value_name = "COUNT", help_heading = "Limits")]
    max_helpers: Option<Allowance<Count>>,
}

impl CeilingArgs {
    /// These ceilings where they were given, and otherwise those of `base`.
    pub fn over(self, base: Ceilings) -> Ceilings {
        Ceilings {
            wall_seconds: self.max_time.unwrap_or(base.wall_seconds),
            cpu_seconds: self.max_cpu.unwrap_or(base.cpu_seconds),
            processes: self.max_procs.unwrap_or(base.processes),
            tokens: self.max_tokens.unwrap_or(base.tokens),
            cost_usd: self.max_cost.unwrap_or(base.cost_usd),
            helpers: self.max_helpers.unwrap_or(base.helpers),
            ..base
        }
    }
}
