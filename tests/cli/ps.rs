use crate::support::*;

fn pids(w: &World, selector: &str) -> Value {
    column(&w.json(&format!("ps {selector}"), 0)["processes"], "pid")
}

#[test]
fn finds_a_script_however_python_was_spelled_and_nothing_that_only_mentions_it() {
    isolated(|w| {
        w.sh("ln -s $(command -v python3) pythonw").success();
        for decoy in [
            "tail -f worker.py",
            "bash -c 'sleep 200; : worker.py'",
            "python3 -c 'import time; time.sleep(200)' worker.py",
        ] {
            w.background(decoy);
        }
        let absent = w.json("ps worker.py --why", 1);
        assert_eq!(column(&absent["near_misses"], "why"), json!(vec!["worker.py is only in its arguments"; 3]));

        w.background("./pythonw -X dev -uW ignore worker.py a");
        let worker = w.worker("a");
        for name in [
            "worker.py",
            "worker",
            "./worker.py",
            &format!("{}/worker.py", w.home.display()),
            "pythonw",
            "python --arg a",
        ] {
            assert_eq!(pids(w, name), json!([worker]), "{name}");
        }
        w.write("elsewhere/worker.py", "");
        w.sh("cp worker.py elsewhere/real.py; ln -s elsewhere/real.py current.py").success();
        let linked = w.background("python3 current.py linked");
        w.worker("linked");
        assert_eq!(pids(w, "elsewhere/real.py"), json!([linked]));
        for name in ["work", "orker.py", "elsewhere/worker.py", "python2", "worker.py --arg b", "worker.py --cwd /"] {
            w.json(&format!("ps {name}"), 1);
        }
        let row = &w.json("ps worker.py --cwd . --why", 0)["processes"][0];
        assert_eq!(
            (&row["program"], &row["kind"], &row["why"]),
            (&json!("worker.py"), &json!("script"), &json!("its program is worker.py"))
        );
        w.fleet("ps worker --pids").success().stdout(format!("{worker}\n"));
        w.fleet("ps nothing --pids").code(1).stdout("");
    });
}

#[test]
fn reads_real_interpreters_as_they_read_themselves() {
    isolated(|w| {
        if !w.has("node perl ruby php zsh fish") {
            return;
        }
        let runs = [
            (
                "y.js",
                "require('fs').writeFileSync('y.js.up', '1'); setInterval(() => {}, 1e5)",
                "node -C dev -r fs y.js -e z",
            ),
            ("x.pl", "open F, '>x.pl.up'; print F 1; close F; sleep 200", "perl -wI lib -Mwarnings -i.be x.pl"),
            ("x.rb", "File.write('x.rb.up', '1'); sleep 200", "ruby -W0 -I lib -rset --disable gems x.rb"),
            ("x.php", "<?php file_put_contents('x.php.up', '1'); sleep(200);", "php -n -d a=b -f x.php"),
            ("x.sh", "echo 1 >x.sh.up; sleep 200; :", "bash -oe pipefail +O extglob x.sh"),
            ("x.zsh", "echo 1 >x.zsh.up; sleep 200; :", "zsh -fo shwordsplit x.zsh"),
            ("x.fish", "echo 1 >x.fish.up; sleep 200", "fish -N -C true x.fish"),
        ];
        for (script, text, line) in runs {
            w.write(script, text);
            let pid = w.background(line);
            w.await_file(&format!("{script}.up"));
            // A shell's child looks like the shell until it has become `sleep`.
            until(&format!("`{line}` alone is found"), || pids(w, script) == json!([pid]));
        }
    });
}

#[test]
fn never_finds_the_shell_that_asks() {
    isolated(|w| {
        w.sh("fleet ps worker.py; echo $?; fleet ps --match 'worker[.]py|unique-word' | cat; true")
            .stdout(contains("ABSENT: no process matches worker.py\n1\nABSENT"));
        w.json("ps fleet", 1);
    });
}

