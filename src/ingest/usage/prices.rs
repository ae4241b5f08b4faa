//! List prices. `prices.toml` is built in, and a user's file of the same form adds to it.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::log::{Response, Tier};
use crate::ingest::text_of;
use crate::model::{Blind, Dollars, Reading};

const PER_SEARCH: f64 = 0.01;
const LARGEST: u64 = 1 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prices {
    #[serde(default)]
    pub date: String,
    models: BTreeMap<String, Price>,
}

/// Dollars per million tokens, and multipliers for other tiers.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(super) struct Price {
    input: f64,
    output: f64,
    cache_write: Option<f64>,
    cache_write_1h: Option<f64>,
    cache_read: Option<f64>,
    /// The price for all of a request whose prompt is longer than its `tokens`.
    above: Option<Box<Price>>,
    tokens: Option<u64>,
    fast: Option<f64>,
    priority: Option<f64>,
    batch: Option<f64>,
    us: Option<f64>,
}

impl Prices {
    pub fn none() -> Self {
        Self { date: String::new(), models: BTreeMap::new() }
    }

    pub fn load(own: Option<&Path>) -> Reading<Self> {
        let mut prices: Self = toml::from_str(include_str!("prices.toml")).expect("the built-in prices are tested");
        if let Some(path) = own {
            let text = super::open_regular(path)
                .and_then(|file| text_of(file, LARGEST))
                .map_err(|error| Blind::io("read", path, error))?;
            let line =
                |error: &toml::de::Error| 1 + text[..error.span().map_or(0, |span| span.start)].matches('\n').count();
            let own: Self = toml::from_str(&text)
                .map_err(|error| Blind::new(format_args!("{}:{}", path.display(), line(&error)), error.message()))?;
            prices.models.extend(own.models);
        }
        Ok(prices)
    }

    /// By exact name, or that less a provider, `[1m]` and a date. Never by prefix: `opus-5-5` is not `opus-5`.
    pub(super) fn of(&self, model: &str) -> Option<&Price> {
        let bare = model.rsplit('/').next().unwrap_or(model);
        let bare = bare.rsplit_once("anthropic.").map_or(bare, |(_, name)| name);
        let bare = bare.trim_end_matches("[1m]").trim_end_matches(":0").trim_end_matches("-v1");
        let is_date = |suffix: &str| {
            suffix.starts_with(['-', '@'])
                && suffix[1..].replace('-', "").parse::<u32>().is_ok_and(|date| date > 20_000_000)
        };
        let undated = [9, 11].into_iter().find_map(|length| {
            let (name, suffix) = bare.split_at_checked(bare.len().checked_sub(length)?)?;
            is_date(suffix).then_some(name)
        });
        [Some(model), Some(bare), undated].into_iter().flatten().find_map(|name| self.models.get(name))
    }
}

impl Price {
    /// What one request cost, and whether that is only a lower bound because its tier has no price.
    pub(super) fn of(&self, response: &Response) -> (Dollars, bool) {
        let [input, output, short, hour, read] = response.tokens.map(|count| count as f64);
        let is_long = |above: &&Price| above.tokens.is_some_and(|tokens| input + short + hour + read > tokens as f64);
        let rate = self.above.as_deref().filter(is_long).unwrap_or(self);
        let write = rate.cache_write.unwrap_or(rate.input);
        let per_million = input * rate.input
            + output * rate.output
            + short * write
            + hour * rate.cache_write_1h.unwrap_or(write)
            + read * rate.cache_read.unwrap_or(rate.input);
        let tier = match response.tier {
            Tier::Standard => Some(1.0),
            Tier::Batch => self.batch.or(Some(0.5)),
            Tier::Priority => self.priority,
            Tier::Fast => self.fast,
        };
        let region = self.us.filter(|_| response.in_us).unwrap_or(1.0);
        (
            Dollars::from(per_million / 1e6 * tier.unwrap_or(1.0) * region + response.searches as f64 * PER_SEARCH),
            tier.is_none(),
        )
    }
}
