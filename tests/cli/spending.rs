//! Tokens and dollars. Each response of the stand-in agents is 100,000 tokens, and as Claude, $0.30.

use crate::support::*;

#[track_caller]
fn budget(w: &World, name: &str) -> Value {
    w.json(&format!("budget {name}"), 0)["runs"][0].clone()
}

fn tokens(run: &Value) -> Option<u64> {
    run["tokens"]["total"].as_u64()
}

#[test]
fn an_agent_that_spends_through_sub_agents_is_stopped_at_its_ceiling() {
    everywhere(|w| {
        w.fleet("run --name night --max-cost '$2' -- sh -c 'claude pidfile reply loop'")
            .code(124)
            .stderr(contains("over --max-cost $2.00"));
        assert_eq!(pids_running("python3"), [0; 0]);
        let journal = w.journal();
        assert!(
            ["spent by claude ", "/agent-0 $", "/agent-1 $", "on claude-sonnet-4-6"]
                .iter()
                .all(|said| journal.contains(said)),
            "{journal}"
        );

        let run = &w.json("budget night", 1)["runs"][0];
        assert_eq!(
            (&run["helpers"], &run["spenders"][0]["means"], &run["over"]),
            (&json!(2), &json!("pid-file"), &json!(["cost"]))
        );
        assert_eq!(run["cost_usd"], w.json("budget --logs", 0)["runs"][0]["cost_usd"]);
        w.fleet("budget night --max-cost 1000").success().stdout(contains("of $1000.00  [#---------]"));
    });
}

#[test]
fn each_means_ties_a_session_and_is_named() {
    isolated(|w| {
        let agents = [
            ("pid-file", "CLAUDE_CONFIG_DIR=$PWD/elsewhere claude pidfile"),
            ("arguments", "claude --session-id abc-123"),
            ("open-file", "codex"),
            ("directory", "gemini"),
        ];
        for (means, agent) in agents {
            w.job(means, &format!("mkdir {means}; cd {means}; {agent} reply sub=a say={means}.up until=never"));
            w.await_file(&format!("{means}.up"));
            until("both responses are counted", || tokens(&budget(w, means)) == Some(200_000));
            // Any agent may happen to be seen in the act of writing.
            let accepted = [means, if means == "directory" { "open-file" } else { means }].map(|it| json!([it, it]));
            until("the surest means is named", || accepted.contains(&column(&budget(w, means)["spenders"], "means")));
            let report = w.json(&format!("budget {means}"), 0);
            assert_eq!(report["runs"][0]["lower_bound"], false, "{report}");
        }
    });
}

#[test]
fn a_resumed_session_is_charged_from_the_runs_start_and_a_vanished_log_is_not_forgotten() {
    isolated(|w| {
        w.sh("claude id=old reply reply").success();
        w.job("night", "claude id=old pidfile reply say=up until=go");
        w.await_file("up");
        assert_eq!(tokens(&budget(w, "night")), Some(100_000));
        w.sh("rm -r .claude/projects").success();
        assert_eq!(tokens(&budget(w, "night")), Some(100_000));
        w.write("go", "");
        w.json("wait night", 0);
        assert_eq!(tokens(&budget(w, "night")), Some(100_000));
    });
}

#[test]
fn what_cannot_be_counted_is_a_lower_bound_and_never_nothing() {
    isolated(|w| {
        w.job("mute --max-cost 5", "claude say=up until=never");
        w.await_file("up");
        let report = w.json("budget mute", 3);
        assert!(
            report["blind"][0]["why"].as_str().unwrap().contains("no log") && report["runs"][0]["cost_usd"].is_null(),
            "{report}"
        );
        w.json("stop mute", 0);

        w.job("novel --max-cost 5", "fleet run claude reply; MODEL=claude-new claude pidfile reply until=never");
        until("it is journalled", || w.journal().contains("--max-cost cannot be measured: claude-new"));
        let run = &w.json("budget novel", 3)["runs"][0];
        assert_eq!((&run["cost_usd"], &run["lower_bound"]), (&json!(0.3), &json!(true)));
        w.json("budget novel --max-cost 0.1", 1);
        w.json("budget novel --max-cost unlimited --max-tokens 1M", 0);

        w.write(".config/fleet/fleet.toml", "prices = 'prices.toml'");
        w.write(".config/fleet/prices.toml", "[models]\nclaude-new = { input = 10, output = 1 }");
        assert_eq!(w.json("budget --logs --max-cost 5", 0)["runs"][0]["cost_usd"], 1.3);
        w.write(".config/fleet/prices.toml", "[models]\nclaude-new = { inptu = 10 }");
        w.fleet("run --max-cost 5 true").code(2).stderr(contains("prices.toml:2"));
    });
}

