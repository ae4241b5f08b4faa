//! A caller that is frozen at any system call, whatever lock it holds and whatever it has just read.
//! The stop button works meanwhile, and the caller does not undo a pause once it goes on.

use std::time::Duration;

use fastrand::Rng;

use super::scenes::{IDLE, idle, is_at_rest};
use super::strace::{Caller, Fault, Site};
use super::trial::{Adversary, Trial, campaigns};
use crate::support::*;

struct Freezes;

impl Adversary for Freezes {
    const FAULTS: &str = "frozen callers";

    fn faults(&self, trial: &Trial, site: Site, _: &mut Rng) -> Vec<Fault> {
        Vec::from_iter(trial.during.is_none().then_some(Fault::Stop(site)))
    }

    fn conduct(&self, w: &World, trial: &Trial, caller: &mut Caller) {
        if !caller.is_caught() {
            return;
        }
        // Waiting for any of fleet's locks takes twenty seconds or more.
        let promptly = |line: &str| {
            let code = w.command(&format!("timeout -s KILL 15 fleet {line}")).output().unwrap().status.code();
            assert!(matches!(code, Some(0 | 1 | 3)), "fleet {line} ended with {code:?}");
            code == Some(0)
        };
        w.sh(&format!("setsid -f {} >/dev/null 2>&1", idle("loose")));
        soon("it runs", || !pids_running("idle-loose").is_empty());
        assert!(promptly(&format!("stop --pid {}", pids_running("idle-loose")[0])));
        promptly("resume");
        let (is_paused, running) = (promptly("pause --agents"), pids_running(IDLE));
        assert!(!promptly("gate"));

        caller.release();
        caller.ends_within(Duration::from_millis(300));
        if is_paused && !trial.line.starts_with("resume") {
            let switch = w.read(w.state("pause"));
            assert!(switch.contains(r#""mode":"freeze","until":null"#), "the pause is now {switch:?}");
            assert!(pids_running(IDLE).iter().all(|pid| running.contains(pid)), "a job started after the pause");
            let is_in_a_job = |pid: &u64| w.read(format!("/proc/{pid}/environ")).contains("FLEET_JOB=");
            soon("the jobs are frozen", || pids_running(IDLE).into_iter().filter(is_in_a_job).all(is_at_rest));
        }
        promptly("resume");
        // It may be a pause itself, and have got that far only now.
        caller.answer();
        promptly("resume");
    }
}

campaigns!(Freezes, records: 3, button: 8, lifecycle: 6, supervisor: 6);
