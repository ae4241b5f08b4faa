//! Everything that sends a signal, with something to send it to.

use super::super::trial::Trial;
use super::{IDLE, clear_away, family, idle, idlers, start_family};
use crate::support::*;

pub fn scene(w: &World, attempt: &mut dyn FnMut(Trial)) {
    w.write("claude", format!("#!/bin/bash\ntrap '' TERM; {0} & setsid {0} & wait", idle("work")));
    w.write("work", format!("#!/bin/bash\n{}", family("work")));
    let put_back = || {
        w.json("resume", 0);
        [IDLE, "/bin/bash ./"].map(pids_running).concat().into_iter().for_each(|pid| nudge(pid, Signal::KILL));
        clear_away(w, "work");
    };
    let job = || _ = start_family(w, "work");
    // It dies before it has noted its members, or soon after.
    let lost = || w.kill_supervisor(start_family(w, "work"));
    let loose = || {
        w.sh("setsid -f ./claude </dev/null >/dev/null 2>&1").success();
        soon("it is at work", || idlers("work").len() == 2);
    };
    let paused = || {
        job();
        w.json("pause", 0);
    };
    let trials: [(&str, &dyn Fn()); 8] = [
        ("stop work", &job),
        ("stop --job work --grace none", &lost),
        ("stop claude --grace 20ms", &loose),
        ("pause", &job),
        ("pause --agents", &loose),
        ("resume", &paused),
        ("recycle work --max-starts unlimited", &job),
        ("run --name work --max-time 100ms ./work", &|| ()),
    ];
    for (line, before) in trials {
        attempt(Trial { line, before, after: &put_back, ..Trial::PLAIN });
    }
}
