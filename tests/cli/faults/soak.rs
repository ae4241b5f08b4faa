//! Jobs that churn for a long time, and leave nothing behind in a supervisor or in the state directory.

use std::path::Path;
use std::time::{Duration, Instant};

use fastrand::Rng;

use super::scene::files_under;
use crate::support::*;

/// The footprint is taken after each spell. The first few are for every kind of thing to have happened once.
const SPELLS: u32 = 10;
const WARM_UP: usize = 3;

struct Soak<'a> {
    w: &'a World,
    dice: Rng,
    /// The supervisors of the jobs that last throughout. As many other jobs come and go.
    steady: Vec<u64>,
    /// The time between actions.
    pace: Duration,
    actions: usize,
}

#[derive(Clone, Copy, Debug)]
struct Footprint {
    /// The most that any steady supervisor has.
    heap_kib: u64,
    descriptors: usize,
    files: usize,
    bytes: u64,
    /// In the files that gain an entry for each action.
    logged_bytes: u64,
}

impl<'a> Soak<'a> {
    fn begin(w: &'a World, jobs: usize, pace: Duration) -> Self {
        w.json(&format!("pool set all {}", 2 * jobs), 0);
        let nap = pace.as_secs_f32() * 4.0;
        let start = |n| {
            let (flags, work) = match n % 4 {
                0 => ("--pool all --max-cost 1000", "fleet spend --cost 0.001; fleet run --name helper true"),
                1 => ("--max-mem 1G --max-procs 100 --max-cpu 1h", "true"),
                2 => ("--beat 1h", "fleet beat"),
                _ => ("", "true"),
            };
            let script = format!("while :; do (setsid env -i sleep {nap} &); sleep {nap}; {work}; done");
            w.job(&format!("steady{n} {flags}"), &script)
        };
        let steady = (0..jobs / 2).map(start).collect();
        // A name's first recycle makes its lock, which then stays.
        w.sh("fleet recycle --jobs --max-starts unlimited");
        Self { w, dice: Rng::with_seed(6), steady, pace, actions: 0 }
    }

    fn act(&mut self, line: &str) {
        self.w.sh(line);
        self.actions += 1;
    }

    fn churn(&mut self) {
        let title = |pid| self.w.read(format!("/proc/{pid}/cmdline"));
        let running: String = pids_running("brief").into_iter().map(title).collect();
        for n in 0..self.steady.len() {
            if !running.contains(&format!("brief{n}\0")) {
                let life = self.pace.as_secs_f32() * self.dice.u8(5..40) as f32;
                let command = format!("bash -c 'exec -a brief{n} sleep {life}'");
                self.act(&format!("fleet run --detach --single --pool all --name brief{n} -- {command}"));
            }
        }
        let n = self.dice.usize(..self.steady.len());
        match self.dice.u8(..16) {
            0 => self.act("fleet pause; fleet resume"),
            1 | 2 => self.act(&format!("fleet pause --job steady{n}; fleet resume --job steady{n}")),
            3..6 => self.act(&format!("fleet recycle --job steady{n} --max-starts unlimited")),
            6..10 => self.act(&format!("fleet stop --job brief{n}")),
            10..14 => {
                let supervisor = pids_running(&format!("fleet run --detach --single --pool all --name brief{n} "));
                supervisor.iter().for_each(|pid| self.act(&format!("kill -KILL {pid}")));
            }
            _ => self.act("fleet status --changes"),
        }
        std::thread::sleep(self.pace);
    }

    /// With the brief jobs ended and the rest frozen, so that one is comparable with the next.
    fn footprint(&self) -> Footprint {
        let (w, last) = (self.w, self.steady.len() - 1);
        w.sh(&format!("for n in {{0..{last}}}; do fleet stop --job brief$n; fleet reset brief$n; done"));
        w.eventually("pause", 0);
        let heap = |pid| {
            let status = w.read(format!("/proc/{pid}/status"));
            status.split_once("RssAnon:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
        };
        let open = |pid| std::fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count();
        // A supervisor that is awake has a file or two open for the moment.
        let descriptors = |pid| (0..5).map(|_| open(pid)).min().unwrap();
        let is_log = |path: &Path| {
            let logs = ["fuses", "output", "notes/pauses"];
            path.extension().is_some_and(|it| it == "jsonl") || logs.iter().any(|log| path.starts_with(w.state(log)))
        };
        let is_passing = |path: &Path| path.to_string_lossy().contains("/helper@");
        let (logs, rest): (Vec<_>, Vec<_>) =
            files_under(w.state("")).into_iter().filter(|path| !is_passing(path)).partition(|path| is_log(path));
        let size = |path: &std::path::PathBuf| path.metadata().map_or(0, |file| file.len());
        let footprint = Footprint {
            heap_kib: self.steady.iter().map(heap).max().unwrap(),
            descriptors: self.steady.iter().map(descriptors).max().unwrap(),
            files: rest.len(),
            bytes: rest.iter().map(size).sum(),
            logged_bytes: logs.iter().map(size).sum(),
        };
        w.eventually("resume", 0);
        footprint
    }
}

fn soak(w: &World, jobs: usize, length: Duration, pace: Duration) {
    let (mut soak, began) = (Soak::begin(w, jobs, pace), Instant::now());
    let mut spell = |nth| {
        soak.churn();
        while began.elapsed() < length * nth / SPELLS {
            soak.churn();
        }
        soak.footprint()
    };
    let prints: Vec<Footprint> = (1..=SPELLS).map(&mut spell).collect();
    let (early, late) = (prints[WARM_UP - 1], prints[prints.len() - 1]);
    let heaps: Vec<u64> = prints.iter().map(|it| it.heap_kib).collect();
    let entries = w.journal().lines().count() as u64;
    measured(&format!(
        "{}: {} actions, {entries} journal entries, from {early:?} to {late:?}; heap {heaps:?}",
        w.ownership(),
        soak.actions
    ));
    assert!(late.heap_kib <= early.heap_kib + 256 && late.descriptors <= early.descriptors + 1, "{prints:#?}");
    assert!(late.files <= early.files + 8 && late.bytes <= early.bytes + early.bytes / 20 + 8192, "{prints:#?}");
    assert!(late.logged_bytes < entries * 1024, "{prints:#?}");

    w.eventually("stop --jobs", 0);
    until("nothing is left of the jobs", || pids_running("fleet").is_empty() && w.job_cgroups().is_empty());
    assert_eq!(files_under(w.state("jobs")), [] as [&Path; 0]);
}

#[test]
fn a_short_soak_leaves_nothing_behind() {
    as_root(|w| soak(w, 8, Duration::from_secs(2), Duration::from_millis(40)));
}

#[test]
#[ignore = "it takes twenty minutes"]
fn twenty_minutes_of_fifty_churning_jobs_leave_nothing_behind() {
    as_root(|w| soak(w, 50, Duration::from_secs(20 * 60), Duration::from_secs(1)));
}
