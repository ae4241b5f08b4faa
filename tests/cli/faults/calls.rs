//! Failed system calls.

use super::scene::{QUESTIONS, exit_code, trouble};
use crate::support::*;

const CALLS: [&str; 13] = [
    "openat",
    "open",
    "read",
    "write",
    "statx",
    "newfstatat",
    "getdents64",
    "readlinkat",
    "fcntl",
    "rename",
    "renameat2",
    "pidfd_open",
    "pidfd_send_signal",
];
const ERRORS: [&str; 6] = ["EIO", "EACCES", "EMFILE", "ENOSPC", "EROFS", "ENOSYS"];

/// Fails one in `stride` of a command's calls, with each error, and gives how many faults that made.
fn inject(w: &World, arguments: &str, stride: usize, prepare: impl Fn(), is_a_lie: impl Fn(i32) -> bool) -> usize {
    prepare();
    let code = exit_code(w, &format!("strace -f -o trace -e trace={} fleet {arguments}", CALLS.join(",")));
    let trace = w.read("trace");
    let made = |call: &'static str| (1..=trace.matches(&format!(" {call}(")).count()).map(move |nth| (call, nth));
    let faults = CALLS.into_iter().flat_map(made).flat_map(|(call, nth)| ERRORS.map(|error| (call, nth, error)));
    let (mut injected, mut lies) = (0, Vec::from_iter(is_a_lie(code).then(|| "no fault".to_owned())));
    for (call, nth, error) in faults.step_by(stride) {
        prepare();
        let line =
            format!("strace -f -o trace -e trace={call} -e inject={call}:error={error}:when={nth} fleet {arguments}");
        let (code, trace) = (exit_code(w, &line), w.read("trace"));
        let failed: Vec<&str> = trace.lines().filter(|line| line.contains("(INJECTED)")).collect();
        injected += usize::from(!failed.is_empty());
        lies.extend(is_a_lie(code).then(|| format!("{failed:?}")));
    }
    assert!(lies.is_empty(), "fleet {arguments} lied after each of:\n{}", lies.join("\n"));
    injected
}

fn campaign(w: &World, stride: usize) {
    if !w.has("strace") {
        return;
    }
    trouble(w);
    let mut faults: usize =
        QUESTIONS.iter().map(|&(line, lie)| inject(w, line, stride, || (), |code| code == lie)).sum();
    let is_doubled = |_| pids_running("worker.py a").len() > 1;
    faults += inject(w, "ensure --name other -- python3 worker.py a", stride, || (), is_doubled);

    // A start whose tidying up failed is left as a lost job, and a pause would leave a process to watch that.
    w.sh("for name in held fused other; do fleet reset $name; done");
    let (switch, worker) = (w.state("pause"), w.worker("a"));
    let stays_frozen = || {
        w.fleet("resume").success();
        let is_stopped = state(worker) == Some('T');
        is_stopped.then(|| signal(worker, "CONT")).is_some()
    };
    faults += inject(w, "pause", stride, || (), |code| (code == 0 && !switch.exists()) | stays_frozen());
    let pause = || _ = w.fleet("pause").success();
    faults += inject(w, "resume", stride, pause, |code| (code == 0 && switch.exists()) | stays_frozen());
    w.json("resume", 0);
    w.assert_moving("a");

    let start =
        || _ = w.sh("fleet stop --job doomed --grace none; fleet run --detach --name doomed -- sleep 66").success();
    let has_survived = |code| code == 0 && !pids_running("sleep 66").is_empty();
    faults += inject(w, "stop --job doomed --grace none", stride, start, has_survived);
    assert!(faults > 0);
    measured(&format!("{faults} faults injected"));
}

#[test]
fn a_sample_of_failed_system_calls_draws_no_lie() {
    isolated(|w| campaign(w, 61));
}

#[test]
#[ignore = "it takes minutes"]
fn no_failed_system_call_draws_a_lie() {
    as_root(|w| campaign(w, 5));
}
