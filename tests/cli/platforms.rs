//! What differs on macOS and Windows, as Linux imitates them. With `FLEET_PLATFORM=macos` set, the
//! other tests run that way too.

use crate::support::*;

const OTHER_USER: &str = "setpriv --reuid=65534 --regid=65534 --clear-groups";

/// Init is a shell of root's, whose script an ordinary user cannot see.
fn own_uid() -> u32 {
    rustix::process::getuid().as_raw()
}

fn pids(report: &Value) -> Value {
    column(&report["processes"], "pid")
}

#[test]
fn a_platform_that_is_not_known_is_not_guessed() {
    isolated(|world| {
        world.imitate("plan9");
        assert_eq!(world.json("ps anything", 3)["blind"][0]["what"], "FLEET_PLATFORM");
    });
}

#[test]
fn an_empty_list_from_sysinfo_is_not_absence() {
    as_root(|world| {
        world.imitate("macos");
        // Everything can still be read by its pid, but nothing can be listed.
        let unlisted = "strace -f -o /dev/null -e inject=getdents64:retval=0 fleet --json ps anything";
        if world.has("strace") {
            world.sh(unlisted).code(3).stdout(contains("not even fleet is in it"));
        }
    });
}

#[test]
fn windows_names_are_matched_however_they_are_spelled() {
    let (world, table) = World::fake();
    world.imitate("windows");
    table.add(4, 1, r"'C:\Python312\pythonw.exe' -X dev 'tools\Life_Watch.PY'");
    table.add(8, 1, r"PWSH -NoProfile -ExecutionPolicy Bypass -File 'C:\My Jobs\Nightly.ps1' -Days 3");
    table.add(12, 1, r"'C:\Windows\notepad.EXE' 'tools\life_watch.py'");
    table.add(16, 1, r"node.exe 'C:\Users\a\AppData\Roaming\npm\node_modules\@anthropic-ai\claude-code\cli.js'");
    table.add(20, 1, r"cmd.exe /d /c 'C:\My' 'Jobs\Backup.BAT full'");
    table.add(24, 1, r"cmd.exe /c type backup.bat");
    table.add(28, 1, r"cmd /C 'C:\bin\sync.cmd a.txt'");
    for (selector, pid) in [
        ("life_watch.py", 4),
        ("LIFE_WATCH", 4),
        ("python", 4),
        ("nightly.ps1", 8),
        ("pwsh.exe", 8),
        ("notepad", 12),
        (r"'c:\windows\NOTEPAD.exe'", 12),
        ("--agents", 16),
        ("backup.bat", 20),
        ("sync", 28),
    ] {
        std::os::unix::fs::symlink("/", table.root.join(format!("{pid}/cwd"))).ok();
        assert_eq!(pids(&world.json(&format!("ps {selector}"), 0)), json!([pid]), "{selector}");
    }
    world.json(r"ps 'C:\Elsewhere\notepad.exe'", 1);
    world.imitate("linux");
    world.json("ps life_watch.py --arg dev", 1);
}

#[test]
fn what_another_user_hides_is_not_taken_to_be_absent() {
    as_root(|world| {
        world.background("python3 worker.py roots");
        let sleeper = world.background("sleep 600");
        world.worker("roots");
        world.imitate("macos");
        let ask = |arguments: &str| {
            world.sh(&format!(
                "mkdir -p ../theirs; chown 65534 ../theirs; HOME=$PWD/../theirs {OTHER_USER} fleet {arguments}"
            ))
        };
        ask("ps worker.py").code(3).stdout(contains("hides the arguments").and(contains("--user nobody")));
        ask("ps worker.py --user nobody").code(1);
        ask("ps --match roots").code(3);
        ask("ps sleep --arg 600").code(3);
        ask("ensure --dry-run -- sleep 600").code(3);
        ask("ensure --dry-run --user nobody -- sleep 600").code(1);
        // An executable is known, and another interpreter's script is none of these.
        ask("ps sleep --pids").success().stdout(format!("{sleeper}\n"));
        ask("ps server.js").code(1);

        world.imitate("windows");
        ask("ps sleep").code(3).stdout(contains("as an administrator"));
        ask("ps server.js").code(1);
    });
}

#[test]
fn figures_that_a_system_does_not_keep_are_null() {
    isolated(|world| {
        world.imitate("macos");
        world.job("held", "python3 worker.py held 40");
        world.worker("held");
        let unit = &world.json("mem held --limit 20M", 1)["units"][0];
        assert!(
            number(&unit["bytes"]) > 40 * MIB && unit["pss_bytes"].is_null() && unit["swap_bytes"].is_null(),
            "{unit}"
        );
        assert!(world.json("budget held --max-cpu 1h", 3)["runs"][0]["cpu_seconds"].is_null());
    });
}

