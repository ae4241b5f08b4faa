use crate::support::*;

#[test]
fn streams_and_exit_codes_are_the_commands() {
    everywhere(|w| {
        w.sh("echo in | fleet run -- sh -c 'cat; echo err >&2; exit 7'").code(7).stdout("in\n").stderr("err\n");
        w.fleet("run -- sh -c 'kill -USR1 $$'").code(138);
        w.fleet("run no-such-command").code(127).stdout("").stderr(contains("no such file"));
        w.fleet("run /etc/passwd").code(126);
        w.write("crlf.sh", "#!/bin/sh\r\n");
        w.fleet("run ./crlf.sh").code(126).stderr(contains("interpreter"));
        w.json("run --detach no-such-command", 127);
        w.sh("fleet run yes | head -1; exit ${PIPESTATUS[0]}").code(141).stderr("");
        w.sh("fleet run -- sh -c 'echo 3 >&3' 3>&1").stdout("3\n");
        w.sh("fleet run printf %s $'\\xff' --json | od -An -tx1").stdout(starts_with(" ff 2d"));
        assert!(w.job_cgroups().is_empty());
    });
}

#[test]
fn the_command_inherits_signal_settings_as_it_would_without_fleet() {
    everywhere(|w| {
        let masks = "grep -E '^Sig(Blk|Ign)' /proc/self/status";
        w.sh(&format!("trap '' HUP; diff <({masks}) <(fleet run -- {masks})")).success();
        w.sh("python3 -c 'import os, signal; signal.signal(signal.SIGCHLD, signal.SIG_IGN); os.execvp(\"fleet\", [\"fleet\", \"run\", \"sh\", \"-c\", \"exit 9\"])'").code(9);
    });
}

#[test]
fn signals_sent_to_the_supervisor_reach_the_command_and_term_takes_the_leftovers_too() {
    everywhere(|w| {
        let script = "trap 'echo 1 > heard' USR1; trap 'exit 5' TERM; setsid -f python3 worker.py a; while :; do sleep 0.05; done";
        let mut run = w.spawn(&format!("fleet run -- bash -c \"{script}\""));
        let worker = w.worker("a");
        signal(run.id().into(), "USR1");
        w.await_file("heard");
        signal(run.id().into(), "TERM");
        assert_eq!(run.wait().unwrap().code(), Some(5));
        assert!(!is_alive(worker));
    });
}

#[test]
fn a_job_ends_with_its_last_process_unless_told_otherwise() {
    everywhere(|w| {
        let mut run =
            w.shell("exec fleet run -- sh -c 'setsid -f python3 worker.py a; exit 4' 2> said").spawn().unwrap();
        let worker = w.worker("a");
        until("it says what it waits for", || w.read("said").contains(&format!("(pid {worker}); waiting")));
        assert!(run.try_wait().unwrap().is_none());
        signal(worker, "KILL");
        assert_eq!(run.wait().unwrap().code(), Some(4));

        w.fleet("run --leftovers stop -- sh -c 'setsid -f sleep 200'").success();
        w.fleet("run --leftovers fail -- sh -c 'setsid -f sleep 200'")
            .code(1)
            .stderr(contains("left 1 process: sleep"));
        w.fleet("run --leftovers fail true").success();
        assert_eq!(pids_running("sleep"), [0; 0]);
    });
}

#[test]
fn children_from_before_the_job_are_not_part_of_it() {
    everywhere(|w| {
        w.sh("python3 worker.py a >/dev/null 2>&1 & exec fleet run --leftovers fail echo hello > >(cat > copied)")
            .success();
        assert_eq!(w.await_file("copied"), "hello\n");
        w.assert_moving("a");
    });
}

#[test]
fn a_detached_job_holds_nothing_of_its_callers() {
    everywhere(|w| {
        w.sh("flock cron.lock fleet run --detach --name night -- sh -c 'echo out; echo err >&2; exec sleep 200' | cat")
            .success();
        w.sh("flock -n cron.lock true").success();
        until("its output is logged", || w.read(w.state("output/night.log")) == "out\nerr\n");
        w.fleet("log --output night").stdout("out\nerr\n");

        w.write("mine.log", "earlier\n");
        w.json("run --detach --output mine.log echo later", 0);
        w.json("wait echo", 0);
        w.fleet("log --output echo").stdout("earlier\nlater\n");
    });
}

