use crate::support::*;

/// What a process was started with, by the kernel's account, less what makes it a job.
fn likeness(w: &World, pid: u64) -> String {
    let script = format!(
        "cd /proc/{pid}; tr '\\0' '|' < cmdline; tr '\\0' '\\n' < environ | grep -av ^FLEET_; cat limits; grep Umask status; cut -d' ' -f19 stat; readlink cwd exe fd/[012]"
    );
    String::from_utf8_lossy(&w.sh(&script).success().get_output().stdout).into_owned()
}

#[test]
fn a_tree_that_fleet_never_started_comes_back_the_same_as_a_job() {
    everywhere(|w| {
        w.write("site/app.py", "import runpy\nprint('started', flush=True)\nrunpy.run_path('../worker.py')");
        w.sh("cd site; umask 027; ulimit -Sn 99; A=$'two\\nlines\\xff' nice -n 3 python3 -u app.py ../a 0 '' $'\\xfe' >> out.log 2> err.log &").success();
        let old = w.worker("a");
        let before = likeness(w, old);
        assert_eq!(w.json("recycle app.py --if-over 1G", 0)["verdict"], "unneeded");
        assert_eq!(w.json("recycle app.py --dry-run", 0)["verdict"], "dry-run");
        assert!(is_alive(old));

        let new = number(&w.json("recycle app.py", 0)["units"][0]["new_pid"]);
        assert_eq!((is_alive(old), likeness(w, new)), (false, before.clone()));
        assert_eq!(w.json("ps --job app.py", 0)["jobs"][0]["ownership"], w.ownership());
        let newer = number(&w.json("recycle app.py", 0)["units"][0]["new_pid"]);
        assert_eq!(likeness(w, newer), before);
        until("each has said so", || w.read("site/out.log") == "started\n".repeat(3));
    });
}

#[test]
fn a_replacement_starts_only_after_the_old_one_is_gone_and_keeps_its_slot_and_spend() {
    everywhere(|w| {
        w.json("pool set p 1", 0);
        w.job(
            "night --pool p --max-cost 5",
            "fleet spend --cost 2; exec 9> lock; flock -n 9 || echo >> overlap; exec python3 worker.py a 0 stubborn",
        );
        let old = w.worker("a");
        w.background("fleet run --pool p touch usurped");
        w.json("recycle night --grace 0.2s", 0);
        until("the replacement is at work", || w.read("a.pid").parse().is_ok_and(|pid: u64| pid != old));
        assert!(!is_alive(old) && w.read("overlap").is_empty() && !w.home.join("usurped").exists());
        assert_eq!(w.json("budget night", 0)["runs"][0]["cost_usd"], 4.0);
        w.json("pause", 0);
        assert!(w.are_still("a"));
    });
}

#[test]
fn every_obstacle_is_found_before_anything_is_stopped() {
    isolated(|w| {
        let refused = |selector: &str, pid: u64, said: &str| {
            let report = w.json(&format!("recycle {selector}"), 1);
            assert!(report.to_string().contains(said) && is_alive(pid), "{report}");
        };
        let obstacles = [
            (
                "cp $(command -v sleep) gone; ./gone 200 & until [ $(readlink /proc/$!/exe) = $PWD/gone ]; do :; done; rm gone",
                "executable",
            ),
            ("mkdir d; cd d; sleep 200 & rmdir ../d", "directory"),
            ("unshare -Un sleep 200 &", "not the caller's"),
            ("sh -c 'SYSTEMD_EXEC_PID=$$ exec sleep 200' &", "systemd owns it"),
            ("sleep 200 > >(cat) &", "pipes"),
            ("sleep 200 > deleted.log & until [ -e deleted.log ]; do :; done; rm deleted.log", "the file is gone"),
        ];
        for (setup, said) in obstacles {
            w.sh(&format!("exec >/dev/null 2>&1; {setup}\necho $! > ~/pid")).success();
            let pid = w.read("pid").trim().parse().unwrap();
            until("it is in place", || w.read(format!("/proc/{pid}/cmdline")).split('\0').nth(1) == Some("200"));
            refused(&format!("--pid {pid}"), pid, said);
        }
        let retitled = w.background("python3 retitle.py busy");
        w.await_file("retitled.pid");
        refused(&format!("--pid {retitled}"), retitled, "overwritten");

        w.sh("cp worker.py job.py").success();
        w.json("run --detach -- python3 job.py a", 0);
        w.worker("a");
        let worker = number(&w.json("recycle job.py", 0)["units"][0]["new_pid"]);
        refused("job.py --max-starts 1/1h", worker, "fuse is blown");
        refused("--arg a python", worker, "part of job");
        w.sh("rm job.py").success();
        refused("job.py", worker, "job.py: it is gone");
        w.json("pause", 0);
        refused("job.py", worker, "paused");
        w.fleet("recycle job.py -q").code(1).stdout("");
    });
}