#[test]
fn declared_spending_is_charged_to_every_job_above_and_closes_the_door_on_more() {
    everywhere(|w| {
        let script = "fleet run --name inner --max-cost 100 -- env -i $(command -v fleet) spend --tokens 5k --cost 3; \
            kill -STOP $PPID; fleet spend --cost 3; fleet run touch started; echo $? > code; kill -CONT $PPID; sleep 200";
        w.command("fleet run --name outer --max-cost 5 -- bash -c")
            .arg(script)
            .output()
            .map(|it| assert_eq!(it.status.code(), Some(124)))
            .unwrap();
        assert_eq!((w.read("code").as_str(), w.home.join("started").exists()), ("75\n", false));
        let outer = &w.json("budget outer", 1)["runs"][0];
        assert_eq!((&outer["cost_usd"], &outer["tokens"]["other"]), (&json!(6.0), &json!(5000)));
        assert_eq!(budget(w, "inner")["cost_usd"], 3.0);
        w.json("spend --cost 1", 1);
    });
}

#[test]
fn damaged_accounts_are_unknown_and_start_nothing() {
    isolated(|w| {
        let supervisor = w.job(
            "night --max-cost 5",
            "fleet spend --cost 4; echo 1 > up; until [ -e go ]; do sleep 0.05; done; fleet run true; echo $? > code",
        );
        w.await_file("up");
        signal(supervisor, "STOP");
        for damage in [&[0; 30][..], b""] {
            std::fs::write(w.job_dir("night").join("spend.jsonl"), damage).unwrap();
            assert!(w.json("budget night", 3)["blind"][0]["fix"].as_str().unwrap().contains("fleet reset night"));
        }
        w.write("go", "");
        assert_eq!(w.await_file("code"), "125\n");
    });
}

#[test]
fn helpers_beyond_the_ceiling_are_refused_however_they_race() {
    isolated(|w| {
        let script = "for i in $(seq 12); do (fleet run -q -- sh -c 'echo >> ran' || echo $? >> refused) & done; wait";
        w.command("fleet run --name night --max-helpers 3 -- bash -c")
            .arg(script)
            .output()
            .map(|it| assert!(it.status.success()))
            .unwrap();
        assert_eq!((w.read("ran").len(), w.read("refused")), (3, "75\n".repeat(9)));
        assert_eq!(budget(w, "night")["helpers"], 3);
        w.fleet("run --max-helpers none -- fleet run true").code(75);
        w.fleet("run --max-helpers 1 -- claude pidfile sub=a sub=b until=never").code(124);
    });
}

#[test]
fn a_total_of_logs_keeps_what_was_added_since_it_was_first_saved() {
    isolated(|w| {
        let total = || tokens(&w.json("budget --logs", 0)["runs"][0]);
        w.sh(&format!("claude {}", "reply ".repeat(50))).success();
        assert_eq!(total(), Some(5_000_000));
        for (session, expected) in [("a", 5_100_000), ("a", 5_200_000), ("b", 5_300_000), ("c", 5_400_000)] {
            w.sh(&format!("claude id={session} reply")).success();
            assert_eq!(total(), Some(expected));
            w.sh(&format!("rm .claude/projects/*/{session}.jsonl")).success();
            assert_eq!(total(), Some(expected));
        }
    });
}

#[test]
fn logs_are_totalled_with_no_job() {
    isolated(|w| {
        w.json("budget --logs", 3);
        w.sh("claude reply sub=a; codex reply; gemini reply").success();
        let run = &w.json("budget --logs --since 1h", 0)["runs"][0];
        assert_eq!((tokens(run), &run["cost_usd"]), (Some(400_000), &json!(0.6 + 0.5 + 0.125)));
        assert_eq!(tokens(&w.json("budget --logs .codex .gemini", 0)["runs"][0]), Some(200_000));
        w.fleet("budget --logs --since 1h").stdout(contains("400k/h"));
        w.json("budget --logs --max-tokens 300k", 1);
        w.json("budget --logs nowhere", 3);
        w.let_a_worker_tick(110);
        assert_eq!(tokens(&w.json("budget --logs --since 1s", 0)["runs"][0]), Some(0));
    });
}

