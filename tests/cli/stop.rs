use crate::support::*;

#[test]
fn ends_everything_that_descends_from_a_job_and_nothing_beside_it() {
    everywhere(|w| {
        w.sh("setsid -f python3 worker.py daemon >/dev/null 2>&1").success();
        let script = "sh -c 'sh -c \"python3 worker.py deep; :\"; :' & setsid -f python3 worker.py detached; \
            env -i setsid -f python3 worker.py bare; timeout 200 python3 worker.py timed";
        let mut run = w
            .command("fleet run --name night -- bash -c")
            .arg(script)
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap();
        let members = ["deep", "detached", "bare", "timed"].map(|name| w.worker(name));
        let listed = w.json("stop night --dry-run", 0);
        assert!(
            members
                .iter()
                .all(|pid| is_alive(*pid)
                    && column(&listed["processes"], "pid").as_array().unwrap().contains(&json!(pid)))
        );

        assert_eq!(w.json("stop night", 0)["units"][0]["killed"], 0);
        assert!(!members.into_iter().any(is_alive));
        assert_eq!(run.wait().unwrap().code(), Some(143));
        w.assert_moving("daemon");
        assert!(w.job_cgroups().is_empty());
    });
}

#[test]
fn term_comes_once_and_first_even_when_paused_and_kill_follows() {
    everywhere(|w| {
        w.job("polite", "trap 'echo term >> heard; exit 0' TERM; echo 1 > up; while :; do sleep 0.05; done");
        w.job("stubborn", "exec python3 worker.py a 0 stubborn");
        let stubborn = w.worker("a");
        w.await_file("up");
        w.json("pause", 0);
        w.json("stop polite --grace 1m", 0);
        assert_eq!(w.read("heard"), "term\n");
        assert_eq!(w.json("stop stubborn --grace 0.2s", 0)["units"][0]["killed"], 1);
        assert!(!is_alive(stubborn));
    });
}

#[test]
fn a_tree_that_keeps_forking_leaves_no_survivor() {
    everywhere(|w| {
        let spawner = "trap '' TERM; for i in $(seq 1000); do sleep 201 & echo 1 > up; sleep 0.002; done";
        w.job("forker", &format!("python3 hopper.py; {spawner}"));
        w.await_file("up");
        w.json("stop forker --grace 0.2s", 0);
        assert!(w.are_still("hopper") && pids_running("sleep 201").is_empty());

        w.write("spawner.sh", "for i in $(seq 1000); do setsid sleep 202 & echo 1 > up2; sleep 0.002; done");
        w.background("sh spawner.sh");
        w.await_file("up2");
        w.json("stop spawner.sh", 0);
        assert_eq!(pids_running("sleep 202"), [0; 0]);
    });
}

#[test]
fn what_a_tree_leaves_behind_as_it_dies_is_ended_or_reported() {
    isolated(|w| {
        w.write("leaver.sh", "trap 'sleep 203 & exit' TERM; echo 1 > $1; while :; do sleep 0.05; done");
        w.background("setsid sh leaver.sh up");
        w.await_file("up");
        w.json("stop leaver.sh --grace 0.3s", 0);
        assert_eq!(pids_running("sleep 203"), [0; 0]);

        // In a group that it shares with others, an orphan may be anybody's.
        w.background("sh leaver.sh up2");
        w.await_file("up2");
        let code = w.command("fleet stop leaver.sh --grace 0.3s").output().unwrap().status.code();
        assert!(code == Some(3) || code == Some(0) && pids_running("sleep 203").is_empty(), "{code:?}");
    });
}

#[test]
fn nested_jobs_go_down_with_their_parent_and_record_it() {
    everywhere(|w| {
        w.job("outer", "fleet run --name inner -- python3 worker.py a 0 stubborn; :");
        let worker = w.worker("a");
        w.json("stop outer --grace 0.2s", 0);
        assert!(!is_alive(worker) && w.job_cgroups().is_empty());
        assert!(w.journal().contains("end inner: stopped"), "{}", w.journal());
        w.json("stalled --allow-empty", 0);
    });
}