#[test]
fn others_leaves_out_the_caller_and_its_subshells_but_not_another_copy() {
    isolated(|w| {
        w.write("me.sh", "[ \"$1\" ] && { echo 1 > up; sleep 200; }\n(sleep 200; :) >/dev/null 2>&1 &\necho $(fleet ps me.sh --others --pids)\nkill $!");
        w.command("bash me.sh").output().map(|output| assert_eq!(output.stdout, b"\n")).unwrap();
        w.fleet("run --leftovers stop -- bash me.sh").success().stdout("\n");
        let copy = w.background("bash me.sh stay");
        w.await_file("up");
        w.sh("bash me.sh").stdout(format!("{copy}\n"));
    });
}

#[test]
fn a_long_command_line_is_neither_missed_nor_cut() {
    isolated(|w| {
        let long = "x".repeat(100_000);
        w.background(&format!("python3 worker.py a 0 {long} '' --queue=night"));
        let worker = w.worker("a");
        assert_eq!(pids(w, "worker.py --arg --queue=night"), json!([worker]));
        assert_eq!(w.json("ps --match 'queue=night$'", 0)["processes"][0]["argv"][5], "");
        w.sh("COLUMNS=40 fleet ps worker.py").success().stdout(contains(format!("{long}  --queue=night\n")));
    });
}

#[test]
fn an_overwritten_title_beside_a_script_of_that_name_is_not_proof_of_absence() {
    isolated(|w| {
        w.background("python3 retitle.py 'w: idle'");
        let pid: u64 = w.await_file("retitled.pid").parse().unwrap();
        for name in ["retitle.py", "retitle"] {
            assert_eq!(w.json(&format!("ps {name}"), 3)["blind"][0]["what"], format!("pid {pid}"));
        }
        w.json("ps no-such-script.py", 1);
        let row = &w.json("ps python", 0)["processes"][0];
        assert_eq!(
            (&row["kind"], &row["program"], &row["flattened"]),
            (&json!("retitled"), &Value::Null, &json!(true))
        );
    });
}

#[test]
fn agents_are_found_however_installed_and_a_wrapper_with_its_child_is_one() {
    isolated(|w| {
        w.json("ps --agents", 1);
        w.sh("mkdir -p claude/versions vendor; cp $(command -v sleep) claude/versions/2.1.0; cp claude/versions/2.1.0 vendor/codex").success();
        w.write("bin/codex", "vendor/codex 200; :");
        w.background("claude/versions/2.1.0 200");
        w.background("sh bin/codex");
        until("both agents are up", || pids_running("vendor/codex").len() == 1);
        let found = w.json("ps --agents", 0);
        assert_eq!(column(&found["processes"], "agent"), json!(["claude", "codex", "codex"]));
        assert_eq!(found["summary"], "3 processes, 2 agents");
        assert_eq!(w.json("ps claude", 0)["processes"][0]["program"], "claude");
    });
}

#[test]
fn credentials_are_matched_raw_and_shown_masked() {
    isolated(|w| {
        w.background("python3 worker.py a 0 --api-key FAKE1 -H 'Authorization: Bearer FAKE2'");
        w.worker("a");
        for format in ["text", "json"] {
            w.fleet(&format!("ps worker --arg FAKE1 --format {format}"))
                .success()
                .stdout(contains("FAKE").not().and(contains("***")));
        }
        w.fleet("ps worker --reveal").stdout(contains("FAKE1").and(contains("FAKE2")));
    });
}

#[test]
fn a_zombie_is_not_running_but_a_process_without_its_main_thread_is() {
    isolated(|w| {
        let mut child = w.spawn("python3 worker.py a");
        let zombie = w.worker("a");
        signal(zombie, "KILL");
        until("it is a zombie", || state(zombie) == Some('Z'));
        w.json("ps worker.py", 1);
        w.json(&format!("ps --pid {zombie}"), 1);
        child.wait().unwrap();

        let script = "import ctypes, threading, time\nheld = bytearray(b'x') * (50 << 20)\n\
            threading.Thread(target=time.sleep, args=(200,)).start()\nctypes.CDLL(None).pthread_exit(None)";
        w.write("headless.py", script);
        let headless = w.background("python3 headless.py");
        until("its main thread has exited", || state(headless) == Some('Z'));
        assert_eq!(pids(w, "headless.py"), json!([headless]));
        w.json("mem headless.py --limit 40M", 1);
        w.json("stop headless.py", 0);
        until("it is gone", || state(headless).is_none());
    });
}

