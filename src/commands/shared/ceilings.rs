//! The ceilings that `run` enforces and `budget` reports on.

use crate::model::{Ceilings, Count, Limit, Span};

#[derive(clap::Args, Clone, Copy)]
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
}

impl CeilingArgs {
    /// These ceilings where they were given, and otherwise those of `base`.
    pub fn over(self, base: Ceilings) -> Ceilings {
        Ceilings {
            wall_seconds: self.max_time.unwrap_or(base.wall_seconds),
            cpu_seconds: self.max_cpu.unwrap_or(base.cpu_seconds),
            processes: self.max_procs.unwrap_or(base.processes),
            ..base
        }
    }
}
