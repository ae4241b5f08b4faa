use crate::support::*;

/// Stands in for Claude Code: passes each line of `events` to the hook, and logs the code and the reply.
const AGENT: &str = "#!/bin/bash\necho $$ > $1.pid; exec 3<> $1.events\n\
    while read -r event <&3; do reply=$(sh -c 'fleet hook claude' <<< \"$event\" 2>/dev/null); echo \"$? $reply\" >> $1.replies; done";

struct Agent<'a>(&'a World, &'a str);

impl<'a> Agent<'a> {
    fn start(w: &'a World, name: &'a str, flags: &str) -> Self {
        w.write("bin/claude", AGENT);
        w.job(&format!("{name} {flags}"), &format!("mkfifo {name}.events; claude {name}; sleep 200"));
        w.await_file(&format!("{name}.pid"));
        Self(w, name)
    }

    /// The hook's reply, which always comes with exit 0.
    #[track_caller]
    fn send(&self, event: &str, mut more: Value) -> Value {
        let (w, replies) = (self.0, || self.0.read(format!("{}.replies", self.1)));
        let before = replies().len();
        (more["hook_event_name"], more["session_id"]) = (json!(event), json!(self.1));
        std::fs::write(w.home.join(format!("{}.events", self.1)), format!("{more}\n")).unwrap();
        until("the hook replies", || replies().len() > before);
        serde_json::from_str(replies()[before..].strip_prefix("0 ").unwrap()).unwrap_or_default()
    }

    #[track_caller]
    fn may_spawn(&self, call: &str) -> bool {
        let reply = self.send("PreToolUse", json!({"tool_name": "Agent", "tool_use_id": call}));
        assert!(
            reply.is_null()
                || reply["hookSpecificOutput"]["permissionDecision"] == "deny" && reply["continue"].is_null(),
            "{reply}"
        );
        reply.is_null()
    }
}

