//! SIGKILL, at any system call of an action or of a supervisor.

use std::cell::Cell;

use fastrand::Rng;

use super::strace::{Caller, Fault, Site};
use super::trial::{Adversary, Trial, campaigns};
use crate::support::*;

#[derive(Default)]
struct Kills {
    /// How many notes have been acknowledged, one after each kill.
    notes: Cell<usize>,
}

impl Adversary for Kills {
    const FAULTS: &str = "kills";

    fn faults(&self, _: &Trial, site: Site, _: &mut Rng) -> Vec<Fault> {
        vec![Fault::Kill(site)]
    }

    fn conduct(&self, w: &World, trial: &Trial, caller: &mut Caller) {
        trial.conclude(caller);
        w.fleet("note acknowledged").success();
        self.notes.update(|notes| notes + 1);
    }

    fn review(&self, w: &World) {
        assert_eq!(w.journal().matches("acknowledged").count(), self.notes.get());
        w.json("doctor", 0);
    }
}

campaigns!(Kills::default(), records: 15, button: 12, lifecycle: 15, supervisor: 20);
