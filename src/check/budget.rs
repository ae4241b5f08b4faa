//! Totals against ceilings.

use std::fmt::{self, Display};

use crate::model::{Answer, Blind, Bounds, Ceilings, Count, Limit, Quantity, Resource, Spend};
use crate::store::Totals;

/// One resource's use, compared with its ceiling.
#[derive(Clone, Debug)]
pub struct Comparison {
    pub resource: Resource,
    pub within: Answer,
    pub used: String,
    pub ceiling: Option<String>,
    /// How much of the ceiling is known to be used.
    pub share: Option<f64>,
}

impl Comparison {
    pub fn new<T: Quantity>(resource: Resource, used: Bounds<T>, ceiling: Limit<T>) -> Self {
        Self::up_to(resource, used, ceiling.get())
    }

    fn up_to<T: Quantity>(resource: Resource, used: Bounds<T>, most: Option<T>) -> Self {
        let share = most
            .filter(|_| used != Bounds::UNKNOWN)
            .map(|most| used.low.amount() / most.amount().max(f64::MIN_POSITIVE));
        Self {
            resource,
            within: used.up_to(most),
            used: used.to_string(),
            ceiling: most.map(|most| most.to_string()),
            share,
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

pub fn compare(totals: &Totals, ceilings: &Ceilings) -> [Comparison; 6] {
    let [tokens, cost] = compare_spend(&totals.spend, ceilings);
    [
        Comparison::new(Resource::Time, totals.wall, ceilings.wall_seconds),
        Comparison::new(Resource::Cpu, totals.cpu, ceilings.cpu_seconds),
        Comparison::new(Resource::Processes, totals.processes, ceilings.processes),
        compare_helpers(totals.helpers, ceilings),
        tokens,
        cost,
    ]
}

pub fn compare_helpers(helpers: Bounds<Count>, ceilings: &Ceilings) -> Comparison {
    Comparison::up_to(Resource::Helpers, helpers, ceilings.helpers.most())
}

pub fn compare_spend(spend: &Spend, ceilings: &Ceilings) -> [Comparison; 2] {
    [
        Comparison::new(Resource::Tokens, spend.token_bounds(), ceilings.tokens),
        Comparison::new(Resource::Cost, spend.cost_bounds(), ceilings.cost_usd),
    ]
}

/// Why tokens or cost is not known exactly.
pub fn spend_gaps(spend: &Spend, resource: Resource) -> Vec<Blind> {
    let unpriced = spend.unpriced.iter().filter(|_| resource == Resource::Cost);
    let mut gaps: Vec<Blind> = unpriced.chain(&spend.gaps).cloned().collect();
    if gaps.is_empty() {
        let fix = "it counts Claude Code, Codex and Gemini CLI; anything else can call `fleet spend`";
        gaps.push(Blind::new(resource, "no agent's log has been found, and nothing has been declared").fix(fix));
    }
    gaps
}
