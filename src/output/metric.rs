//! The figures in a report, for the formats that monitoring systems read.

use std::collections::HashMap;

use crate::model::Answer;

/// What a figure is. The name ends in its unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gauge {
    pub name: &'static str,
    pub help: &'static str,
}

#[derive(Clone, Debug)]
pub struct Metric {
    pub(super) gauge: Gauge,
    pub(super) labels: Vec<(&'static str, String)>,
    /// What is not known is left out, and never shown as 0.
    pub(super) value: Option<f64>,
}

impl Gauge {
    pub const PAUSED: Self = Self::new("paused", "Whether the switch is set.");
    pub const MEMORY: Self = Self::new("memory_bytes", "What a job or application holds, with its helpers.");
    pub const WALL: Self = Self::new("run_wall_seconds", "How long a run has lasted, less pauses.");
    pub const COST: Self = Self::new("run_cost_dollars", "The least that a run has spent, at list price.");

    pub const fn new(name: &'static str, help: &'static str) -> Self {
        Self { name, help }
    }

    pub fn is(self, value: impl Into<Option<f64>>) -> Metric {
        Metric { gauge: self, labels: Vec::new(), value: value.into() }
    }

    /// 1 for yes and 0 for no.
    pub fn says(self, answer: Answer) -> Metric {
        self.is(Option::<bool>::from(answer).map(f64::from))
    }
}

impl Metric {
    pub fn of(mut self, label: &'static str, value: impl ToString) -> Self {
        self.labels.push((label, value.to_string()));
        self
    }
}

/// Groups the metrics by gauge, and numbers those that would be the same series: names are not unique.
pub(super) fn arrange(mut metrics: Vec<Metric>) -> Vec<Metric> {
    metrics.sort_by_key(|metric| metric.gauge.name);
    let mut seen = HashMap::new();
    let number = |metric: Metric| {
        let copies = seen.entry((metric.gauge.name, metric.labels.clone())).and_modify(|n| *n += 1).or_insert(1);
        if *copies > 1 { metric.of("copy", copies) } else { metric }
    };
    metrics.into_iter().map(number).collect()
}