#[test]
fn a_jobs_name_means_only_the_job() {
    everywhere(|w| {
        w.background("python3 worker.py bystander");
        w.json("run --detach -- python3 worker.py a", 0);
        let (member, _) = (w.worker("a"), w.worker("bystander"));
        assert!(
            w.json("stop worker.py", 0)["summary"]
                .as_str()
                .unwrap()
                .ends_with("1 process of that name outside the job NOT stopped")
        );
        assert!(!is_alive(member));
        w.fleet("stop worker.py").success().stdout(contains("left alone"));
        w.assert_moving("bystander");
    });
}

#[test]
fn several_trees_outside_jobs_need_all() {
    isolated(|w| {
        let workers = ["a", "b", "c"].map(|name| w.background(&format!("python3 worker.py {name}")));
        w.assert_moving("a b c");
        assert_eq!(column(&w.json("stop worker.py", 1)["processes"], "pid"), json!(workers));
        w.assert_moving("a b c");
        w.json("stop worker.py --arg a", 0);
        assert_eq!(workers.map(is_alive), [false, true, true]);
        w.json("stop worker.py --all", 0);
        assert_eq!(workers.map(is_alive), [false; 3]);
    });
}

#[test]
fn the_shell_that_asks_and_init_are_never_signalled() {
    isolated(|w| {
        w.sh("fleet stop worker.py; fleet stop --match worker.py; echo survived $?").stdout(contains("survived 3"));
        w.sh("fleet stop --pid $$; echo survived $?").stdout(contains("survived 1"));
        w.fleet("stop --pid 1").code(1).stdout(contains("never signals init"));
        for nothing in ["", "''", "--user 0", "--arg x", "--match ''"] {
            w.json(&format!("stop {nothing}"), 2);
        }
    });
}

#[test]
fn a_job_can_stop_itself_and_hear_the_result() {
    everywhere(|w| {
        w.fleet("run --name night -- bash -c 'sleep 200 & fleet stop night > said; sleep 200'").code(143);
        assert!(w.read("said").starts_with("STOPPED: night"), "{}", w.read("said"));
    });
}

#[test]
fn a_bad_pid_file_signals_nothing() {
    isolated(|w| {
        w.background("python3 worker.py a");
        let worker = w.worker("a");
        for content in ["0", "-1", "12x", &format!("{worker}\n0"), ""] {
            w.write("pidfile", content);
            w.sh("fleet stop --pid \"$(cat pidfile)\"").code(2).stderr(contains("a pid is one whole number"));
        }
        w.assert_moving("a");
    });
}

#[test]
fn a_record_that_names_a_reused_pid_reaches_nobody() {
    isolated(|w| {
        let supervisor = w.job("night", "exec sleep 200");
        w.kill_supervisor(supervisor);
        w.json("stop night", 0);
        w.background("bash -c 'python3 worker.py stranger; :'");
        let stranger = w.worker("stranger");
        let stat = w.read(format!("/proc/{stranger}/stat"));
        let ticks: u64 = stat.split(' ').nth(21).unwrap().parse().unwrap();
        let real = w.job_dir("night").file_name().unwrap().to_str().unwrap().to_owned();
        let [boot, namespace, ..] = real["night@".len()..].split('-').collect::<Vec<_>>()[..] else { panic!() };

        for id in [
            format!("{boot}-{namespace}-{stranger}-{}", ticks + 1),
            format!("{:016x}-{namespace}-{stranger}-{ticks}", 7),
        ] {
            let path = w.state(&format!("jobs/night@{id}"));
            std::fs::rename(w.job_dir("night"), &path).unwrap();
            let mut record: Value = serde_json::from_str(&w.read(path.join("job.json"))).unwrap();
            record["seen"] = json!([id]);
            std::fs::write(path.join("job.json"), record.to_string()).unwrap();
            w.json("ps night", 1);
            w.json("pause", 0);
            w.assert_moving("stranger");
            w.json("resume", 0);
            w.json("stop night", 0);
            w.assert_moving("stranger");
        }
    });
}

#[test]
fn a_made_up_process_table_can_never_be_acted_on() {
    isolated(|w| {
        w.background("python3 worker.py a");
        let worker = w.worker("a");
        w.sh(&format!("FLEET_PROC=/proc fleet stop --pid {worker} --grace none"))
            .code(predicates::ord::ne(0))
            .stdout(contains("STOPPED").not());
        w.assert_moving("a");
    });
}

