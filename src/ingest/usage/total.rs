//! What a set of logs comes to, with each response counted once.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::log::Response;
use super::prices::Price;
use super::{Agent, Log, Prices};
use crate::model::{Blind, Means, Part, Spend, Tokens};

/// That a log counts, on what grounds, and for which stretch of time.
#[derive(Clone, Debug)]
pub struct Charge {
    pub means: Means,
    pub during: Range<Timestamp>,
}

impl Charge {
    /// A time in whole seconds may have been rounded down.
    fn covers(&self, response: &Response) -> bool {
        let (start, end) = (self.during.start.as_millisecond(), self.during.end.as_millisecond());
        response.at.is_none_or(|at| at < end && (at >= start || at % 1000 == 0 && at + 1000 > start))
    }
}

/// Totals the logs that `charge` accepts.
pub fn of(logs: &BTreeMap<String, Log>, prices: &Prices, charge: impl Fn(&Log) -> Option<Charge>) -> Spend {
    let mut charged: Vec<(&String, &Log, Charge)> =
        logs.iter().filter_map(|(path, log)| Some((path, log, charge(log)?))).collect();
    // A response that was copied belongs to the main thread that had it first.
    charged.sort_by_key(|(_, log, _)| (log.header.subagent.is_some(), log.header.began));
    let threads = logs.values().filter_map(|log| Some((log.header.thread.as_deref()?, log))).collect();
    let mut originals = Originals::among(charged.iter().map(|&(_, log, _)| log), threads);

    let (mut spend, mut unpriced, mut subagents) = (Spend::default(), BTreeSet::new(), BTreeSet::new());
    for (path, log, charge) in &charged {
        let mut models: BTreeMap<usize, Tab> = BTreeMap::new();
        for response in originals.take(log).filter(|response| charge.covers(response)) {
            let open = || Tab::new(log, response.model, charge.means, prices);
            models.entry(response.model).or_insert_with(open).add(&response);
            spend.unfinished += u64::from(!response.finished);
        }
        subagents.extend(log.header.subagent.as_ref().filter(|_| !models.is_empty()));
        unpriced.extend(models.values().filter(|tab| tab.is_bound).map(|tab| (tab.model, tab.price.is_some())));
        spend.parts.extend(models.into_values().map(|tab| tab.part));
        let fix =
            || (charge.means == Means::Logs).then(|| "leave it out with --since, or name the other logs".to_owned());
        spend.gaps.extend(log.fault(charge.during.start).map(|why| Blind { fix: fix(), ..Blind::new(path, why) }));
    }

    spend.subagents = subagents.len() as u64;
    spend.parts.sort_by(|a, b| (&a.helper, &a.model).cmp(&(&b.helper, &b.model)));
    // A log with nothing in it yet is still a source, and says that nothing was spent.
    if let (true, Some((_, log, Charge { means, .. }))) = (spend.parts.is_empty(), charged.first()) {
        let who = if *means == Means::Logs { "no agent".to_owned() } else { helper(log) };
        spend.parts.push(Part::nothing(who, *means));
    }
    spend.unpriced.extend(unpriced.into_iter().map(|(model, is_listed)| {
        let what = if is_listed { "no price for its faster tier" } else { "no price" };
        Blind::new(model, format!("it has {what} in the table of {}", prices.date))
            .fix("add it to a file named by `prices` in the config")
    }));
    spend.sort();
    spend
}

/// Hands out each response once, with all that any copy of it says.
struct Originals<'a> {
    threads: HashMap<&'a str, &'a Log>,
    /// For each response that several logs have: what the later ones say, until it is taken.
    copies: HashMap<u64, Option<Response>>,
}

impl<'a> Originals<'a> {
    fn among(logs: impl Iterator<Item = &'a Log> + Clone, threads: HashMap<&'a str, &'a Log>) -> Self {
        let (mut seen, mut copies) = (HashSet::default(), HashMap::<u64, Option<Response>>::default());
        seen.reserve(logs.clone().map(|log| log.responses.len()).sum());
        for log in logs {
            let is_replay = replays(log, &threads);
            for (&key, copy) in log.responses.iter().filter(|&(&key, it)| !is_replay(it) && !seen.insert(key)) {
                copies.entry(key).or_default().get_or_insert(*copy).absorb(copy);
            }
        }
        Self { threads, copies }
    }

    /// Those in `log` that no earlier log had.
    fn take(&mut self, log: &'a Log) -> impl Iterator<Item = Response> {
        let (is_replay, copies) = (replays(log, &self.threads), &mut self.copies);
        log.responses.iter().filter(move |(_, it)| !is_replay(it)).filter_map(|(key, &(mut response))| {
            if let Some(copy) = copies.get_mut(key) {
                response.absorb(&copy.take()?);
            }
            Some(response)
        })
    }
}

/// What one log has spent on one model.
struct Tab<'a> {
    model: &'a str,
    price: Option<&'a Price>,
    part: Part,
    /// Whether some of it has no price.
    is_bound: bool,
}

impl<'a> Tab<'a> {
    fn new(log: &'a Log, model: usize, means: Means, prices: &'a Prices) -> Self {
        let model = log.models.get(model).filter(|name| !name.is_empty()).map_or("an unnamed model", String::as_str);
        let part = Part { helper: helper(log), model: Some(model.to_owned()), means, tokens: None, cost_usd: None };
        Self { model, price: prices.of(model), part, is_bound: false }
    }

    fn add(&mut self, response: &Response) {
        let ([input, output, short, hour, read], part) = (response.tokens, &mut self.part);
        let tokens = Tokens::new([input, output, short.saturating_add(hour), read, 0]);
        part.tokens = Some(part.tokens.unwrap_or_default() + tokens);
        let cost = self.price.map(|price| price.of(response));
        part.cost_usd = cost.map(|(cost, _)| part.cost_usd.unwrap_or_default() + cost);
        self.is_bound |= cost.is_none_or(|(_, is_bound)| is_bound) && response.tokens != [0; 5];
    }
}

/// As in `claude 1a2b3c4d/agent-5e`.
fn helper(log: &Log) -> String {
    // Codex's ids start with the time, so it is their ends that differ.
    let short = |id: &str, length: usize| match log.agent {
        Agent::Codex => id[id.floor_char_boundary(id.len().saturating_sub(8))..].to_owned(),
        Agent::Claude | Agent::Gemini => id[..id.floor_char_boundary(length)].to_owned(),
    };
    let subagent = log.header.subagent.as_ref().map(|name| format!("/{}", short(name, 14))).unwrap_or_default();
    format!("{} {}{subagent}", log.agent.name(), short(log.header.session.as_deref().unwrap_or("?"), 8))
}

/// Recognises what a Codex thread copied from its ancestors. Siblings can match by chance, and some
/// children copy nothing. With the parent's log gone, its opening burst is taken to be the copy.
fn replays<'a>(log: &'a Log, threads: &HashMap<&str, &'a Log>) -> impl Fn(&Response) -> bool + use<'a> {
    let parent = |log: &Log| threads.get(log.header.parent.as_deref()?).copied();
    let ancestors: Vec<&Log> = std::iter::successors(parent(log), |&log| parent(log)).take(64).collect();
    let burst = log
        .header
        .began
        .filter(|_| log.header.parent.is_some() && ancestors.is_empty())
        .map(|began| began.as_millisecond() + 1000);
    move |response| {
        response.echo.is_some_and(|echo| {
            ancestors.iter().any(|ancestor| ancestor.codex.echoes.contains(&echo))
                || burst.zip(response.at).is_some_and(|(end, at)| at < end)
        })
    }
}
