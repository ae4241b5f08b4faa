use crate::support::*;

fn kinds(report: &Value) -> Value {
    column(&report["findings"], "kind")
}

#[test]
fn a_job_that_beats_once_and_hangs_is_running_and_stalled() {
    isolated(|w| {
        w.job("agent --beat 0.5s", "env -i $(command -v fleet) beat; while :; do echo chatter; sleep 0.05; done");
        let report = w.eventually("stalled", 1);
        assert_eq!((kinds(&report), &report["findings"][0]["id"]), (json!(["silent"]), &json!("agent")));
        until("its beat is seen", || {
            w.json("stalled", 1)["findings"][0]["detail"].as_str().unwrap().contains("has stopped")
        });
        w.json("ps agent", 0);

        w.json("stop agent", 0);
        w.job("agent --beat 1h", "sleep 200");
        w.json("stalled", 0);
    });
}

#[test]
fn output_is_a_heartbeat_only_when_asked_for() {
    isolated(|w| {
        let script = "until [ -e hush ]; do echo chatter; sleep 0.05; done; sleep 200";
        w.job("filed --beat 2s --beat-on-output", script);
        w.background(&format!(
            "sh -c \"fleet run --name piped --beat 2s --beat-on-output -- sh -c '{script}' | cat > piped\""
        ));
        assert!(w.await_file("piped").starts_with("chatter\n"));
        for name in ["filed", "piped"] {
            w.await_file(w.job_dir(name).join("beat.json").to_str().unwrap());
        }
        w.write("hush", "");
        until("both are silent", || kinds(&w.eventually("stalled", 1)) == json!(["silent", "silent"]));
    });
}

#[test]
fn what_others_write_to_a_jobs_log_is_not_its_heartbeat() {
    isolated(|w| {
        let (chatter, flags) = ("while echo chatter; do sleep 0.05; done", "--beat 1s --beat-on-output");
        w.job("chatty --output all.log --beat 1h --beat-on-output", chatter);
        w.job(&format!("detached --output all.log {flags}"), "sleep 200");
        for (name, redirection) in [("appending", ">>"), ("writing", ">")] {
            w.sh(&format!("exec {redirection}{name} 2>&1; {chatter} & fleet run --name {name} {flags} sleep 200 &"))
                .success();
        }
        w.await_file(w.job_dir("chatty").join("beat.json").to_str().unwrap());
        until("those three are silent", || kinds(&w.eventually("stalled", 1)) == json!(["silent", "silent", "silent"]));
    });
}

#[test]
fn a_nested_jobs_output_is_a_heartbeat_of_the_job_around_it() {
    isolated(|w| {
        let inner = "fleet run --name inner --beat 1h --beat-on-output -- sh -c 'while echo; do sleep 0.05; done'";
        w.job("outer --beat 1h --beat-on-output", inner);
        w.job("deaf --beat 1s", &inner.replace("inner", "helper"));
        w.await_file(w.job_dir("outer").join("beat.json").to_str().unwrap());
        assert_eq!(column(&w.eventually("stalled", 1)["findings"], "id"), json!(["deaf"]));
    });
}

#[test]
fn output_that_is_passed_on_arrives_whole_or_the_run_fails() {
    isolated(|w| {
        let run = "fleet run --beat 1h --beat-on-output --";
        w.sh(&format!("{run} echo words >/dev/full")).code(125).stderr(contains("output was LOST"));
        let unblock = "python3 -c 'import os; os.set_blocking(1, False)'";
        w.sh(&format!("{{ {unblock}; {run} head -c 1000000 /dev/zero; }} | {{ sleep 0.3; wc -c; }}"))
            .stdout("1000000\n");
    });
}

#[test]
fn paused_time_is_not_silence_even_for_a_nested_job() {
    everywhere(|w| {
        w.job(
            "outer",
            "fleet run --name inner --beat 3s -- sh -c 'until [ -e go ]; do fleet beat; echo 1 > up; sleep 0.05; done'",
        );
        w.await_file("up");
        w.json("pause --job outer", 0);
        w.let_a_worker_tick(310);
        w.json("stalled", 0);
    });
}

#[test]
fn a_suspend_is_reported_and_not_counted() {
    isolated(|w| {
        let slept = "unshare -Ur --time --boottime 28800 --fork fleet stalled";
        w.job("night --beat 1h", "sleep 200");
        w.sh(slept).success().stdout(contains("suspended for 8h").or(contains("suspended for 7h 59m")));
    });
}

#[test]
fn a_lost_job_is_still_listed_paused_and_stopped() {
    everywhere(|w| {
        let supervisor = w.job(
            "night",
            "env -i setsid -f python3 worker.py a; until [ -e go ]; do sleep 0.05; done; setsid -f python3 worker.py b",
        );
        let a = w.worker("a");
        until("the supervisor has seen it", || {
            w.cgroups || w.read(w.job_dir("night").join("job.json")).contains(&format!("-{a}-"))
        });
        w.kill_supervisor(supervisor);
        w.write("go", "");
        let b = w.worker("b");
        assert_eq!(kinds(&w.json("stalled", 1)), json!(["lost"]));
        until("only the workers are left", || column(&w.json("ps night", 0)["processes"], "pid") == json!([a, b]));
        assert_eq!(w.json("ps night", 0)["jobs"][0]["ownership"], if w.cgroups { "cgroup" } else { "marker" });
        assert_eq!(w.json("budget night", 0)["runs"][0]["processes"], 2);

        let paused = w.json("pause", 0);
        assert_eq!(paused["notes"].to_string().contains("environment marker"), !w.cgroups);
        assert!(w.are_still("a b"));
        w.json("resume", 0);
        w.assert_moving("a b");
        w.json("stop night", 0);
        assert!(!is_alive(a) && !is_alive(b));

        assert_eq!(kinds(&w.json("stalled", 1)), json!(["lost"]));
        w.json("reset night", 0);
        w.json("stalled --allow-empty", 0);
        assert!(w.job_cgroups().is_empty());
    });
}

#[test]
fn running_the_name_again_clears_a_loss_but_keeps_what_it_left_in_reach() {
    everywhere(|w| {
        let supervisor = w.job("night", "exec python3 worker.py old");
        let old = w.worker("old");
        w.kill_supervisor(supervisor);
        w.job("night", "exec python3 worker.py new");
        let new = w.worker("new");
        w.json("stalled", 0);
        w.json("stop night", 0);
        assert!(!is_alive(old) && !is_alive(new));
        assert_eq!(
            std::fs::read_dir(w.state("jobs"))
                .unwrap()
                .filter(|job| !job.as_ref().unwrap().file_name().to_string_lossy().starts_with('.'))
                .count(),
            0
        );
    });
}

#[test]
fn idle_leftovers_linger_and_busy_ones_do_not() {
    everywhere(|w| {
        w.job("busy", "python3 burn.py 100 &");
        w.job("agent", "setsid -f sh -c 'sleep 200; :'; kill -9 $$");
        let report = w.eventually("stalled --linger 3s", 1);
        assert_eq!((kinds(&report), &report["findings"][0]["id"]), (json!(["lingering"]), &json!("agent")));
        assert!(report["findings"][0]["detail"].as_str().unwrap().contains("2 processes idle: sh, sleep"));
        assert_eq!(w.json("ps agent", 0)["jobs"][0]["state"], "lingering");
        w.json("stalled", 0);
    });
}

#[test]
fn nothing_to_watch_is_not_clear() {
    let (w, _) = World::fake();
    w.json("stalled", 3);
    w.json("beat", 1);
    w.json("reset typo", 3);
}
