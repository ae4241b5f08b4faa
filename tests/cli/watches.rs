//! `stalled wants`, `stalled tasks` and `stalled file`.

use jiff::Timestamp;

use crate::support::*;

const HOUR: i64 = 3600;
const DESIRES: &str = r"stalled wants desires.json --due 'hunger>=70' --since above_since --time ts --log-id 'reasoning~desire (\S+)' --window 6h";
const TASKS: &str =
    "stalled tasks tasks.jsonl --id task --time ts --begin event=start --end event=done --end event=failed --window 2h";
const STUCK: [&str; 3] = ["paint", "read", "write"];

fn ago(seconds: i64) -> Timestamp {
    Timestamp::from_second(Timestamp::now().as_second() - seconds).unwrap()
}

fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

fn desires() -> Vec<Value> {
    let desire = |id, hunger, since: Option<i64>| json!({"id": id, "hunger": hunger, "above_since": since.map(ago)});
    let mut all: Vec<Value> = STUCK.iter().map(|&id| desire(id, 85, Some(25 * HOUR))).collect();
    all.extend([desire("fresh", 71, Some(60)), desire("failing", 90, Some(25 * HOUR)), desire("sated", 10, None)]);
    all
}

fn mind() -> Vec<Value> {
    let attempt = |age, id: &str| json!({"ts": ago(age), "action_type": "initiate", "reasoning": format!("spawn for desire {id} now"), "outcome": "failed"});
    let tick =
        |age| json!({"ts": ago(age), "action_type": "reflect", "reasoning": "thinking about desire paint today"});
    vec![tick(40 * HOUR), attempt(30 * HOUR, "read"), tick(2 * HOUR), attempt(HOUR, "failing"), tick(60)]
}

fn story() -> World {
    let (w, _) = World::fake();
    w.write("desires.json", json!(desires()).to_string());
    w.write("mind.jsonl", lines(mind()));
    w
}

#[track_caller]
fn wants(w: &World, more: &str, code: i32) -> Value {
    let log = if more.contains("--log ") { "" } else { "--log mind.jsonl" };
    let condition = if more.contains("--where") { "" } else { "--where action_type=initiate" };
    w.json(&format!("{DESIRES} {log} {condition} {more}"), code)
}

fn ids(report: &Value) -> Value {
    column(&report["findings"], "id")
}

fn why(report: &Value) -> &str {
    report["blind"][0]["why"].as_str().unwrap()
}

#[test]
fn three_stuck_for_a_day_are_reported_but_not_the_fresh_one_nor_the_one_that_failed() {
    let w = story();
    let report = wants(&w, "--why", 1);
    assert_eq!((ids(&report), &report["findings"][0]["kind"]), (json!(STUCK), &json!("unattempted")));
    assert!((25 * HOUR..26 * HOUR).contains(&(report["findings"][0]["for_seconds"].as_f64().unwrap() as i64)));
    assert_eq!(report["evidence"], json!({"records": 5, "matched": 2, "skipped": 0}));
    let reasons = column(&report["items"], "why").to_string();
    for reason in
        ["last attempt 1h ago", "due for only 1m", "not due", "last attempt 1d 6h ago", "no attempt in the log"]
    {
        assert!(reasons.contains(reason), "{reason}: {reasons}");
    }
}

#[test]
fn the_wrong_field_is_could_not_tell_and_the_fix_given_is_right() {
    let w = story();
    for guess in
        ["--where event=desire_initiate", "--where action_type=INITIATE", "--where event=desire_initiate --allow-empty"]
    {
        let report = wants(&w, guess, 3);
        assert!(why(&report).contains("action_type=initiate|reflect") && ids(&report) == json!([]), "{report}");
        assert_eq!(report["blind"][0]["fix"], "try --where action_type=initiate");
    }
}

