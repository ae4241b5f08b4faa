//! A fleet in trouble, about which every reassuring answer is a lie.

use std::path::PathBuf;

use crate::support::*;

/// A command, and the exit code that would be a lie in the scene that `trouble` sets.
pub const QUESTIONS: [(&str, i32); 13] = [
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

pub fn trouble(w: &World) {
    w.sh("claude reply; fleet pause --job held; fleet ensure --name fused --max-starts 1/1h -- false").code(1);
    w.write("tasks.log", r#"{"t": "2020-01-01T00:00:00Z", "e": "go", "id": 1}"#.to_owned() + "\n");
    w.job(
        "night --max-mem 1K --max-cost 1 --on-limit report --beat 1ms",
        "fleet spend --cost 2; exec python3 worker.py a",
    );
    w.worker("a");
}

pub fn exit_code(w: &World, line: &str) -> i32 {
    let output = w.command(&format!("timeout -s KILL 60 {line}")).output().unwrap();
    let (code, said) = (output.status.code(), String::from_utf8_lossy(&output.stderr));
    assert!(matches!(code, Some(0..=3 | 75 | 125..=127)) && !said.contains("panicked"), "{line}: {code:?}\n{said}");
    code.unwrap()
}

pub fn files_under(path: PathBuf) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| files_under(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}