#[test]
fn a_process_that_keeps_forking_away_is_never_absent() {
    isolated(|w| {
        w.background("python3 hopper.py");
        w.await_file("hopper.ticks");
        for _ in 0..40 {
            w.fleet("ps hopper.py -q").success();
        }
    });
}

#[test]
fn hostile_names_cannot_forge_output() {
    isolated(|w| {
        w.sh(r#"cp $(command -v sleep) $'a) Z 1 (b\n\e[2J\xff'; ./a\)* 200 >/dev/null 2>&1 &"#).success();
        until("it runs", || pids_running("./a)").len() == 1);
        w.sh(r#"fleet ps $'a) Z 1 (b\n\e[2J\xef\xbf\xbd'"#)
            .success()
            .stdout(contains(r"a) Z 1 (b\n\u{1b}[2J").and(contains("\x1b").not()));
    });
}

#[test]
fn a_tree_is_indented() {
    let (w, table) = World::fake();
    [(10, 1, "make"), (11, 1, "other"), (12, 10, "cc")]
        .into_iter()
        .for_each(|(pid, parent, line)| table.add(pid, parent, line));
    assert_eq!(pids(&w, "--tree"), json!([1, 10, 12, 11]));
    w.fleet("ps --tree").stdout(contains("MiB      cc"));
}

#[test]
fn under_hidepid_a_match_stands_and_absence_is_unknown() {
    let (w, table) = World::fake();
    table.add(10, 1, "python3 mine.py");
    table.write("self/mountinfo", "1 0 0:1 / /proc rw - proc proc rw,hidepid=2\n");
    assert!(w.json("ps theirs.py", 3)["blind"][0]["why"].as_str().unwrap().contains("hidepid=2"));
    assert!(w.json("ps mine.py", 0)["blind"][0].is_object());
    w.sh("fleet ps theirs.py --user $(id -u)").code(1);
}

#[test]
fn a_real_hidepid_mount_hides_nothing_in_silence() {
    as_root(|w| {
        w.background("python3 worker.py a");
        let worker = w.worker("a");
        let as_nobody =
            "mount -t proc -o hidepid=2 proc /proc && setpriv --reuid=65534 --regid=65534 --clear-groups fleet ps";
        for selector in ["worker.py".to_owned(), format!("--pid {worker}")] {
            w.sh(&format!("unshare -m sh -c '{as_nobody} {selector}'")).code(3).stdout(starts_with("COULD NOT TELL"));
        }
    });
}

#[test]
fn a_missing_empty_or_foreign_process_table_is_not_an_empty_machine() {
    isolated(|w| {
        w.sh("unshare -Urm sh -c 'mount -t tmpfs none /proc && fleet ps worker.py'")
            .code(3)
            .stdout(contains("not mounted"));
        w.sh("unshare -Urpf fleet ps worker.py").code(3).stdout(contains("another PID namespace"));
        w.sh("FLEET_PROC=/no/such/table fleet ps").code(3);
        w.sh("f=$(command -v fleet); PATH= $f ps bash --others").code(1);
    });
    let (w, table) = World::fake();
    std::fs::remove_dir_all(table.root.join("1")).unwrap();
    w.json("ps worker.py", 3);
}

#[test]
fn a_stuck_command_line_is_one_gap_and_the_rest_are_listed() {
    let (w, table) = World::fake();
    (10..40).for_each(|pid| table.add(pid, 1, "python3 fine.py"));
    (10..15).for_each(|pid| table.jam(&format!("{pid}/cmdline")));
    let found = w.json("ps fine.py", 0);
    assert_eq!((found["processes"].as_array().unwrap().len(), &found["blind"][0]["what"]), (25, &json!("pid 10")));
    w.json("ps other.py", 3);
}

#[test]
fn a_job_in_another_namespace_is_alive_by_its_lock_and_never_reclaimed() {
    everywhere(|w| {
        w.job("night", "python3 worker.py a");
        let worker = w.worker("a");
        let inside = |command: &str| w.sh(&format!("unshare -Urpf --mount-proc fleet {command}"));
        inside("ps night").success().stdout(contains("by its lock"));
        inside("mem night --limit 1G").code(3);
        inside("stalled").success();
        inside("reset night").success().stdout(contains("nothing to clear"));
        inside("run --name night true").success();
        assert_eq!(pids(w, "night"), json!([worker]));

        inside("pause").success().stdout(starts_with("PAUSED: 1 job frozen"));
        assert!(w.are_still("a"));
        inside("resume").success();
        w.assert_moving("a");
        inside("stop night").success();
        assert!(!is_alive(worker));
    });
}

#[test]
fn identity_does_not_depend_on_the_time_zone_or_the_boot_time() {
    isolated(|w| {
        w.job("night", "python3 worker.py a");
        w.worker("a");
        w.write("stat", w.read("/proc/stat").replace("btime 1", "btime 2"));
        let asked = "unshare -Urm sh -c 'mount --bind stat /proc/stat; TZ=Asia/Tokyo LC_ALL=de_DE fleet ps night'";
        w.sh(asked).success().stdout(contains("job night: running"));
    });
}

#[test]
fn a_script_that_node_finds_for_itself_is_running() {
    isolated(|w| {
        if !w.has("node") {
            return;
        }
        for script in ["dist/main.js", "app/lib/serve.js", "site/index.js"] {
            w.write(
                script,
                "fs = require('fs'); fs.writeFileSync(`${process.pid}.up`, '\\n'); setInterval(() => {}, 1000)",
            );
        }
        w.write("app/package.json", r#"{"main": "lib/serve"}"#);
        for (given, script) in
            [("dist/main", "dist/main.js"), ("app", "app/lib/serve.js"), ("./site/", "site/index.js")]
        {
            let name = script.rsplit('/').next().unwrap();
            w.json(&format!("ps {name}"), 1);
            let pid = w.background(&format!("node {given}"));
            w.await_file(&format!("{pid}.up"));
            for name in [name, script] {
                assert_eq!(column(&w.eventually(&format!("ps {name}"), 0)["processes"], "pid"), json!([pid]));
            }
        }
        w.json("ps other/main.js", 1);
        w.sh("rm -r dist app/lib").success();
        for name in ["main.js", "dist/main.js", "serve.js"] {
            w.json(&format!("ps {name}"), 0);
        }
    });
}

#[test]
fn a_virtualenvs_python_means_only_what_was_started_through_it() {
    isolated(|w| {
        w.sh("mkdir -p env/bin; ln -s $(command -v python3) env/bin/python; echo home = /usr/bin >env/pyvenv.cfg")
            .success();
        w.background("python3 worker.py other");
        w.worker("other");
        w.json("ps env/bin/python", 1);
        w.background("env/bin/python worker.py a");
        w.background("sh -c 'PATH=~/env/bin:$PATH; exec python worker.py b'");
        let inside = json!([w.worker("a"), w.worker("b")]);
        assert_eq!(column(&w.json("ps env/bin/python", 0)["processes"], "pid"), inside);
    });
}

#[test]
fn a_module_is_found_by_its_own_file_and_a_librarys_is_not() {
    isolated(|w| {
        w.write("pkg/bot.py", w.read("worker.py"));
        w.write("site/lib/server.py", w.read("worker.py"));
        w.background("python3 -m pkg.bot a");
        w.background("env PYTHONPATH=site python3 -m lib.server b");
        _ = (w.worker("a"), w.worker("b"));
        for (name, code) in [("bot.py", 0), ("pkg/bot.py", 0), ("other/bot.py", 1), ("server.py", 1)] {
            w.json(&format!("ps {name}"), code);
        }
    });
}

#[test]
fn a_script_with_a_title_is_not_absent_from_below_its_directory() {
    isolated(|w| {
        w.write("app/bin/d.pl", "$0 = $ARGV[0]; open UP, '>', '../up'; print UP $/; close UP; sleep 200");
        for title in ["daemon", "perl queue worker"] {
            let pid = w.background(&format!("env -C app perl bin/d.pl '{title}'"));
            w.await_file("up");
            w.json("ps app/bin/d.pl", 3);
            signal(pid, "KILL");
            w.sh("rm up").success();
            w.eventually("ps app/bin/d.pl", 1);
        }
    });
}