#[test]
fn tokens_declared_without_a_cost_are_not_free() {
    isolated(|w| {
        w.fleet("run --name night --max-cost 1 -- sh -c 'fleet spend --cost 0.1; fleet spend --tokens 50M'").success();
        let run = &w.json("budget night", 3)["runs"][0];
        assert_eq!((&run["cost_usd"], &run["lower_bound"]), (&json!(0.1), &json!(true)));
        assert!(run["cost_usd_per_hour"].is_null(), "{run}");
        w.json("budget night --max-cost unlimited --max-tokens 60M", 0);
        w.fleet("run --max-cost 1 true").stderr(contains("--max-cost cannot be measured: no agent's log"));
    });
}

#[test]
fn a_log_in_an_unknown_format_is_not_free() {
    let claude = |message| json!({"type": "assistant", "timestamp": "2026-01-02T10:00:00Z", "message": message});
    let renamed = json!({"prompt_tokens": 9_000_000});
    let codex = |kind, payload| json!({"type": kind, "payload": payload});
    let logs = [
        ("a.jsonl", json!({"foo": 1})),
        ("a.jsonl", claude(json!({"id": "m", "usage": renamed}))),
        ("a.jsonl", claude(json!({"id": "m", "usage": {"prompt_tokens": 9, "output_tokens": 0}}))),
        ("a.jsonl", claude(json!({"id": "m", "consumption": renamed}))),
        ("rollout-a.jsonl", json!({"foo": 1})),
        ("rollout-a.jsonl", codex("token_usage_record", json!({"usage": renamed}))),
        ("rollout-a.jsonl", codex("event_msg", json!({"type": "token_count", "info": renamed}))),
        ("chats/a.json", json!({"foo": 1})),
        ("chats/a.jsonl", json!({"type": "gemini", "tokens": renamed})),
    ];
    let (w, _) = World::fake();
    for (index, (name, line)) in logs.iter().enumerate() {
        w.write(&format!("{index}/{name}"), format!("{line}\n"));
        w.json(&format!("budget --logs {index} --max-cost 1"), 3);
    }
    w.write("quiet/a.jsonl", "{\"type\":\"summary\"}\n");
    assert_eq!(w.json("budget --logs quiet --max-cost 1", 0)["runs"][0]["spenders"][0]["helper"], "no agent");
}

#[test]
fn a_log_counts_the_same_whatever_it_has_been_renamed() {
    isolated(|w| {
        w.sh("claude reply; codex reply; gemini reply; mkdir -p kept/chats").success();
        let total = |places: &str| tokens(&w.json(&format!("budget --logs {places}"), 0)["runs"][0]);
        for home in [".claude/projects", ".codex", ".gemini"] {
            for name in ["a.jsonl", "chats/a.jsonl", "rollout-a.jsonl", "a.log", "a.jsonl.1", "a.jsonl.gz"] {
                let (copy, file) = (if name.ends_with("gz") { "gzip" } else { "cat" }, format!("kept/{name}"));
                w.sh(&format!("rm -rf .local; {copy} <$(find {home} -name '*.jsonl') >{file}")).success();
                assert_eq!(total(&file), Some(100_000), "{home} as {name}");
                assert!(name == "a.log" || total("kept") == Some(100_000), "{home} as {name}");
                w.sh(&format!("rm {file}")).success();
            }
        }
        w.write("notes.txt", "no log\n");
        w.json("budget --logs .codex notes.txt --max-cost 100", 3);
    });
}

#[test]
fn a_fault_outside_the_window_or_in_a_stray_file_that_is_gone_is_no_gap() {
    isolated(|w| {
        w.sh("claude id=old reply; claude id=new reply").success();
        w.sh(r#"cd .claude/projects/*; echo '{"usage":' >>old.jsonl; touch -d '30 days ago' old.jsonl"#).success();
        w.json("budget --logs --max-cost 100", 3);
        w.json("budget --logs --max-cost 100 --since 12h", 0);
        w.write(".claude/projects/notes.jsonl", "{\"type\":\"note\",\"timestamp\":\"2026-01-02T10:00:00Z\"}\n");
        w.json("budget --logs --max-cost 100 --since 12h", 3);
        w.sh("rm .claude/projects/notes.jsonl").success();
        w.json("budget --logs --max-cost 100 --since 12h", 0);
    });
}