#[test]
fn a_limit_recycles_until_the_fuse_blows() {
    everywhere(|w| {
        let leak = "run --name n --max-mem 30M --mem-for none --on-limit recycle --max-starts 2/1h -- sh -c 'echo >> starts; exec python3 worker.py a 50'";
        w.fleet(leak).code(124).stderr(contains("RECYCLED: memory").count(2).and(contains("fuse is blown")));
        assert_eq!(w.read("starts").len(), 3);
        w.fleet("run --max-time 0.2s --on-limit recycle sleep 9").code(124).stderr(contains("RECYCLED").not());
    });
}

#[test]
fn silence_stops_or_recycles_only_when_asked_and_each_fresh_start_gets_a_fresh_window() {
    isolated(|w| {
        w.fleet("run --beat 0.3s --on-silence stop sleep 200").code(124).stderr(contains("over --beat"));
        let hangs_once = "[ -e hung ] || { touch hung; sleep 200; }; sleep 1; fleet beat";
        w.fleet(&format!("run --beat 3s --on-silence recycle -- sh -c '{hangs_once}'"))
            .success()
            .stderr(contains("RECYCLED: silence").count(1));
    });
}

const BROWSER: &str = "chromium --headless --no-sandbox --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --user-data-dir=$PWD/profile";

#[test]
fn a_leaking_browser_is_found_and_recycled_by_the_documented_crontab_line() {
    isolated(|w| {
        if !w.has("chromium") {
            return;
        }
        let leak = "<script>kept = []; setInterval(() => kept.length < 30 && kept.push(new Uint8Array(2e7).fill(1)), 100)</script>";
        w.write("leak.html", leak);
        w.sh(&format!("{BROWSER} --remote-debugging-port=0 file://$PWD/leak.html > browser.log 2>&1 &")).success();
        let over = w.eventually("mem chromium --limit 500M", 1);
        assert_eq!(over["units"][0]["members"][0]["role"], "renderer");
        let old = number(&over["units"][0]["root_pid"]);
        let flags = w.read(format!("/proc/{old}/cmdline"));
        w.write("leak.html", "");
        std::fs::remove_file(w.home.join("profile/DevToolsActivePort")).unwrap();

        let from_cron = "cd /; env -i HOME=$HOME PATH=/usr/bin:/bin FLEET_CGROUP=off $(command -v fleet) recycle -q chromium --if-over 500M | cat";
        w.sh(from_cron).stdout(starts_with("RECYCLED: chromium is now pid"));
        w.await_file("profile/DevToolsActivePort");
        let new = number(&w.json("mem --job chromium --limit 500M", 0)["units"][0]["root_pid"]);
        assert_eq!((is_alive(old), w.read(format!("/proc/{new}/cmdline"))), (false, flags));
        w.sh(from_cron).stdout("");
    });
}

