//! The watches against plain models of what they should say, on made-up logs.

use std::path::Path;

use clap::{Args, Command, FromArgMatches};
use jiff::Timestamp;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Tasks, Wants};
use crate::check::calendar::Calendar;
use crate::check::finding::Outcome;
use crate::model::{Answer, Blind, Masking};

const NOW: i64 = 1_800_000_000;

fn parse<T: Args + FromArgMatches>(dir: &Path, line: &str) -> T {
    let words = shlex::split(&format!("watch {}", line.replace('@', &format!("{}/", dir.display())))).unwrap();
    T::from_arg_matches(&T::augment_args(Command::new("watch")).get_matches_from(words)).unwrap()
}

fn calendar() -> Calendar {
    Calendar::at(Timestamp::from_second(NOW).unwrap())
}

/// Checks three items that have long been due against `lines`, with a window of 100 seconds.
fn wants(lines: &[String], condition: &str) -> Outcome {
    let dir = tempfile::tempdir().unwrap();
    let items = ["a", "b", "c"].map(|id| format!("{{\"id\":\"{id}\",\"since\":{}}}\n", NOW - 1000));
    std::fs::write(dir.path().join("items"), items.concat()).unwrap();
    std::fs::write(dir.path().join("log"), lines.join("\n") + "\n").unwrap();
    let watch: Wants =
        parse(dir.path(), &format!("@items --since since --log @log --time t --where '{condition}' --window 100s"));
    watch.check(&calendar(), &Err(Blind::new("the state directory", "there is none")), Masking::Hide)
}

fn standings(outcome: &Outcome) -> Vec<(&str, Answer)> {
    outcome.items.iter().map(|item| (item.id.as_str(), item.ok)).collect()
}

/// A line in one of the ways that it might be written, or cut short.
fn line() -> impl Strategy<Value = String> {
    let action = prop::sample::select(vec![r#""try""#, r#""tr\u0079""#, r#""tick""#, r#""retry""#, "null"]);
    let note = prop::sample::select(vec![r#""""#, r#""try }""#, r#""{\"""#, r#"{"do":"try"}"#, r#""\u00e9""#]);
    (0..200i64, "[abx]", action, note, prop::option::weighted(0.1, 1..50usize), any::<bool>()).prop_map(
        |(age, id, action, note, cut, spaced)| {
            let space = if spaced { " " } else { "" };
            let line =
                format!(r#"{space}{{"t":{space}{},"do":{space}{action},"id":"{id}","note":{note}}}{space}"#, NOW - age);
            cut.map_or(line.clone(), |length| line[..length.min(line.len())].to_owned())
        },
    )
}

/// Enough to pass the sight checks, whatever else the log holds.
fn preamble() -> Vec<String> {
    vec![format!(r#"{{"t":{},"do":"try","id":"c"}}"#, NOW - 500); 2]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 200, ..Default::default() })]

    /// A pattern that is not plain text has no needle, so every line is parsed.
    #[test]
    fn passing_over_lines_changes_nothing(lines in prop::collection::vec(line(), 0..12)) {
        let lines = [preamble(), lines].concat();
        let (fast, full) = (wants(&lines, "do=try"), wants(&lines, "do~^(try)$"));
        prop_assert_eq!(standings(&fast), standings(&full));
        prop_assert_eq!((&fast.findings, fast.evidence.matched), (&full.findings, full.evidence.matched));
    }

    #[test]
    fn the_order_of_attempts_changes_nothing(
        (lines, shuffled) in prop::collection::vec(line(), 0..12).prop_flat_map(|lines| (Just(lines.clone()), Just(lines).prop_shuffle())),
    ) {
        let one = wants(&[preamble(), lines].concat(), "do=try");
        let other = wants(&[&preamble()[..1], &shuffled, &preamble()[..1]].concat(), "do=try");
        prop_assert_eq!(standings(&one), standings(&other));
        prop_assert_eq!((&one.findings, one.evidence), (&other.findings, other.evidence));
    }

    /// Whatever is cut short, an item that was tried inside the window is never reported.
    #[test]
    fn damage_never_makes_a_false_finding(cut in 1..40usize, glued in any::<bool>()) {
        let attempt = format!(r#"{{"t":{},"id":"a","do":"try"}}"#, NOW - 5);
        let next = if glued { format!(r#"{{"t":{},"do":"tick"}}"#, NOW) } else { String::new() };
        let outcome = wants(&[preamble(), vec![format!("{}{next}", &attempt[..cut.min(attempt.len())])]].concat(), "do=try");
        prop_assert!(outcome.findings.iter().all(|finding| finding.id != "a"));
    }

    /// Split over several files, so that finished tasks are forgotten in between.
    #[test]
    fn unfinished_tasks_are_those_whose_latest_record_is_an_old_beginning(
        records in prop::collection::vec(("[a-f]", 0..200i64, any::<bool>()), 1..30),
    ) {
        let dir = tempfile::tempdir().unwrap();
        for (part, records) in records.chunks(4).enumerate() {
            let line = |(id, age, begins): &(String, i64, bool)| format!("{{\"id\":\"{id}\",\"t\":{},\"e\":\"{}\"}}\n", NOW - age, if *begins { "up" } else { "down" });
            std::fs::write(dir.path().join(format!("log.{part}")), records.iter().map(line).collect::<String>()).unwrap();
        }
        let watch: Tasks = parse(dir.path(), "@log.* --time t --begin e=up --end e=down --window 100s --allow-empty");
        let mut found: Vec<String> = watch.check(&calendar(), Masking::Hide).findings.into_iter().map(|finding| finding.id).collect();
        found.sort();
        let is_unfinished = |id: &String| {
            let latest = records.iter().filter(|record| record.0 == *id).min_by_key(|(_, age, begins)| (*age, *begins));
            latest.is_some_and(|&(_, age, begins)| begins && age > 100)
        };
        prop_assert_eq!(found, "abcdef".chars().map(String::from).filter(is_unfinished).collect::<Vec<_>>());
    }
}
