//! The stop button, over a job, one nested in it, a lost one and an agent outside any.

use super::super::strace::Answer;
use super::super::trial::Trial;
use super::{IDLE, family, idle, idlers, is_at_rest, remove, start_family};
use crate::support::*;

const JOBS: &str = "night inner lost";
const ALL: &str = "night inner lost agent";
const EXPIRED: &str = r#"{"format":1,"since":"2020-01-01T00:00:00Z","mode":"freeze","until":"2020-01-01T00:00:01Z"}"#;

fn members(names: &str) -> impl Iterator<Item = u64> {
    names.split(' ').flat_map(idlers)
}

/// A pause's watcher would thaw what `resume` had missed, and so hide that.
fn dismiss_watchers() {
    pids_running("fleet pause").into_iter().for_each(|pid| nudge(pid, Signal::KILL));
}

pub fn scene(w: &World, attempt: &mut dyn FnMut(Trial)) {
    w.write("inner.sh", family("inner"));
    w.job("night", &format!("fleet run --name inner bash inner.sh & {}", family("night")));
    w.kill_supervisor(start_family(w, "lost"));
    w.write("bin/claude", format!("#!/bin/bash\n{} & wait", idle("agent")));
    w.background("claude");
    w.write("second.toml", "pause-file = '~/STOP'");
    soon("everything is at work", || pids_running(IDLE).len() == 10);

    let is_set = |switch: &str| w.state(switch).exists();
    let are_frozen = |names| members(names).all(is_at_rest);
    let are_thawed = |names| !members(names).any(is_at_rest);
    let put_back = || {
        dismiss_watchers();
        for name in ["night", "lost"].into_iter().filter(|name| is_set(&format!("paused/{name}"))) {
            w.fleet(&format!("resume --job {name}"));
        }
        w.fleet("resume --config second.toml").success();
        // A supervisor may have read the switch just before it was removed.
        for name in ALL.split(' ') {
            soon(&format!("resume has thawed {name}"), || are_thawed(name));
            assert_eq!(members(name).count(), if name == "agent" { 1 } else { 3 }, "{name} has lost a member");
        }
    };
    let base = Trial { after: &put_back, ..Trial::PLAIN };

    for (line, switch, frozen) in [
        ("pause", "pause", JOBS),
        ("pause --agents --reason lunch", "pause", ALL),
        ("pause --job night", "paused/night", "night inner"),
        ("pause --job lost --for 1h", "paused/lost", "lost"),
        ("pause --config second.toml", "../../../STOP", JOBS),
    ] {
        attempt(Trial { line, is_true: &|answer| !answer.is_yes() || are_frozen(frozen) && is_set(switch), ..base });
    }
    let is_closed = |answer: &Answer| !answer.is_yes() || is_set("pause");
    attempt(Trial { line: "pause --drain", is_true: &is_closed, ..base });

    let pause = |flags: &str| {
        w.fleet(&format!("pause {flags}")).success();
        dismiss_watchers();
    };
    for (line, earlier) in [("pause", "--drain"), ("pause", "--for 1h"), ("pause --drain --for 1h", "")] {
        let is_firm = || w.read(w.state("pause")).contains(r#""mode":"freeze","until":null"#);
        let is_true = |it: &Answer| if it.is_yes() { are_frozen(JOBS) && is_firm() } else { is_set("pause") };
        attempt(Trial { line, before: &|| pause(earlier), is_true: &is_true, ..base });
    }
    attempt(Trial { line: "pause --for 2h", before: &|| pause("--for 1h"), is_true: &|_| is_set("pause"), ..base });

    for (line, flags, switch) in [("resume", "--agents", "pause"), ("resume --job lost", "--job lost", "paused/lost")] {
        let is_true = |answer: &Answer| !answer.is_yes() || !is_set(switch) && eventually_thawed(&are_thawed);
        attempt(Trial { line, before: &|| pause(flags), is_true: &is_true, ..base });
    }
    let stays = |answer: &Answer| !answer.is_yes() && is_set("pause");
    attempt(Trial { line: "resume --if-idle 1h", before: &|| pause("--until-idle"), is_true: &stays, ..base });
    attempt(Trial { line: "resume", inside: Some("lost"), before: &|| pause("--drain"), is_true: &stays, ..base });

    // A start clears away a pause that has run out.
    let expire = || {
        w.write(".local/state/fleet/pause", EXPIRED);
        w.sh("touch -d 2020-01-01T00:00:00Z .local/state/fleet/pause").success();
    };
    attempt(Trial { line: "run --name tidy true", before: &expire, ..base });
    w.sh("fleet stop --job tidy; fleet reset tidy");

    let is_put_back = |answer: &Answer| !answer.is_yes() || !is_set("pause") && eventually_thawed(&are_thawed);
    attempt(Trial { line: "drill", is_true: &is_put_back, ..base });
    attempt(Trial { line: "drill", before: &|| pause(""), is_true: &stays, ..base });
    remove(w, "STOP");
}

/// What has no supervisor must be thawed at once. A supervisor may be finishing a freeze, which it then undoes.
fn eventually_thawed(are_thawed: &dyn Fn(&'static str) -> bool) -> bool {
    let at_once = are_thawed("lost agent");
    soon("the supervised jobs are thawed", || are_thawed("night inner"));
    at_once
}
