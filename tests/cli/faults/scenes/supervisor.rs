//! A supervisor, from admitting its job to recording its end.

use super::super::strace::{Answer, Caller};
use super::super::trial::Trial;
use super::{clear_away, family, idle, idlers, is_at_rest, remove, resume};
use crate::support::*;

pub fn scene(w: &World, attempt: &mut dyn FnMut(Trial)) {
    w.json("pool set one 1", 0);
    let starts = || w.read("starts").len();
    let script = |text: &str| w.write("work", format!("#!/bin/bash\necho >> starts; {text}"));
    let put_back = || {
        resume(w, "work");
        clear_away(w, "work");
        if !w.read("spent").is_empty() {
            // A run that could not be recorded is in the journal, and is not known to `budget`.
            let was_unheard = w.read("trace").lines().any(|it| it.contains("/stderr>") && it.contains("(INJECTED)"));
            let is_unrecorded =
                !w.state("runs/work").exists() && (w.read("stderr").contains("runs/work") || was_unheard);
            w.json("budget work --max-cost 1", if is_unrecorded { 3 } else { 1 });
        }
        w.sh("fleet reset work; fleet run --name probe --pool one --wait none true").success();
        ["starts".into(), "spent".into(), w.state("runs/work")].iter().for_each(|file| remove(w, file));
    };
    // It ends with `code` and leaves nothing, or else it starts nothing.
    let ends_with = |code, answer: &Answer| match answer.code {
        Some(2 | 125 | 126 | 127) => starts() == 0,
        Some(other) => other == code && starts() > 0 && idlers("work").is_empty(),
        None => true,
    };
    let base = Trial { after: &put_back, ..Trial::PLAIN };

    for (flags, text, code) in [
        ("--pool one --single --report report.json", "exit 7".to_owned(), 7),
        ("--pool one --through true --beat 1h --beat-on-output", "env true; exit 7".to_owned(), 7),
        ("--leftovers stop --grace 1s", format!("setsid -f {}", idle("work")), 0),
        ("--max-time 100ms --grace 1s", family("work"), 124),
        ("--max-mem 1K --mem-for none --grace none", family("work"), 124),
        ("--max-cost 1 --grace 1s", format!("fleet spend --cost 2 && echo > spent; {}", family("work")), 124),
    ] {
        script(&text);
        let line = &format!("run --name work {flags} ./work");
        attempt(Trial { line, is_true: &|answer| ends_with(code, answer), ..base });
    }

    script(&family("work"));
    let is_fused = |answer: &Answer| {
        let charges = w.read(w.state("fuses/work")).matches("uptime").count();
        starts() <= 1 + charges && (answer.code == Some(125) && idlers("work").is_empty() || ends_with(124, answer))
    };
    let line = "run --name work --max-procs 2 --on-limit recycle --max-starts 1/1h --grace 1s ./work";
    attempt(Trial { line, is_true: &is_fused, ..base });

    // SIGCHLD has it look at the switch now, and not at its next tick.
    let touch_and_remove = |caller: &mut Caller| {
        let pid = caller.pid();
        let comes_to = |frozen: usize| {
            nudge(pid, Signal::CHILD);
            idlers("work").into_iter().filter(|&pid| is_at_rest(pid)).count() == frozen
        };
        let is_thawed_on_record = || w.fleet("stalled").get_output().status.code() != Some(0);
        if caller.lives_until("it is at work", || idlers("work").len() == 3) {
            w.write(".local/state/fleet/pause", "");
            caller.lives_until("it freezes", || comes_to(3));
            remove(w, w.state("pause"));
            caller.lives_until("it thaws", || comes_to(0));
            caller.lives_until("its silence is noticed", is_thawed_on_record);
            idlers("work").into_iter().for_each(|pid| nudge(pid, Signal::TERM));
        }
    };
    let line = "run --name work --beat 300ms ./work";
    attempt(Trial { line, during: Some(&touch_and_remove), is_true: &|answer| ends_with(143, answer), ..base });
}
