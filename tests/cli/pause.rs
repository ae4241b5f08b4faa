use std::fs;

use crate::support::*;

#[test]
fn touch_pauses_and_rm_resumes() {
    everywhere(|w| {
        w.job("night", "env -i setsid -f python3 worker.py a; python3 worker.py b");
        w.assert_moving("a b");
        fs::write(w.state("pause"), "").unwrap();
        w.json("run -- touch started", 75);
        until("the job stands still", || w.are_still("a b"));
        fs::remove_file(w.state("pause")).unwrap();
        w.assert_moving("a b");
        assert!(!w.home.join("started").exists());

        w.json("pause", 0);
        fs::remove_file(w.state("pause")).unwrap();
        w.assert_moving("a b");
    });
}

#[test]
fn a_tree_that_keeps_forking_is_frozen_whole() {
    everywhere(|w| {
        w.job("night", "python3 hopper.py");
        for _ in 0..3 {
            w.assert_moving("hopper");
            w.json("pause", 0);
            assert!(w.are_still("hopper"));
            w.json("resume", 0);
        }
    });
}

#[test]
fn what_someone_else_had_stopped_stays_stopped() {
    everywhere(|w| {
        w.job("night", "python3 worker.py a & python3 worker.py b");
        let (held, _) = (w.worker("a"), w.worker("b"));
        signal(held, "STOP");
        until("it has stopped", || state(held) == Some('T'));
        w.json("pause", 0);
        w.json("pause", 0);
        w.json("resume", 0);
        w.assert_moving("b");
        assert_eq!(state(held), Some('T'));
    });
}

#[test]
fn a_stopped_supervisor_holds_up_neither_pause_nor_resume_nor_stop() {
    everywhere(|w| {
        let supervisor = w.job("night", "python3 worker.py a");
        let worker = w.worker("a");
        signal(supervisor, "STOP");
        w.json("pause", 0);
        assert!(w.are_still("a"));
        w.json("resume", 0);
        w.assert_moving("a");
        w.json("stop night", 0);
        assert!(!is_alive(worker));
    });
}

#[test]
fn a_member_that_has_left_the_cgroup_is_still_the_jobs() {
    everywhere(|w| {
        w.job("night", "python3 worker.py a & python3 worker.py b");
        let (stray, _) = (w.worker("a"), w.worker("b"));
        for cgroup in w.job_cgroups() {
            fs::write(cgroup.with_file_name("cgroup.procs"), stray.to_string()).unwrap();
        }
        w.json("pause", 0);
        assert!(w.are_still("a b"));
        w.json("resume", 0);
        w.assert_moving("a b");
        w.json("stop night --grace none", 0);
        assert!(!is_alive(stray));
    });
}

#[test]
fn a_job_may_pause_itself_but_not_resume() {
    everywhere(|w| {
        w.job("night", "fleet resume > refused; python3 worker.py a & until [ -e go ]; do sleep 0.05; done; env -i $(command -v fleet) pause > said; echo $? > after");
        w.worker("a");
        assert!(w.await_file("refused").starts_with("NOT RESUMED"));
        w.write("go", "");
        assert!(w.await_file("said").starts_with("PAUSED: 1 job frozen"), "{}", w.read("said"));
        assert!(w.are_still("a") && w.read("after").is_empty());
        w.json("resume", 0);
        assert_eq!(w.await_file("after"), "0\n");
    });
}

#[test]
fn nested_jobs_freeze_and_thaw_in_any_order() {
    everywhere(|w| {
        w.job("outer", "python3 worker.py a & fleet run --name inner -- python3 worker.py b; :");
        w.assert_moving("a b");
        w.json("pause --job inner", 0);
        assert!(w.are_still("b"));
        w.assert_moving("a");
        assert_eq!(column(&w.json("pause", 0)["jobs"], "state"), json!(["frozen", "frozen"]));
        assert_eq!(w.json("resume", 0)["still_paused"], json!(["inner"]));
        w.assert_moving("a");
        assert!(w.are_still("b"));

        w.json("pause", 0);
        w.json("resume --job inner", 1);
        assert!(w.are_still("a b"));
        w.json("resume", 0);
        w.assert_moving("a b");
    });
}

