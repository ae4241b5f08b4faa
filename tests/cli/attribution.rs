//! Whose spending is whose. Each response of the stand-in agents is 100,000 tokens, and as Claude, $0.30.

use crate::support::*;

/// The report, whatever its verdict.
fn report(w: &World, name: &str) -> Value {
    serde_json::from_slice(&w.command(&format!("fleet budget {name} --json")).output().unwrap().stdout).unwrap()
}

fn tokens(report: &Value) -> Option<u64> {
    report["runs"][0]["tokens"]["total"].as_u64()
}

/// Lets a job that waits for `go` end, and returns its supervisor's last word on it.
#[track_caller]
fn finish(w: &World, name: &str, code: i32) -> Value {
    w.write("go", "");
    w.json(&format!("wait {name}"), 0);
    w.json(&format!("budget {name}"), code)
}

const IDLE: &str = "until [ -e ~/go ]; do sleep 0.05; done";

#[test]
fn a_job_with_no_agent_is_not_charged_for_brief_outsiders() {
    isolated(|w| {
        w.job("idle --max-cost 0.1", IDLE);
        w.sh("codex reply; claude reply; gemini reply; mkdir below; cd below; claude reply").success();
        w.fleet("run --name busy --max-cost 9 -- sh -c 'claude reply; claude reply'").success();
        assert_eq!(tokens(&w.json("budget idle", 3)), None);
        assert_eq!(tokens(&finish(w, "idle", 3)), None);
    });
}

#[test]
fn a_brief_outsider_beside_the_jobs_own_agent_is_not_charged() {
    isolated(|w| {
        w.job("night --max-cost 0.5", "claude pidfile reply say=up until=go");
        w.await_file("up");
        w.sh("claude reply").success();
        // It is a gap, unless the supervisor happened to see it.
        assert_eq!(tokens(&report(w, "night")), Some(100_000));
        w.write("go", "");
        w.json("wait night", 0);
        assert_eq!(tokens(&report(w, "night")), Some(100_000));
    });
}

#[test]
fn a_living_outsiders_session_in_the_same_directory_is_not_charged() {
    isolated(|w| {
        w.job("night --max-tokens 150k", "claude pidfile reply say=up until=go");
        w.await_file("up");
        for (index, agent) in ["claude pidfile", "claude", "codex", "gemini"].iter().enumerate() {
            w.background(&format!("{agent} reply sub=a say=other{index} until=never"));
            w.await_file(&format!("other{index}"));
        }
        assert_eq!(tokens(&w.json("budget night", 0)), Some(100_000));
        assert_eq!(tokens(&finish(w, "night", 0)), Some(100_000));
    });
}

#[test]
fn an_outsider_that_has_a_session_does_not_explain_a_brief_helpers() {
    isolated(|w| {
        w.background("gemini reply say=up until=never");
        w.await_file("up");
        w.sh("touch -d '1 minute ago' .gemini/tmp/*/chats/*").success();
        w.let_a_worker_tick(5);
        let supervisor =
            w.job("night --max-cost 0.1", &format!("fleet spend --cost 0.01; {IDLE}; gemini reply; echo >done"));
        signal(supervisor, "STOP");
        w.write("go", "");
        w.await_file("done");
        signal(supervisor, "CONT");
        finish(w, "night", 3);
    });
}

#[test]
fn an_outsider_that_starts_another_agent_is_still_a_rival_even_once_it_has_ended() {
    isolated(|w| {
        w.job("night --max-cost 0.1", "claude say=up until=go");
        w.await_file("up");
        let outsider =
            w.background("claude 'start=codex say=child until=never' until=child reply say=other until=leave");
        w.await_file("other");
        assert_eq!(tokens(&w.json("budget night", 3)), None);
        w.write("leave", "");
        until("the outsider has ended", || !is_alive(outsider));
        assert_eq!(tokens(&finish(w, "night", 3)), None);
    });
}

