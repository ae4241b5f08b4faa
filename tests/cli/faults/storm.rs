//! Many callers at once, mixing `run`, `pause`, `resume`, `stop`, `ensure` and `spend`.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Barrier, Mutex};

use fastrand::Rng;

use super::bystanders::Bystanders;
use super::scenes::{idle, is_at_rest};
use crate::support::*;

/// Notes its start, and that it is not alone if another holds the lock that it is given.
const WORK: &str = "#!/bin/bash\necho $$ >> starts; exec 9> $1.lock; flock -n 9 || echo $1 >> doubled; sleep $2; exit";

/// How many jobs of each kind, and pools, there are to fight over.
const NAMES: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Call {
    Run(usize),
    /// For a slot. It goes on waiting through a pause.
    Queue(usize),
    Ensure(usize),
    Stop(&'static str, usize),
    Spend,
    Pause,
    Resume,
}

impl Call {
    /// What one caller does. The first calls get work under way, and only the last may wait.
    fn three(dice: &mut Rng, may_resume: bool) -> [Self; 3] {
        [0, 1, 2].map(|nth| {
            let n = dice.usize(..NAMES);
            match dice.u8(..16) {
                0 if nth > 0 => Self::Pause,
                1..4 if may_resume => Self::Resume,
                4..8 if nth == 2 => Self::Queue(n),
                0..8 => Self::Run(n),
                8..11 => Self::Ensure(n),
                11..14 => Self::Stop(dice.choice(["single", "queued", "kept"]).unwrap(), n),
                _ => Self::Spend,
            }
        })
    }

    fn line(self, w: &World) -> String {
        match self {
            Self::Run(n) => format!("fleet run --detach --single --name single{n} ./work single{n} 0.1"),
            Self::Queue(n) => format!("fleet run --pool pool{n} --name queued{n} ./work pool{n} 0.01"),
            Self::Ensure(n) => {
                format!("fleet ensure --name kept{n} --max-starts unlimited --cooldown none -- ./work kept{n} 999")
            }
            Self::Stop(kind, n) => format!("fleet stop --job {kind}{n} --allow-empty"),
            Self::Spend => {
                let (dir, job) = (w.state(""), w.job_dir("payer"));
                format!(
                    "env FLEET_DIR={} FLEET_JOB={} fleet spend --cost 1",
                    dir.display(),
                    job.file_name().unwrap().display()
                )
            }
            Self::Pause => "fleet pause".to_owned(),
            Self::Resume => "fleet resume".to_owned(),
        }
    }
}

/// The first process of every job that has started so far.
fn started(w: &World) -> BTreeSet<u64> {
    let is_first = |pid: &u64| {
        let parent = w.read(format!("/proc/{pid}/status")).split_once("PPid:\t").map(|(_, rest)| rest.to_owned());
        parent.is_some_and(|it| w.read(format!("/proc/{}/comm", it.lines().next().unwrap())).starts_with("fleet"))
    };
    let living: Vec<u64> = pids_running("/bin/bash ./work").into_iter().filter(is_first).collect();
    w.read("starts").lines().map(|pid| pid.parse().unwrap()).chain(living).collect()
}

/// Lets all the callers loose at once, and gives how many charges were acknowledged. If none of them
/// resumes, nothing starts after any `pause` has reported.
fn squall(w: &World, callers: &[[Call; 3]]) -> usize {
    let (gun, at_first_pause, charges) = (Barrier::new(callers.len()), Mutex::new(None), AtomicUsize::new(0));
    let note_pause = || _ = at_first_pause.lock().unwrap().get_or_insert_with(|| started(w));
    let make = |call: Call| {
        let output = w.command(&format!("timeout -s KILL 300 {}", call.line(w))).output().unwrap();
        let (code, said) = (output.status.code(), String::from_utf8_lossy(&output.stderr));
        assert!(matches!(code, Some(0 | 1 | 3 | 75 | 125 | 143)), "{call:?}: {code:?}\n{said}");
        (call == Call::Pause && code == Some(0)).then(note_pause);
        charges.fetch_add((call == Call::Spend && code == Some(0)).into(), Relaxed);
    };
    std::thread::scope(|scope| {
        let act = |calls: [Call; 3]| {
            gun.wait();
            for call in calls {
                match call {
                    Call::Queue(_) => _ = scope.spawn(move || make(call)),
                    _ => make(call),
                }
            }
        };
        std::thread::scope(|prompt| callers.iter().for_each(|&calls| _ = prompt.spawn(move || act(calls))));
        w.eventually("pause", 0);
        note_pause();
        soon("every job is frozen", || pids_running("/bin/bash ./work").into_iter().all(is_at_rest));
        let (before, now) = (at_first_pause.lock().unwrap().take().unwrap(), started(w));
        w.eventually("resume", 0);
        let was_resumed = callers.as_flattened().contains(&Call::Resume);
        assert!(was_resumed || now.is_subset(&before), "{now:?} started, and {before:?} before the pause");
    });
    charges.into_inner()
}

fn storm(w: &World, callers: usize, squalls: usize) {
    w.write("work", WORK);
    (0..NAMES).for_each(|n| _ = w.json(&format!("pool set pool{n} 1"), 0));
    w.job("payer", &idle("payer"));
    let (mut dice, bystanders, mut charges) = (Rng::with_seed(3), Bystanders::on(w, &[0; 2]), 0);
    for nth in 0..squalls {
        charges += squall(w, &Vec::from_iter((0..callers).map(|_| Call::three(&mut dice, nth % 2 == 0))));
        soon("every job is thawed", || !pids_running("/bin/bash ./work").into_iter().any(is_at_rest));
        assert_eq!(w.read("doubled"), "", "a pool, --single or ensure let in a second copy");
        (0..NAMES).for_each(|n| _ = w.sh(&format!("fleet stop --job kept{n}; fleet reset kept{n}")));
    }
    assert_eq!(w.json("budget payer --max-cost 1000000", 0)["runs"][0]["cost_usd"], charges as f64);
    assert_eq!(w.journal().matches("spend payer").count(), charges);
    w.eventually("stop --jobs", 0);
    until("nothing is left", || pids_running("fleet").is_empty() && w.job_cgroups().is_empty());
    assert_eq!(column(&w.json("pool", 0)["pools"], "running"), Value::from([0; NAMES]));
    w.json("doctor", 0);
    bystanders.assert_untouched();
    assert!(!started(w).is_empty());
    measured(&format!("{squalls} times {callers} callers, {} starts, by {}", started(w).len(), w.ownership()));
}

#[test]
fn twenty_callers_at_once_keep_every_rule() {
    as_root(|w| storm(w, 20, 2));
}

#[test]
#[ignore = "it takes minutes"]
fn two_hundred_callers_at_once_keep_every_rule() {
    as_root(|w| storm(w, 200, 6));
}