#[test]
fn a_drain_lets_jobs_and_their_helpers_finish_and_a_later_pause_never_weakens() {
    everywhere(|w| {
        w.job("night", "until [ -e go ]; do sleep 0.05; done; fleet run -- python3 worker.py a");
        assert_eq!(w.json("pause --drain", 0)["jobs"][0]["state"], "finishing");
        w.json("run true", 75);
        w.write("go", "");
        w.assert_moving("a");

        w.json("pause --reason now", 0);
        let later = w.json("pause --drain --for 0.1s", 0);
        assert_eq!(
            [&later["pause"]["mode"], &later["pause"]["until"], &later["pause"]["reason"]],
            [&json!("freeze"), &Value::Null, &json!("now")]
        );
        assert!(w.are_still("a"));
        assert_eq!(w.read(w.state("pause")).lines().count(), 1);
    });
}

#[test]
fn exempt_jobs_run_on_and_are_listed() {
    everywhere(|w| {
        w.job("board --on-pause ignore", "fleet run --name task -- python3 worker.py task & python3 worker.py board");
        w.job("last --on-pause finish", "python3 worker.py last");
        w.assert_moving("board task last");
        let jobs = w.json("pause", 0)["jobs"].clone();
        assert_eq!(
            (column(&jobs, "name"), column(&jobs, "state")),
            (json!(["board", "last", "task"]), json!(["exempt", "finishing", "frozen"]))
        );
        w.assert_moving("board last");
        assert!(w.are_still("task"));
        w.fleet("run --on-pause ignore true").success();
        w.fleet("run --on-pause finish -q true").code(75).stderr("");
    });
}

#[test]
fn a_timed_pause_lifts_itself_even_with_no_supervisor_left() {
    everywhere(|w| {
        let supervisor = w.job("night", "exec python3 worker.py a");
        w.worker("a");
        w.kill_supervisor(supervisor);
        w.json("pause --for 2s", 0);
        until("the file is gone", || !w.state("pause").exists());
        w.assert_moving("a");
        until("its timer has ended", || pids_running("fleet --json pause").is_empty());
        assert!(w.journal().contains("resume -: the pause ran out"));
    });
}

#[test]
fn paused_time_counts_against_no_limit() {
    everywhere(|w| {
        w.job("outer", "fleet run --name inner --max-time 4s -- python3 worker.py a; :");
        w.worker("a");
        w.json("pause", 0);
        let used = || w.json("budget inner", 0)["runs"][0]["wall_seconds"].clone();
        let before = used();
        w.let_a_worker_tick(400);
        assert_eq!(used(), before);
        w.json("resume", 0);
        w.assert_moving("a");
    });
}

#[test]
fn agents_outside_jobs_are_counted_and_frozen_on_request() {
    isolated(|w| {
        w.sh("cp worker.py claude").success();
        w.background("python3 claude free");
        w.job("night", "python3 claude owned");
        w.assert_moving("free owned");
        w.fleet("pause").success().stdout(starts_with("PAUSED: 1 job frozen, 1 agent outside any job NOT frozen\n"));
        w.assert_moving("free");

        w.write("codex", "fleet pause --agents");
        w.sh("sh codex")
            .success()
            .stdout(starts_with("PAUSED: 1 job frozen, 1 agent frozen, 1 agent outside any job NOT frozen\n"));
        assert!(w.are_still("free owned"));
        w.fleet("resume").success().stdout(contains("1 agent thawed"));
        w.assert_moving("free owned");
    });
}