#[test]
fn every_kind_of_blindness_is_could_not_tell() {
    let w = story();
    let flags = [
        ("hunger>=70", "hungr>=70", "hunger="),
        ("above_since", "since", "above_since="),
        ("--time ts", "--time time", "ts="),
        ("--time ts", "--time outcome", "is not a time"),
        (r"desire (\S+)", r"wish (\S+)", "finds no id"),
        (r"desire (\S+)", r"(\S+) desire", "name none of the items"),
        ("reasoning~", "reason~", "reasoning="),
        ("desires.json", "nowhere.json", "no such file"),
    ];
    for (right, wrong, said) in flags {
        let report =
            w.json(&format!("{} --log mind.jsonl --where action_type=initiate", DESIRES.replace(right, wrong)), 3);
        assert!(why(&report).contains(said), "{wrong}: {report}");
    }
    let attempt = json!({"ts": ago(60), "action_type": "initiate", "reasoning": "desire write"}).to_string();
    let logs = [
        (String::new(), "it is empty"),
        ("plain words\nand more\n".to_owned(), "none of its 2 lines"),
        (lines(mind().split_off(2)), "inside the window"),
        (format!("{}\n{}", &attempt[..20], lines(mind())), "may have been the attempt"),
        (format!("{}{{\"x\":{}{}}}\n", lines(mind()), "[".repeat(100_000), "]".repeat(100_000)), "nested more than"),
        (format!("{}{{\"x\":\"{}\"}}\n", lines(mind()), "x".repeat(65 << 20)), "longer than 64 MB"),
    ];
    for (log, said) in logs {
        w.write("mind.jsonl", log);
        assert!(why(&wants(&w, "", 3)).contains(said), "{said}");
    }
    wants(&w, "--log nowhere.jsonl --allow-empty", 3);
}

