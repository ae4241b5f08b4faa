use crate::support::*;

const CRASH: &str = "ensure --name crash --max-starts 3/1h --cooldown none -- sh -c 'echo >> starts; sleep ${LIFE:-0}'";

fn starts(w: &World) -> usize {
    w.read("starts").len()
}

#[test]
fn a_hundred_rescuers_see_pythonw_and_neither_start_nor_signal_anything() {
    isolated(|w| {
        if !w.has("strace") {
            return;
        }
        w.sh("ln -s $(command -v python3) pythonw; cp worker.py life_watch.py").success();
        w.background("./pythonw -X dev life_watch.py a");
        let watchdog = w.worker("a");
        let signals = "kill,tkill,tgkill,pidfd_send_signal,rt_sigqueueinfo,rt_tgsigqueueinfo";
        let hundred = "for i in $(seq 100); do fleet ensure -q -- python3 life_watch.py a || exit; done";
        w.sh(&format!("strace -fqq --seccomp-bpf -e signal=none -e trace={signals},execve -o trace sh -c '{hundred}'"))
            .success()
            .stdout("");
        let trace = w.read("trace");
        let is_expected = |line: &&str| line.contains("execve") && !line.split('[').next().unwrap().contains("python");
        // That is how strace shows a thread that ended with its process, in no traced call.
        let mut calls = trace.lines().filter(|line| !line.contains("???("));
        assert!(trace.matches("\"ensure\"").count() == 100 && calls.all(|line| is_expected(&line)), "{trace}");
        assert_eq!(w.json("ensure -- python3 life_watch.py a", 0)["jobs"][0]["pids"], json!([watchdog]));

        // Other arguments are another worker, unless --program says that any will do.
        assert_eq!(w.json("ensure --program life_watch -- python3 life_watch.py b", 0)["verdict"], "running");
        assert_eq!(w.json("ensure -- python3 life_watch.py b", 0)["verdict"], "started");
        w.assert_moving("a b");
    });
}

#[test]
fn twenty_at_once_start_one_copy() {
    everywhere(|w| {
        w.sh("for i in $(seq 20); do fleet ensure -- sh -c 'echo >> starts; exec sleep 200' & done | cut -d: -f1 | sort | uniq -c")
            .stdout(contains("19 RUNNING").and(contains(" 1 STARTED")));
        assert_eq!(starts(w), 1);
    });
}

#[test]
fn a_crash_loop_gets_exactly_the_fuses_starts_however_many_ask_and_however_slow_the_crash() {
    isolated(|w| {
        w.sh(&format!("for i in $(seq 20); do fleet {CRASH} & done; wait"))
            .stdout(contains("FAILED: crash was started, and is not running"));
        assert_eq!(starts(w), 3);
        let refused = w.json(CRASH, 1);
        assert!(
            refused["verdict"] == "refused" && refused["notes"][0].as_str().unwrap().contains("the next is allowed in"),
            "{refused}"
        );

        w.fleet("run -- fleet reset crash").code(1).stdout(contains("--force"));
        w.json("reset crash", 0);
        until("the fuse has blown", || {
            w.shell(&format!("LIFE=1 fleet {CRASH}")).output().unwrap().stdout.starts_with(b"REFUSED")
        });
        assert_eq!(starts(w), 6);
    });
}

#[test]
fn the_cooldown_spaces_starts_and_one_that_defeats_the_fuse_is_pointed_out() {
    isolated(|w| {
        w.json("ensure -- false", 1);
        assert!(w.json("ensure -- false", 1)["notes"][0].as_str().unwrap().contains("cooling down"));
        w.fleet("ensure --max-starts 5/10s --cooldown 10s -- true").stdout(contains("can never blow"));
    });
}

#[test]
fn when_blind_or_when_the_fuse_is_damaged_nothing_starts() {
    isolated(|w| {
        w.sh(&format!("unshare -Urpf fleet {CRASH}")).code(3);
        w.background("python3 retitle.py busy");
        w.await_file("retitled.pid");
        w.json("ensure -- python3 retitle.py busy", 3);
        assert_eq!(starts(w), 0);

        w.json(CRASH, 1);
        let damages = ["truncate -s 0", "truncate -s 9", "dd if=/dev/zero bs=99 count=1 of=", "chmod 0"];
        for damage in damages.into_iter().filter(|&damage| damage != "chmod 0" || !w.is_root()) {
            let before = starts(w);
            w.sh(&format!("{damage} .local/state/fleet/fuses/crash").replace("= ", "=")).success();
            assert_eq!(w.json(CRASH, 3)["blind"][0]["fix"], "fleet reset crash");
            assert_eq!(starts(w), before);
            w.json("reset crash", 0);
            w.json(CRASH, 1);
        }
    });
}

