//! Each way in which agents' logs are known to have been miscounted.

use std::io::Write;
use std::path::PathBuf;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Charge, Ledger, Prices, all_logs};
use crate::model::{Means, Spend};

const SONNET: &str = "claude-sonnet-4-6";

struct Logs {
    home: tempfile::TempDir,
    ledger: Ledger,
    since: Timestamp,
}

impl Logs {
    fn new() -> Self {
        Self { home: tempfile::tempdir().unwrap(), ledger: Ledger::default(), since: Timestamp::MIN }
    }

    fn of(name: &str, lines: &[Value]) -> Spend {
        Self::new().with(name, lines).total()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    fn append(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::File::options()
            .append(true)
            .create(true)
            .open(self.path(name))
            .unwrap()
            .write_all(text.as_bytes())
            .unwrap();
    }

    fn with(self, name: &str, lines: &[Value]) -> Self {
        self.append(name, &lines.iter().map(|line| format!("{line}\n")).collect::<String>());
        self
    }

    /// Goes through a save and a load each time, as separate invocations do.
    fn total(&mut self) -> Spend {
        self.ledger = serde_json::from_str(&serde_json::to_string(&self.ledger).unwrap()).unwrap();
        all_logs(&[self.path("")], Timestamp::MIN).0.iter().for_each(|(agent, path)| self.ledger.add(*agent, path));
        self.ledger.catch_up(Timestamp::MIN);
        self.ledger.total(&Prices::load(None).unwrap(), |_| {
            Some(Charge { means: Means::Logs, during: self.since..Timestamp::MAX })
        })
    }
}

fn counts(spend: &Spend) -> (u64, u64) {
    spend.tokens().map(|tokens| (tokens.input, tokens.output)).unwrap()
}

fn cost(spend: &Spend) -> f64 {
    spend.cost_bounds().exact().unwrap().into()
}

fn reply(id: &str, model: &str, input: u64, output: u64) -> Value {
    let usage = json!({"input_tokens": input, "output_tokens": output});
    json!({"type": "assistant", "timestamp": "2027-01-01T10:00:00.500Z", "requestId": format!("r{id}"), "message": {"id": id, "model": model, "usage": usage}})
}

/// `line` with more in the object at `pointer`.
fn and(mut line: Value, pointer: &str, more: Value) -> Value {
    line.pointer_mut(pointer).unwrap().as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    line
}

fn priced(model: &str, usage: Value) -> Spend {
    Logs::of("s.jsonl", &[and(reply("m", model, 100, 10), "/message/usage", usage)])
}

#[test]
fn a_streamed_response_counts_once_at_its_last_count_with_or_without_a_request_id() {
    let lines = [9, 9, 159].map(|output| reply("m", SONNET, 100, output));
    assert_eq!(counts(&Logs::of("s.jsonl", &lines)), (100, 159));
    let anonymous = |line| and(line, "", json!({"requestId": null}));
    assert_eq!(counts(&Logs::of("s.jsonl", &lines.map(anonymous))), (100, 159));
    // A gateway that gives one id to different requests.
    assert_eq!(
        counts(&Logs::of("s.jsonl", &[100, 300].map(|input| anonymous(reply("m", SONNET, input, 1))))),
        (400, 2)
    );
}

#[test]
fn sub_agents_count_at_any_depth_and_copies_do_not() {
    let replayed = and(reply("m", SONNET, 100, 300), "", json!({"requestId": "other"}));
    let spend = Logs::new()
        .with("p/s.jsonl", &[reply("m", SONNET, 100, 2), reply("m", SONNET, 100, 300)])
        .with("p/fork.jsonl", &[reply("m", SONNET, 100, 300)])
        .with("p/s/subagents/agent-a.jsonl", &[replayed, reply("a", SONNET, 100, 50)])
        .with("p/s/subagents/workflows/wf_1/agent-b.jsonl", &[reply("b", SONNET, 100, 7)])
        .with("p/agent-flat.jsonl", &[and(reply("c", SONNET, 100, 1), "", json!({"sessionId": "s"}))])
        .with("p/s/tool-results/spilled.jsonl", &[reply("d", SONNET, 9, 9)])
        .total();
    assert_eq!((counts(&spend), spend.subagents), ((400, 358), 3));
    assert!(spend.parts.iter().any(|part| part.helper == "claude s/agent-a" && part.tokens.unwrap().output == 50));
}

#[test]
fn what_only_looks_like_usage_is_not_added() {
    let lines = [
        reply("m", SONNET, 100, 10),
        reply("x", "<synthetic>", 0, 0),
        json!({"type": "user", "message": {"content": [{"usage": {"input_tokens": 5}}]}, "toolUseResult": {"usage": {"input_tokens": 5}}}),
        json!({"type": "progress", "data": {"message": reply("y", SONNET, 5, 5)}}),
        json!({"type": "cost-state", "totalCostUSD": 3.47}),
        json!({"type": "system", "message": "usage"}),
        and(reply("m", SONNET, 100, 10), "/message", json!({"content": [{"input": {"id": null, "usage": 1}}]})),
    ];
    let spend = Logs::of("s.jsonl", &lines);
    assert_eq!((counts(&spend), cost(&spend)), ((100, 10), 0.00045));
}

#[test]
fn a_response_that_never_got_its_final_count_is_reported() {
    let early = |id| and(reply(id, SONNET, 1, 1), "/message", json!({"stop_reason": null}));
    let last = and(reply("b", SONNET, 1, 9), "/message", json!({"stop_reason": "end_turn"}));
    assert_eq!(Logs::of("s.jsonl", &[early("a"), early("b"), last]).unfinished, 1);
}

#[test]
fn each_kind_of_token_and_tier_has_its_own_price() {
    let split = json!({"ephemeral_5m_input_tokens": 1000, "ephemeral_1h_input_tokens": 2000});
    let cached = priced(
        SONNET,
        json!({"output_tokens": 200, "cache_creation_input_tokens": 3000, "cache_read_input_tokens": 10_000, "cache_creation": split}),
    );
    assert_eq!((cost(&cached), cached.tokens().unwrap().total), (0.02205, 13_300));
    assert_eq!(cost(&priced("claude-opus-5", json!({"speed": "fast"}))), 0.0015);
    assert_eq!(cost(&priced("claude-opus-5", json!({"inference_geo": "us"}))), 0.000825);
    assert_eq!(cost(&priced(SONNET, json!({"server_tool_use": {"web_search_requests": 3}}))), 0.03045);
    // The long-context price is for the whole request, and starts strictly above its threshold.
    assert_eq!(
        [100_000, 100_001].map(|input| cost(&priced("claude-haiku-5-5", json!({"input_tokens": input})))),
        [0.010005, 0.0500255]
    );
}

#[test]
fn advisors_compactions_and_declined_attempts_are_extra() {
    let step = |kind, model| json!({"type": kind, "model": model, "input_tokens": 1000, "output_tokens": 100});
    let advised =
        priced(SONNET, json!({"iterations": [step("message", SONNET), step("advisor_message", "claude-opus-4-7")]}));
    assert_eq!((counts(&advised), cost(&advised)), ((1100, 110), 0.00795));
    let steps = [step("compaction", SONNET), step("message", "claude-opus-5"), step("fallback_message", SONNET)];
    assert_eq!(counts(&priced(SONNET, json!({"iterations": steps}))), (2100, 210));
}

#[test]
fn a_model_is_never_priced_by_prefix_and_never_at_nothing() {
    for spelling in [
        "claude-opus-5-5",
        "claude-opus-5-5[1m]",
        "anthropic/claude-opus-5-5-20261101",
        "us.anthropic.claude-opus-5-5-v1:0",
    ] {
        assert_eq!(cost(&priced(spelling, json!({}))), 0.0006, "{spelling}");
    }
    let unknown = priced("claude-opus-5-9", json!({}));
    assert_eq!((unknown.cost(), unknown.token_bounds().exact().is_some()), (None, true));
    let mixed = Logs::of("s.jsonl", &[reply("a", SONNET, 100, 10), reply("b", "new", 1, 1)]).cost_bounds();
    assert_eq!((f64::from(mixed.low), mixed.high), (0.00045, None));
}

#[test]
fn a_half_written_line_is_counted_once_it_is_whole_and_a_damaged_one_is_a_gap() {
    let mut logs = Logs::new().with("s.jsonl", &[reply("a", SONNET, 1200, 0)]);
    let line = reply("b", SONNET, 5800, 0).to_string();
    logs.append("s.jsonl", &line[..90]);
    assert_eq!((counts(&logs.total()).0, logs.total().gaps.len()), (1200, 0));
    logs.append("s.jsonl", &line[90..]);
    assert_eq!(counts(&logs.total()).0, 7000);
    logs.append("s.jsonl", &format!("\n{}\n", &line[..20]));
    assert_eq!((counts(&logs.total()).0, logs.total().token_bounds().high), (7000, None));
}

#[test]
fn a_huge_line_hides_nothing_after_it() {
    let huge = and(reply("a", SONNET, 1, 1), "", json!({"blob": "x".repeat(15 << 20)}));
    assert_eq!(counts(&Logs::of("s.jsonl", &[huge, reply("b", SONNET, 1, 1)])), (2, 2));
}

#[test]
fn spend_is_not_forgotten_or_doubled_when_a_file_moves_or_is_rewritten() {
    let mut logs = Logs::new().with("s.jsonl", &[reply("a", SONNET, 100, 0)]);
    logs.total();
    std::fs::write(logs.path("s.jsonl"), format!("{}\n{}\n", reply("b", SONNET, 200, 0), reply("c", SONNET, 400, 0)))
        .unwrap();
    assert_eq!(counts(&logs.total()).0, 700);
    std::fs::rename(logs.path("s.jsonl"), logs.path("moved.jsonl")).unwrap();
    assert_eq!(counts(&logs.total()).0, 700);
    std::fs::remove_file(logs.path("moved.jsonl")).unwrap();
    assert_eq!(counts(&logs.total()).0, 700);
}

#[test]
fn history_from_before_the_run_is_left_out() {
    let later = and(reply("b", SONNET, 5, 5), "", json!({"timestamp": "2027-01-01T10:00:00.900Z"}));
    let mut logs = Logs::new().with("s.jsonl", &[reply("a", SONNET, 100, 100), later]);
    logs.since = "2027-01-01T10:00:00.700Z".parse().unwrap();
    assert_eq!(counts(&logs.total()), (5, 5));
}

fn event(second: u32, kind: &str, payload: Value) -> Value {
    json!({"timestamp": format!("2027-01-01T10:00:{second:02}.000Z"), "type": kind, "payload": payload})
}

fn used([input, cached, output]: [u64; 3]) -> Value {
    json!({"input_tokens": input, "cached_input_tokens": cached, "output_tokens": output, "reasoning_output_tokens": 1, "total_tokens": 999})
}

fn count(second: u32, total: [u64; 3], last: [u64; 3]) -> Value {
    event(
        second,
        "event_msg",
        json!({"type": "token_count", "info": {"total_token_usage": used(total), "last_token_usage": used(last)}}),
    )
}

fn thread(meta: Value, lines: &[Value]) -> Vec<Value> {
    [&[event(0, "session_meta", meta), event(0, "turn_context", json!({"model": "gpt-5.5"}))], lines].concat()
}

#[test]
fn codex_repeats_are_skipped_and_a_resumed_total_is_not_summed() {
    let first = count(1, [1000, 400, 100], [1000, 400, 100]);
    let lines = thread(json!({"id": "p"}), &[first.clone(), first, count(9, [3000, 1400, 300], [2000, 1000, 200])]);
    let spend = Logs::of("rollout-p.jsonl", &lines);
    assert_eq!((counts(&spend), cost(&spend)), ((1600, 300), 0.0177));

    let total_only = |input| {
        event(5, "event_msg", json!({"type": "token_count", "info": {"total_token_usage": used([input, 0, 0])}}))
    };
    let lines = thread(json!({"id": "p"}), &[16_504, 85_681, 103_779].map(total_only));
    assert_eq!(counts(&Logs::of("rollout-p.jsonl", &lines)).0, 103_779);
}

#[test]
fn a_compressed_codex_log_counts_once_and_a_damaged_one_is_a_gap() {
    let pack = |text: &[u8]| ruzstd::encoding::compress_to_vec(text, ruzstd::encoding::CompressionLevel::Fastest);
    let lines = thread(json!({"id": "p"}), &[count(1, [1000, 400, 100], [1000, 400, 100])]);
    let mut logs = Logs::new().with("rollout-p.jsonl", &lines);
    let (plain, packed) = (logs.path("rollout-p.jsonl"), logs.path("rollout-p.jsonl.zst"));
    let text = std::fs::read(&plain).unwrap();
    let frames = [pack(&text[..text.len() - 30]), pack(&text[text.len() - 30..])].concat();
    std::fs::write(&packed, &frames).unwrap();
    assert_eq!(counts(&logs.total()), (600, 100));

    std::fs::remove_file(plain).unwrap();
    for ledger in [logs.ledger.clone(), Ledger::default()] {
        logs.ledger = ledger;
        let spend = logs.total();
        assert_eq!((counts(&spend), spend.gaps), ((600, 100), Vec::new()));
    }
    let mut flipped = frames.clone();
    *flipped.last_mut().unwrap() ^= 1;
    for damaged in [&frames[..frames.len() - 9], &flipped, &pack(&vec![b' '; 4 << 20])] {
        std::fs::write(&packed, damaged).unwrap();
        logs.ledger = Ledger::default();
        assert_eq!(logs.total().gaps.len(), 1);
    }
}

#[test]
fn codex_records_take_over_from_totals_and_include_compaction() {
    let record = |thread, id, usage| {
        event(2, "token_usage_record", json!({"thread_id": thread, "response_id": id, "usage": used(usage)}))
    };
    let lines = [
        record("p", "r1", [1000, 400, 100]),
        count(2, [1000, 400, 100], [1000, 400, 100]),
        event(
            3,
            "event_msg",
            json!({"type": "thread_settings_applied", "thread_settings": {"service_tier": "priority"}}),
        ),
        record("p", "r2", [5000, 0, 500]),
        record("someone-else", "r3", [9, 0, 9]),
    ];
    let spend = Logs::of("rollout-p.jsonl", &thread(json!({"id": "p"}), &lines));
    assert_eq!((counts(&spend), cost(&spend)), ((5600, 600), 0.0062 + 2.5 * 0.04));
}

#[test]
fn a_codex_child_is_charged_for_its_own_work_only() {
    let child = |id| json!({"id": id, "source": {"subagent": {"thread_spawn": {"parent_thread_id": "p"}}}});
    let inherited = count(0, [69_254, 0, 0], [69_254, 0, 0]);
    let replaying = |id| {
        thread(
            child(id),
            &[event(0, "session_meta", json!({"id": "p"})), inherited.clone(), count(5, [70_254, 0, 0], [1000, 0, 0])],
        )
    };
    let mut logs = Logs::new().with("rollout-a.jsonl", &replaying("a")).with("rollout-b.jsonl", &replaying("b"));
    assert_eq!(counts(&logs.total()).0, 2000, "with no parent to compare, the opening burst is the replay");

    let fresh = thread(child("c"), &[count(0, [46_353, 0, 0], [46_353, 0, 0])]);
    let numbered = thread(
        and(child("d"), "", json!({"subagent_history_start_ordinal": 5})),
        &[and(count(9, [7, 0, 0], [7, 0, 0]), "", json!({"ordinal": 4}))],
    );
    let mut logs = logs
        .with("rollout-p.jsonl", &thread(json!({"id": "p"}), &[inherited]))
        .with("rollout-c.jsonl", &fresh)
        .with("rollout-d.jsonl", &numbered);
    assert_eq!((counts(&logs.total()).0, logs.total().subagents), (69_254 + 2000 + 46_353, 3));
}

#[test]
fn gemini_messages_count_once_and_thoughts_are_output() {
    let message = |id| json!({"id": id, "type": "gemini", "model": "gemini-2.5-pro", "tokens": {"input": 11_478, "output": 1, "cached": 478, "thoughts": 294, "total": 11_773}});
    let logs = Logs::new()
        .with(
            "chats/session-1.jsonl",
            &[
                json!({"sessionId": "s"}),
                message("a"),
                json!({"$set": {"messages": [message("a"), message("b")]}}),
                json!({"$rewindTo": "a"}),
            ],
        )
        .with("chats/s/helper.jsonl", &[message("c")]);
    logs.append(
        "chats/session-1.json",
        &format!("{:#}", json!({"sessionId": "s", "messages": [message("a"), message("d")]})),
    );
    let spend = { logs }.total();
    assert_eq!((counts(&spend), spend.tokens().unwrap().total, spend.subagents), ((44_000, 1180), 4 * 11_773, 1));
}
