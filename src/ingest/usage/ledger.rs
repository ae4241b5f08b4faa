//! Many logs as one total, with each response counted once and never forgotten.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::log::Response;
use super::{Agent, Log, Prices};
use crate::model::{Blind, Means, Part, Spend, Tokens, hash, words};
use crate::sys::parallel;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ledger {
    logs: BTreeMap<String, Log>,
    #[serde(skip)]
    unread: Vec<Blind>,
    #[serde(skip)]
    changed: BTreeSet<String>,
}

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

impl Ledger {
    pub fn has(&self, path: &Path) -> bool {
        self.logs.contains_key(&*path.to_string_lossy())
    }

    pub fn add(&mut self, agent: Agent, path: &Path) {
        self.logs.entry(path.to_string_lossy().into_owned()).or_insert_with(|| Log::new(agent, path));
    }

    pub fn logs(&self) -> impl Iterator<Item = (&Path, &Log)> {
        self.logs.iter().map(|(path, log)| (Path::new(path), log))
    }

    /// How many responses it holds, copies included.
    fn responses(&self) -> usize {
        self.logs.values().map(|log| log.responses.len()).sum()
    }

    pub fn all_changed(self) -> Self {
        Self { changed: self.logs.keys().cloned().collect(), ..self }
    }

    /// Divides it into `count` numbered parts, less those that have not changed since it was loaded.
    pub fn into_changed_parts(self, count: usize) -> BTreeMap<usize, Self> {
        let part_of = |path: &String| hash([path]) as usize % count;
        let mut parts: BTreeMap<usize, Self> =
            self.changed.iter().map(|path| (part_of(path), Self::default())).collect();
        for (path, log) in self.logs {
            parts.entry(part_of(&path)).and_modify(|part| _ = part.logs.insert(path, log));
        }
        parts
    }

    /// Drops the logs whose files are gone and whose every response is from before `time`.
    pub fn forget_before(&mut self, time: Timestamp) {
        let is_old = |log: &Log| log.responses.values().all(|response| response.at < Some(time.as_millisecond()));
        self.logs.retain(|path, log| !is_old(log) || Path::new(path).exists());
    }

    /// Takes in what another reader counted, which it may have read from a file that is gone now.
    pub fn absorb(&mut self, other: Self) {
        for (path, log) in other.logs {
            self.logs.entry(path).and_modify(|own| own.absorb(&log)).or_insert(log);
        }
    }

    /// Reads what is new in every log written since `since`, and says whether anything was.
    pub fn catch_up(&mut self, since: Timestamp) -> bool {
        let (mut behind, mut bytes, mut unread) = (Vec::new(), 0, Vec::new());
        for (path, log) in &mut self.logs {
            match std::fs::metadata(path) {
                Ok(file) if log.is_behind(&file) && super::places::is_written_since(&file, since) => {
                    bytes += file.len() as usize;
                    self.changed.insert(path.clone());
                    behind.push((file.len(), Path::new(path), log));
                }
                Err(error) if error.kind() != ErrorKind::NotFound => {
                    unread.push(Blind::io("read", Path::new(path), error))
                }
                _ => {}
            }
        }
        // The longest first, so that the threads finish together.
        behind.sort_unstable_by_key(|&(length, ..)| std::cmp::Reverse(length));
        let (any, per_megabyte) = (!behind.is_empty(), (behind.len() << 20) / bytes.max(1));
        let read = |(_, path, log): (_, &Path, &mut Log)| {
            let failure = log.catch_up(path).err().filter(|error| error.kind() != ErrorKind::NotFound);
            failure.map(|error| Blind::io("read", path, error))
        };
        unread.extend(parallel::map(behind, per_megabyte.max(1), read).into_iter().flatten());
        std::mem::replace(&mut self.unread, unread) != self.unread || any
    }

    /// The threads whose logs are needed to tell a replay from new work, and are not here.
    pub fn missing_parents(&self) -> BTreeSet<&str> {
        let threads: BTreeSet<&str> = self.logs.values().filter_map(|log| log.header.thread.as_deref()).collect();
        self.logs
            .values()
            .filter_map(|log| log.header.parent.as_deref())
            .filter(|parent| !threads.contains(parent))
            .collect()
    }

    /// The logs of those threads among `all`, which is asked for only if some are missing.
    pub fn parents_among(&self, all: impl FnOnce() -> Vec<(Agent, PathBuf)>) -> Vec<(Agent, PathBuf)> {
        let missing = self.missing_parents();
        let mut logs = if missing.is_empty() { Vec::new() } else { all() };
        logs.retain(|(_, path)| {
            !self.has(path) && missing.iter().any(|id| path.to_string_lossy().contains(&format!("-{id}")))
        });
        logs
    }

