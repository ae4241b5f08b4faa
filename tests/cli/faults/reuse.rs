//! Forced pid reuse. While fleet is held at any one system call, everything that it is aiming at dies,
//! and bystanders take those pids.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::bystanders::Bystanders;
use super::strace::{Caller, Fault, Site};
use super::trial::{Adversary, Trial, campaigns};
use crate::support::*;

struct Reuse;

impl Adversary for Reuse {
    const FAULTS: &str = "forced reuses";

    fn faults(&self, _: &Trial, site: Site, _: &mut Rng) -> Vec<Fault> {
        vec![Fault::Stop(site)]
    }

    fn conduct(&self, w: &World, _: &Trial, caller: &mut Caller) {
        if !caller.is_caught() {
            return;
        }
        let spared = [vec![1, std::process::id().into(), caller.pid()], pids_running("strace")].concat();
        let mut victims = BTreeSet::new();
        soon("everything else is dead", || {
            let living: Vec<u64> = all_pids().into_iter().filter(|pid| !spared.contains(pid)).collect();
            living.iter().for_each(|&pid| nudge(pid, Signal::KILL));
            victims.extend(&living);
            living.is_empty()
        });
        // The caller's own children stay as zombies, whose pids are not free.
        let is_callers = |pid| w.read(format!("/proc/{pid}/status")).contains(&format!("PPid:\t{}\n", caller.pid()));
        soon("their pids are free", || victims.iter().all(|&pid| state(pid).is_none() || is_callers(pid)));
        let victims: Vec<u64> = victims.into_iter().filter(|&pid| state(pid).is_none()).collect();
        let bystanders = Bystanders::on(w, &victims);
        assert!(victims.iter().all(|&pid| bystanders.has(pid)), "{victims:?} were not all reused");

        caller.release();
        caller.answer();
        bystanders.assert_untouched();
        // The records that are left name those pids too.
        w.sh("fleet pause; fleet resume; fleet stop --jobs --grace none");
        bystanders.assert_untouched();
    }
}

campaigns!(Reuse, targets: 40);
