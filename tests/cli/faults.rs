//! Failed system calls and damaged files. The answer may be true, a failure or "could not tell",
//! and never the reassuring one.

use std::path::PathBuf;

use crate::support::*;

/// A command, and the exit code that would be a lie in the scene that `trouble` sets.
const QUESTIONS: [(&str, i32); 13] = [
    ("ps worker.py", 1),
    ("ps --job night", 1),
    ("wait night --timeout 1ms", 0),
    ("mem night", 0),
    ("mem worker.py --limit 1K", 0),
    ("budget night", 0),
    ("budget --logs --max-cost 0.1", 0),
    ("stalled", 0),
    ("stalled tasks tasks.log --id id --time t --begin e=go --end e=done --window 1h", 0),
    ("status", 0),
    ("gate --job held", 0),
    ("run --name held true", 0),
    ("ensure --name fused --max-starts 1/1h -- sleep 55", 0),
];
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

fn trouble(w: &World) {
    w.sh("claude reply; fleet pause --job held; fleet ensure --name fused --max-starts 1/1h -- false").code(1);
    w.write("tasks.log", r#"{"t": "2020-01-01T00:00:00Z", "e": "go", "id": 1}"#.to_owned() + "\n");
    w.job(
        "night --max-mem 1K --max-cost 1 --on-limit report --beat 1ms",
        "fleet spend --cost 2; exec python3 worker.py a",
    );
    w.worker("a");
}

fn exit_code(w: &World, line: &str) -> i32 {
    let output = w.command(&format!("timeout -s KILL 60 {line}")).output().unwrap();
    let (code, said) = (output.status.code(), String::from_utf8_lossy(&output.stderr));
    assert!(matches!(code, Some(0..=3 | 75 | 125..=127)) && !said.contains("panicked"), "{line}: {code:?}\n{said}");
    code.unwrap()
}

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

fn files_under(path: PathBuf) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| files_under(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

#[test]
fn no_damaged_file_draws_a_lie_or_keeps_a_job_from_being_paused_and_stopped() {
    isolated(|w| {
        trouble(w);
        w.json("status", 1);
        let files = files_under(w.state(""));
        let damages: [fn(&u8) -> u8; 2] = [|_| 0, |byte| byte ^ 1];
        for (path, damage) in files.iter().flat_map(|path| damages.map(|damage| (path, damage))) {
            let Ok(whole) = std::fs::read(path) else { continue };
            std::fs::write(path, whole.iter().map(damage).collect::<Vec<_>>()).unwrap();
            for (line, lie) in QUESTIONS {
                assert_ne!(exit_code(w, &format!("fleet {line}")), lie, "{line}, with {} damaged", path.display());
            }
            std::fs::write(path, whole).unwrap();
        }
        files.iter().for_each(|path| std::fs::write(path, "\0\0\0\n").unwrap());
        w.fleet("pause");
        assert!(w.are_still("a"));
        let worker = w.worker("a");
        w.fleet("stop night");
        assert!(!is_alive(worker));
    });
}