#[test]
fn a_browser_driven_over_pipes_is_refused_unharmed() {
    isolated(|w| {
        if !w.has("chromium") {
            return;
        }
        let driver = "import os, subprocess, sys, time\nto, fro = os.pipe(), os.pipe()\n\
            subprocess.Popen(['bash', '-c', f'exec {sys.argv[1]} 20<&{to[0]} 21>&{fro[1]} 3<&20 4>&21'], pass_fds=[to[0], fro[1]])\n\
            while True:\n    os.write(to[1], b'{\"id\":1,\"method\":\"Browser.getVersion\"}\\0'); os.read(fro[0], 9999)\n    \
            open('driver.ticks', 'a').write('.'); time.sleep(0.05)";
        w.write("driver.py", driver);
        w.background(&format!("python3 driver.py '{BROWSER} --remote-debugging-pipe'"));
        w.assert_moving("driver");
        w.fleet("recycle chromium --if-over 1M").code(1).stdout(
            starts_with("FAILED: chromium was left running")
                .and(contains("drives it over pipes"))
                .and(contains("fleet stop chromium --if-over")),
        );
        w.assert_moving("driver");
    });
}

/// A service that, once told to end, lasts until the file `go` exists.
const SLOW: &str = "#!/bin/sh\ntrap 'echo > told; until [ -e go ]; do sleep .05; done; exit' TERM\necho $$ > slow.pid\nwhile :; do sleep .05; done\n";

#[test]
fn an_interruption_waits_until_the_replacement_has_started() {
    isolated(|w| {
        w.write("slow.sh", SLOW);
        w.sh("setsid ./slow.sh >/dev/null 2>&1 &").success();
        w.await_file("slow.pid");
        let mut recycle = w.spawn("fleet recycle slow.sh --grace 30s");
        w.await_file("told");
        assert!(w.journal().contains("recycle slow.sh: stopping pid"));
        w.sh(&format!("for it in INT TERM HUP; do kill -$it {}; done; touch go", recycle.id())).success();
        assert!(recycle.wait().unwrap().success());
        w.sh("rm told; kill $(cat slow.pid)").success();
        w.await_file("told");
    });
}

#[test]
fn one_whose_parent_waits_for_it_is_refused_and_one_in_the_background_is_not() {
    isolated(|w| {
        let start = |line: &str, seconds: usize| {
            w.sh(&format!("setsid {} >/dev/null 2>&1 &", line.replace("IT", &format!("sleep {seconds}")))).success();
            until("it runs", || !pids_running(&format!("sleep {seconds}")).is_empty());
            pids_running(&format!("sleep {seconds}"))[0]
        };
        w.write(
            "poll.py",
            "import subprocess, sys, time\nit = subprocess.Popen(sys.argv[1:])\nwhile it.poll() is None: time.sleep(1)",
        );
        w.write("poll.sh", "\"$@\" &\nwhile kill -0 $!; do sleep 1; done");
        let parents = [
            "sh -c 'for i in 1 2; do IT; done'",
            "flock lk IT",
            "bash -c 'IT; :'",
            "sh -c 'IT & wait'",
            "bash -c 'IT & sleep 500 & wait -n'",
            "python3 poll.py IT",
            "sh poll.sh IT",
        ];
        for (line, seconds) in parents.into_iter().zip(301..) {
            let pid = start(line, seconds);
            let fix = w.json(&format!("recycle --pid {pid}"), 1)["fix"].as_str().unwrap().to_owned();
            assert!(is_alive(pid), "{line}");
            w.json(fix.strip_prefix("recycle the parent: fleet ").unwrap(), 0);
            assert_eq!(pids_running(&format!("sleep {seconds}")).len(), 1, "{line}");
        }
        w.write("gone.sh", w.read("poll.sh"));
        let pid = start("sh gone.sh IT", 309);
        w.sh("rm gone.sh").success();
        w.fleet(&format!("recycle --pid {pid}")).code(1).stdout(contains("recycle the parent"));

        let pid = start("sh -c 'IT & sleep 400; :'", 310);
        until("the shell has gone on", || !pids_running("sleep 400").is_empty());
        w.json(&format!("recycle --pid {pid}"), 0);

        w.write("moved.sh", "cd /; \"$@\" & sleep 401; :");
        let pid = start("bash moved.sh IT", 311);
        until("the script has gone on", || !pids_running("sleep 401").is_empty());
        w.json(&format!("recycle --pid {pid}"), 0);

        let script = "import subprocess as s; it = s.Popen(['sleep', '312'], stdout=s.DEVNULL, stderr=s.DEVNULL)\n\
            exit(s.run(['fleet', 'recycle', '--pid', str(it.pid)]).returncode)";
        w.write("both.py", script);
        w.write("both.sh", "sleep 313 >/dev/null 2>&1 &\nfleet recycle --pid $! || exit\nkill -0 $!");
        for script in ["python3 both.py", "bash both.sh"] {
            w.sh(script).code(1).stdout(contains("recycle the parent"));
        }
    });
}

