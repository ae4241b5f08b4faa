//! Made-up logs, the same at every run but for their dates.

use std::fs::File;
use std::io::{BufWriter, Write};

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::site::Site;

const WORDS: [&str; 12] = [
    "the",
    "loop",
    "consider",
    "garden",
    "any",
    "further",
    "state",
    "before",
    "\"quoted\"",
    "src/main.rs\n",
    "é",
    "next",
];
pub const WANTS: &str = "fleet stalled wants queue.json --due hunger>=70 --since since --log mind.jsonl --time ts \
    --where action_type=initiate --log-id 'reasoning~desire (\\S+)' --window 6h";
pub const TASKS: &str = "fleet stalled tasks mind.jsonl --id seq --time ts --begin action_type=initiate \
    --end action_type=rest --window 1000h";

struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    fn prose(&mut self, words: usize, vocabulary: usize) -> String {
        (0..words).map(|_| WORDS[self.below(vocabulary)]).collect::<Vec<_>>().join(" ")
    }
}

fn ago(seconds: i64) -> String {
    (Timestamp::now() - SignedDuration::from_secs(seconds)).strftime("%FT%TZ").to_string()
}

/// Thirty days of an agent's actions, of which one in a hundred is an attempt on one of 50 items.
pub fn actions(site: &Site, megabytes: usize) {
    let queue: Vec<_> = (0..50).map(|n| json!({"id": format!("d{n}"), "hunger": 80, "since": ago(86_400)})).collect();
    site.write("queue.json", json!(queue).to_string());
    let (mut log, mut dice) = (BufWriter::new(File::create(site.path("mind.jsonl")).unwrap()), Dice(1));
    let (thoughts, lines): (Vec<String>, _) = ((0..1000).map(|_| dice.prose(15, 8)).collect(), megabytes * 5100);
    for seq in 0..lines {
        let (time, thought) = (ago(((lines - seq) * 30 * 86_400 / lines) as i64), &thoughts[dice.below(1000)]);
        let (action, reasoning) = match dice.below(100) {
            0 => ("initiate", format!("act on desire d{} {thought}", dice.below(50))),
            n => (["reflect", "rest", "observe"][n % 3], thought.clone()),
        };
        let cost = dice.below(9000);
        writeln!(log, r#"{{"ts": "{time}", "action_type": "{action}", "reasoning": "{reasoning}", "cost": {{"tokens": {cost}}}, "seq": {seq}}}"#).unwrap();
    }
}

/// Claude Code's sessions, of about half a megabyte each. Returns how many tokens they hold.
pub fn sessions(site: &Site, megabytes: usize) -> u64 {
    let (mut dice, mut written, mut tokens) = (Dice(2), 0, 0);
    let texts: Vec<String> =
        (0..512).map(|n| json!(dice.prose(if n % 16 == 0 { 9000 } else { 20 + n }, 12)).to_string()).collect();
    for session in 0.. {
        let (id, mut log) = (format!("{session:08x}-0000-4000-8000-000000000000"), String::new());
        for turn in 0..50 {
            let [input, output, cached] = [12, 1500, 150_000].map(|most| 1 + dice.below(most));
            tokens += (input + output + cached) as u64;
            let head = format!(
                r#""isSidechain":false,"cwd":"/work","sessionId":"{id}","version":"2.1.98","timestamp":"{}""#,
                ago(9000 - turn)
            );
            for _ in 0..1 + dice.below(2) {
                let usage = format!(
                    r#""input_tokens":{input},"cache_creation_input_tokens":0,"cache_read_input_tokens":{cached},"output_tokens":{output}"#
                );
                let content = format!(r#"[{{"type":"text","text":{}}}]"#, texts[1 + dice.below(15)]);
                let message = format!(
                    r#""model":"claude-sonnet-4-6","id":"msg_{session}_{turn}","role":"assistant","content":{content},"stop_reason":"tool_use","usage":{{{usage}}}"#
                );
                log += &format!(
                    "{{{head},\"type\":\"assistant\",\"requestId\":\"req_{session}_{turn}\",\"message\":{{{message}}}}}\n"
                );
            }
            let result = &texts[dice.below(512)];
            log += &format!(
                "{{{head},\"type\":\"user\",\"message\":{{\"role\":\"user\",\"content\":{result}}},\"toolUseResult\":{result}}}\n"
            );
        }
        written += log.len();
        site.write(&format!(".claude/projects/-work-{}/{id}.jsonl", session % 20), log);
        if written >= megabytes * 1_000_000 {
            break;
        }
    }
    tokens
}

/// Adds to one session, as an agent at work does.
pub fn add_line(site: &Site) {
    let path = site.path(".claude/projects/-work-0/00000000-0000-4000-8000-000000000000.jsonl");
    writeln!(File::options().append(true).open(path).unwrap(), r#"{{"type":"user"}}"#).unwrap();
}

/// Ninety days of journal.
pub fn journal(site: &Site, entries: usize) {
    for day in 0..90 {
        let time = ago(day * 86_400 + 1);
        let line = |n| {
            let (ok, job) = (n % 100 != 0, n % 500);
            format!(
                "{{\"format\":1,\"time\":\"{time}\",\"action\":\"run\",\"ok\":{ok},\"by\":\"me\",\"job\":\"job{job}\",\"detail\":\"started as pid {n}, owned by cgroup\"}}\n"
            )
        };
        site.write(
            &format!(".local/state/fleet/journal/{}.jsonl", &time[..10]),
            (0..entries / 90).map(line).collect::<String>(),
        );
    }
}