#[test]
fn nothing_that_goes_wrong_blocks_a_call_or_prolongs_a_stop() {
    isolated(|w| {
        w.sh(r#"echo '{"hook_event_name":"PreToolUse","tool_name":"Agent"}' | fleet hook claude"#)
            .success()
            .stdout("")
            .stderr("");
        for call in ["hook", "hook codex", "hook claude --nonsense", "--color=red hook claude", "hook claude"] {
            for input in ["", "not json", "[]", r#"{"hook_event_name":7}"#] {
                let script = format!("echo '{input}' | fleet run -- fleet {call}");
                w.sh(&script).success().stdout(starts_with("{\"systemMessage\":"));
            }
        }
        let settings: Value =
            serde_json::from_slice(&w.fleet("hook claude --settings").success().get_output().stdout).unwrap();
        let command = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
        w.sh(&format!("echo {{}} | env -i {command}")).success();
        assert!(command.starts_with('/') && settings["hooks"]["SubagentStop"].is_array());
    });
}

#[test]
fn it_ties_the_session_beats_and_halts_on_a_proven_overrun_but_never_at_a_stop() {
    isolated(|w| {
        w.sh("mv bin/claude writer; mkdir w; mv writer w/claude").success();
        let agent = Agent::start(w, "night", "--max-cost 0.5 --beat 1h");
        signal(number(&w.json("ps night", 0)["jobs"][0]["supervisor_pid"]), "STOP");
        w.sh("cd w; ./claude id=night reply").success();
        assert_eq!(agent.send("PreToolUse", json!({"tool_name": "Bash"})), Value::Null);
        assert_eq!(w.json("budget night", 0)["runs"][0]["spenders"][0]["means"], "hook");
        assert!(w.job_dir("night").join("beat.json").exists());

        w.sh("cd w; ./claude id=night sub=a").success();
        let reply = agent.send("PreToolUse", json!({"tool_name": "Bash"}));
        assert_eq!(
            (&reply["continue"], &reply["hookSpecificOutput"]["permissionDecision"]),
            (&json!(false), &json!("deny"))
        );
        assert!(reply["stopReason"].as_str().unwrap().contains("over --max-cost $0.50"));
        assert_eq!([agent.send("Stop", json!({})), agent.send("SubagentStop", json!({}))], [Value::Null, Value::Null]);

        let told = Agent::start(w, "told", "--max-cost 0.1 --on-limit report");
        w.sh("cd w; ./claude id=told reply").success();
        assert_eq!(told.send("PreToolUse", json!({"tool_name": "Bash"})), Value::Null);
    });
}

#[test]
fn sub_agents_go_through_the_pool_and_the_helper_ceiling() {
    isolated(|w| {
        w.json("pool set p 3", 0);
        let agent = Agent::start(w, "night", "--pool p --max-helpers 5");
        assert_eq!(["a", "b", "c"].map(|call| agent.may_spawn(call)), [true, true, false]);

        // One that runs in the background keeps its slot past its call, and gives back only one.
        agent.send("SubagentStart", json!({"agent_id": "1"}));
        agent.send("SubagentStart", json!({"agent_id": "2"}));
        agent.send(
            "PostToolUse",
            json!({"tool_name": "Agent", "tool_use_id": "a", "tool_response": {"status": "async_launched"}}),
        );
        agent.send("Stop", json!({}));
        assert!(!agent.may_spawn("c"));
        agent.send("SubagentStop", json!({"agent_id": "1"}));
        agent.send("PostToolUse", json!({"tool_name": "Agent", "tool_use_id": "b"}));
        assert_eq!(["c", "d"].map(|call| agent.may_spawn(call)), [true, false]);

        // One that someone else refused never starts.
        agent.send("Stop", json!({}));
        assert!(agent.may_spawn("d"));
        agent.send("SessionEnd", json!({}));
        assert_eq!(["e", "f"].map(|call| agent.may_spawn(call)), [true, false]);
        assert_eq!(w.json("budget night", 0)["runs"][0]["helpers"], 5);
    });
}

#[test]
fn only_its_own_stop_frees_a_sub_agents_slot_and_a_denied_call_keeps_none() {
    isolated(|w| {
        w.json("pool set p 3", 0);
        let agent = Agent::start(w, "night", "--pool p");
        let subagents = || number(&w.json("pool", 0)["pools"][0]["running"]) - 1;
        assert!(agent.may_spawn("a"));
        agent.send("SubagentStop", json!({"agent_id": "stranger"}));
        assert_eq!(subagents(), 1);
        agent.send("PostToolBatch", json!({"tool_calls": [{"tool_use_id": "other"}]}));
        assert_eq!(subagents(), 1);

        // Of this batch, one was denied and one has yet to announce its start.
        assert!(agent.may_spawn("b"));
        let response = json!({"status": "async_launched", "agentId": "1"});
        agent.send("PostToolUse", json!({"tool_name": "Agent", "tool_use_id": "b", "tool_response": response}));
        agent.send("PostToolBatch", json!({"tool_calls": [{"tool_use_id": "a"}, {"tool_use_id": "b"}]}));
        assert_eq!(subagents(), 1);
        agent.send("SubagentStart", json!({"agent_id": "1"}));
        assert_eq!(subagents(), 1);

        agent.send("SubagentStart", json!({"agent_id": "unasked"}));
        assert_eq!(subagents(), 2);
        ["1", "unasked"].into_iter().for_each(|id| _ = agent.send("SubagentStop", json!({"agent_id": id})));
        assert_eq!(subagents(), 0);
    });
}

#[test]
fn a_failed_call_frees_no_slot_but_its_own() {
    isolated(|w| {
        w.json("pool set p 3", 0);
        let agent = Agent::start(w, "night", "--pool p");
        let subagents = || number(&w.json("pool", 0)["pools"][0]["running"]) - 1;
        assert!(agent.may_spawn("a") && agent.may_spawn("b"));
        ["of-b", "of-a"].into_iter().for_each(|id| _ = agent.send("SubagentStart", json!({"agent_id": id})));
        agent.send("SubagentStop", json!({"agent_id": "of-a"}));
        agent.send("PostToolUseFailure", json!({"tool_name": "Agent", "tool_use_id": "a"}));
        assert_eq!(subagents(), 1);
        let response = json!({"status": "async_launched", "agentId": "of-b"});
        agent.send("PostToolUse", json!({"tool_name": "Agent", "tool_use_id": "b", "tool_response": response}));
        agent.send("PostToolBatch", json!({"tool_calls": [{"tool_use_id": "a"}, {"tool_use_id": "b"}]}));
        assert_eq!(subagents(), 1);
        agent.send("SubagentStop", json!({"agent_id": "of-b"}));
        assert_eq!(subagents(), 0);
    });
}

#[test]
fn a_background_sub_agent_that_never_announces_its_stop_keeps_its_slot_only_while_work_is_under_way() {
    isolated(|w| {
        w.json("pool set p 2", 0);
        let agent = Agent::start(w, "night", "--pool p");
        assert!(agent.may_spawn("a"));
        let response = json!({"status": "async_launched", "agentId": "1"});
        agent.send("PostToolUse", json!({"tool_name": "Agent", "tool_use_id": "a", "tool_response": response}));
        agent.send("Stop", json!({"background_tasks": [{"id": "1", "type": "subagent"}]}));
        assert!(!agent.may_spawn("b"));
        agent.send("Stop", json!({"background_tasks": []}));
        assert!(agent.may_spawn("b"));
    });
}

#[test]
fn waiting_is_advised_only_when_it_could_help() {
    isolated(|w| {
        w.sh("fleet pool set one 1 && fleet pool set two 2").success();
        for (name, flags, helps) in
            [("a", "--pool one", false), ("b", "--max-helpers 1", false), ("c", "--pool two", true)]
        {
            let agent = Agent::start(w, name, flags);
            agent.may_spawn("first");
            let reply = agent.send("PreToolUse", json!({"tool_name": "Agent", "tool_use_id": "second"})).to_string();
            assert!(reply.contains("Do this work yourself") && reply.contains("wait") == helps, "{reply}");
        }
    });
}

#[test]
fn a_sub_agents_slot_comes_back_when_its_agent_is_killed() {
    isolated(|w| {
        w.json("pool set p 2", 0);
        assert!(Agent::start(w, "night", "--pool p").may_spawn("a"));
        w.fleet("run --pool p --wait none true").code(75);
        let mut next = w.spawn("fleet run --pool p true");
        signal(w.read("night.pid").trim().parse().unwrap(), "KILL");
        assert!(next.wait().unwrap().success());
        w.json("ps night", 0);
    });
}

#[test]
fn it_waits_out_a_freeze_that_has_not_reached_it() {
    isolated(|w| {
        let agent = Agent::start(w, "night", "");
        signal(number(&w.json("ps night", 0)["jobs"][0]["supervisor_pid"]), "STOP");
        std::fs::write(w.state("pause"), "").unwrap();
        assert_eq!(agent.send("Stop", json!({})), Value::Null);
        std::thread::scope(|scope| {
            let call = scope.spawn(|| agent.send("PreToolUse", json!({"tool_name": "Bash"})));
            w.let_a_worker_tick(50);
            assert!(!call.is_finished());
            std::fs::remove_file(w.state("pause")).unwrap();
        });
    });
}