#[test]
fn input_that_was_read_is_an_obstacle_and_a_descriptor_that_is_lost_is_named() {
    isolated(|w| {
        w.write("queue", "one\ntwo\n");
        w.sh("exec >/dev/null 2>&1; sh -c 'read item; exec sleep 201' <queue & sleep 202 <queue 3<queue &").success();
        until("both run", || pids_running("sleep 20").len() == 2);
        let [reader, writer] = ["sleep 201", "sleep 202"].map(|it| pids_running(it)[0]);
        w.fleet(&format!("recycle --pid {reader}")).code(1).stdout(contains("would read that again"));
        assert!(is_alive(reader));
        w.fleet(&format!("recycle --pid {writer}")).success().stdout(contains("queue (descriptor 3)"));
    });
}

#[test]
fn a_pause_during_the_stop_is_reported_and_only_puts_the_replacement_off() {
    everywhere(|w| {
        w.write("slow.sh", SLOW);
        w.sh("setsid ./slow.sh >/dev/null 2>&1 &").success();
        // It is a tree the first time, and a job the second.
        for _ in 0..2 {
            w.await_file("slow.pid");
            let pause = "until [ -e told ]; do sleep .02; done; touch .local/state/fleet/pause; rm slow.pid; touch go";
            w.sh(&format!("rm -f told go; ({pause}) & fleet recycle slow.sh --grace 3s"))
                .code(1)
                .stdout(contains("is NOT running yet"));
            assert!(w.journal().contains("NOT running yet"));
            assert_eq!(w.json("ensure --name slow.sh -- ./slow.sh", 1)["verdict"], "not-ready");
            w.json("resume", 0);
            w.await_file("slow.pid");
            w.eventually("ensure --dry-run -- ./slow.sh", 0);
        }
        let pause = "until [ -e told ]; do sleep .02; done; fleet pause -q";
        w.sh(&format!("rm -f told go; ({pause}) & fleet recycle slow.sh --grace unlimited"))
            .code(3)
            .stdout(contains("a pause froze it"));
    });
}

#[test]
fn a_job_that_could_not_start_again_is_refused_in_a_dry_run_too() {
    isolated(|w| {
        w.sh("for it in a b c d; do cp /bin/sh bin/zz$it; done").success();
        w.write("direct", format!("#!{}/bin/zza\nsleep 200; :", w.home.display()));
        w.write("found", "#!/usr/bin/env zzb\nsleep 200; :");
        let jobs =
            [("a", "./direct"), ("b", "./found"), ("c", "zzc -c 'sleep 200; :'"), ("d", "nice zzd -c 'sleep 200; :'")];
        for (name, command) in jobs {
            let pid = number(&w.json(&format!("run --detach --name {name} -- {command}"), 0)["pid"]);
            until("it runs", || w.read(format!("/proc/{pid}/cmdline")).split('\0').next().unwrap().contains("zz"));
            w.json(&format!("recycle --job {name} --dry-run"), 0);
            w.sh(&format!("rm bin/zz{name}")).success();
            for flag in ["--dry-run", ""] {
                w.fleet(&format!("recycle --job {name} {flag}"))
                    .code(1)
                    .stdout(contains(format!("zz{name}: it is gone")));
            }
            assert!(is_alive(pid));
        }
    });
}

