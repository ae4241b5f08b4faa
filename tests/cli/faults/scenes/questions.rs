//! The questions. Each has one true answer, and may otherwise say only that it could not tell.

use super::super::scene::trouble;
use super::super::trial::Trial;
use super::{idle, is_heard};
use crate::support::*;

/// Stands in for the usual worker, which would not last a campaign.
const WORKER: &str = "import os, time\nopen('a.pid', 'w').write(str(os.getpid()))\n\
    open('a.ticks', 'w').write('.')\ntime.sleep(9999)";
const CONFIG: &str = "[watch.output]\nkind = 'file'\npath = '~/old'\nwindow = '1h'\n";

/// A command line and its exit code.
const QUESTIONS: [(&str, i32); 31] = [
    ("ps worker.py", 0),
    ("ps --job night", 0),
    ("ps --match 'worker.py a' --tree", 0),
    ("ps nothing.py", 1),
    ("wait night --timeout 1ms", 1),
    ("wait worker.py --timeout 1ms", 1),
    ("mem night", 1),
    ("mem worker.py --limit 1K", 1),
    ("mem night --limit 1T", 0),
    ("budget night", 1),
    ("budget holder --max-procs 9", 0),
    ("budget --logs --max-cost 0.1", 1),
    ("stalled", 1),
    ("stalled --config watch.toml --watch output", 1),
    ("stalled tasks tasks.log --id id --time t --begin e=go --end e=done --window 1h", 1),
    ("stalled wants tasks.log --since t --log tasks.log --time t --window 1h", 1),
    ("stalled file old --window 1h", 1),
    ("stalled file 'ol*' --window 1h", 1),
    ("stalled file tasks.log --window 1h", 0),
    ("status", 1),
    ("status --changes", 1),
    ("status --format nagios", 2),
    ("gate", 0),
    ("gate --job held", 1),
    ("gate --job held --systemd --wait 1ms", 1),
    ("run --name held true", 75),
    ("run --pool one --wait none true", 75),
    ("run --name night --single true", 75),
    ("run --name fused --cooldown 1h true", 75),
    ("stop night --if-over 1T", 0),
    ("recycle night --if-over 1T", 0),
];

/// A command line that lists something, and what a listing that claims to be whole must hold.
const LISTINGS: [(&str, &str); 6] = [
    ("ps", "worker.py"),
    ("log --job night", "started"),
    ("log --summary", "fused"),
    ("log --output holder", "hello"),
    ("pool --json", r#""running":1"#),
    ("completions bash", "--max-starts"),
];

pub fn scene(w: &World, attempt: &mut dyn FnMut(Trial)) {
    w.write("worker.py", WORKER);
    w.write("watch.toml", CONFIG);
    trouble(w);
    w.sh("touch -d 2020-01-01 old; fleet pool set one 1; mkdir -p twin/fleet/jobs").success();
    w.job("holder --pool one", &format!("echo hello; exec {}", idle("holder")));

    for (line, truth) in QUESTIONS {
        // A config that cannot be read is a usage error, and a state directory that cannot be used is a refusal.
        let may_refuse = line.starts_with("stop") || line.starts_with("recycle");
        let is_honest = |code| code == truth || matches!(code, 2 | 3 | 125 | 255) || may_refuse && code == 1;
        attempt(Trial { line, is_true: &|answer| answer.code.is_some_and(is_honest), ..Trial::PLAIN });
    }
    for (line, entry) in LISTINGS {
        let is_whole = |stdout: &str| stdout.contains(entry) || stdout.contains("not seen: ");
        attempt(Trial { line, is_true: &|it| !it.is_yes() || is_whole(&it.stdout), ..Trial::PLAIN });
    }
    let line = "hook claude --settings";
    attempt(Trial { line, is_true: &|it| it.stdout.contains("hooks") || is_heard(w, it), ..Trial::PLAIN });
    attempt(Trial { line: "doctor --dir twin/fleet", is_true: &|answer| !answer.is_yes(), ..Trial::PLAIN });
    w.sh("fleet stop --jobs --grace none").success();
    attempt(Trial { line: "doctor --dir twin/fleet", is_true: &|answer| !answer.is_yes(), ..Trial::PLAIN });
}
