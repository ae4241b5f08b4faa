//! Gemini CLI's chats. A message may be written again, alone or in a list, under the same id.

use std::path::Path;

use serde::Deserialize;

use super::log::{self, Damaged, Header, Log, Response, Text, text};
use crate::model::hash;

pub(super) const NEEDLES: &[&str] = &["\"tokens\""];

/// The first line, a message, a list of messages, or a whole old-style file.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Entry<'a> {
    session_id: Option<Text<'a>>,
    project_hash: Option<Text<'a>>,
    start_time: Option<Text<'a>>,
    r#type: Option<Text<'a>>,
    id: Option<Text<'a>>,
    timestamp: Option<Text<'a>>,
    model: Option<Text<'a>>,
    tokens: Option<Tokens>,
    messages: Option<Vec<Entry<'a>>>,
    #[serde(rename = "$set")]
    set: Option<Box<Entry<'a>>>,
}

/// `cached` is part of `input`. `thoughts` and `tool` are extra.
#[derive(Deserialize)]
struct Tokens {
    input: Option<u64>,
    output: Option<u64>,
    cached: Option<u64>,
    thoughts: Option<u64>,
    tool: Option<u64>,
}

/// A sub-agent's log is `chats/SESSION/ID.jsonl`.
pub(super) fn header(path: &Path) -> Header {
    let name = |path: &Path| Some(path.file_stem()?.to_string_lossy().into_owned());
    let owner = path.parent().filter(|above| above.parent().is_some_and(|chats| chats.ends_with("chats")));
    Header { session: owner.and_then(name), subagent: owner.and(name(path)), ..Header::default() }
}

pub(super) fn take(log: &mut Log, bytes: &[u8]) -> Result<(), Damaged> {
    let Some(entry) = log::parse::<Entry>(bytes, &["gemini"])? else { return Ok(()) };
    let header = &mut log.header;
    header.session = header.session.take().or(text(&entry.session_id).map(str::to_owned));
    header.cwd_hash = header.cwd_hash.take().or(text(&entry.project_hash).map(str::to_owned));
    header.began = header.began.or(log::time(&entry.start_time));
    log.has_preamble |= entry.session_id.is_some();
    record(log, &entry)
}

fn record(log: &mut Log, entry: &Entry) -> Result<(), Damaged> {
    let inner = entry.messages.iter().flatten().chain(entry.set.as_deref());
    let damaged = inner.filter(|inner| record(log, inner).is_err()).count();
    let within = if damaged == 0 { Ok(()) } else { Err(Damaged) };
    let (Some("gemini"), Some(used)) = (text(&entry.r#type), &entry.tokens) else { return within };
    let [input, output, cached, thoughts, tool] =
        [used.input, used.output, used.cached, used.thoughts, used.tool].map(|count| count.unwrap_or(0));
    let tokens = [input.saturating_sub(cached).saturating_add(tool), output.saturating_add(thoughts), 0, 0, cached];
    let key = hash(["gemini", text(&entry.id).or(text(&entry.timestamp)).unwrap_or_default()]);
    let at = log::time(&entry.timestamp).map(|at| at.as_millisecond());
    log.record(
        key,
        text(&entry.model).unwrap_or_default(),
        Response { at, tokens, finished: true, ..Response::default() },
    );
    used.input.ok_or(Damaged).and(within)
}
