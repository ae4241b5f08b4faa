use crate::support::*;

#[test]
fn every_action_is_journalled_refusals_included() {
    isolated(|w| {
        w.job("night", "sleep 200");
        w.json("pause --reason lunch", 0);
        w.json("run --name late true", 75);
        w.json("resume", 0);
        w.json("stop typo", 3);
        w.json("stop night", 0);
        let mut entries = w.json("log --since 1h", 0)["entries"].clone();
        // The supervisor may see the switch before the command has got to its job.
        entries.as_array_mut().unwrap().retain(|entry| entry["action"] != "freeze" && entry["action"] != "thaw");
        assert_eq!(column(&entries, "action"), json!(["run", "pause", "run", "resume", "stop", "end", "stop"]));
        assert_eq!(column(&entries, "ok"), json!([true, true, false, true, null, true, true]));
        assert!(
            entries[1]["detail"].as_str().unwrap().contains("lunch")
                && entries[1]["time"].as_str().unwrap().ends_with('Z')
        );
        assert_eq!(column(&w.json("log --failed --job late", 0)["entries"], "action"), json!(["run"]));
    });
}

#[test]
fn concurrent_writers_lose_nothing() {
    let (w, _) = World::fake();
    w.sh("for i in $(seq 40); do fleet pause -q --job n$i & done; wait").success();
    assert_eq!(w.json("log", 0)["summary"], "40 entries");
}

#[test]
fn a_torn_line_costs_only_itself_and_the_named_command_repairs_it() {
    let (w, _) = World::fake();
    w.json("pause", 0);
    w.sh("printf '{\"format\":1,\"ti' >> .local/state/fleet/journal/*.jsonl").success();
    w.json("log", 0);
    w.json("resume", 0);
    let log = w.json("log", 3);
    assert_eq!(column(&log["entries"], "action"), json!(["pause", "resume"]));
    w.sh(log["blind"][0]["fix"].as_str().unwrap()).success();
    w.json("log", 0);
}

#[test]
fn old_days_are_skipped_and_in_the_end_dropped() {
    let (w, _) = World::fake();
    for year in 1900..2000 {
        let entry = json!({"format": 1, "time": format!("{year}-01-01T00:00:00Z"), "action": "pause", "ok": true, "by": "a", "detail": ""});
        w.write(&format!(".local/state/fleet/journal/{year}-01-01.jsonl"), format!("{entry}\n"));
    }
    assert_eq!(w.json("log --since 1h", 0)["entries"], json!([]));
    w.json("pause", 0);
    assert_eq!(w.json("log", 0)["summary"], "90 entries");
}

#[test]
fn the_summary_counts_a_helpers_cost_once_and_an_overrun_as_a_failure() {
    isolated(|w| {
        w.fleet("run --name night -- fleet run --name child -- fleet spend --cost 5").success();
        w.fleet("run --name dear --max-cost 1 --on-limit report -- fleet spend --cost 2").success();
        let summary = w.json("log --summary", 0);
        assert_eq!(summary["cost_usd"], 7.0);
        assert_eq!(column(&summary["runs"], "parent"), json!([null, "night", null]));
        assert_eq!(column(&summary["runs"], "ok"), json!([false, true, true]));
        assert_eq!(w.json("log --summary child", 0)["cost_usd"], 5.0);
        w.fleet("log --summary").stdout(contains("1 FAILED, $7.00").and(contains("night/child")));
    });
}

#[test]
fn a_mistyped_name_is_not_an_empty_journal() {
    isolated(|w| {
        w.fleet("run --name night true").success();
        w.json("log --failed night", 0);
        assert!(w.json("log --failed --job nigth", 3)["blind"][0]["fix"].as_str().unwrap().contains("night"));
    });
}

#[test]
fn a_lost_job_stays_in_the_summary_once_nothing_is_left_of_it() {
    everywhere(|w| {
        let supervisor = w.job("night", "fleet spend --cost 1000; echo >up; sleep 200");
        w.await_file("up");
        w.kill_supervisor(supervisor);
        w.json("stop night", 0);
        w.fleet("log --summary").stdout(contains("1 run, 1 FAILED").and(contains("$1000")));
    });
}
