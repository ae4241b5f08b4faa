//! Starting, stopping and replacing.

use std::cell::RefCell;

use super::super::strace::Answer;
use super::super::trial::Trial;
use super::{clear_away, family, idle, idlers, remove, resume, start_family};
use crate::support::*;

pub fn scene(w: &World, attempt: &mut dyn FnMut(Trial)) {
    w.json("pool set one 1", 0);
    // Each start adds a line to `starts`.
    w.write("work", format!("#!/bin/bash\necho >> starts; exec {}", idle("work")));
    w.write("tree", format!("#!/bin/bash\necho >> starts; {} & wait", idle("work")));
    let (starts, old) = (|| w.read("starts").len(), RefCell::new(Vec::new()));
    let charges = || w.read(w.state("fuses/work")).matches("uptime").count();
    let put_back = || {
        resume(w, "work");
        [pids_running("/bin/bash ./tree"), old.take()].concat().into_iter().for_each(|pid| nudge(pid, Signal::KILL));
        clear_away(w, "work");
        remove(w, "starts");
        w.sh("fleet reset work; fleet run --name probe --pool one --wait none true").success();
    };
    let base = Trial { after: &put_back, ..Trial::PLAIN };
    let is_running = || {
        soon("it is at work", || !idlers("work").is_empty());
        w.fleet("ps --job work").get_output().status.success()
    };

    let line = "run --detach --single --name work --pool one ./work";
    attempt(Trial { line, is_true: &|answer| !answer.is_yes() || is_running(), ..base });
    let line = "ensure --name work --pool one -- ./work";
    attempt(Trial { line, is_true: &|it| (!it.is_yes() || is_running()) && starts() <= charges(), ..base });

    let remember = |count| {
        soon("it is at work", || idlers("work").len() == count);
        old.replace(idlers("work"));
    };
    let job = || {
        w.job("work --pool one", "exec ./work");
        remember(1);
    };
    let loose = || {
        w.sh("setsid -f ./tree </dev/null >/dev/null 2>&1").success();
        remember(1);
    };
    let lost = || {
        w.kill_supervisor(start_family(w, "work"));
        remember(3);
    };
    let nested = || {
        w.write("inner.sh", family("work"));
        w.job("work", "exec fleet run --name work bash inner.sh");
        remember(3);
    };
    let paused = || {
        nested();
        w.json("pause", 0);
    };

    // Neither one that is running, however it was started, nor one that is barred is started again.
    attempt(Trial { line: "ensure --name work -- ./tree", before: &loose, is_true: &|_| starts() == 1, ..base });
    attempt(Trial { line: "ensure --name work -- ./work", before: &job, is_true: &|_| starts() == 1, ..base });
    let blow = || _ = w.fleet("ensure --name work --max-starts 1/1h -- false").code(1);
    let is_barred = |answer: &Answer| !answer.is_yes() && starts() == 0 && charges() == 1;
    attempt(Trial {
        line: "ensure --name work --max-starts 1/1h -- ./work",
        before: &blow,
        is_true: &is_barred,
        ..base
    });

    let is_gone = |answer: &Answer| !answer.is_yes() || idlers("work").is_empty();
    attempt(Trial { line: "stop work", before: &nested, is_true: &is_gone, ..base });
    attempt(Trial { line: "stop --jobs --grace none", before: &lost, is_true: &is_gone, ..base });
    attempt(Trial { line: "stop --job work --grace 1s", before: &paused, is_true: &is_gone, ..base });
    attempt(Trial { line: "stop tree --grace 1s", before: &loose, is_true: &is_gone, ..base });
    let is_whole = |_: &Answer| idlers("work") == *old.borrow();
    attempt(Trial { line: "stop work --dry-run", before: &job, is_true: &is_whole, ..base });

    let is_replaced = |answer: &Answer| {
        let is_new = || is_running() && idlers("work").iter().all(|pid| !old.borrow().contains(pid));
        (!answer.is_yes() || is_new()) && idlers("work").len() <= 1
    };
    attempt(Trial {
        line: "recycle work",
        before: &job,
        is_true: &|it| is_replaced(it) && starts() <= 1 + charges(),
        ..base
    });
    let forget_tree = || {
        w.sh("fleet stop --job tree --grace none; fleet reset tree");
        clear_away(w, "tree");
        put_back();
    };
    let is_true = |it: &Answer| {
        let is_new = || idlers("work").iter().all(|pid| !old.borrow().contains(pid)) && starts() == 2;
        (!it.is_yes() || is_new()) && idlers("work").len() <= 1
    };
    attempt(Trial { line: "recycle tree --grace 1s", before: &loose, is_true: &is_true, after: &forget_tree, ..base });

    // What a lost job spent outlasts the clearing of its loss.
    let dead = || {
        let supervisor = w.job("work", "fleet spend --cost 2; ./work");
        remember(1);
        w.kill_supervisor(supervisor);
        w.json("stop work --grace none", 0);
    };
    let is_spent = || {
        put_back();
        w.json("budget work --max-cost 1", 1);
        remove(w, w.state("runs/work"));
    };
    attempt(Trial { line: "reset work", before: &dead, after: &is_spent, ..base });
}
