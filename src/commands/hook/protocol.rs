//! What Claude Code sends a hook, and what it understands in reply.

use std::io::{IsTerminal, Read};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::model::{Blind, Reading, words};
use crate::output;

/// A hook that times out lets the call through, and this one has to outlast a pause.
const TIMEOUT_SECONDS: u32 = 7 * 86_400;
/// Several times the longest line that an agent is known to have logged.
const LONGEST_INPUT: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub(super) enum Event {
    SessionStart,
    UserPromptSubmit,
    PreToolUse,
    PostToolUse,
    PostToolUseFailure,
    PostToolBatch,
    SubagentStart,
    SubagentStop,
    Stop,
    SessionEnd,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub(super) struct Input {
    #[serde(rename = "hook_event_name", default)]
    pub(super) event: Event,
    session_id: Option<String>,
    pub(super) transcript_path: Option<String>,
    tool_name: Option<String>,
    tool_use_id: Option<String>,
    agent_id: Option<String>,
    tool_input: Option<Box<serde_json::value::RawValue>>,
    tool_response: Option<Box<serde_json::value::RawValue>>,
    #[serde(default)]
    tool_calls: Vec<Call>,
    /// What the session still has under way as its turn ends. Older versions do not say.
    background_tasks: Option<Vec<serde::de::IgnoredAny>>,
}

/// One of a batch of tool calls, all of which have been run or refused.
#[derive(Deserialize)]
struct Call {
    tool_use_id: Option<String>,
}

/// What matters in the input or the response of a call for a sub-agent.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Launch {
    run_in_background: Option<bool>,
    status: Option<String>,
    #[serde(rename = "isAsync")]
    is_async: Option<bool>,
    #[serde(rename = "agentId")]
    agent_id: Option<String>,
}

fn parsed(raw: &Option<Box<serde_json::value::RawValue>>) -> Launch {
    raw.as_ref().and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
}

/// Ids are kept in files of a fixed size.
fn short(id: &Option<String>) -> Option<&str> {
    id.as_deref().filter(|id| id.len() <= 100 && id.bytes().all(|byte| byte.is_ascii_graphic()) && !id.contains('/'))
}

impl Input {
    pub(super) fn read() -> Reading<Self> {
        let (mut bytes, unusable) = (Vec::new(), |why| Blind::new("its input", why));
        if !std::io::stdin().is_terminal() {
            std::io::stdin()
                .take(LONGEST_INPUT)
                .read_to_end(&mut bytes)
                .map_err(|error| unusable(words::cause(&error)))?;
        }
        serde_json::from_slice(&bytes).map_err(|error| unusable(format!("it is not a hook's JSON: {error}")))
    }

    pub(super) fn session(&self) -> Option<&str> {
        short(&self.session_id)
    }

    pub(super) fn call(&self) -> &str {
        short(&self.tool_use_id).unwrap_or_default()
    }

    pub(super) fn subagent(&self) -> Option<&str> {
        short(&self.agent_id)
    }

    pub(super) fn is_about_spawning(&self) -> bool {
        matches!(self.tool_name.as_deref(), Some("Agent" | "Task"))
    }

    pub(super) fn has_nothing_under_way(&self) -> bool {
        self.agent_id.is_none() && self.background_tasks.as_ref().is_some_and(Vec::is_empty)
    }

    /// The calls of the batch that this event ends.
    pub(super) fn batch(&self) -> impl Iterator<Item = &str> {
        self.tool_calls.iter().filter_map(|it| short(&it.tool_use_id))
    }

    /// The sub-agent that a call says it has launched.
    pub(super) fn launched(&self) -> Option<String> {
        short(&parsed(&self.tool_response).agent_id).map(str::to_owned)
    }

    /// Whether the call has returned while its sub-agent goes on.
    pub(super) fn went_to_background(&self) -> bool {
        let [input, response] = [&self.tool_input, &self.tool_response].map(parsed);
        [input.run_in_background, response.is_async].contains(&Some(true))
            || response.status.as_deref() == Some("async_launched")
    }
}

pub(super) enum Reply {
    Proceed,
    /// Proceed, and tell the user.
    Warn(String),
    /// Refuse this call. The model is told why, and carries on.
    Deny(String),
    /// End the agent's work.
    Halt(Event, String),
}

impl Reply {
    pub(super) fn warning(why: &str) -> Self {
        Self::Warn(format!("fleet hook did not do its job: {why}"))
    }

    pub(super) fn print(&self) {
        let denial =
            |why| json!({"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": why});
        output::emit_value(&match self {
            Self::Proceed => return,
            Self::Warn(message) => {
                output::complain(message);
                json!({"systemMessage": message})
            }
            Self::Deny(why) => json!({"hookSpecificOutput": denial(why)}),
            Self::Halt(Event::PreToolUse, why) => {
                json!({"continue": false, "stopReason": why, "hookSpecificOutput": denial(why)})
            }
            Self::Halt(_, why) => json!({"continue": false, "stopReason": why}),
        });
    }
}

pub(super) fn settings() -> Value {
    use Event::*;
    let command = format!("{} hook claude", words::quoted(&crate::sys::own_path()));
    let entry = |event: Event| {
        let mut entry = json!({"hooks": [{"type": "command", "command": command}]});
        match event {
            PreToolUse => entry["matcher"] = json!("*"),
            PostToolUse | PostToolUseFailure => entry["matcher"] = json!("Agent|Task"),
            _ => {}
        }
        if matches!(event, PreToolUse | UserPromptSubmit) {
            entry["hooks"][0]["timeout"] = json!(TIMEOUT_SECONDS);
        }
        (format!("{event:?}"), json!([entry]))
    };
    let events = [
        SessionStart,
        UserPromptSubmit,
        PreToolUse,
        PostToolUse,
        PostToolUseFailure,
        PostToolBatch,
        SubagentStart,
        SubagentStop,
        Stop,
        SessionEnd,
    ];
    json!({"hooks": events.into_iter().map(entry).collect::<Value>()})
}