#[test]
fn a_refused_write_leads_with_the_jobs_that_still_run() {
    everywhere(|w| {
        w.job("night", "python3 worker.py a");
        w.worker("a");
        let syslog = std::os::unix::net::UnixDatagram::bind(w.home.join("syslog")).unwrap();
        let read_only =
            |command| w.sh(&format!("unshare -Urm sh -c 'mount --bind -o ro .local .local && fleet {command}'"));
        let cause = format!(
            "NOT PAUSED: 1 job still running\ncannot write {}: read-only file system\n",
            w.state("pause").display()
        );
        read_only("pause")
            .code(1)
            .stdout(starts_with(cause).and(contains("\nfix: ")))
            .stderr(contains("not journalled"));
        let mut message = [0; 2048];
        let length = syslog.recv(&mut message).unwrap();
        assert!(String::from_utf8_lossy(&message[..length]).contains("NOT PAUSED"));
        w.assert_moving("a");

        read_only("resume").success();
        w.json("pause", 0);
        read_only("resume").code(1).stdout(starts_with("NOT RESUMED: 1 job still frozen"));
        read_only("ps night").success();
        read_only("stop night").success();
        assert!(w.journal().contains("end night: stopped"));
    });
}

#[test]
fn a_full_disk_is_named_and_an_empty_file_still_pauses() {
    isolated(|w| {
        let script = "mkdir d; mount -t tmpfs -o size=4k,mode=700 none d; cat /dev/zero > d/filler; fleet --dir d pause; fleet --dir d gate";
        w.sh(&format!("unshare -Urm sh -c '{script}'"))
            .code(1)
            .stdout(starts_with("PAUSED").and(contains("no space left")).and(contains("CLOSED")));
    });
}

#[test]
fn jobs_under_another_home_make_an_empty_pause_unknown() {
    isolated(|w| {
        w.job("night", "sleep 200");
        w.sh("mkdir other; HOME=$PWD/other fleet pause").code(3).stdout(contains(format!(
            "fix: fleet --dir {} pause",
            w.state("").to_str().unwrap().trim_end_matches('/')
        )));
        w.sh("FLEET_DIR=$PWD/other/chosen fleet pause").success();
    });
}

#[test]
fn no_job_starts_unfrozen_once_a_pause_has_reported() {
    everywhere(|w| {
        w.write("starter.sh", "for i in $(seq 25); do fleet run -q --detach --name n -- sh -c 'while :; do echo >> n.ticks; sleep 0.05; done'; done");
        let mut starters = [w.spawn("sh starter.sh"), w.spawn("sh starter.sh")];
        w.await_file("n.ticks");
        w.json("pause", 0);
        let before = w.read("n.ticks");
        starters.iter_mut().for_each(|starter| _ = starter.wait());
        assert!(w.are_still("n") && w.read("n.ticks") == before);
    });
}

#[test]
fn a_bare_name_is_refused_rather_than_taken_for_the_whole_fleet() {
    let (w, _) = World::fake();
    w.fleet("pause night").code(2).stderr(contains("fleet pause --job night"));
    w.json("gate", 0);
    w.json("pause", 0);
    w.fleet("resume night").code(2).stderr(contains("fleet resume --job night"));
    w.json("gate", 1);
}

#[test]
fn racing_pauses_and_resumes_never_leave_a_job_frozen() {
    everywhere(|w| {
        w.job("night", "python3 worker.py a & python3 worker.py b");
        for _ in 0..15 {
            w.assert_moving("a b");
            w.sh("fleet pause & fleet resume & fleet pause & fleet resume & fleet pause; wait");
            w.json("resume", 0);
        }
        w.assert_moving("a b");
    });
}

#[test]
fn a_timed_freeze_gives_way_to_the_drain_beneath_it() {
    isolated(|w| {
        w.job("night", "python3 worker.py a");
        w.worker("a");
        w.json("pause --drain", 0);
        assert_eq!(w.json("pause --for 2s", 0)["jobs"][0]["state"], "frozen");
        w.assert_moving("a");
        assert_eq!(w.json("gate", 1)["pause"]["mode"], "drain");
    });
}

#[test]
fn rm_also_thaws_what_has_no_supervisor() {
    everywhere(|w| {
        w.sh("cp worker.py claude").success();
        w.background("python3 claude agent");
        let supervisor = w.job("night", "exec python3 worker.py a");
        w.assert_moving("a agent");
        w.kill_supervisor(supervisor);
        w.json("pause --agents", 0);
        fs::remove_file(w.state("pause")).unwrap();
        w.assert_moving("a agent");
    });
}