#[test]
fn a_job_that_has_ended_does_not_hide_a_program_of_its_name() {
    isolated(|w| {
        w.sh("fleet run --name worker.py true; python3 worker.py a > /dev/null 2>&1 &").success();
        let old = w.worker("a");
        w.json("stop worker.py --if-over 1K", 3);
        assert_eq!(w.json("recycle worker.py --if-over 1K", 0)["units"][0]["old_pid"], old);
    });
}

#[test]
fn a_job_that_is_slow_to_give_its_memory_back_is_recycled_once() {
    everywhere(|w| {
        let script = "echo >>starts; test -e first && exec python3 worker.py small; echo -n $$ > first; exec python3 worker.py big 80 stubborn";
        w.job("night --max-mem 50M --mem-for none --on-limit recycle --grace 2s", script);
        w.worker("small");
        w.let_a_worker_tick(100);
        assert_eq!((w.read("starts").len(), is_alive(w.read("first").parse().unwrap())), (2, false));
    });
}

#[test]
fn a_replacement_goes_on_writing_to_every_file_that_it_was_given() {
    everywhere(|w| {
        w.write("writer.py", "import os, time\nfor n in range(3, 10): os.write(n, b'%d' % n)\ntime.sleep(200)");
        w.sh("setsid -f python3 writer.py >/dev/null 2>&1 3>3 4>4 5>5 6>6 7>7 8>8 9>9").success();
        w.await_file("9");
        w.fleet("recycle writer.py").success().stdout(contains("does not inherit").not());
        until("the replacement has written", || w.read("9") == "99");
        assert!((3..10).all(|n| w.read(n.to_string()) == format!("{n}{n}")));
    });
}

#[test]
fn a_lost_job_that_has_spent_is_not_given_a_clean_slate() {
    everywhere(|w| {
        let supervisor = w.job("night", "fleet spend --cost 3; exec python3 worker.py a");
        let worker = w.worker("a");
        w.kill_supervisor(supervisor);
        w.fleet("recycle night").code(1).stdout(contains("what it has spent"));
        assert!(is_alive(worker));
    });
}

#[test]
fn a_job_may_recycle_another_job_and_never_takes_in_a_tree() {
    isolated(|w| {
        w.sh("python3 worker.py a >/dev/null 2>&1 &").success();
        let old = w.worker("a");
        w.json("pool set p 1", 0);
        for flags in ["", "--dry-run"] {
            w.fleet(&format!("run --name upkeep --pool p -- fleet recycle worker.py {flags}"))
                .code(1)
                .stdout(contains("part of job upkeep"));
        }
        assert!(is_alive(old));
        w.json("recycle worker.py", 0);
        w.fleet("run --name upkeep --pool p -- fleet recycle worker.py").success();
        w.json("ps --job worker.py", 0);
    });
}

#[test]
fn a_lost_jobs_replacement_is_treated_as_it_was() {
    everywhere(|w| {
        w.write("night.py", "import os, time\nos.fork()\nwhile True: print(flush=True); time.sleep(0.05)");
        let supervisor =
            w.job("night --max-procs 1 --on-limit report --beat 1h --beat-on-output", "exec python3 night.py");
        until("it is over", || w.journal().contains("OVER"));
        w.kill_supervisor(supervisor);
        w.json("recycle night", 0);
        until("it is over again", || w.journal().matches("OVER").count() == 2);
        w.await_file(w.job_dir("night").join("beat.json").to_str().unwrap());
        w.json("ps --job night", 0);
    });
}

#[test]
fn a_job_is_recycled_under_its_own_fuse() {
    isolated(|w| {
        w.job("night --max-starts 1/1h", "sleep 200");
        w.json("recycle night", 0);
        w.fleet("recycle night").code(1).stdout(contains("fuse"));
        w.json("recycle night --max-starts 2/1h", 0);
    });
}
