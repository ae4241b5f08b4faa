//! What holds for every command.

use crate::support::*;

#[test]
fn zero_is_never_a_limit() {
    let (w, _) = World::fake();
    let limits = [
        "run --max-time",
        "run --max-cpu",
        "run --max-mem",
        "run --max-procs",
        "run --beat",
        "ensure --max-starts",
        "run --max-tokens",
        "run --max-cost",
        "mem --limit",
        "wait --timeout",
        "budget --max-time",
    ];
    for flag in limits {
        w.fleet(&format!("{flag} 0 x")).code(2).stderr(contains("`unlimited`"));
        w.fleet(&format!("{flag} none x")).code(2).stderr(contains("`unlimited`"));
    }
    for line in [
        "stop x --grace 0s",
        "gate --wait 0",
        "pool set p 0",
        "run --max-helpers 0 x",
        "run --wait 0s x",
        "run --max-mem 1G --mem-for 0s x",
    ] {
        w.fleet(line).code(2).stderr(contains("`none`"));
    }
    w.fleet("pause --for 0h").code(2).stderr(contains("`unlimited`"));
    w.fleet("pause --for 5M").code(2).stderr(contains("minutes or months"));
}

#[test]
fn json_is_printed_on_failure_too_and_global_flags_go_anywhere() {
    let (w, _) = World::fake();
    let refused = w.json("mem --limit 5", 2);
    assert_eq!((&refused["command"], &refused["verdict"]), (&json!("mem"), &json!("usage")));
    assert_eq!(w.json("stalled --dir /dev/null", 3)["findings"], json!([]));
    for line in ["--format json gate", "gate --format=json", "gate --json -q"] {
        w.fleet(line)
            .success()
            .stdout(starts_with("{\"schema\":1,\"command\":\"gate\",\"ok\":true,\"verdict\":\"open\""));
    }
}

#[test]
fn a_closed_pipe_changes_neither_the_code_nor_stderr() {
    let (w, _) = World::fake();
    for (line, code) in [("fleet ps", 0), ("fleet ps x --json", 1), ("fleet ps --pids", 0), ("fleet --help", 0)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = w.command(line).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(code), Vec::new()), "{line}");
    }
}

#[test]
fn could_not_tell_is_coloured_on_request_and_never_quiet() {
    let (w, _) = World::fake();
    w.fleet("stalled -q").code(3).stdout(starts_with("COULD NOT TELL: "));
    w.fleet("stalled --color always").stdout(starts_with("\x1b[").and(contains("\x1b[41m")));
    w.fleet("gate -q").success().stdout(is_empty());
}

#[test]
fn state_is_private_and_holds_no_argument_or_environment() {
    everywhere(|w| {
        w.sh("umask 0; API=HUNTER2 fleet run --detach -- python3 worker.py a 0 HUNTER2; fleet pause --reason TOKEN=HUNTER2").success();
        w.sh("fleet run --on-pause ignore 'nope --key HUNTER2'; fleet run --on-pause ignore A=HUNTER2 x; fleet stop --match 'HUNTER2[x]'; fleet stop sleep --arg HUNTER2").code(3);
        w.sh("! grep -r HUNTER2 .local && ! find .local/state/fleet -perm /077 | grep .").success();
    });
}

#[test]
fn a_directory_that_anyone_may_write_is_refused() {
    let (w, _) = World::fake();
    w.sh("mkdir -m 777 open").success();
    assert!(w.json("gate --dir open", 3)["blind"][0]["fix"].as_str().unwrap().starts_with("chmod 700"));
    w.json("pause --dir open", 1);
}

#[test]
fn root_looks_at_another_users_directory_but_does_not_act_on_it() {
    as_root(|w| {
        w.sh("mkdir theirs; chown 65534 theirs").success();
        w.json("gate --dir theirs", 0);
        w.fleet("pause --dir theirs").code(1).stdout(contains("sudo -u nobody fleet --dir"));
        w.json("run --dir theirs true", 125);
        w.sh("HOME=$PWD/theirs fleet pause").code(1);
        w.sh("ls -A theirs").stdout("");
    });
}

#[test]
fn damaged_state_is_unknown_and_prevents_neither_pause_nor_stop() {
    everywhere(|w| {
        for (round, file) in ["job.json", "events.jsonl"].into_iter().enumerate() {
            let supervisor = w.job("night --beat 1h --max-time 1h", &format!("exec python3 worker.py {round}"));
            let worker = w.worker(&round.to_string());
            signal(supervisor, "STOP");
            std::fs::write(w.job_dir("night").join(file), [0; 40]).unwrap();
            if file == "job.json" {
                assert!(w.json("stalled", 3)["blind"][0]["fix"].as_str().unwrap().contains("fleet reset night"));
                w.json("budget", 3);
            }
            w.json("ps night", 0);
            w.json("pause", 0);
            assert!(w.are_still(&round.to_string()));
            w.json("resume", 0);
            w.assert_moving(&round.to_string());
            w.json("stop night", 0);
            assert!(!is_alive(worker));
        }
        std::fs::write(w.state("runs/night"), "{").unwrap();
        w.json("budget night", 3);
        w.json("reset night", 0);
        w.json("ps night", 1);
    });
}
