//! Codex's rollouts. Newer ones have a record for each response; older ones only running totals,
//! which repeat, and which a child thread begins by replaying from its parent.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::log::{self, Damaged, Log, Response, Text, Tier, text};
use crate::model::hash;

pub(super) const NEEDLES: &[&str] = &["token_", "\"turn_context\"", "\"thread_settings"];

/// What earlier lines mean for later ones.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Memory {
    model: String,
    tier: Tier,
    total: Option<Usage>,
    has_records: bool,
    /// Lines numbered below this are the parent's.
    first_own: u64,
    /// Every running total in the file, for recognising a child's replay of it.
    pub(super) echoes: HashSet<u64>,
}

impl Memory {
    pub(super) fn rewind(&mut self) {
        *self = Self { first_own: self.first_own, echoes: std::mem::take(&mut self.echoes), ..Self::default() };
    }
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Line<'a> {
    r#type: Option<Text<'a>>,
    timestamp: Option<Text<'a>>,
    ordinal: Option<u64>,
    payload: Option<Payload<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Payload<'a> {
    r#type: Option<Text<'a>>,
    id: Option<Text<'a>>,
    session_id: Option<Text<'a>>,
    cwd: Option<Text<'a>>,
    #[serde(default, deserialize_with = "small")]
    source: Option<Value>,
    forked_from_id: Option<Text<'a>>,
    parent_thread_id: Option<Text<'a>>,
    subagent_history_start_ordinal: Option<u64>,
    model: Option<Text<'a>>,
    thread_settings: Option<Settings<'a>>,
    info: Option<Info>,
    thread_id: Option<Text<'a>>,
    response_id: Option<Text<'a>>,
    usage: Option<Usage>,
}

/// A value of any shape, unless it is so large that building it would take many times its length.
fn small<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    let raw = <&serde_json::value::RawValue>::deserialize(deserializer)?.get();
    Ok((raw.len() < 64 << 10).then(|| serde_json::from_str(raw).ok()).flatten())
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Settings<'a> {
    service_tier: Option<Text<'a>>,
}

#[derive(Deserialize)]
struct Info {
    total_token_usage: Option<Usage>,
    last_token_usage: Option<Usage>,
}

/// Cached input and cache writes are part of input, and reasoning is part of output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Usage {
    input_tokens: Option<u64>,
    cached_input_tokens: Option<u64>,
    cache_write_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

impl Usage {
    fn tokens(self) -> [u64; 5] {
        let counts = [self.input_tokens, self.cached_input_tokens, self.cache_write_input_tokens, self.output_tokens];
        let [input, cached, written, output] = counts.map(|count| count.unwrap_or(0));
        [input.saturating_sub(cached).saturating_sub(written), output, written, 0, cached]
    }
}

pub(super) fn take(log: &mut Log, bytes: &[u8]) -> Result<(), Damaged> {
    let kinds = ["session_meta", "turn_context", "token_usage_record"];
    let Some(Line { r#type, timestamp, ordinal, payload: Some(payload) }) = log::parse(bytes, &kinds)? else {
        return Ok(());
    };
    let at = log::time(&timestamp);
    let is_own = ordinal.is_none_or(|ordinal| ordinal >= log.codex.first_own);
    let response =
        Response { at: at.map(|at| at.as_millisecond()), tier: log.codex.tier, finished: true, ..Response::default() };
    let counts = match (text(&r#type), text(&payload.r#type), &payload.info) {
        (Some("token_usage_record"), ..) => Some(payload.usage),
        (Some("event_msg"), Some("token_count"), Some(info)) => Some(info.last_token_usage.or(info.total_token_usage)),
        _ => None,
    };
    let is_legible = counts.is_none_or(|usage| usage.is_some_and(|usage| usage.input_tokens.is_some()));
    let counted = match (text(&r#type), text(&payload.r#type)) {
        // A second one is a copy of the parent's.
        (Some("session_meta"), _) if log.header.thread.is_none() => {
            introduce(log, &payload);
            log.header.began = at;
            None
        }
        (Some("turn_context"), _) => {
            log.codex.model = text(&payload.model).unwrap_or(&log.codex.model).to_owned();
            None
        }
        (Some("event_msg"), Some("thread_settings_applied")) => {
            let tier = payload.thread_settings.as_ref().and_then(|settings| text(&settings.service_tier));
            log.codex.tier = tier.map_or(log.codex.tier, |tier| {
                if matches!(tier, "priority" | "fast") { Tier::Priority } else { Tier::Standard }
            });
            None
        }
        (Some("token_usage_record"), _)
            if text(&payload.thread_id).is_none_or(|id| Some(id) == log.header.thread.as_deref()) =>
        {
            log.codex.has_records |= is_own;
            let key = hash([text(&payload.response_id).map_or(bytes, str::as_bytes)]);
            payload.usage.map(|usage| (key, Response { tokens: usage.tokens(), ..response }))
        }
        (Some("event_msg"), Some("token_count")) => {
            payload.info.and_then(|info| running_total(log, &info, bytes, response))
        }
        _ => None,
    };
    if let Some((key, response)) = counted.filter(|(_, response)| is_own && response.tokens != [0; 5]) {
        log.record(key, &log.codex.model.clone(), response);
    }
    if is_legible { Ok(()) } else { Err(Damaged) }
}

fn introduce(log: &mut Log, meta: &Payload) {
    let subagent = meta.source.as_ref().and_then(|source| source.get("subagent"));
    let spawner =
        text(&meta.parent_thread_id).or(subagent.and_then(|it| it["thread_spawn"]["parent_thread_id"].as_str()));
    let (header, own) = (&mut log.header, text(&meta.id));
    header.thread = own.map(str::to_owned);
    header.parent = text(&meta.forked_from_id).or(spawner).map(str::to_owned);
    header.subagent = header.thread.clone().filter(|_| subagent.is_some() || spawner.is_some());
    // A person's fork is a session of its own, whatever it was forked from.
    header.session = header
        .subagent
        .as_ref()
        .and(text(&meta.session_id).filter(|&root| Some(root) != own).or(spawner))
        .or(own)
        .map(str::to_owned);
    header.cwd = text(&meta.cwd).map(str::to_owned);
    header.interactive = meta.source.as_ref().is_some_and(|source| source == "cli" || source == "vscode");
    log.codex.first_own = meta.subagent_history_start_ordinal.unwrap_or(0);
}

/// The request that a running total stands for, unless it is a repeat or is on record already.
fn running_total(log: &mut Log, info: &Info, line: &[u8], response: Response) -> Option<(u64, Response)> {
    let [total, last] = [info.total_token_usage, info.last_token_usage].map(|usage| usage.map(Usage::tokens));
    let echo = hash([total, last].into_iter().flatten().flatten().map(u64::to_le_bytes));
    log.codex.echoes.insert(echo);
    let before = std::mem::replace(&mut log.codex.total, info.total_token_usage).map(Usage::tokens);
    if log.codex.has_records || total.is_some() && total == before {
        return None;
    }
    let tokens = last.or(
        total.map(|total| std::array::from_fn(|part| total[part].saturating_sub(before.unwrap_or_default()[part])))
    )?;
    let thread = log.header.thread.as_deref().filter(|_| total.is_some()).map_or(line, str::as_bytes);
    Some((hash([thread, &echo.to_le_bytes()]), Response { tokens, echo: Some(echo), ..response }))
}