#[test]
fn another_users_process_needs_naming_and_a_refusal_is_never_gone() {
    as_root(|w| {
        w.sh("mkdir -m 777 shared; mkdir -m 700 theirs; chown 65534 theirs").success();
        w.background("python3 worker.py roots");
        let roots = w.worker("roots");
        let nobody = "setpriv --reuid=65534 --clear-groups";
        w.sh(&format!("{nobody} fleet --dir theirs stop --pid {roots}"))
            .code(1)
            .stdout(starts_with("SURVIVED").and(contains("permission denied")));
        w.sh(&format!("{nobody} fleet --dir theirs ps worker.py")).success();
        w.assert_moving("roots");
        signal(roots, "KILL");

        w.background(&format!("{nobody} python3 worker.py shared/n"));
        let theirs = w.worker("shared/n");
        w.fleet("stop worker.py").code(1).stdout(contains("--user nobody"));
        w.json("stop worker.py --user nobody", 0);
        assert!(!is_alive(theirs));
    });
}

#[test]
fn a_member_that_cannot_be_signalled_is_reported_by_pause_and_stop() {
    as_root(|w| {
        // Root without its privileges may not signal a member that has become another user.
        w.sh("mkdir -m 777 shared").success();
        w.background("env FLEET_CGROUP=off fleet run --name night -- setpriv --reuid=65534 --clear-groups python3 worker.py shared/a");
        let worker = w.worker("shared/a");
        let supervisor = pids_running("fleet run")[0];
        signal(supervisor, "STOP");
        let powerless = "setpriv --bounding-set=-kill fleet";
        w.sh(&format!("{powerless} pause")).code(1).stdout(
            starts_with("NOT PAUSED: 1 job still running").and(contains(format!("pid {worker}: permission denied"))),
        );
        w.sh(&format!("{powerless} stop night --grace 1h"))
            .code(1)
            .stdout(contains(format!("pid {worker}: permission denied")));
    });
}

#[test]
fn if_over_stops_only_what_is_proven_over() {
    isolated(|w| {
        w.job("big", "exec python3 worker.py big 100");
        w.job("small", "exec python3 worker.py small");
        let workers = ["big", "small"].map(|name| w.worker(name));
        assert_eq!(w.json("stop --jobs --if-over 1G", 0)["verdict"], "unneeded");
        assert_eq!(w.json("stop --jobs --if-over 50M --for 1h", 0)["verdict"], "unneeded");
        assert_eq!(w.json("stop --jobs --if-over 50M", 0)["verdict"], "stopped");
        assert_eq!(workers.map(is_alive), [false, true]);
    });
}

#[test]
fn an_abandoned_stop_leaves_the_switch_and_the_limits_in_force() {
    everywhere(|w| {
        w.job("night --max-time 6s --grace 0.1s", "exec python3 worker.py a 0 stubborn");
        let worker = w.worker("a");
        let stopper = w.background("fleet stop night --grace unlimited");
        until("the stop is journalled", || w.journal().contains("asked to stop"));
        signal(stopper, "KILL");
        assert_eq!(w.json("ps night", 0)["jobs"][0]["state"], "stopping");
        std::fs::write(w.state("pause"), "").unwrap();
        until("it is frozen", || w.are_still("a"));
        std::fs::remove_file(w.state("pause")).unwrap();
        until("its limit has ended it", || !is_alive(worker));
    });
}

#[test]
fn part_of_a_paused_job_gets_its_term_and_the_rest_stays_frozen() {
    everywhere(|w| {
        w.write(
            "polite.sh",
            "trap 'sleep 1; echo term > $1.heard; exit' TERM; echo 1 > $1.up; while :; do sleep 0.05; done",
        );
        w.job("outer", "fleet run --name inner -- sh polite.sh nested & sh polite.sh member & python3 worker.py a");
        _ = ["nested.up", "member.up", "a.ticks"].map(|file| w.await_file(file));
        w.json("pause", 0);
        w.json("stop inner --grace 1m", 0);
        w.json("stop polite.sh --grace 1m", 0);
        assert_eq!([w.read("nested.heard"), w.read("member.heard")], ["term\n"; 2]);
        assert!(w.are_still("a"));
    });
}

#[test]
fn a_tree_takes_along_the_orphans_of_a_session_that_it_founded() {
    isolated(|w| {
        w.write("founder.sh", "(python3 worker.py orphan &); sleep 200");
        w.background("setsid sh founder.sh");
        let orphan = w.worker("orphan");
        w.json("stop founder.sh", 0);
        assert!(!is_alive(orphan));
    });
}