#[test]
fn it_respects_a_pause_a_stop_and_a_spent_ceiling() {
    isolated(|w| {
        let ensure = "ensure --name night --cooldown none --max-starts unlimited -- python3 worker.py a";
        w.json("pause", 0);
        w.fleet(&format!("-q {ensure}")).code(1).stdout("");
        w.json("resume", 0);
        w.fleet(&format!("-q {ensure}")).success().stdout(starts_with("STARTED"));
        for stop in ["stop night", "stop --arg a python"] {
            w.json(stop, 0);
            w.json("wait night", 0);
            let fix = w.json(ensure, 1)["fix"].as_str().unwrap().to_owned();
            assert_eq!(fix, "fleet reset night");
            w.sh("fleet reset night; fleet reset worker.py");
            w.json(ensure, 0);
        }
        w.json("stop night", 0);
        w.fleet("run --name night --max-time 0.1s sleep 9").code(124);
        assert!(w.json(ensure, 1)["notes"][0].as_str().unwrap().contains("over --max-time"));
        w.fleet("run --name night true").success();
        w.json(ensure, 0);
    });
}

#[test]
fn not_ready_is_never_a_reason_to_restart() {
    isolated(|w| {
        let ensure = |probe: &str| {
            format!("ensure --name api --ready '{probe}' --ready-timeout 2s --cooldown none -- python3 worker.py a")
        };
        assert_eq!(w.json(&ensure("test -s a.ticks"), 0)["verdict"], "started");
        let worker = w.worker("a");
        assert_eq!(w.json(&ensure("exit 7"), 1)["verdict"], "not-ready");
        assert!(w.json(&ensure("sleep 201 | cat"), 1)["summary"].as_str().unwrap().contains("did not finish"));
        until("the probe has gone", || pids_running("sleep 201").is_empty());
        assert_eq!(pids_running("python3 worker.py a"), [worker]);

        w.write("launcher.sh", "sleep 200 &");
        w.json("ensure --cooldown none -- sh launcher.sh", 0);
        assert_eq!(w.eventually("ensure --cooldown none -- sh launcher.sh", 1)["verdict"], "not-ready");
        assert_eq!(pids_running("sleep 200").len(), 1);
    });
}

#[test]
fn with_no_command_it_reconciles_the_config_as_the_documented_crontab_line_does() {
    isolated(|w| {
        w.json("ensure", 3);
        let job = |name: &str, more: &str| {
            format!("[job.{name}]\ncommand = ['python3', 'worker.py', '{name}']\ncwd = '~'\n{more}\n")
        };
        w.write(
            ".config/fleet/fleet.toml",
            [job("a", "keep-alive = true"), job("b", "keep-alive = true\nmax-mem = '1G'"), job("c", "")].concat(),
        );
        w.background("python3 -u worker.py a");
        w.worker("a");
        assert_eq!(column(&w.json("ensure --dry-run", 1)["jobs"], "verdict"), json!(["absent", "running"]));

        let from_cron =
            "cd /; env -i HOME=$HOME PATH=/usr/bin:/bin FLEET_CGROUP=off $(command -v fleet) ensure -q | cat";
        w.sh(from_cron).success().stdout(starts_with("STARTED: b (1 of 2 jobs)"));
        w.sh(from_cron).success().stdout("");
        assert_eq!(
            (w.json("mem --job b", 0)["units"][0]["limit_bytes"].as_u64(), w.read("c.ticks")),
            (Some(1 << 30), String::new())
        );
    });
}

#[test]
fn single_admits_one_of_many_and_cooldown_keeps_a_gap() {
    isolated(|w| {
        w.sh("for i in $(seq 10); do (fleet run -q --single --detach --name n -- sleep 200 2>/dev/null; echo $?) & done | sort | uniq -c")
            .stdout(contains("1 0\n").and(contains("9 75\n")));
        w.fleet("run --cooldown 1h true").success();
        w.fleet("run --cooldown 1h true").code(75).stderr(contains("may run again in 59m"));
        until("the gap has passed", || w.command("fleet run --cooldown 0.3s true").output().unwrap().status.success());
    });
}