#[test]
fn a_mistyped_name_is_not_a_pause() {
    isolated(|w| {
        w.job("night", "sleep 200");
        assert_eq!(w.json("pause --job nihgt", 3)["blind"][0]["fix"], "did you mean --job night?");
        w.json("resume --job nigt", 3);
        w.json("pause --job nightly", 3);
        w.json("pause --job sleep", 3);
        w.json("pause --job something-new", 0);
    });
}

#[test]
fn a_traced_process_is_frozen_and_thawed_like_any_other() {
    everywhere(|w| {
        if !w.has("strace") {
            return;
        }
        w.job("night", "strace -o /dev/null sh -c 'while :; do echo >>a.ticks; done'");
        for _ in 0..10 {
            w.assert_moving("a");
            w.json("pause", 0);
            assert!(w.are_still("a"));
            assert!(!w.json("resume", 0)["notes"].to_string().contains("left stopped"));
        }
    });
}

#[test]
fn a_threaded_cgroup_inside_a_job_hides_nothing() {
    everywhere(|w| {
        w.job("night", "exec python3 worker.py a");
        w.worker("a");
        for threads in w.job_cgroups().iter().map(|cgroup| cgroup.join("threads")) {
            std::fs::create_dir(&threads).unwrap();
            std::fs::write(threads.join("cgroup.type"), "threaded").unwrap();
        }
        assert_eq!(w.json("budget night --max-procs 1", 0)["blind"], json!([]));
        w.json("pause", 0);
        w.json("stop night", 0);
    });
}

#[test]
fn the_verdict_comes_before_any_complaint_about_the_journal() {
    isolated(|w| {
        w.write(".local/state/fleet/journal", "");
        w.sh("fleet pause 2>&1").stdout(starts_with("PAUSED").and(contains("not journalled")));
    });
}

#[test]
fn a_resume_that_thaws_nothing_is_not_a_success() {
    isolated(|w| {
        w.job("night", "sleep 100");
        w.json("pause --job night", 0);
        w.fleet("resume").code(1).stdout(starts_with("NOT RESUMED").and(contains("fleet resume --job night")));
    });
}

#[test]
fn a_nested_job_that_was_thawed_is_not_said_to_be_left_stopped() {
    everywhere(|w| {
        w.job("outer", "fleet run --name inner -- python3 worker.py a");
        let worker = w.worker("a");
        w.json("pause", 0);
        w.fleet("resume").success().stdout(contains("left stopped").not());
        signal(worker, "STOP");
        until("it has stopped", || state(worker) == Some('T'));
        w.json("pause", 0);
        assert_eq!(w.json("resume", 0)["notes"].to_string().matches("left stopped").count(), 1);
    });
}

#[test]
fn a_lost_job_whose_record_is_damaged_is_still_thawed() {
    everywhere(|w| {
        let supervisor = w.job("night", "exec python3 worker.py a");
        w.worker("a");
        w.json("pause", 0);
        w.kill_supervisor(supervisor);
        std::fs::write(w.job_dir("night").join("job.json"), "{").unwrap();
        w.json("resume", 0);
        w.assert_moving("a");
    });
}

#[test]
fn a_timed_pause_from_inside_a_job_leaves_no_agent_frozen_and_no_file_behind() {
    everywhere(|w| {
        w.write(".config/fleet/fleet.toml", "pause-file = '~/STOP'");
        w.job("guard --on-pause ignore", "fleet pause --for 1s; echo >paused");
        w.await_file("paused");
        until("the file is gone", || !w.home.join("STOP").exists());

        w.sh("cp worker.py claude; rm paused").success();
        w.background("python3 claude free");
        let agent = w.worker("free");
        w.job("guard", "fleet pause --agents --for 1s >paused");
        assert!(w.await_file("paused").contains("1 agent frozen"));
        w.assert_moving("free");
        w.json("wait guard", 0);

        w.json("pause --agents", 0);
        pids_running("fleet --json pause").into_iter().for_each(|watcher| signal(watcher, "KILL"));
        w.sh("rm STOP .local/state/fleet/pause").success();
        w.fleet("status").code(1).stdout(contains(format!("pid {agent}: still frozen")));
    });
}
