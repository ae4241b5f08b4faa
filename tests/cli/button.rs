//! The stop button from a sandbox: named actions, the pause-file, drills and idleness.

use crate::support::*;

/// Runs `fleet ARGUMENTS` with a read-only view of the state directory.
fn sandboxed(w: &World, namespaces: &str, arguments: &str) -> assert_cmd::assert::Assert {
    w.write("page.sh", format!("mount --bind -o ro .local .local && exec fleet {arguments}"));
    w.sh(&format!("unshare -Urm {namespaces} sh page.sh"))
}

/// Stands in for a service manager: `sh ask ACTION` has `fleet ACTION` run outside the sandbox.
fn serve(w: &World) {
    w.write("ask", "echo \"$1\" > asked; read code < answered; exit $code");
    w.write("serve", "while read action < asked; do fleet $action >> served 2>&1; echo $? > answered; done");
    w.sh("mkfifo asked answered").success();
    w.background("sh serve");
}

const OWN_PIDS: &str = "--pid --fork --mount-proc";
const FALLBACKS: &str = "pause-fallback = 'sh ask pause'\nresume-fallback = 'sh ask resume'\n";
const CONFIG: &str = ".config/fleet/fleet.toml";

#[test]
fn seven_taps() {
    everywhere(|w| {
        w.job("night", "python3 worker.py a");
        w.worker("a");
        serve(w);
        for namespaces in ["", OWN_PIDS] {
            let refused = || starts_with("NOT PAUSED: 1 job still running\ncannot write ").and(contains("read-only"));
            sandboxed(w, namespaces, "pause").code(1).stdout(refused().and(contains("\nfix: ")));
            sandboxed(w, namespaces, "pause --fallback true")
                .code(1)
                .stdout(refused().and(contains("exited 0, and the switch did not move")));
            w.assert_moving("a");

            // `touch` leaves the freezing to the supervisor, and the sandbox has only to see it.
            sandboxed(w, namespaces, "pause --fallback 'sh ask pause'")
                .success()
                .stdout(starts_with("PAUSED: 1 job frozen"));
            assert!(w.are_still("a"));
            sandboxed(w, namespaces, "resume --fallback 'echo no >&2; exit 4'")
                .code(1)
                .stdout(contains("exited 4 (no)"));
            sandboxed(w, namespaces, "resume --fallback 'sh ask resume'")
                .success()
                .stdout(starts_with("RESUMED: 1 job running"));
            w.assert_moving("a");
        }
    });
}

#[test]
fn a_read_only_caller_leaves_the_freezing_to_the_supervisor_so_that_it_is_undone() {
    everywhere(|w| {
        w.job("night", "python3 worker.py a");
        w.worker("a");
        w.write(CONFIG, "pause-file = '~/STOP'");
        w.job("day", "python3 worker.py b");
        w.worker("b");
        w.sh("fleet stop night").success();
        sandboxed(w, "", "pause").success().stdout(starts_with("PAUSED: 1 job frozen"));
        assert!(w.are_still("b"));
        w.sh("rm STOP").success();
        w.assert_moving("b");
    });
}

#[test]
fn a_fallback_runs_only_for_a_refused_write_and_never_calls_itself() {
    isolated(|w| {
        w.write(
            "full.sh",
            "mkdir d; mount -t tmpfs -o nr_inodes=1,mode=700 none d; fleet --dir d pause --fallback 'touch ran'",
        );
        w.sh("unshare -Urm sh full.sh").code(1).stdout(starts_with("NOT PAUSED").and(contains("no space left")));
        w.sh("fleet pause --fallback 'touch ran' && fleet resume --fallback 'touch ran'").success();
        // The usual one would pause every job, and this asks for one.
        w.write(CONFIG, "pause-fallback = 'echo >> ran; fleet pause'");
        sandboxed(w, "", "pause --job night").code(1);
        assert!(!w.home.join("ran").exists());
        sandboxed(w, "", "pause").code(1);
        assert_eq!(w.read("ran"), "\n");
    });
}

#[test]
fn an_installed_unit_is_the_default_fallback_for_its_own_directory_only() {
    isolated(|w| {
        serve(w);
        w.write("bin/systemctl", "#!/bin/sh\necho \"$@\" > called; exec sh ask pause");
        w.json("units --out .config/systemd/user", 0);
        sandboxed(w, "", "--dir .local/other pause").code(1);
        assert_eq!(w.read("called"), "");
        sandboxed(w, "", "pause").success();
        assert_eq!(w.read("called"), "--user --no-ask-password start fleet-pause.service\n");
    });
}