#[test]
fn helpers_that_outlive_a_killed_agent_are_listed_measured_and_stopped_under_its_job() {
    everywhere(|w| {
        let script =
            "sh -c 'python3 worker.py server 30; :' & setsid -f python3 worker.py browser 30; echo $$ >agent; wait";
        w.job("night", script);
        let helpers = ["server", "browser"].map(|name| w.worker(name));
        signal(w.await_file("agent").trim().parse().unwrap(), "KILL");
        until("the job lingers", || w.json("ps night", 0)["jobs"][0]["state"] == "lingering");
        let listed = column(&w.json("ps --job night", 0)["processes"], "pid");
        assert!(helpers.iter().all(|pid| listed.as_array().unwrap().contains(&json!(pid))), "{listed}");
        w.json("mem night --limit 50M", 1);
        w.json("stop night", 0);
        assert!(!helpers.into_iter().any(is_alive));
    });
}

#[test]
fn an_orphan_that_another_subreaper_adopts_is_found_and_a_daemon_beside_it_is_not() {
    everywhere(|w| {
        w.write("reaper.py", "import ctypes, os, sys, time\nctypes.CDLL(None).prctl(36, 1, 0, 0, 0)\nos.system(sys.argv[1])\ntime.sleep(200)");
        let both = "setsid -f python3 worker.py daemon; fleet run --detach --json --name night -- setsid -f python3 worker.py orphan >started";
        let reaper = w.background(&format!("python3 reaper.py '{both}'"));
        let (orphan, _) = (w.worker("orphan"), w.worker("daemon"));
        w.kill_supervisor(number(&serde_json::from_str::<Value>(&w.await_file("started")).unwrap()["supervisor_pid"]));
        assert_eq!(column(&w.json("ps --job night", 0)["processes"], "ppid"), json!([reaper]));
        w.json("stop night", 0);
        assert!(!is_alive(orphan));
        w.assert_moving("daemon");
    });
}

#[test]
fn a_job_is_given_its_own_grace_if_that_is_longer_and_none_is_named() {
    isolated(|w| {
        let nested = "fleet run --name inner --grace 2m";
        let cases = [
            ("a", "1m", "", "", 60),
            ("b", "1s", "", "", 10),
            ("c", "1m", "", "--grace 30s", 30),
            ("d", "1s", nested, "", 120),
        ];
        for (name, own, inside, flags, given) in cases {
            w.job(&format!("{name} --grace {own}"), &format!("exec {inside} python3 worker.py {name} 0 stubborn"));
            let (worker, events) = (w.worker(name), w.job_dir(name).join("events.jsonl"));
            let mut stop = w.spawn(&format!("fleet stop {name} {flags}"));
            until("the job is told its grace", || w.read(&events).contains(&format!("\"grace\":{given}")));
            signal(worker, "KILL");
            assert!(stop.wait().unwrap().success());
        }
    });
}

#[test]
fn a_limit_that_passes_during_a_stop_brings_the_kill_forward_and_sends_no_second_term() {
    everywhere(|w| {
        let script = "import os, signal, time\n\
            def leave(*_): print('TERM', file=open('terms', 'a'), flush=True); [os.fork() or time.sleep(200) for _ in 'ab']\n\
            signal.signal(signal.SIGTERM, leave); print(file=open('up', 'w'), flush=True); time.sleep(200)";
        w.write("slow.py", script);
        w.job("night --max-procs 2 --grace 1s", "exec python3 slow.py");
        w.await_file("up");
        w.json("stop night --grace 1h", 0);
        assert_eq!(w.read("terms"), "TERM\n");
    });
}

#[test]
fn a_reader_that_has_stalled_does_not_keep_a_stopped_job_listed() {
    isolated(|w| {
        w.write("night.sh", "head -c 100000 /dev/zero; echo >up; sleep 200");
        w.write("reader.sh", "until [ -e go ]; do sleep 0.05; done; wc -c >count");
        w.background("sh -c 'fleet run --name night --beat 1h --beat-on-output -- sh night.sh | sh reader.sh'");
        w.await_file("up");
        w.json("stop night", 0);
        until("it is off the list", || w.json("budget night", 0)["runs"][0]["state"] == "ended");
        w.write("go", "");
        assert_eq!(w.await_file("count"), "100000\n");
    });
}