#[test]
fn each_limit_ends_the_job_with_124() {
    everywhere(|w| {
        let limits = [
            ("--max-time 0.2s", "setsid -f sleep 200"),
            ("--max-cpu 0.5s", "while :; do python3 burn.py 0.1; done"),
            ("--max-procs 3", "for i in 1 2 3 4; do setsid -f sleep 200; done"),
            ("--max-mem 60M --mem-for none", "python3 worker.py a 40 & python3 worker.py b 40"),
        ];
        for (limit, script) in limits {
            let flag = limit.split(' ').next().unwrap();
            w.fleet(&format!("run --name n {limit} -- bash -c '{script}'"))
                .code(124)
                .stderr(contains("OVER: n: ").and(contains(flag)));
            assert!(pids_running("sleep").is_empty() && pids_running("python3").is_empty());
            w.json("budget n", 1);
        }
    });
}

#[test]
fn a_brief_or_merely_reported_overrun_ends_nothing() {
    everywhere(|w| {
        w.job("brief --max-mem 20M --mem-for 1h", "python3 worker.py a 40");
        w.job("told --max-time 0.1s --on-limit report", "python3 worker.py b");
        until("the overrun is journalled", || w.journal().contains("limit told: OVER"));
        w.let_a_worker_tick(120);
        w.assert_moving("a b");
        assert_eq!(w.journal().matches("OVER").count(), 1);
    });
}

#[test]
fn a_limit_is_enforced_when_nobody_reads_the_supervisors_words() {
    isolated(|w| {
        let flood = "cat /dev/zero >&2 & sleep 0.3";
        w.background(&format!(
            r#"bash -c "mkfifo jam; exec 2<>jam; fleet run --name n --max-time 1s -- sh -c '{flood}'""#
        ));
        until("the limit has ended it", || w.journal().contains("over --max-time"));
    });
}

#[test]
fn the_report_has_the_final_totals_and_a_bad_path_is_found_first() {
    everywhere(|w| {
        w.fleet("run --name n --report r.json -- sh -c 'python3 burn.py 0.3; exit 3'").code(3);
        let report: Value = serde_json::from_str(&w.read("r.json")).unwrap();
        assert_eq!(
            [&report["name"], &report["exit_code"], &report["ownership"]],
            [&json!("n"), &json!(3), &json!(w.ownership())]
        );
        assert!(report["cpu_seconds"].as_f64().unwrap() >= 0.3 && report["wall_seconds"].as_f64().unwrap() >= 0.3);
        w.json("run --report no/such/dir.json touch started", 125);
        assert!(!w.home.join("started").exists());
    });
}

#[test]
fn a_nested_job_belongs_to_both() {
    everywhere(|w| {
        w.job("outer", "env -i PATH=$PATH fleet run --detach --name inner -- python3 worker.py a; sleep 200");
        let worker = w.worker("a");
        let outer = w.json("ps --job outer --arg a", 0);
        assert!(
            outer["processes"].as_array().unwrap().iter().any(|row| row["pid"] == worker && row["job"] == "inner"),
            "{outer}"
        );
        w.json("stop inner", 0);
        w.json("ps outer", 0);
    });
}

#[test]
fn a_quiet_job_is_left_to_finish() {
    everywhere(|w| {
        w.fleet("run -- sleep 15").success().stderr("");
    });
}

#[test]
fn any_name_stays_inside_the_state_directory() {
    isolated(|w| {
        w.job("../../../../x", "sleep 200");
        w.json("pause --job ../../../../x", 0);
        w.json("stop --job ../../../../x", 0);
        w.sh("find . -name 'x*' | grep .").code(1);
    });
}

#[test]
fn a_job_whose_files_are_deleted_lists_itself_again() {
    everywhere(|w| {
        w.job("night", "exec python3 worker.py a");
        let worker = w.worker("a");
        w.sh("rm -rf .local/state/fleet");
        w.eventually("ps --jobs", 0);
        w.json("stop --jobs", 0);
        assert!(!is_alive(worker));
    });
}
