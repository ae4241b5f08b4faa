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
