//! Every command, in worlds where the truth of its answer can be checked from outside.

pub mod button;
pub mod lifecycle;
pub mod questions;
pub mod records;
pub mod supervisor;
pub mod targets;

use std::fs;

use super::strace::Answer;
use crate::support::*;

/// How the command line of every process from `idle` starts.
pub const IDLE: &str = "idle-";

/// A command that shows as `idle-NAME`, and costs no CPU.
pub fn idle(name: &str) -> String {
    format!("bash -c 'exec -a {IDLE}{name} sleep 9999'")
}

pub fn idlers(name: &str) -> Vec<u64> {
    pids_running(&format!("{IDLE}{name} "))
}

/// A script of three idlers: itself, a child, and an orphan in a session of its own.
pub fn family(name: &str) -> String {
    format!("setsid -f {0}; {0} & exec {0}", idle(name))
}

/// Starts a job of a `family`, and gives its supervisor.
pub fn start_family(w: &World, name: &str) -> u64 {
    let supervisor = w.job(name, &family(name));
    soon("the job is at work", || idlers(name).len() == 3);
    // Once it is lost, a member that was never seen and whose environment is denied cannot be known.
    let seen = || serde_json::from_str::<Value>(&w.read(w.job_dir(name).join("job.json"))).unwrap()["seen"].clone();
    soon("its members are on record", || w.cgroups || seen().as_array().unwrap().len() == 3);
    supervisor
}

/// Whether a process can run no code: it is stopped, about to be, or in a frozen cgroup.
pub fn is_at_rest(pid: u64) -> bool {
    let is_stopping = pending_signals(pid) & 1 << (Signal::STOP.as_raw() - 1) != 0;
    is_stopping || !is_alive(pid) || state(pid) == Some('T') || is_in_frozen_cgroup(pid)
}

fn is_in_frozen_cgroup(pid: u64) -> bool {
    let events = cgroup_of(pid).and_then(|cgroup| fs::read_to_string(cgroup.join("cgroup.events")).ok());
    events.is_some_and(|events| events.contains("frozen 1"))
}

/// The signals that have been sent to a process and not yet taken, as a mask.
pub fn pending_signals(pid: u64) -> u64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let masks = status.lines().filter_map(|line| line.strip_prefix("ShdPnd:").or(line.strip_prefix("SigPnd:")));
    masks.fold(0, |all, mask| all | u64::from_str_radix(mask.trim(), 16).unwrap())
}

/// Whether it complained on standard error, or tried to.
pub fn is_heard(w: &World, answer: &Answer) -> bool {
    !answer.stderr.is_empty() || w.read("trace").contains(" write(2<")
}

pub fn remove(w: &World, name: impl AsRef<std::path::Path>) {
    _ = fs::remove_file(w.home.join(name));
}

/// Checks that `resume` leaves nothing of it frozen.
pub fn resume(w: &World, name: &str) {
    soon("resume has thawed it", || {
        w.fleet("resume");
        !idlers(name).into_iter().any(is_at_rest)
    });
}

/// Stops and resets the only job there is, and checks that it leaves no process, record or cgroup.
pub fn clear_away(w: &World, name: &str) {
    let listed = || fs::read_dir(w.state("jobs")).into_iter().flatten().flatten();
    let is_listed = || listed().any(|job| !job.file_name().to_string_lossy().starts_with('.'));
    soon("the job can be cleared away", || {
        // A supervisor whose caller has died may not have listed its job yet.
        let is_clear = pids_running("fleet ").is_empty() && !is_listed();
        if !is_clear {
            w.sh(&format!("fleet stop --job {name} --grace none; fleet reset {name}"));
        }
        is_clear
    });
    soon("no process is left", || idlers(name).is_empty());
    let left = w.job_cgroups();
    left.iter().for_each(|cgroup| _ = fs::remove_dir(cgroup));
    assert!(left.is_empty(), "a cgroup is left");
}