#[test]
fn a_brief_helper_anywhere_is_counted_or_else_a_gap() {
    everywhere(|w| {
        let helpers =
            "for agent in claude 'claude pidfile' codex gemini; do cd \"$(mktemp -dp ~)\"; $agent reply; done";
        w.job("night --max-tokens 1M", &format!("fleet run claude reply; {helpers}"));
        w.json("wait night", 0);
        let report = report(w, "night");
        assert!(tokens(&report) == Some(500_000) || report["verdict"] == "unknown", "{report}");
    });
}

#[test]
fn a_helper_that_is_a_job_is_counted_however_brief() {
    everywhere(|w| {
        let script = "for agent in claude codex gemini; do fleet run $agent reply; done";
        w.fleet(&format!("run --name night --max-tokens 1M -- sh -c '{script}'")).success().stderr("");
        assert_eq!(tokens(&w.json("budget night", 0)), Some(300_000));
    });
}

#[test]
fn an_agent_that_left_no_log_is_not_forgotten() {
    isolated(|w| {
        for (name, agent) in [("announced", "claude pidfile"), ("silent", "claude")] {
            w.job(
                &format!("{name} --max-cost 1"),
                &format!("fleet run claude reply; {agent} say={name} until={name}.go; {IDLE}"),
            );
            let pid = w.await_file(name).trim().parse().unwrap();
            w.json(&format!("budget {name}"), 3);
            w.write(&format!("{name}.go"), "");
            until("it has ended", || !is_alive(pid));
            w.json(&format!("budget {name}"), 3);
        }
        for name in ["announced", "silent"] {
            assert!(finish(w, name, 3)["blind"].to_string().contains("no log of its own"));
        }
    });
}

#[test]
fn a_pipe_among_the_logs_is_a_gap_and_holds_nothing_up() {
    isolated(|w| {
        for (name, directory) in [("log", "projects/p"), ("pid", "sessions")] {
            let pipe = format!(".claude/{directory}/x.json{}", if name == "log" { "l" } else { "" });
            let script = format!("fleet spend --cost 0; mkdir -p .claude/{directory}; mkfifo {pipe}; sleep 200");
            w.fleet(&format!("run --name {name} --max-cost 1 --max-time 1s -- sh -c '{script}'")).code(124);
            let report = w.json(&format!("budget {name} --max-time unlimited"), 3);
            assert!(
                report["blind"].to_string().contains(&format!("{pipe}\",\"why\":\"it is not a regular")),
                "{report}"
            );
        }
        w.json("budget --logs --max-cost 1", 3);
    });
}

#[test]
fn agents_outside_any_job_are_metered() {
    isolated(|w| {
        w.background("claude pidfile reply sub=a say=one until=never");
        w.background("codex reply say=two until=never");
        w.await_file("one");
        w.await_file("two");
        assert_eq!(w.json("budget claude --max-cost 0.7", 0)["runs"][0]["cost_usd"], 0.6);
        assert_eq!(column(&w.json("budget --agents --max-cost 0.55", 1)["runs"], "cost_usd"), json!([0.6, 0.5]));
        w.sh("claude reply").success();
        w.json("budget claude --max-cost 0.7", 3);
    });
}

#[test]
fn helpers_with_homes_of_their_own_are_counted_with_no_ceiling_set() {
    isolated(|w| {
        w.job("night", "fleet run claude reply; for n in 1 2 3; do CLAUDE_CONFIG_DIR=~/$n claude pidfile reply say=up$n until=go$n; done");
        for helper in 1..=3 {
            w.await_file(&format!("up{helper}"));
            let seen = format!("/{helper}/projects");
            until("the supervisor has seen it", || w.read(w.job_dir("night").join("books.json")).contains(&seen));
            w.write(&format!("go{helper}"), "");
        }
        assert_eq!(tokens(&finish(w, "night", 0)), Some(400_000));
    });
}

#[test]
fn a_session_resumed_by_its_name_is_counted() {
    isolated(|w| {
        w.fleet("run --name night --max-tokens 1M -- claude --resume my-feature reply").success();
        assert_eq!(tokens(&w.json("budget night", 0)), Some(100_000));
    });
}
