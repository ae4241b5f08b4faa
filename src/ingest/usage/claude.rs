//! Claude Code's transcripts. A response is written once for each block as it streams, and again in
//! any fork or side question that copies it, always under the same message id.

use std::path::Path;

use serde::Deserialize;

use super::log::{self, Damaged, Header, Log, Response, Text, Tier, text};
use crate::model::hash;

pub(super) const NEEDLES: &[&str] = &["\"usage\"", "\"assistant\""];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Line<'a> {
    r#type: Option<Text<'a>>,
    timestamp: Option<Text<'a>>,
    session_id: Option<Text<'a>>,
    cwd: Option<Text<'a>>,
    entrypoint: Option<Text<'a>>,
    request_id: Option<Text<'a>>,
    uuid: Option<Text<'a>>,
    message: Option<Message<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    id: Option<Text<'a>>,
    model: Option<Text<'a>>,
    /// Null until the response is complete. Old versions leave it out.
    #[serde(default = "absent")]
    stop_reason: Option<serde::de::IgnoredAny>,
    usage: Option<Usage<'a>>,
}

fn absent() -> Option<serde::de::IgnoredAny> {
    Some(serde::de::IgnoredAny)
}

/// A response's usage, or one iteration's within it.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Usage<'a> {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation: Option<Writes>,
    server_tool_use: Option<Tools>,
    speed: Option<Text<'a>>,
    service_tier: Option<Text<'a>>,
    inference_geo: Option<Text<'a>>,
    iterations: Option<Vec<Usage<'a>>>,
    r#type: Option<Text<'a>>,
    model: Option<Text<'a>>,
}

#[derive(Clone, Copy, Default, Deserialize)]
struct Writes {
    ephemeral_5m_input_tokens: Option<u64>,
    ephemeral_1h_input_tokens: Option<u64>,
}

#[derive(Deserialize)]
struct Tools {
    web_search_requests: Option<u64>,
}

impl Usage<'_> {
    fn tokens(&self) -> [u64; 5] {
        // The split divides the total, and is never added to it.
        let split = self.cache_creation.unwrap_or_default();
        let hour = split.ephemeral_1h_input_tokens.unwrap_or(0);
        let short = self
            .cache_creation_input_tokens
            .map(|total| total.saturating_sub(hour))
            .or(split.ephemeral_5m_input_tokens);
        [self.input_tokens, self.output_tokens, short, Some(hour), self.cache_read_input_tokens]
            .map(|count| count.unwrap_or(0))
    }
}

/// `SESSION.jsonl`, `SESSION/subagents/.../agent-ID.jsonl`, or an old `agent-ID.jsonl` whose lines name its session.
pub(super) fn header(path: &Path) -> Header {
    let name = |path: &Path| Some(path.file_stem()?.to_string_lossy().into_owned());
    let owner = path.ancestors().find(|above| above.ends_with("subagents")).and_then(Path::parent);
    let subagent = name(path).filter(|name| name.starts_with("agent-"));
    Header {
        session: owner.and_then(name).or(name(path).filter(|_| subagent.is_none())),
        subagent,
        ..Header::default()
    }
}

pub(super) fn take(log: &mut Log, bytes: &[u8]) -> Result<(), Damaged> {
    let Some(line) = log::parse::<Line>(bytes, &["assistant"])? else { return Ok(()) };
    let (header, at) = (&mut log.header, log::time(&line.timestamp));
    header.began = header.began.or(at.filter(|_| {
        line.r#type.is_some() && (line.session_id.is_some() || line.cwd.is_some() || line.message.is_some())
    }));
    if header.cwd.is_none() || header.session.is_none() {
        header.cwd = text(&line.cwd).map(str::to_owned);
        header.session = header.session.take().or(text(&line.session_id).map(str::to_owned));
        header.interactive = text(&line.entrypoint).is_some_and(|entrypoint| !entrypoint.starts_with("sdk"));
    }

    let kind = text(&line.r#type);
    log.has_preamble |=
        kind.is_some() && line.session_id.is_some() || matches!(kind, Some("summary" | "file-history-snapshot"));

    let model = line.message.as_ref().and_then(|message| text(&message.model)).unwrap_or_default();
    if kind.is_some_and(|kind| kind != "assistant") || model == "<synthetic>" {
        return Ok(());
    }
    let Some(Message { id, stop_reason, usage: Some(usage), .. }) = &line.message else {
        return kind.map_or(Ok(()), |_| Err(Damaged));
    };
    let tokens = usage.tokens();
    let id = text(id).or(text(&line.request_id)).or(text(&line.uuid)).map_or(bytes, str::as_bytes);
    // A gateway that drops request ids may also reuse message ids. What was sent tells those apart.
    let sent =
        if line.request_id.is_some() { [0; 3] } else { [tokens[0], tokens[2].saturating_add(tokens[3]), tokens[4]] };
    let key = hash([id, sent.map(u64::to_le_bytes).as_flattened()]);
    let response = Response {
        at: at.map(|at| at.as_millisecond()),
        tokens,
        searches: usage.server_tool_use.as_ref().and_then(|tools| tools.web_search_requests).unwrap_or(0),
        tier: match (text(&usage.speed), text(&usage.service_tier)) {
            (Some("fast"), _) => Tier::Fast,
            (_, Some("batch")) => Tier::Batch,
            _ => Tier::Standard,
        },
        in_us: text(&usage.inference_geo) == Some("us"),
        finished: stop_reason.is_some(),
        ..Response::default()
    };
    log.record(key, model, response);

    let iterations = usage.iterations.as_deref().unwrap_or_default();
    let fell_back = iterations.iter().any(|iteration| text(&iteration.r#type) == Some("fallback_message"));
    for (index, iteration) in iterations.iter().enumerate() {
        let own = text(&iteration.model).unwrap_or(model);
        let is_extra = match text(&iteration.r#type) {
            Some("advisor_message" | "compaction") => true,
            // An attempt that another model declined. It may not be billed, but a ceiling must assume so.
            Some("message") => fell_back && own != model,
            _ => false,
        };
        if is_extra {
            let tier = if own == model { response.tier } else { Tier::Standard };
            let extra = Response { tokens: iteration.tokens(), searches: 0, tier, finished: true, ..response };
            log.record(hash([key, index as u64].map(u64::to_le_bytes)), own, extra);
        }
    }
    // Every version has written both of these.
    usage.input_tokens.and(usage.output_tokens).map(drop).ok_or(Damaged)
}
