//! The manual against the program: its examples run, and what it names exists.

use std::collections::BTreeSet;
use std::path::Path;

use clap::Command;
use regex::Regex;

use crate::support::*;

const README: &str = include_str!("../../README.md");
const STALLS: &str = include_str!("../../docs/stalls.md");
const POOLS: &str = include_str!("../../docs/pools.md");
const CONFIG: &str = include_str!("../../docs/config.md");
const BUDGETS: &str = include_str!("../../docs/budgets.md");

/// The first code block that has `words` in it.
pub fn example(page: &'static str, words: &str) -> &'static str {
    page.split("```").skip(1).step_by(2).find(|block| block.contains(words)).unwrap().split_once('\n').unwrap().1
}

/// Every page, by its path.
fn pages() -> Vec<(std::path::PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    docs.chain([root.join("README.md")]).map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

/// Runs each `$` line, and compares what it prints. Numbers and spacing may differ, and `...` is anything.
fn replay(w: &World, transcript: &str) {
    let number = Regex::new(r"\d+").unwrap();
    for step in format!("\n{}", transcript.replace("\\\n", "")).split("\n$ ").skip(1) {
        let (command, shown) = step.split_once('\n').unwrap();
        let shown = shown.replace('~', &w.home.to_string_lossy()).replace("cgroup", w.ownership());
        let words: Vec<String> = shown.split_whitespace().map(regex::escape).collect();
        let pattern = number.replace_all(&words.join(r"\s+"), r"\d+").replace(r"\.\.\.", ".*");
        let said = w.shell(&format!("{command} 2>&1")).output().unwrap().stdout;
        let said = String::from_utf8(said).unwrap();
        assert!(Regex::new(&format!(r"(?s)^{pattern}\s*$")).unwrap().is_match(&said), "$ {command}\n{said}");
    }
}

#[test]
fn the_readme_shows_what_fleet_prints() {
    everywhere(|w| replay(w, example(README, "$ fleet")));
}

/// A desire that has been due for a day and was tried long ago, in a directory of its own.
fn write_mind(w: &World, directory: &str) {
    let desire = json!([{"id": "d1", "hunger": 80, "above_since": "2020-01-01T00:00:00Z"}]);
    let line = |action| json!({"ts": "2020-01-01T00:00:00Z", "action_type": action, "reasoning": "desire d1"});
    w.write(&format!("{directory}/desires.json"), desire.to_string());
    w.write(&format!("{directory}/mind.jsonl"), format!("{}\n{}\n", line("initiate"), line("reflect")));
}

#[test]
fn the_watches_in_the_manual_find_what_they_are_meant_to() {
    isolated(|w| {
        write_mind(w, ".");
        let event = |task, event| json!({"ts": "2020-01-01T00:00:00Z", "task": task, "event": event});
        w.write("tasks.jsonl", format!("{}\n{}\n{}\n", event("a", "start"), event("b", "start"), event("b", "done")));
        w.sh(example(STALLS, "stalled tasks")).stdout(contains("unattempted").and(contains("unfinished")));
        replay(w, example(STALLS, "$ fleet"));

        w.write("dpkg.log", "2020-01-01 00:00:00 status half-installed jq:amd64 1.6\n");
        w.sh(&example(STALLS, "dpkg.log").replace("/var/log/", "")).code(1).stdout(contains("jq:amd64"));
        if w.has("sqlite3") {
            let queue = "create table queue as select 'j1' id, 'ready' state, '2020-01-01 00:00:00' queued_at";
            let attempts = "create table attempts as select 'j1' job, '2020-01-01 00:00:00' at";
            w.sh(&format!("sqlite3 app.db \"{queue}; {attempts}\"")).success();
            w.sh(example(STALLS, "sqlite3")).code(1).stdout(contains("j1"));
        }
    });
}

#[test]
fn the_config_the_prices_and_the_pool_in_the_manual_work() {
    isolated(|w| {
        write_mind(w, "mind");
        w.write(".config/fleet/prices.toml", example(BUDGETS, "[models]"));
        w.write(".config/fleet/fleet.toml", format!("prices = 'prices.toml'\n{}", example(CONFIG, "[job.")));
        w.write("bin/restic", "#!/bin/sh\necho \"$@\"");
        w.fleet("run backup").success().stdout("backup /srv\n");
        assert_eq!(column(&w.json("stalled", 1)["findings"], "id"), json!(["d1"]));

        w.write("task.sh", "#!/bin/sh\ntrue");
        w.write("nightly.sh", "#!/bin/sh\nMODEL=my-model claude reply");
        w.sh(&format!("set -e\n{}", example(POOLS, "pool set"))).success().stdout(contains("helpers"));
        assert_eq!(w.json("budget nightly.sh", 0)["runs"][0]["cost_usd"], 0.3);
    });
}

fn flags_of(command: &Command) -> BTreeSet<String> {
    let own = command.get_arguments().filter_map(|argument| Some(format!("--{}", argument.get_long()?)));
    own.chain(command.get_subcommands().flat_map(flags_of)).collect()
}

#[test]
fn every_flag_that_is_shown_with_a_command_is_one_of_its_own() {
    let mut fleet = fleet::definition();
    fleet.build();
    let (mention, flag) =
        (Regex::new(r"fleet ([a-z]+)( [^`|\n(<]*)").unwrap(), Regex::new(r"--[a-z-]+[a-z]\b\S?").unwrap());
    for (path, page) in pages() {
        for (_, [name, rest]) in mention.captures_iter(&page).map(|it| it.extract()) {
            let Some(known) = fleet.find_subcommand(name).map(flags_of) else { continue };
            for shown in flag.find_iter(rest.split(" -- ").next().unwrap()).filter(|it| !it.as_str().ends_with('-')) {
                let shown = shown.as_str().trim_end_matches(|c: char| !c.is_alphabetic());
                assert!(known.contains(shown), "{}: fleet {name} has no {shown}", path.display());
            }
        }
    }
}

#[test]
fn every_link_leads_somewhere() {
    let link = Regex::new(r"\]\(([^)#:]*)#?([^):]*)\)").unwrap();
    for (path, page) in pages() {
        for (whole, [file, anchor]) in link.captures_iter(&page).map(|it| it.extract()) {
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let target = std::fs::read_to_string(target).unwrap_or_else(|_| panic!("{}: {whole}", path.display()));
            let slug = |line: &str| {
                line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-").replace(['`', ',', '\'', '"'], "")
            };
            let mut headings = target.lines().filter(|line| line.starts_with('#')).map(slug);
            assert!(anchor.is_empty() || headings.any(|it| it == anchor), "{}: {whole}", path.display());
        }
    }
}

fn keys_of(value: &Value) -> Vec<&String> {
    match value {
        Value::Object(fields) => {
            let promised = fields.iter().filter(|(key, _)| *key != "run");
            promised.flat_map(|(key, value)| [vec![key], keys_of(value)].concat()).collect()
        }
        Value::Array(items) => items.iter().flat_map(keys_of).collect(),
        _ => Vec::new(),
    }
}

const TOUR: &str = "pool set p 2; run --detach --name n --pool p --max-cost 9 -- claude reply until=never; ps n --why; mem; \
    budget; stalled --why; gate; note x --why y; pause; status; resume; drill; doctor; pool; units --out units; \
    ensure -- sleep 99; recycle sleep; beat --job n; stop n --dry-run; stop n; wait n; reset n; log; log --summary";

#[test]
fn every_json_key_is_in_the_manual() {
    // The checkout may be closed to an ordinary user.
    as_root(|w| {
        let manual: String = pages().into_iter().map(|(_, page)| page).collect();
        let mut missing = BTreeSet::new();
        for line in TOUR.split("; ") {
            // The agent may not have begun its log yet.
            let report = if line == "budget" { w.eventually(line, 0) } else { w.json(line, 0) };
            let is_missing =
                |key: &&String| !manual.contains(&format!("`{key}`")) && !manual.contains(&format!("\"{key}\":"));
            missing.extend(keys_of(&report).into_iter().filter(is_missing).map(|key| format!("{line}: {key}")));
        }
        assert!(missing.is_empty(), "{missing:#?}");
    });
}