#[test]
fn the_pause_file_counts_and_is_kept_in_step() {
    everywhere(|w| {
        w.write(CONFIG, "pause-file = '~/STOP'");
        w.job("night", "python3 worker.py a");
        w.worker("a");
        w.write("STOP", "");
        assert_eq!(w.json("gate", 1)["path"], w.home.join("STOP").to_str().unwrap());
        until("the job freezes", || w.are_still("a"));
        w.fleet("run true").code(75);
        w.json("resume", 0);
        w.assert_moving("a");
        w.sh("! test -e STOP && fleet pause && test -e STOP && fleet resume && ! test -e STOP").success();

        w.write(CONFIG, "pause-file = '~/gone/STOP'");
        assert!(w.json("pause", 1)["summary"].as_str().unwrap().starts_with("1 job frozen; programs that look for"));
        w.json("resume", 0);

        w.write(CONFIG, "[job.x]\ncommand = ['x']\npause-file = '~/STOP'");
        w.json("gate", 3);
        w.write(CONFIG, "pause-file = ");
        w.json("gate", 3);
        w.json("pause", 3);
        assert!(w.are_still("a"));
        w.json("stop night", 0);
    });
}

#[test]
fn a_touch_strengthens_whatever_pause_there_is() {
    let (w, _) = World::fake();
    w.write(CONFIG, "pause-file = '~/STOP'");
    for (flags, file) in [("--for 1h", "STOP"), ("--drain", ".local/state/fleet/pause"), ("--until-idle", "STOP")] {
        w.sh(&format!("fleet resume; fleet pause --reason mine {flags}")).success();
        let before = w.json("gate", 1)["pause"].clone();
        w.sh(&format!("touch -d '1 second' {file}")).success();
        let after = &w.json("gate", 1)["pause"];
        assert_ne!(&before, after);
        assert!(after["until"].is_null() && after["until_idle_from"].is_null() && after["mode"] == "freeze");
        assert_eq!(after["reason"], "mine");
    }
}

#[test]
fn a_drill_freezes_for_real_puts_everything_back_and_is_remembered() {
    everywhere(|w| {
        w.job("night", "python3 worker.py a");
        w.worker("a");
        let drill = w.json("drill", 0);
        assert_eq!((&drill["route"], &drill["canary"]), (&json!("direct"), &json!(true)));
        assert_eq!(column(&drill["jobs"], "state"), json!(["frozen", "frozen"]));
        w.assert_moving("a");
        let status = w.json("status", 0);
        assert_eq!((column(&status["jobs"], "name"), &status["paused"]), (json!(["night"]), &json!(false)));
        assert!(status["last_passed_drill"].is_string());

        w.json("pause", 0);
        w.json("drill", 3);
        w.json("gate", 1);
    });
}

#[test]
fn a_drill_from_the_sandbox_fails_until_it_has_both_named_actions() {
    everywhere(|w| {
        w.job("night", "python3 worker.py a");
        w.worker("a");
        serve(w);
        sandboxed(w, OWN_PIDS, "drill").code(1).stdout(starts_with("FAILED: the stop button does not work from here"));
        sandboxed(w, OWN_PIDS, "drill --fallback 'sh ask pause'").code(1).stdout(contains("STILL PAUSED"));
        w.json("resume", 0);
        assert!(w.json("status", 0)["last_passed_drill"].is_null());

        w.write(CONFIG, FALLBACKS);
        sandboxed(w, OWN_PIDS, "drill").success().stdout(contains("1 job froze").and(contains("will not show").not()));
        w.assert_moving("a");
        assert_eq!(w.json("status", 0)["last_drill"]["route"], "fallback");
    });
}

#[test]
fn a_drill_from_the_sandbox_is_recorded_as_what_it_came_to_and_only_once_it_has() {
    isolated(|w| {
        let supervisor = w.job("night", "python3 worker.py a");
        w.worker("a");
        serve(w);
        w.write(CONFIG, FALLBACKS);
        let mut drill = held_drill(w, "resume");
        drill.kill().and_then(|()| drill.wait()).unwrap();
        w.write("go", "");
        w.eventually("gate", 0);
        assert!(w.json("status", 0)["last_drill"].is_null());

        // Nobody freezes the job: the switch is only touched, and the supervisor does not look.
        signal(supervisor, "STOP");
        touch_on_request(w, "true");
        sandboxed(w, "", "drill --fallback 'echo > touch-it; cat touched'").stdout(contains("will not show").not());
        let last = serde_json::from_slice::<Value>(&w.fleet("status --json").get_output().stdout).unwrap();
        assert!(
            last["last_drill"].is_object() && last["last_drill"]["ok"] != true && last["last_passed_drill"].is_null()
        );
    });
}

/// Outside the sandbox, runs `first` and then touches the switch, once `touch-it` has been written to.
fn touch_on_request(w: &World, first: &str) {
    w.sh("mkfifo touch-it touched").success();
    w.background(&format!("sh -c 'cat touch-it; {first}; touch .local/state/fleet/pause; echo > touched'"));
}

