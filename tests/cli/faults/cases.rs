//! Faults at one known place, which a sample would seldom strike.

use super::scenes::{idlers, is_at_rest, start_family};
use crate::support::*;

/// `fleet ARGUMENTS`, in which `call` on the file at `path` fails with EIO the times that `when` gives.
fn failing(w: &World, call: &str, path: &str, when: &str, arguments: &str) -> assert_cmd::assert::Assert {
    let inject = format!("-e trace={call} -e inject={call}:error=EIO:when={when}");
    let outcome = w.sh(&format!("strace -f -b execve -o trace -P {path} {inject} fleet {arguments}"));
    assert!(w.read("trace").contains("(INJECTED)"));
    outcome
}

#[test]
fn a_lost_job_that_was_frozen_on_a_full_disk_is_thawed() {
    as_root(|w| {
        w.sh("mkdir -p .local/state/fleet").success();
        w.sh("mount -t tmpfs -o size=256k,mode=700 none .local/state/fleet").success();
        w.kill_supervisor(start_family(w, "night"));
        // Its events end on a page's edge, so that not one more fits.
        let events = w.job_dir("night").join("events.jsonl");
        let room = 4096 - w.read(&events).len();
        std::fs::write(&events, w.read(&events) + &"\n".repeat(room)).unwrap();
        w.sh("cat /dev/zero > .local/state/fleet/.filler").failure();
        for _ in 0..2 {
            w.json("pause", 0);
            assert!(idlers("night").into_iter().all(is_at_rest));
        }
        w.json("resume", 0);
        assert!(!idlers("night").into_iter().any(is_at_rest));
    });
}

#[test]
fn a_terminal_that_cannot_be_looked_at_is_not_taken_for_idle() {
    as_root(|w| {
        if w.has("strace") {
            w.sh("mount -t tmpfs none /dev/pts && touch -d 2020-01-01 /dev/pts/7 && fleet pause --until-idle")
                .success();
            failing(w, "statx", "/dev/pts", "1+", "resume --if-idle 1ms").code(3).stdout(contains("/dev/pts/7"));
        }
    });
}

#[test]
fn a_twin_that_cannot_be_searched_is_not_taken_for_unused() {
    isolated(|w| {
        w.sh("mkdir -p twin/fleet/jobs; chmod 000 twin/fleet").success();
        w.sh("XDG_STATE_HOME=~/twin fleet doctor").code(1).stdout(contains("trouble with twins"));
        w.sh("chmod 700 twin/fleet").success();
    });
}

#[test]
fn a_drill_passes_only_if_it_could_read_its_pause_back() {
    isolated(|w| {
        if w.has("strace") {
            // It lifts only a pause that it has seen to be its own, so that look is the first to leave one.
            let mut drills =
                (1..20).map(|nth| failing(w, "statx", "~/.local/state/fleet/pause", &nth.to_string(), "drill"));
            drills.find(|_| w.state("pause").exists()).unwrap().code(3).stdout(contains("cannot look for"));
        }
    });
}

#[test]
fn a_listing_that_could_not_be_written_is_not_a_success() {
    isolated(|w| {
        w.sh("fleet note kept; fleet log > /dev/full").code(3).stderr(contains("no space left"));
        w.sh("fleet pause > /dev/full").success().stderr(contains("the output is incomplete"));
    });
}

#[test]
fn a_supervisor_whose_job_is_not_listed_yet_or_any_more_is_not_another_directorys() {
    isolated(|w| {
        // It makes the job's directory before it lists it, and empties it afterwards.
        for call in ["mkdir,mkdirat", "unlinkat"].into_iter().filter(|_| w.has("strace")) {
            w.sh("fleet run true; rm -f trace").success();
            let mut run = w.spawn(&format!("strace -o trace -e inject={call}:signal=STOP:when=1 fleet run true"));
            until("it is stopped", || w.read("trace").contains("stopped by SIGSTOP"));
            w.json("status", 0);
            pids_running("fleet run true").into_iter().for_each(|pid| nudge(pid, Signal::KILL));
            run.wait().unwrap();
        }
    });
}

#[test]
fn an_output_that_cannot_be_identified_is_not_sent_to_nowhere() {
    isolated(|w| {
        if w.has("strace") {
            w.sh("setsid -f sleep 321 >out 2>&1 </dev/null").success();
            until("it runs", || !pids_running("sleep 321").is_empty());
            let pid = pids_running("sleep 321")[0];
            failing(w, "readlinkat", &format!("{pid}/fd/1"), "1+", &format!("recycle --pid {pid}")).code(1);
            assert!(is_alive(pid));
        }
    });
}

#[test]
fn a_run_that_cannot_be_read_hides_no_other_and_is_not_written_over() {
    isolated(|w| {
        if w.has("strace") {
            w.sh("fleet run --name bad false; fleet run --name night true").success();
            let last = w.state("runs/night").display().to_string();
            failing(w, "openat", &last, "1+", "status").stdout(contains("last run FAILED: bad"));

            let (before, supervisor) = (w.read(&last), w.job("night", "exec python3 worker.py a"));
            let worker = w.worker("a");
            w.kill_supervisor(supervisor);
            signal(worker, "KILL");
            until("nothing is left", || !is_alive(worker));
            failing(w, "openat", &last, "1+", "reset night").code(1);
            assert_eq!(w.read(&last), before);
            w.json("reset night", 0);
        }
    });
}

#[test]
fn a_name_that_cannot_be_checked_is_not_taken_for_well_spelled() {
    isolated(|w| {
        if w.has("strace") {
            w.fleet("run --name night true").success();
            failing(w, "openat", &w.state("runs").display().to_string(), "1+", "log --job nihgt").code(3);
        }
    });
}

#[test]
fn leftovers_that_cannot_be_named_are_stopped_all_the_same() {
    isolated(|w| {
        if w.has("strace") {
            let next = "$(seq -f '/proc/%g/cmdline -P' $$ $(($$ + 30))) /proc/0";
            failing(w, "read", next, "1+", "run --leftovers fail -- setsid -f sleep 20").code(1);
            assert!(pids_running("sleep 20").is_empty());
        }
    });
}
