//! Totals against ceilings.

use std::fmt::{self, Display};

use crate::model::{Answer, Bounds, Ceilings, Limit, Quantity, Resource};
use crate::store::Totals;

/// One resource's use, compared with its ceiling.
#[derive(Clone, Debug)]
pub struct Comparison {
    pub resource: Resource,
    pub within: Answer,
    pub used: String,
    pub ceiling: Option<String>,
}

impl Comparison {
    pub fn new<T: Quantity>(resource: Resource, used: Bounds<T>, ceiling: Limit<T>) -> Self {
        Self {
            resource,
            within: used.within(ceiling),
            used: used.to_string(),
            ceiling: ceiling.get().map(|it| it.to_string()),
        }
    }

    /// As in `time 6h 1m, over --max-time 6h`.
    pub fn overrun(&self) -> String {
        let ceiling = self.ceiling.as_deref().unwrap_or_default();
        format!("{} {}, over {} {ceiling}", self.resource, self.used, self.resource.flag())
    }
}

impl Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.ceiling {
            Some(ceiling) => write!(f, "{} of {ceiling}", self.used),
            None => f.write_str(&self.used),
        }
    }
}

pub fn compare(totals: &Totals, ceilings: &Ceilings) -> [Comparison; 3] {
    [
        Comparison::new(Resource::Time, totals.wall, ceilings.wall_seconds),
        Comparison::new(Resource::Cpu, totals.cpu, ceilings.cpu_seconds),
        Comparison::new(Resource::Processes, totals.processes, ceilings.processes),
    ]
}
