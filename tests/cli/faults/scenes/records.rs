//! The commands that write something down. What they acknowledge is there, and stays there.

use std::cell::Cell;

use super::super::strace::Answer;
use super::super::trial::Trial;
use super::{idle, idlers, is_heard, remove};
use crate::support::*;

const SPAWN: &str = r#"{"hook_event_name":"PreToolUse","session_id":"s","tool_name":"Agent","tool_use_id":"t"}"#;

pub fn scene(w: &World, attempt: &mut dyn FnMut(Trial)) {
    w.json("pool set one 1", 0);
    w.job("outer --pool one --max-cost 1000000", &idle("outer"));
    w.job("spent --max-helpers none", &idle("spent"));
    soon("the jobs are at work", || idlers("outer").len() + idlers("spent").len() == 2);
    let inside = Trial { inside: Some("outer"), ..Trial::PLAIN };

    let notes = || w.journal().matches("decided").count() as u64;
    attempt(Trial { line: "note decided", is_true: &adds_one(notes), ..Trial::PLAIN });
    let dollars =
        || w.json("budget outer --max-cost unlimited", 0)["runs"][0]["cost_usd"].as_f64().unwrap_or(0.0) as u64;
    attempt(Trial { line: "spend --cost 1", is_true: &adds_one(dollars), ..inside });

    let beat = w.job_dir("outer").join("beat.json");
    for (line, trial) in [("beat", inside), ("beat --job outer", Trial::PLAIN)] {
        attempt(Trial { line, before: &|| remove(w, &beat), is_true: &|it| !it.is_yes() || beat.exists(), ..trial });
    }

    let size = || w.json("pool", 0)["pools"][1]["size"].clone();
    attempt(Trial {
        line: "pool set two 3",
        before: &|| _ = w.fleet("pool set two 2").success(),
        is_true: &|answer| size() == 3 || size() == 2 && !answer.is_yes(),
        ..Trial::PLAIN
    });
    let is_one = || w.json("pool", 0)["pools"][0]["size"] == 1;
    attempt(Trial { line: "pool set one 2", is_true: &|answer| !answer.is_yes() && is_one(), ..inside });

    attempt(Trial {
        line: "reset barred",
        before: &|| _ = w.sh("fleet ensure --name barred --max-starts 1/1h -- false; fleet stop --job barred"),
        is_true: &|answer| !answer.is_yes() || ["fuses/barred", "holds/barred"].iter().all(|it| !w.state(it).exists()),
        ..Trial::PLAIN
    });

    let units = || (w.read("units/fleet-pause.service"), w.home.join("units").read_dir().map(Iterator::count).ok());
    w.json("units --out units", 0);
    let whole = units();
    attempt(Trial {
        line: "units --out units",
        before: &|| remove(w, "units/fleet-pause.service"),
        is_true: &|answer| !answer.is_yes() || units().0 == whole.0 && units().1 >= whole.1,
        after: &|| _ = w.json("units --out units", 0),
        ..Trial::PLAIN
    });
    w.write("mine/fleet-pause.service", "my own");
    let is_mine = || w.read("mine/fleet-pause.service") == "my own";
    attempt(Trial { line: "units --out mine", is_true: &|answer| !answer.is_yes() && is_mine(), ..Trial::PLAIN });

    // One job has no slot for a helper, and the other may have none. The hook refuses it, or else warns.
    w.write("input", SPAWN);
    for job in ["outer", "spent"] {
        let is_not_silent = |it: &Answer| !it.is_yes() || !it.stdout.is_empty() || is_heard(w, it);
        attempt(Trial { line: "hook claude", inside: Some(job), is_true: &is_not_silent, ..inside });
        attempt(Trial {
            line: "run --wait none -- touch helped",
            inside: Some(job),
            is_true: &|answer| !answer.is_yes() && !w.home.join("helped").exists(),
            after: &|| remove(w, "helped"),
            ..inside
        });
    }
}

/// Checks that a count never falls, and rises by one with each acknowledgement.
fn adds_one(count: impl Fn() -> u64) -> impl Fn(&Answer) -> bool {
    let last = Cell::new(count());
    move |answer| {
        let before = last.replace(count());
        last.get() == before + 1 || last.get() == before && !answer.is_yes()
    }
}