#[test]
fn with_no_subreaper_orphans_are_found_by_marker_or_by_session() {
    isolated(|world| {
        world.imitate("macos");
        world.write("leave.sh", "(setsid python3 worker.py marked &)\n(env -i python3 worker.py unmarked &)\n");
        world.background("python3 worker.py bystander");
        world.fleet("run --detach --name night -- sh leave.sh").success().stderr(contains("ownership is weaker"));
        let orphans = ["marked", "unmarked"].map(|name| world.worker(name));
        let bystander = world.worker("bystander");

        assert_eq!(world.json("pause", 0)["jobs"][0]["ownership"], "tracking");
        assert!(world.are_still("marked unmarked"));
        world.assert_moving("bystander");
        world.json("resume", 0);
        world.assert_moving("marked unmarked");
        world.sh("touch .local/state/fleet/pause").success();
        until("the supervisor has frozen them", || world.are_still("marked unmarked"));
        world.sh("rm .local/state/fleet/pause").success();
        world.assert_moving("marked unmarked");
        world.fleet("stop night").success().stdout(contains("ownership is weaker"));
        assert!(!orphans.into_iter().any(is_alive) && is_alive(bystander));
        until("its end is journalled", || world.journal().contains("end night: stopped"));
    });
}

#[test]
fn the_macos_path_makes_none_of_the_calls_that_only_linux_has() {
    isolated(|world| {
        world.imitate("macos");
        let calls = "pidfd_open,pidfd_send_signal,signalfd4,rt_sigtimedwait,prctl,kill";
        let night = "fleet run --detach --name n -- sleep 600 && fleet pause && fleet resume && fleet stop n";
        if world.has("strace") {
            world.sh(&format!("strace -f -o calls -e trace={calls} sh -c '{night}'")).success();
            let made = world.read("calls");
            assert!(made.contains("SIGSTOP) ") || made.contains("SIGSTOP <unfinished"), "{made}");
            assert!(
                !["pidfd", "signalfd", "sigtimedwait", "SUBREAPER"].iter().any(|call| made.contains(call)),
                "{made}"
            );
        }
    });
}

#[test]
fn on_windows_one_copy_is_kept_alive_and_can_be_waited_for() {
    isolated(|world| {
        world.imitate("windows");
        world.write(
            ".config/fleet/fleet.toml",
            "[job.one]\ncommand = ['python3', 'worker.py', 'one']\nkeep-alive = true\n\
             [job.two]\ncommand = ['sh', '-c', 'env > two.env; exec python3 worker.py two']\nkeep-alive = true\n",
        );
        world.sh("for _ in 1 2 3 4 5; do fleet ensure --user $UID & done; wait").success();
        let (one, two) = (world.worker("one"), world.worker("two"));
        assert_eq!(pids_running("python3 worker.py"), [one.min(two), one.max(two)]);
        assert!(world.read("two.env").contains("FLEET_JOB=two@") && !world.read("two.env").contains("ERRAND"));
        assert_eq!(world.json("ensure", 0)["verdict"], "running");
        world.json("stalled", 0);

        world.json("wait --job one --timeout 200ms", 1);
        signal(one, "KILL");
        world.json("wait --job one", 0);
        assert!(world.journal().contains("end one: exited 137"));
        until("only the other job and its lock are left", || world.state("jobs").read_dir().unwrap().count() == 2);

        world.kill_supervisor(number(&world.json("ps --job two", 0)["processes"][0]["ppid"]));
        assert_eq!(world.json("stalled", 1)["findings"][0]["kind"], "lost");
    });
}

#[test]
fn on_windows_a_pause_closes_the_gate_and_admits_that_it_froze_nothing() {
    isolated(|world| {
        world.imitate("windows");
        world.job("night", "python3 worker.py night");
        world.worker("night");
        world.fleet("pause").code(1).stdout(starts_with("NOT PAUSED").and(contains("Windows has no signals")));
        world.json("gate", 1);
        assert_eq!(world.json(&format!("ensure --user {} -- sleep 600", own_uid()), 1)["verdict"], "refused");
        world.assert_moving("night");
        world.json("resume", 0);

        world.json("pause --drain --for 1s", 0);
        until("the pause removes its file", || !world.state("pause").exists());
        world.json("gate", 0);
    });
}

#[test]
fn what_windows_cannot_do_is_refused() {
    isolated(|world| {
        world.imitate("windows");
        let pid = world.background("sleep 600");
        for action in ["stop sleep", "recycle sleep", "drill", "units --out units"] {
            assert_eq!(world.json(action, 1)["verdict"], "refused", "{action}");
        }
        world.fleet("run -- touch ran").code(125).stderr(contains("Windows has none").and(contains("--detach")));
        for flag in ["--max-time 1h", "--leftovers stop", "--beat 1m --on-silence stop"] {
            world.fleet(&format!("ensure {flag} -- touch ran")).code(2).stderr(contains("Windows has none"));
        }
        assert!(is_alive(pid) && !world.home.join("ran").exists() && !world.home.join("units").exists());
        world.json("run --detach --max-time 100ms --on-limit report -- sleep 601", 0);
        until("the overrun is reported", || world.journal().contains("OVER"));
    });
}

#[test]
fn on_macos_a_process_outside_any_job_is_not_recycled() {
    isolated(|world| {
        world.imitate("macos");
        let pid = world.background("setsid sleep 600");
        until("it has started", || pids_running("sleep 600") == [pid]);
        world.fleet("recycle sleep").failure().stdout(contains("no way to tell").and(contains("fleet run")));
        assert!(is_alive(pid));
    });
}
