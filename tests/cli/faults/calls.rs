//! Failed system calls: one alone, or that one and those after it, as on a disk that has filled.

use fastrand::Rng;

use super::strace::{Fault, Site};
use super::trial::{Adversary, Trial, campaigns};

const ERRORS: [&str; 6] = ["EACCES", "EIO", "ENOSPC", "EROFS", "EMFILE", "ENOSYS"];

struct Errors;

impl Adversary for Errors {
    const FAULTS: &str = "failed calls";

    fn faults(&self, trial: &Trial, site: Site, dice: &mut Rng) -> Vec<Fault> {
        // A supervisor is rightly still waiting for as long as it cannot see or signal its job.
        let lasting = if trial.line.starts_with("run") { 8 } else { 60_000 };
        // Nothing can remove a cgroup for as long as the kernel refuses to.
        let lasting = if site.is("rmdir") { 0 } else { lasting };
        let once = ERRORS.map(|error| Fault::Fail(site, error, 0));
        [&once[..], &[Fault::Fail(site, dice.choice(ERRORS).unwrap(), lasting)]].concat()
    }
}

campaigns!(Errors, questions: 110, records: 80, button: 40, lifecycle: 30, supervisor: 40);