#[test]
fn a_real_pause_just_before_a_drills_bare_touch_is_left() {
    isolated(|w| {
        w.json("resume", 0);
        serve(w);
        touch_on_request(w, "fleet pause --reason real");
        sandboxed(w, "", "drill --fallback 'echo > touch-it; cat touched' --resume-fallback 'sh ask resume'").code(3);
        assert_eq!(w.json("gate", 1)["pause"]["reason"], "real");
    });
}

/// Starts a drill in the sandbox whose fallback `held` waits for the file `go`, once it has made `there`.
fn held_drill(w: &World, held: &str) -> std::process::Child {
    w.sh("rm -f there go; fleet resume").success();
    w.write("hold", "echo > there; until test -e go; do sleep 0.02; done");
    let [pause, resume] = match held {
        "pause" => ["sh ask pause; sh hold", "sh ask resume"],
        _ => ["sh ask pause", "sh hold; sh ask resume"],
    };
    w.write(
        "page.sh",
        format!(
            "mount --bind -o ro .local .local && exec fleet drill --fallback '{pause}' --resume-fallback '{resume}'"
        ),
    );
    let drill = w.spawn("unshare -Urm sh page.sh");
    w.await_file("there");
    drill
}

#[test]
fn a_drill_never_lifts_a_real_pause_starts_wait_it_out_and_an_interruption_puts_all_back() {
    isolated(|w| {
        serve(w);
        let mut drill = held_drill(w, "pause");
        w.json("pause", 0);
        w.write("go", "");
        assert_eq!(drill.wait().unwrap().code(), Some(3));
        w.json("gate", 1);

        let mut drill = held_drill(w, "resume");
        let mut pause = w.spawn("fleet pause --reason real");
        until("the real pause is written", || w.read(w.state("pause")).contains("real"));
        w.write("go", "");
        assert!(drill.wait().is_ok() && pause.wait().unwrap().success());
        assert_eq!(w.json("gate", 1)["pause"]["reason"], "real");

        let mut drill = held_drill(w, "pause");
        let mut start = w.spawn("fleet run --name late -- touch ran");
        until("the start is waiting", || {
            w.read(w.home.join("ran")).is_empty()
                && w.sh("fleet ps --job late").get_output().stdout.windows(7).any(|it| it == b"waiting")
        });
        signal(drill.id().into(), "TERM");
        w.write("go", "");
        assert_eq!(drill.wait().unwrap().code(), Some(3));
        assert!(start.wait().unwrap().success() && w.home.join("ran").exists());
    });
}

#[test]
fn idleness_lifts_only_an_until_idle_pause_and_neither_typing_nor_work_is_idle() {
    let (w, table) = World::fake();
    if !w.sh("unshare -Urm true").get_output().status.success() {
        return skip("this user may not make a mount namespace");
    }
    let busy = |ticks: u64| table.write("stat", &format!("cpu  {ticks} 0 0 9 0 0 0 0 0 0\n"));
    w.sh("mkdir pts; touch -d '1 hour ago' pts/0").success();
    w.write(
        "look.sh",
        "mount -t tmpfs none /dev && mkdir /dev/pts && mount --bind pts /dev/pts && fleet resume -q --if-idle 1s",
    );
    let lifts = || {
        let output = w.command("unshare -Urm sh look.sh").output().unwrap();
        assert_eq!((&output.stdout[..], &output.stderr[..]), (&[][..], &[][..]));
        output.status.success()
    };
    let holds_while = |disturb: &mut dyn FnMut()| {
        let began = std::time::Instant::now();
        until("the window has passed", || {
            disturb();
            assert!(!lifts());
            began.elapsed().as_millis() > 1500
        });
    };
    busy(0);
    w.sh("fleet pause --until-idle; fleet pause").success();
    holds_while(&mut || ());
    w.sh("fleet resume; fleet pause --until-idle").success();
    let mut ticks = 0;
    holds_while(&mut || {
        ticks += 1000;
        busy(ticks);
    });
    holds_while(&mut || _ = w.sh("touch -a -d '1 minute' pts/0").success());
    w.sh("touch -a pts/0").success();
    until("idleness lifts it", lifts);
    w.json("gate", 0);
    assert_eq!(w.journal().matches("resume -: ").count(), 2);

    w.sh("fleet pause --job first --until-idle; fleet pause --job second --until-idle; fleet pause --job kept")
        .success();
    until("idleness lifts those of single names", lifts);
    for (name, code) in [("first", 0), ("second", 0), ("kept", 1)] {
        w.json(&format!("gate --job {name}"), code);
    }
}
