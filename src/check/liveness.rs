//! Is it alive? Asked two independent ways, with the veto to the safe answer: a false "dead" starts
//! a second copy, and a false "alive" only delays a rescue.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{Blind, Gaps, JobName, Pid, Reading};
use crate::process::{Copies, SurveyedJob};
use crate::store::{Note, Phase, StateDir};

#[derive(Debug)]
pub enum Liveness {
    Alive {
        pids: Vec<Pid>,
        by_lock: bool,
    },
    /// Its program is gone, and this many processes of its job are not.
    Remains(usize),
    /// Its job is waiting for a slot, or for a pause to end.
    Waiting,
    Dead,
    Unknown(Vec<Blind>),
}

pub fn of(name: &JobName, copies: &Copies, dir: &Reading<StateDir>) -> Liveness {
    let (pids, mut gaps) = copies.find();
    let jobs = gaps.keep(dir.clone().and_then(|dir| dir.jobs_where(|other| other == name))).unwrap_or_default();
    let (mut by_lock, mut is_waiting, mut remains) = (false, false, 0);
    for job in jobs {
        let is_lingering = job.record.as_ref().is_ok_and(|record| matches!(record.phase, Phase::Lingering { .. }));
        let is_same = |wanted| job.record.as_ref().is_ok_and(|record| record.fingerprint == Some(wanted));
        match gaps.keep(job.supervised.clone()) {
            Some(true) if !copies.fingerprint.is_none_or(is_same) => gaps.push(
                Blind::new(format_args!("job {name}"), "it has this command's default name, and runs another command")
                    .fix("give this one a name of its own, with --name"),
            ),
            Some(true) if job.is_waiting() => is_waiting = true,
            Some(true) if !is_lingering => by_lock = true,
            supervised => {
                let census = SurveyedJob::new(job).census;
                remains += census.members.len().max(usize::from(supervised == Some(true)));
                gaps.extend(census.gaps);
            }
        }
    }
    match remains {
        _ if by_lock || !pids.is_empty() => Liveness::Alive { pids, by_lock },
        _ if !gaps.is_empty() => Liveness::Unknown(gaps),
        0 if is_waiting => Liveness::Waiting,
        0 => Liveness::Dead,
        remains => Liveness::Remains(remains),
    }
}

/// That a job's `--ready` probe failed when it was last run.
#[derive(Serialize, Deserialize)]
pub struct Unready {
    pub at: Timestamp,
}

impl Note for Unready {
    const KIND: &str = "unready";
}