    /// Totals the logs that `charge` accepts.
    pub fn total(&self, prices: &Prices, charge: impl Fn(&Log) -> Option<Charge>) -> Spend {
        let mut spend = Spend { gaps: self.unread.clone(), ..Spend::default() };
        let mut charged: Vec<(&String, &Log, Charge)> =
            self.logs.iter().filter_map(|(path, log)| Some((path, log, charge(log)?))).collect();
        let threads: HashMap<&str, &Log> =
            self.logs.values().filter_map(|log| Some((log.header.thread.as_deref()?, log))).collect();

        // A response that was copied belongs to the main thread that had it first.
        charged.sort_by_key(|(_, log, _)| (log.header.subagent.is_some(), log.header.began));
        let responses = || {
            charged.iter().enumerate().flat_map(|(index, (_, log, _))| {
                let is_replay = replays(log, &threads);
                log.responses.iter().filter(move |(_, it)| !is_replay(it)).map(move |(&key, it)| (index, key, it))
            })
        };
        let (mut uncounted, mut copies) = (HashSet::default(), HashMap::<u64, Response>::default());
        uncounted.reserve(self.responses());
        for (_, key, copy) in responses().filter(|&(_, key, _)| !uncounted.insert(key)) {
            copies.entry(key).and_modify(|known| known.absorb(copy)).or_insert(*copy);
        }

        let mut parts: HashMap<(usize, usize), (Option<&super::prices::Price>, Part)> = HashMap::default();
        let mut unpriced = BTreeSet::new();
        for (index, key, &(mut response)) in responses().filter(|(_, key, _)| uncounted.remove(key)) {
            copies.get(&key).inspect(|copy| response.absorb(copy));
            if !charged[index].2.covers(&response) {
                continue;
            }
            let (_, log, Charge { means, .. }) = &charged[index];
            let model = log
                .models
                .get(response.model)
                .map(String::as_str)
                .filter(|model| !model.is_empty())
                .unwrap_or("an unnamed model");
            let (price, part) = parts.entry((index, response.model)).or_insert_with(|| {
                (
                    prices.of(model),
                    Part {
                        helper: helper(log),
                        model: Some(model.to_owned()),
                        means: *means,
                        tokens: None,
                        cost_usd: None,
                    },
                )
            });
            let [input, output, short, hour, read] = response.tokens;
            part.tokens = Some(
                part.tokens.unwrap_or_default() + Tokens::new([input, output, short.saturating_add(hour), read, 0]),
            );
            let cost = price.map(|price| price.of(&response));
            part.cost_usd = cost.map(|(cost, _)| part.cost_usd.unwrap_or_default() + cost);
            if cost.is_none_or(|(_, is_bound)| is_bound) && response.tokens != [0; 5] {
                unpriced.insert((model, price.is_some()));
            }
            spend.unfinished += u64::from(!response.finished);
        }

        let spenders: BTreeSet<usize> = parts.keys().map(|&(index, _)| index).collect();
        let subagents: BTreeSet<_> =
            spenders.iter().filter_map(|&index| charged[index].1.header.subagent.as_ref()).collect();
        spend.subagents = subagents.len() as u64;
        spend.parts = parts.into_values().map(|(_, part)| part).collect();
        spend.parts.sort_by(|a, b| (&a.helper, &a.model).cmp(&(&b.helper, &b.model)));
        // A log with nothing in it yet is still a source, and says that nothing was spent.
        if let (true, Some((_, log, Charge { means, .. }))) = (spend.parts.is_empty(), charged.first()) {
            let who = if *means == Means::Logs { "no agent".to_owned() } else { helper(log) };
            spend.parts.push(Part::nothing(who, *means));
        }
        let damaged = charged.iter().filter(|(_, log, _)| log.damaged > 0);
        spend.gaps.extend(damaged.map(|(path, log, _)| {
            Blind::new(path, format!("{} could not be read", words::count(log.damaged as usize, "line")))
        }));
        let unrecognised = charged.iter().filter(|(_, log, _)| log.damaged == 0 && log.is_unrecognised());
        spend.gaps.extend(unrecognised.map(|(path, ..)| Blind::new(path, "it is not in a format that fleet knows")));
        spend.unpriced.extend(unpriced.into_iter().map(|(model, is_listed)| {
            let what = if is_listed { "no price for its faster tier" } else { "no price" };
            Blind::new(model, format!("it has {what} in the table of {}", prices.date))
                .fix("add it to a file named by `prices` in the config")
        }));
        spend.sort();
        spend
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
