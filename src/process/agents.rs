//! The coding agents that fleet recognises, however they were installed.

use super::spelling::{folded, is_same};

pub struct Agent {
    /// Its command, which is also a NAME for it.
    pub name: &'static str,
    /// Other names that its program or module goes by.
    pub programs: &'static [&'static str],
    /// Parts of the path of its own script or executable, where the file name alone says nothing.
    pub paths: &'static [&'static str],
}

pub const AGENTS: &[Agent] = &[
    Agent {
        name: "claude",
        programs: &["claude.exe"],
        paths: &[
            "/claude/versions/",
            "/@anthropic-ai/claude-code/cli",
            "/@anthropic-ai/claude-code/bin/",
            "/@anthropic-ai/claude-agent-sdk/cli",
        ],
    },
    Agent {
        name: "codex",
        programs: &[
            "codex.exe",
            "codex-x86_64-unknown-linux-musl",
            "codex-x86_64-unknown-linux-gnu",
            "codex-aarch64-unknown-linux-musl",
            "codex-aarch64-unknown-linux-gnu",
            "codex-x86_64-apple-darwin",
            "codex-aarch64-apple-darwin",
            "codex-x86_64-pc-windows-msvc.exe",
            "codex-aarch64-pc-windows-msvc.exe",
        ],
        paths: &["/@openai/codex/bin/codex", "/@openai/codex/dist/cli"],
    },
    Agent { name: "gemini", programs: &[], paths: &["/@google/gemini-cli/dist/", "/@google/gemini-cli/bundle/"] },
    Agent { name: "opencode", programs: &["opencode.exe", ".opencode"], paths: &["/opencode-ai/bin/"] },
    Agent { name: "aider", programs: &["aider.exe", "aider.main"], paths: &["/site-packages/aider/main.py"] },
];

/// The agent that a program of this name, at any of these paths, is.
pub fn recognise<'a>(name: Option<&str>, paths: impl Iterator<Item = &'a str> + Clone) -> Option<&'static Agent> {
    AGENTS.iter().find(|agent| {
        name.is_some_and(|name| [agent.name].iter().chain(agent.programs).any(|known| is_same(name, known)))
            || paths.clone().any(|path| {
                let path = folded(path);
                agent.paths.iter().any(|part| path.contains(part))
            })
    })
}