#[test]
fn another_command_is_not_taken_for_it_because_of_a_default_name_or_a_file_name() {
    isolated(|w| {
        w.sh("for d in a b; do mkdir $d; cp worker.py $d/main.py; cp $(command -v sleep) $d/srv; done").success();
        let pairs = [
            ("python3 a/main.py a", "python3 b/main.py a"),
            ("sh -c 'sleep 201; :'", "sh -c 'sleep 202; :'"),
            ("sleep 203", "sleep 204"),
            ("a/srv 205", "b/srv 205"),
        ];
        for (one, other) in pairs {
            w.json(&format!("ensure -- {one}"), 0);
            assert!(w.json(&format!("ensure -- {other}"), 3).to_string().contains("--name"));
            assert_eq!(w.json(&format!("ensure --dry-run --name y -- {other}"), 1)["verdict"], "absent");
            assert_eq!(w.json(&format!("ensure -- {one}"), 0)["verdict"], "running");
        }
        assert_eq!(w.json("ensure --name sleep -- sleep 204", 0)["verdict"], "running");
    });
}

#[test]
fn a_copy_started_by_hand_is_seen_through_wrappers() {
    isolated(|w| {
        w.sh("cp $(command -v sleep) zz").success();
        w.write("start.sh", "#!/bin/sh\nexport A=1\nexec ./zz \"$@\" >/dev/null\n");
        w.write("bin/moves.sh", "#!/bin/sh\ncd bin\nexec ../zz 200\n");
        let pid = w.background("./zz 200");
        let wrapped = ["env -u B A=1", "nice -n 5", "nohup", "setsid nice -5", "env -C bin env -C .."];
        let scripted = ["sh -c 'exec ./zz 200'", "bash -ec './zz 200'", "./start.sh 200", "sh start.sh 200"];
        for command in wrapped.map(|it| format!("{it} ./zz 200")).into_iter().chain(scripted.map(str::to_owned)) {
            assert_eq!(w.json(&format!("ensure -- {command}"), 0)["jobs"][0]["pids"], json!([pid]), "{command}");
        }
        assert!(w.json("ensure -- bin/moves.sh", 3).to_string().contains("--program"));
        w.json("ensure --dry-run -- ./start.sh 201", 1);
    });
}

#[test]
fn neither_an_empty_path_nor_a_refused_look_starts_a_second_copy() {
    isolated(|w| {
        let copy = w.background("/bin/sleep 301");
        until("it runs", || pids_running("/bin/sleep 301") == [copy]);
        w.sh("fleet=$(command -v fleet); PATH= $fleet ps sleep && PATH= $fleet ensure -- /bin/sleep 301").success();
        if w.has("strace") {
            let refused =
                format!("strace -f -o trace -P {copy}/cmdline -P {copy}/stat -e inject=openat:error=EPERM fleet");
            w.sh(&format!("{refused} ps sleep")).code(3);
            w.sh(&format!("{refused} ensure -- /bin/sleep 301")).code(3);
        }
        assert_eq!(pids_running("/bin/sleep 301"), [copy]);
    });
}

#[test]
fn a_daemon_that_it_starts_keeps_neither_the_watchdogs_output_nor_its_lock() {
    everywhere(|w| {
        for _ in 0..2 {
            let said = w.sh("flock -n cron.lock fleet ensure --name api -- setsid -f sleep 302 | cat");
            said.stdout(starts_with("STARTED").or(starts_with("RUNNING")));
        }
        assert_eq!(pids_running("sleep 302").len(), 1);
    });
}

#[test]
fn stopping_another_job_of_the_same_program_holds_only_that_one() {
    isolated(|w| {
        w.json("run --detach -- sleep 77", 0);
        w.json("stop sleep", 0);
        assert_eq!(w.json("ensure --name keeper -- sleep 500", 0)["verdict"], "started");
    });
}

#[test]
fn what_was_started_is_reported_beside_another_sections_mistake() {
    isolated(|w| {
        let config = "[job.bad]\nmax_cost = 1\n[job.good]\ncommand = ['sleep', '77']\nkeep-alive = true";
        w.write(".config/fleet/fleet.toml", config);
        w.fleet("ensure").code(2).stderr(contains("max_cost").and(contains("STARTED: good")));
    });
}

#[test]
fn two_tables_with_one_command_are_two_jobs() {
    everywhere(|w| {
        let job =
            |port| format!("[job.site{port}]\ncommand = ['sleep', '200']\nenv = ['PORT={port}']\nkeep-alive = true\n");
        w.write(".config/fleet/fleet.toml", job(1) + &job(2));
        assert_eq!(column(&w.json("ensure", 0)["jobs"], "verdict"), json!(["started", "started"]));
        w.json("stop site2", 0);
        w.json("status", 1);
        // Whose the one process is cannot be told without its job's record.
        let supervisor = number(&w.json("ps --job site1", 0)["jobs"][0]["supervisor_pid"]);
        signal(supervisor, "STOP");
        std::fs::write(w.job_dir("site1").join("job.json"), "\0\0\n").unwrap();
        assert_eq!(column(&w.json("ensure --dry-run", 3)["jobs"], "ok"), json!([null, true]));
        signal(supervisor, "CONT");
    });
}
