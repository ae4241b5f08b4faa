//! The runs, then each ceiling with its bar, then who spent what.

use super::{Body, Row};
use crate::check::budget::Comparison;
use crate::commands::shared::{RunRow, cell};
use crate::model::{Count, Part, Resource, Span};
use crate::output::{self, Column, Table};

const BAR: usize = 10;
/// JSON has them all.
const MOST_PARTS: usize = 20;

fn bar(share: Option<f64>) -> String {
    let Some(share) = share else { return format!("[{}]", "?".repeat(BAR)) };
    let filled = ((share * BAR as f64).ceil() as usize).min(BAR);
    format!("[{}{}] {:.0}%", "#".repeat(filled), "-".repeat(BAR - filled), (share * 100.0).min(999.0))
}

/// How fast a total has grown so far, and when that would reach its ceiling.
fn burn(run: &RunRow, comparison: &Comparison) -> String {
    let rate = match comparison.resource {
        Resource::Cost => run.cost_usd_per_hour.map(|cost| cost.to_string()),
        Resource::Tokens => run.tokens_per_hour.map(|tokens| tokens.to_string()),
        _ => None,
    };
    let share = comparison.share.filter(|&share| share > 0.0 && share < 1.0 && run.is_under_way());
    let left = share.zip(run.wall_seconds).and_then(|(share, wall)| {
        std::time::Duration::try_from_secs_f64(wall.0.as_secs_f64() * (1.0 / share - 1.0)).ok()
    });
    rate.map(|rate| {
        format!("{rate}/h{}", left.map(|left| format!(", {} left", Span::secs(left.as_secs()))).unwrap_or_default())
    })
    .unwrap_or_default()
}

impl output::Body for Body {
    fn metrics(&self) -> Vec<output::Metric> {
        self.runs.iter().flat_map(|row| row.run.metrics()).collect()
    }

    fn tables(&self) -> Vec<Table> {
        let runs = || self.runs.iter().map(|Row { run, .. }| run);
        let overview = [
            Column::text("RUN"),
            Column::text("STATE").minor(),
            Column::number("TIME"),
            Column::number("CPU"),
            Column::number("PROCS").minor(),
            Column::number("HELPERS").minor(),
            Column::text("OWNED BY").minor(),
        ];
        let run = |run: &RunRow| {
            let [time, cpu, processes, helpers, ..] = run.comparisons.each_ref().map(|it| it.used.clone());
            Some([
                run.name.clone(),
                run.state.word().to_owned(),
                time,
                cpu,
                processes,
                helpers,
                run.ownership?.to_string(),
            ])
        };

        let owner = if self.runs.len() > 1 { Column::text("RUN") } else { Column::text("RUN").minor() };
        let meters = [
            owner,
            Column::text("METER"),
            Column::number("USED"),
            Column::text("OF CEILING"),
            Column::text("BURN").minor(),
        ];
        let meter_rows = runs().flat_map(|run| {
            let is_shown = |it: &&Comparison| {
                it.ceiling.is_some()
                    || matches!(it.resource, Resource::Tokens | Resource::Cost) && !run.spend.parts.is_empty()
            };
            run.comparisons.iter().filter(is_shown).map(move |it| {
                let bar = it.ceiling.as_ref().map_or("-".to_owned(), |_| bar(it.share));
                [run.name.clone(), it.resource.to_string(), it.to_string(), bar, burn(run, it)]
            })
        });

        let spenders = [
            owner,
            Column::text("HELPER"),
            Column::text("MODEL").minor(),
            Column::number("TOKENS"),
            Column::number("COST"),
            Column::text("KNOWN BY").minor(),
        ];
        let spender_rows = runs().flat_map(|run| {
            let row = |Part { helper, model, means, tokens, cost_usd }: &Part| {
                let (model, tokens) =
                    (model.clone().unwrap_or("-".to_owned()), cell(tokens.map(|tokens| Count(tokens.total))));
                [run.name.clone(), helper.clone(), model, tokens, cell(*cost_usd), means.to_string()]
            };
            let more = run.spend.parts.len().saturating_sub(MOST_PARTS);
            let rest = (more > 0).then(|| [&run.name, &format!("and {more} more"), "", "", "", ""].map(str::to_owned));
            run.spend.parts.iter().take(MOST_PARTS).map(row).chain(rest)
        });
        vec![
            Table::new(overview, runs().filter_map(run)),
            Table::new(meters, meter_rows),
            Table::new(spenders, spender_rows),
        ]
    }
}