#[test]
fn damage_that_cannot_have_been_the_attempt_leaves_the_answer_standing() {
    let w = story();
    let old = format!(r#"{{"ts":"{}","action_type":"initiate","reas"#, ago(20 * HOUR));
    let other = format!(r#"{{"ts":"{}","action_type":"reflect","reas"#, ago(60));
    w.write("mind.jsonl", format!("server starting\n{}{old}\n{other}\n", lines(mind())));
    let report = wants(&w, "", 1);
    assert_eq!((ids(&report), &report["evidence"]["skipped"]), (json!(STUCK), &json!(3)));

    // A record written straight after a torn one still counts.
    let next = json!({"ts": ago(60), "action_type": "initiate", "reasoning": "desire write"});
    w.write("mind.jsonl", format!("{}{old}{next}\n", lines(mind())));
    assert_eq!(ids(&wants(&w, "", 1)), json!(["paint", "read"]));
}

#[test]
fn allow_empty_accepts_a_log_with_no_attempt_yet() {
    let w = story();
    for log in [String::new(), lines(mind().into_iter().step_by(2))] {
        w.write("mind.jsonl", log);
        wants(&w, "", 3);
        assert_eq!(wants(&w, "--allow-empty", 1)["findings"].as_array().unwrap().len(), 4);
    }
}

#[test]
fn a_file_as_people_really_save_it_gives_the_same_answer() {
    let w = story();
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    type Saving<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let savings: [Saving; 6] = [
        &|text| format!("\u{feff}{text}").into(),
        &|text| utf16(&text.replace('\n', "\r\n")),
        &|text| format!("\n\n{}\n \n", text.replace('\n', "\r\n\r\n")).into(),
        &|text| text.replace("\":", "\" : ").replace(",\"", " ,\t\"").into(),
        &|text| {
            text.replace("initiate", r"initi\u0061te")
                .replace("hunger", r"\u0068unger")
                .replace("now", r"\ud83d")
                .into()
        },
        &|text| text.replace(":85", ":\"85.0\"").replace(":71", ":7.1e1").trim_end().into(),
    ];
    for (index, saved) in savings.iter().enumerate() {
        w.write("desires.json", saved(&json!(desires()).to_string()));
        w.write("mind.jsonl", saved(&lines(mind())));
        assert_eq!(ids(&wants(&w, "", 1)), json!(STUCK), "saving {index}");
    }

    let huge = json!({"ts": ago(HOUR), "action_type": "initiate", "blob": "x".repeat(15 << 20), "reasoning": "desire failing"});
    let pretty: String = mind().iter().map(|record| format!("{record:#}\n")).collect();
    let logs = [
        format!("{}{{\"ts\":\"{}\",\"action_type\":\"initia", lines(mind()), ago(0)),
        format!("{}{huge}\n", lines(mind().into_iter().take(3))),
        format!("{huge}\n{}", lines(mind().into_iter().take(3))),
        lines(mind().into_iter().rev()),
        format!("{:#}", json!(mind())),
        format!("{pretty}{{\n  \"ts\": "),
    ];
    for (index, log) in logs.iter().enumerate() {
        w.write("mind.jsonl", log);
        assert_eq!(ids(&wants(&w, "", 1)), json!(STUCK), "log {index}");
    }
}

#[test]
fn times_in_any_zone_or_unit_give_the_same_answer() {
    let w = story();
    let tokyo = jiff::tz::offset(9);
    let spellings: [&dyn Fn(Timestamp) -> Value; 4] = [
        &|time| json!(time.display_with_offset(jiff::tz::offset(-8)).to_string()),
        &|time| json!(tokyo.to_datetime(time).to_string().replace('T', " ")),
        &|time| json!(time.as_second() as f64 + 0.5),
        &|time| json!(time.as_microsecond().to_string()),
    ];
    for spell in spellings {
        let respell = |mut record: Value| {
            record["ts"] = spell(record["ts"].as_str().unwrap().parse().unwrap());
            record
        };
        w.write("mind.jsonl", lines(mind().into_iter().map(respell)));
        w.sh(&format!("TZ=JST-9 fleet {DESIRES} --log mind.jsonl --where action_type=initiate"))
            .code(1)
            .stdout(starts_with("STALLED: paint, read, write are unattempted\n"));
    }
}

#[test]
fn the_queue_may_have_any_shape() {
    let w = story();
    let unnamed = |mut desire: Value| {
        (desire.as_object_mut().unwrap().remove("id").unwrap().as_str().unwrap().to_owned(), desire)
    };
    let keyed: Value = desires().into_iter().map(unnamed).collect();
    let shapes = [
        (lines(desires()), ""),
        (keyed.to_string(), ""),
        (format!("{keyed:#}"), ""),
        (json!({"version": 2, "state": {"desires": desires()}}).to_string(), "--items state.desires"),
        (json!({"state": {"desires": keyed}}).to_string(), "--items state.desires"),
        (
            desires()
                .iter()
                .map(|it| format!("{} {} {}\n", it["id"], it["hunger"], it["above_since"]).replace('"', ""))
                .collect(),
            r"--items-pattern '(?<id>\S+) (?<hunger>\d+) (?<above_since>\S+)'",
        ),
    ];
    for (queue, flags) in shapes {
        w.write("desires.json", &queue);
        assert_eq!(ids(&wants(&w, flags, 1)), json!(STUCK), "{queue}");
    }
    w.write("desires.json", json!({"desires": desires()}).to_string());
    assert!(wants(&w, "", 3)["blind"][0]["fix"].as_str().unwrap().ends_with("--items desires"));
    w.write("desires.json", &json!(desires()).to_string()[..100]);
    wants(&w, "", 3);
}

#[test]
fn rotated_gzipped_and_piped_logs_are_read_and_never_written() {
    let w = story();
    w.sh("head -2 mind.jsonl | gzip > mind.jsonl.2.gz; sed -n 3p mind.jsonl > mind.jsonl.1; sed -i 1,3d mind.jsonl")
        .success();
    let state = || w.sh("stat -c '%n %s %y' desires.json mind*").get_output().stdout.clone();
    let before = state();
    wants(&w, "", 3);
    assert_eq!(ids(&wants(&w, "--log mind.jsonl --log mind.jsonl.1 mind.jsonl.2.gz", 1)), json!(STUCK));
    assert_eq!(ids(&wants(&w, "--log 'mind.jsonl*'", 1)), json!(STUCK));
    w.sh(&format!("zcat -f mind* | fleet {DESIRES} --log - --where action_type=initiate"))
        .code(1)
        .stdout(contains("paint, read, write"));
    w.sh(&format!("zcat -f mind* | fleet {DESIRES} --log - --where event=initiate"))
        .code(3)
        .stdout(contains("try --where action_type=initiate"));
    assert_eq!(state(), before);
    w.sh("truncate -s 30 mind.jsonl.2.gz").success();
    wants(&w, "--log 'mind.jsonl*'", 3);
}

#[test]
fn without_since_fleet_remembers_and_forgets() {
    let w = story();
    let check = |window: &str| {
        DESIRES.replace("--since above_since", "").replace("6h", window)
            + " --log mind.jsonl --where action_type=initiate"
    };
    w.json(&check("1h"), 0);
    w.eventually(&check("1s"), 1);
    w.write("desires.json", json!([{"id": "read", "hunger": 0}]).to_string());
    w.json(&check("1s"), 0);
    w.write("desires.json", json!(desires()).to_string());
    w.json(&check("1s"), 0);

    w.sh("rm -r .local/state/fleet/notes/due; ln -s /proc/version .local/state/fleet/notes/due").success();
    w.json(&check("1h"), 3);
}

#[test]
fn an_items_clock_outlasts_a_rotation_of_the_log_and_another_piped_queue() {
    let w = story();
    let flags = "--time ts --log-id 'reasoning~desire (\\S+)' --where action_type=initiate --window 1s";
    let mut day = 0;
    until("the file's items are found, under whatever name the log has", || {
        day += 1;
        w.write(&format!("mind.{day}"), lines(mind()));
        w.sh(&format!("fleet stalled wants desires.json --log mind.{day} {flags}")).try_code(1).is_ok()
    });
    let piped = |id| w.sh(&format!(r#"fleet stalled wants <(echo '{{"id":"{id}"}}') --log <(cat mind.jsonl) {flags}"#));
    until("neither piped queue is clear", || ["read", "failing"].map(|id| piped(id).try_code(3).is_ok()) == [true; 2]);
    until("one alone is stalled", || piped("read").try_code(1).is_ok());
    let shard = |n, hunger| {
        w.sh(&format!(
            r#"echo '{{"id":"read","hunger":{hunger}}}' | fleet stalled wants - --due hunger=1 --log mind.{n} {flags}"#
        ))
    };
    w.write("mind.0", lines(mind()));
    until("one with a log of its own is stalled", || {
        shard(0, 0).try_success().is_ok() && shard(1, 1).try_code(1).is_ok()
    });
}

#[test]
fn a_line_being_written_changes_nothing_wherever_it_has_got_to() {
    let w = story();
    let line = r#"{"action_type":"initiate","cost":{"a":1},"all":[{"b":2},{"c":3}],"reasoning":"x"}"#;
    for (cut, _) in line.match_indices('}').take(3) {
        w.write("mind.jsonl", lines(mind()) + &line[..=cut]);
        assert_eq!(ids(&wants(&w, "", 1)), json!(STUCK));
    }
}

#[test]
fn a_flag_before_the_kind_of_watch_is_honoured_or_refused() {
    let w = story();
    w.write("tasks.jsonl", "");
    w.json(&TASKS.replace("stalled", "stalled --allow-empty"), 0);
    w.json("stalled --watch a file mind.jsonl --window 1h", 2);
}

#[test]
fn a_finding_is_journalled_once_as_it_appears_and_once_as_it_clears() {
    let w = story();
    w.sh(&format!(
        "for i in 1 2 3 4 5 6; do fleet {DESIRES} --log mind.jsonl --where action_type=initiate & done; wait"
    ));
    assert_eq!(w.journal().matches("is unattempted").count(), 3);
    w.write("mind.jsonl", "");
    wants(&w, "", 3);
    assert!(!w.journal().contains("no longer"), "not seeing is not clearing");

    let attempt = json!({"ts": ago(0), "action_type": "initiate", "reasoning": "desire read and desire write"});
    w.write("mind.jsonl", lines(mind().into_iter().chain([attempt])));
    wants(&w, "", 1);
    wants(&w, "", 1);
    assert_eq!(
        (w.journal().matches("is unattempted").count(), w.journal().matches("is no longer unattempted").count()),
        (3, 2)
    );
}

#[test]
fn paused_time_does_not_count_even_after_the_resume() {
    let w = story();
    w.sh("mkdir -p .local/state/fleet; touch -d '22 hours ago' .local/state/fleet/pause").success();
    w.json("resume", 0);
    assert!(wants(&w, "", 0)["notes"].to_string().contains("the fleet was paused for 22h"));
}

#[test]
fn a_suspend_is_reported_and_a_clock_set_back_is_could_not_tell() {
    let (w, _) = World::fake();
    w.sh("touch -d '8 hours ago' out.csv").success();
    w.json("stalled file out.csv --window 1h", 1);
    // As if that check had been eight hours ago by the wall clock, and a moment ago by the monotonic one.
    let mut last: Value = serde_json::from_str(&w.read(w.state("notes/clock/last"))).unwrap();
    last["wall"] = json!(ago(8 * HOUR));
    w.write(".local/state/fleet/notes/clock/last", last.to_string());
    assert!(w.json("stalled file out.csv --window 1h", 0)["notes"].to_string().contains("suspended"));

    w.sh("touch -d '1 hour' out.csv").success();
    assert!(why(&w.json("stalled file out.csv --window 1h", 3)).contains("in the future"));
    w.json("stalled file nowhere --window 1h", 3);

    let w = story();
    w.write(
        "mind.jsonl",
        lines(
            mind()
                .into_iter()
                .chain([json!({"ts": ago(-HOUR), "action_type": "initiate", "reasoning": "desire read"})]),
        ),
    );
    let report = wants(&w, "", 1);
    assert!(ids(&report) == json!(["paint", "write"]) && why(&report).contains("in the future"), "{report}");
}

fn tasks() -> String {
    let events = [
        (1, "start", 9),
        (1, "done", 8),
        (2, "start", 9),
        (2, "failed", 8),
        (3, "start", 9),
        (3, "progress", 1),
        (4, "start", 1),
        (5, "start", 9),
        (5, "done", 8),
        (5, "start", 7),
    ];
    lines(events.map(|(task, event, hours)| json!({"task": task, "event": event, "ts": ago(hours * HOUR)})))
}

#[test]
fn a_task_is_unfinished_if_its_latest_beginning_is_old_and_has_no_end() {
    let (w, _) = World::fake();
    w.write("tasks.jsonl", tasks());
    assert_eq!(ids(&w.json(TASKS, 1)), json!(["3", "5"]));
    w.json(&TASKS.replace("2h", "10h"), 0);
    let mistakes = [
        ("event=start", "event=begin"),
        ("--id task", "--id job"),
        ("--time ts", "--time at"),
        ("--end event=done --end event=failed", "--end event=finished"),
    ];
    for (right, wrong) in mistakes {
        w.json(&TASKS.replace(right, wrong), 3);
    }
    w.write("tasks.jsonl", format!("{{\"task\":3,\"event\":\"do\n{}", tasks()));
    assert_eq!(ids(&w.json(TASKS, 1)), json!(["5"]));
}

#[test]
fn a_retry_in_the_second_of_its_failure_is_told_from_a_brief_task() {
    let (w, _) = World::fake();
    let times = [ago(9 * HOUR), ago(5 * HOUR)];
    let stories = [
        ("start0 failed1 start1", 1, 3),
        ("start0 failed1 start1 done1", 0, 0),
        ("start1 done1", 0, 3),
        ("other0 start1 done1", 0, 0),
        // The first beginning has been rotated away.
        ("other0 failed1 start1", 3, 0),
        ("start0 done0 start1 done1", 0, 0),
        // The first attempt left no end, which the lines show only if they are in order.
        ("start0 start1 done1", 0, 3),
        ("start0 failed1 done1 start1", 3, 0),
    ];
    for (story, forwards, backwards) in stories {
        let record = |word: &str| {
            let (task, event) = if word == "other0" { ("b", "done") } else { ("a", &word[..word.len() - 1]) };
            json!({"task": task, "event": event, "ts": times[usize::from(word.ends_with('1'))]})
        };
        w.write("tasks.jsonl", lines(story.split(' ').map(record)));
        w.json(TASKS, forwards);
        w.write("tasks.jsonl", lines(story.rsplit(' ').map(record)));
        w.json(TASKS, backwards);
    }
}

#[test]
fn an_end_that_every_beginning_meets_is_right_only_for_a_table() {
    let (w, _) = World::fake();
    let record = |task, event| json!({"task": task, "event": event, "status": "ok", "ts": ago(9 * HOUR)});
    let by_status = TASKS.replace("event=done --end event=failed", "status=ok");
    w.write("tasks.jsonl", lines([record(1, "start"), record(2, "start")]));
    w.fleet(&by_status).success().stdout(contains("also matches --end").and(contains("2 matched")));
    w.json(&TASKS.replace("event=start", "event~start").replace("event=done", "'event!=done'"), 3);
    w.write("tasks.jsonl", lines([record(1, "task_start"), record(2, "task_start"), record(1, "task_done")]));
    let by_pattern = TASKS.replace("event=start", "event~start").replace("event=done", "'event!=task_start'");
    assert_eq!(ids(&w.json(&by_pattern, 1)), json!(["2"]));
    w.write("tasks.jsonl", lines([record(1, "start"), record(2, "start"), record(1, "done")]));
    assert!(why(&w.json(&by_status, 3)).contains("true of every beginning"));
}

#[test]
fn a_local_time_needs_a_zone_that_exists() {
    let (w, _) = World::fake();
    w.write("tasks.jsonl", tasks().replace("Z\"", "\""));
    w.sh(&format!("TZ=Europe/Berlim fleet {TASKS}")).code(3).stdout(contains("TZ names no known zone"));
    w.sh(&format!("TZ=UTC TZDIR=/nowhere fleet {TASKS}")).code(1);
    w.write("tasks.jsonl", tasks());
    w.sh(&format!("TZ=Europe/Berlim fleet {TASKS}")).code(1);
}

#[test]
fn a_last_line_that_is_whole_and_unreadable_is_not_taken_for_half_written() {
    let w = story();
    let fine = lines(desires().split_off(4));
    w.write("desires.json", &fine);
    wants(&w, "", 0);
    let odd = format!(r#"{{"id":"read","hunger":90,"above_since":"{}","score":NaN}}"#, ago(25 * HOUR));
    for end in ["\n", ""] {
        w.write("desires.json", format!("{fine}{odd}{end}"));
        wants(&w, "", 3);
    }
}

#[test]
fn a_null_is_an_empty_queue_and_other_values_are_not_quoted() {
    let w = story();
    for (queue, flags) in [(r#"{"jobs":null}"#, "--items jobs"), ("null\n", "")] {
        w.write("desires.json", queue);
        assert_eq!(why(&wants(&w, flags, 3)), "it is empty");
        wants(&w, &format!("{flags} --allow-empty"), 0);
    }
    w.write("desires.json", r#"{"token":"HUNTER2"}"#);
    assert!(!wants(&w, "--items token", 3).to_string().contains("HUNTER2"));
}

#[test]
fn no_slip_in_an_end_makes_an_open_task_look_finished() {
    let (w, _) = World::fake();
    let ending = |end: &str| TASKS.replace("--end event=done --end event=failed", end);
    w.write("tasks.jsonl", tasks());
    for end in ["'stauts!=running'", "stauts=null --allow-empty", "event=done --end evnt=failed", "'event!=done'"] {
        w.json(&ending(&format!("--end {end}")), 3);
    }
    assert_eq!(
        ids(&w.json(&ending("--end event=done --end event=failed --end 'code>0' --allow-empty"), 1)),
        json!(["3", "5"])
    );

    // Only a record that has a status can end a task by it.
    let status = |task, status| json!({"task": task, "status": status, "ts": ago(HOUR)});
    w.write("tasks.jsonl", tasks() + &lines([status(1, "ok"), status(2, "ok"), status(3, "running")]));
    assert_eq!(ids(&w.json(&ending("--end 'status!=running'"), 1)), json!(["3", "5"]));
    assert!(why(&w.json(&ending("--end 'status!=Running'"), 1)).contains("only in case"));
}

#[test]
fn a_slip_in_due_is_never_a_bare_clear() {
    let w = story();
    let due = |condition: &str| format!("{} --log mind.jsonl", DESIRES.replace("hunger>=70", condition));
    w.fleet(&due("hunger=>70")).code(2).stderr(contains("'hunger>=70'"));
    w.fleet(&due("hunger=<70")).code(2).stderr(contains("'hunger<=70'"));
    w.json(&due("hungr!=0"), 3);
    assert_eq!(w.json(&due("id=Write"), 3)["blind"][0]["fix"], "try --due id=write");
    w.fleet(&due("id=wirte")).success().stdout(contains("no item matches --due id=wirte; there are: id=write|"));
}

#[test]
fn secrets_in_a_log_are_masked_in_its_description() {
    let (w, _) = World::fake();
    w.write(
        "tasks.jsonl",
        lines([json!({"kind": "start", "api_key": "HUNTER2"}), json!({"kind": "x", "api_key": "HUNTER2b"})]),
    );
    w.fleet(TASKS).code(3).stdout(contains("kind=start").and(contains("HUNTER2").not()));
}

#[test]
fn a_secret_is_masked_whole_however_it_comes_to_be_quoted() {
    let (w, _) = World::fake();
    let record = json!({
        "ts": ago(9 * HOUR), "task": "a", "event": "start", "password": "two \"words\" HUNTER2",
        "headers": {"Authorization": "Bearer HUNTER2"}, "url": format!("https://u:{}@h/", "HUNTER2".repeat(20)),
    });
    w.write("tasks.jsonl", lines([record]));
    let mistakes = [
        ("--time ts", "--time when"),
        ("--time ts", "--time password"),
        ("--time ts", "--time url"),
        ("--id task", "--id 'url~z(.)'"),
        ("--id task", "--id 'password~z(.)'"),
        ("event=start", "password=two"),
    ];
    for (right, wrong) in mistakes {
        let line = TASKS.replace(right, wrong);
        assert!(!w.json(&line, 3).to_string().contains("HUNTER2"), "{wrong}");
        w.fleet(&format!("{line} --reveal")).code(3).stdout(contains("HUNTER2"));
    }
}

#[test]
fn a_secret_in_an_id_is_neither_shown_nor_stored() {
    let (w, _) = World::fake();
    let id = |n: u8| format!("https://u:HUNTER{n}@h/x?token=HUNTER{n}");
    let event = |n, event, hours: i64| json!({"task": id(n), "event": event, "ts": ago(hours * HOUR)});
    w.write("tasks.jsonl", lines([event(1, "start", 9), event(2, "start", 9)]));
    w.fleet(&format!("{TASKS} --reveal")).code(1).stdout(contains(id(1)));
    w.fleet(&format!("{TASKS} --why")).code(1).stdout(contains("@h/x").and(contains("HUNTER").not()));
    w.write("tasks.jsonl", lines([event(1, "start", 9), event(2, "start", 9), event(1, "done", 1)]));
    assert_eq!(ids(&w.json(TASKS, 1)), json!(["https://u:***@h/x?token=***"]));
    assert_eq!(["is unfinished", "no longer"].map(|said| w.journal().matches(said).count()), [2, 1]);

    let report = w.json("stalled wants tasks.jsonl --id task --log tasks.jsonl --time ts --window 2h --why", 0);
    assert!(!report.to_string().contains("HUNTER"));
    w.sh("ls .local/state/fleet/notes/due/* && ! grep -r HUNTER .local").success();
}

#[test]
fn reads_what_sqlite_and_dpkg_really_write() {
    let (w, _) = World::fake();
    if !w.has("sqlite3 dpkg dpkg-deb") {
        return;
    }
    let schema = "create table queue(id, state, queued_at); create table attempts(job, at); \
        insert into queue values (1, 'ready', datetime('now', '-1 day')), (2, 'ready', datetime('now', '-1 day')), (3, 'done', null); \
        insert into attempts values (3, datetime('now', '-2 days')), (2, datetime('now', '-1 hour'))";
    let recipe = "TZ=UTC fleet stalled wants <(sqlite3 -json app.db 'select * from queue') --due state=ready --since queued_at \
        --log <(sqlite3 -json app.db 'select * from attempts') --time at --log-id job --window 6h";
    w.sh(&format!("sqlite3 app.db \"{schema}\" && {recipe}"))
        .code(1)
        .stdout(starts_with("STALLED: 1 is unattempted\n"));

    for name in ["whole", "half"] {
        w.write(
            &format!("{name}/DEBIAN/control"),
            format!("Package: {name}\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: none\n"),
        );
    }
    let dpkg = "dpkg --root=$PWD/root --log=$PWD/dpkg.log --force-not-root --force-bad-path";
    let build = "chmod 755 */DEBIAN; dpkg-deb -b whole; dpkg-deb -b half; mkdir -p root/var/lib/dpkg";
    w.sh(&format!("{build}; {dpkg} -i whole.deb && {dpkg} --unpack half.deb")).success();
    let recipe = r"stalled tasks dpkg.log --pattern '^(?<time>\S+ \S+) status (?<state>\S+) (?<id>\S+)' --time time --begin state=half-installed --end state=installed --window 2s";
    assert_eq!(ids(&w.eventually(recipe, 1)), json!(["half:all"]));
}
