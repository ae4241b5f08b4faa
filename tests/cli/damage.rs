//! Damaged state, and state from earlier releases.

use std::fs;
use std::path::{Path, PathBuf};

use crate::faults::scene::{QUESTIONS, exit_code, files_under, trouble};
use crate::support::*;

type Damage = fn(&[u8]) -> Vec<u8>;

const DAMAGES: [(&str, Damage); 5] = [
    ("emptied", |_| Vec::new()),
    ("cut", |whole| whole[..whole.trim_ascii_end().len() - 5].to_vec()),
    ("zeroed", |whole| vec![0; whole.len()]),
    ("garbled", |whole| whole.iter().map(|&byte| if byte == b'\n' { byte } else { byte ^ 0xa5 }).collect()),
    ("changed in one letter", |whole| {
        let mut bytes = whole.to_vec();
        bytes[r#"{"format":1,""#.len()] ^= 0x20;
        bytes
    }),
];

const WANTS: &str = "stalled wants queue.json --due 'hunger>70' --log tries.jsonl --time t --log-id id --window 1h";

/// What becomes of a file when it is damaged.
#[derive(Clone, Copy)]
enum Fate {
    /// This command names it, and a repair.
    Reported(&'static str),
    /// This command goes on without it, and still exits so.
    Survived(&'static str, i32),
    /// Fleet reads nothing in it.
    Unread,
}

/// By the start of its path, or else by its name.
const FATES: [(&str, Fate); 27] = [
    ("pause", Fate::Survived("gate --job held", 1)),
    ("fuses/", Fate::Reported("status")),
    ("holds/", Fate::Reported("status")),
    ("runs/%2E.%2Fdone", Fate::Reported("budget ../done")),
    ("runs/", Fate::Survived("log", 0)),
    ("journal/", Fate::Reported("log")),
    ("pool.json", Fate::Reported("pool")),
    ("pools/helpers/slots/", Fate::Survived("pool set helpers 2", 0)),
    ("job.json", Fate::Reported("doctor")),
    ("events.jsonl", Fate::Reported("doctor")),
    ("beat.json", Fate::Survived("stalled", 1)),
    ("books.json", Fate::Reported("budget night")),
    ("spend.jsonl", Fate::Reported("budget night")),
    ("notes/checks/", Fate::Reported("status")),
    ("notes/clock/", Fate::Survived("stalled file old --window 1h", 1)),
    ("notes/drills/", Fate::Reported("status")),
    ("notes/due/", Fate::Reported(WANTS)),
    ("notes/expected/", Fate::Reported("status")),
    ("notes/failed-start/", Fate::Reported("status")),
    ("notes/findings/", Fate::Survived("stalled file old --window 1h", 1)),
    ("notes/frozen/", Fate::Survived("resume", 0)),
    ("notes/idle/", Fate::Reported("resume --if-idle 1h")),
    ("notes/logs/", Fate::Reported("budget --logs --max-cost 100")),
    ("notes/pauses/", Fate::Reported("stalled file old --window 1h")),
    ("notes/", Fate::Survived("status --changes", 1)),
    ("output/", Fate::Unread),
    ("gemini", Fate::Unread),
];

/// A state directory as `fixtures/record-state.sh` leaves it, seen at the path where it was made.
struct Recording {
    world: World,
    state: PathBuf,
}

impl Recording {
    fn released(version: &str) -> Option<Self> {
        let (world, _) = World::fake();
        if !world.shell("unshare -Urm --pid --fork --mount-proc true").status().unwrap().success() {
            skip("this user may not make namespaces");
            return None;
        }
        let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
        let mut copy = world.shell(r#"cp -r "$0"/fixtures "$0"/workloads . && mkdir bin && cp "$(which fleet)" bin"#);
        assert!(copy.arg(tests).status().unwrap().success());
        world.write(".config/fleet/fleet.toml", include_str!("../fixtures/fleet.toml"));
        world.write("queue.json", r#"{"id": "walk", "hunger": 90}"#);
        world.write("tries.jsonl", r#"{"t": "2020-01-01T00:00:00Z", "id": "walk"}"#.to_owned() + "\n");
        world.sh("touch -d 2020-01-01 old").success();
        Some(Self { state: world.home.join("fixtures/state").join(version), world })
    }

    fn of_this_build() -> Option<Self> {
        let recording = Self::released("next")?;
        recording.world.sh("unshare -Ur fixtures/record-state.sh bin/fleet fixtures/state/next").success();
        Some(recording)
    }

    /// The files that hold anything, from the state directory.
    fn files(&self) -> Vec<String> {
        let files = files_under(self.state.clone()).into_iter().filter(|path| path.metadata().unwrap().len() > 0);
        files.map(|path| path.strip_prefix(&self.state).unwrap().to_str().unwrap().to_owned()).collect()
    }

    /// Puts the state in place, with one file changed. A switch that is newer than its pause has been touched.
    fn restore(&self, change: Option<(&str, Damage)>) {
        let (from, to) = (self.state.display(), ".local/state/fleet");
        self.world.sh(&format!("umask 77; rm -rf .local; mkdir -p .local/state; cp -r '{from}' {to}")).success();
        if let Some((file, damage)) = change {
            fs::write(self.world.state(file), damage(&fs::read(self.state.join(file)).unwrap())).unwrap();
        }
        for path in files_under(self.world.state("")) {
            fs::File::open(path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        }
    }

    fn run(&self, script: &str) -> std::process::Output {
        let inside = "mount --bind . /mnt && cd /mnt && env -i HOME=/mnt PATH=/mnt/bin:/usr/bin:/bin LANG=C.UTF-8 \
            FLEET_SYSLOG=/mnt/syslog sh -c \"$0\"";
        let mut command = self.world.command("unshare -Urm --pid --fork --mount-proc sh -c");
        command.args([inside, script]).output().unwrap()
    }

    fn ask(&self, arguments: &str) -> (i32, Value) {
        let output = self.run(&format!("fleet --json {arguments}"));
        (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap())
    }

    /// The report, in which nothing may be unreadable.
    #[track_caller]
    fn read(&self, arguments: &str) -> Value {
        let (_, report) = self.ask(arguments);
        assert!(repairs(&report, "/mnt/.local").is_empty(), "{arguments}: {report}");
        report
    }
}

/// The fixes that a report gives for trouble with `file`.
#[track_caller]
fn repairs(report: &Value, file: &str) -> Vec<String> {
    let checks = report["checks"].as_array().into_iter().flatten().filter(|check| check["ok"] != true);
    let troubles = report["blind"].as_array().unwrap().iter().chain(checks);
    let about_it = troubles.filter(|trouble| trouble.to_string().contains(file));
    about_it.map(|it| it["fix"].as_str().unwrap_or_else(|| panic!("no fix in {it}")).replace("SIZE", "2")).collect()
}

#[test]
fn state_from_the_first_release_opens_whole() {
    let Some(old) = Recording::released("0.1.0") else { return };
    old.restore(None);
    let pause = &old.read("gate")["pause"];
    assert_eq!((&pause["reason"], &pause["until_idle_from"]), (&json!("overnight"), &pause["since"]));

    let night = &old.read("budget night")["runs"][0];
    assert_eq!(
        [&night["cost_usd"], &night["tokens"]["total"], &night["helpers"]],
        [&json!(3.1), &json!(300_007), &json!(2)]
    );
    assert_eq!((&night["state"], &night["ceilings"]["cost_usd"]), (&json!("lost"), &json!(9.0)));
    // The agents' logs are gone, so these are from the state alone.
    for line in ["budget ../done", "budget --logs"] {
        assert_eq!(old.read(line)["runs"][0]["cost_usd"], 0.925, "{line}");
    }
    assert_eq!(old.read("pool")["pools"][0]["size"], 2);
    assert_eq!(old.read("doctor")["checks"][3]["detail"], "3 on record");
    assert_eq!(old.run("fleet log --output night").stdout, b"began\n");

    let journal = old.files().into_iter().filter(|file| file.starts_with("journal/"));
    let lines: usize = journal.map(|file| fs::read_to_string(old.state.join(file)).unwrap().lines().count()).sum();
    let entries = old.read("log")["entries"].as_array().unwrap().clone();
    assert_eq!(entries.len(), lines);
    assert!(entries.iter().any(|entry| entry["decision"]["rejected"] == json!(["migrate now"])));

    let status = old.read("status");
    for found in ["root stopped it", "its fuse is blown", "did not start", "lost"] {
        assert!(status["findings"].to_string().contains(found), "{found}: {status}");
    }
    assert!(status["last_passed_drill"].is_string() && status["last_check"].is_string());
    for line in [WANTS, "resume --if-idle 1h", "mem night --limit 1K --for 1h", "stalled file old --window 1h"] {
        old.read(line);
    }
    assert_eq!(old.read("resume")["still_paused"], json!(["held"]));
    assert_eq!(old.run("fleet run --name night --pool helpers -- true").status.code(), Some(0));
}

#[test]
fn each_damaged_file_is_reported_with_a_repair_that_works_or_else_is_not_missed() {
    let Some(recording) = Recording::of_this_build() else { return };
    let (mut cases, mut faults) = (0, Vec::new());
    for file in recording.files() {
        let is_its = |(key, _): &&(&str, Fate)| file.starts_with(key) || file.ends_with(&format!("/{key}"));
        let fate = FATES.iter().find(is_its).unwrap_or_else(|| panic!("{file} is of a new kind")).1;
        // One that died while it waited for a slot never was a job, and is cleared away.
        if matches!(fate, Fate::Unread) || file.starts_with("jobs/waiter@") {
            continue;
        }
        for (how, damage) in DAMAGES {
            recording.restore(Some((&file, damage)));
            let mut check = |holds: bool, what: &str, report: &Value| {
                faults.extend(
                    (!holds).then(|| format!("{file}, {how}, {what}: {} {}", report["summary"], report["blind"])),
                );
            };
            cases += 1;
            match fate {
                Fate::Reported(question) => {
                    let (code, report) = recording.ask(question);
                    let fixes = repairs(&report, &file);
                    check(code != 0 && !fixes.is_empty(), "is not reported", &report);
                    recording.run(&fixes.join("\n"));
                    let (_, report) = recording.ask(question);
                    check(repairs(&report, &file).is_empty(), "is not repaired", &report);
                }
                Fate::Survived(question, expected) => {
                    let (code, report) = recording.ask(question);
                    check(code == expected, "changes the answer", &report);
                }
                Fate::Unread => {}
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    measured(&format!("{cases} damaged files"));
}

#[test]
fn no_damaged_file_draws_a_lie_or_keeps_a_job_from_being_paused_and_stopped() {
    isolated(|w| {
        trouble(w);
        w.json("status", 1);
        let files = files_under(w.state(""));
        for (round, path) in files.iter().enumerate() {
            let Some(whole) = fs::read(path).ok().filter(|whole| whole.starts_with(b"{")) else { continue };
            for (how, damage) in DAMAGES.into_iter().cycle().skip(round).take(2) {
                fs::write(path, damage(&whole)).unwrap();
                for (line, lie) in QUESTIONS {
                    assert_ne!(exit_code(w, &format!("fleet {line}")), lie, "{line}, with {} {how}", path.display());
                }
                fs::write(path, &whole).unwrap();
            }
        }
        files.iter().for_each(|path| fs::write(path, "\0\0\0\n").unwrap());
        w.fleet("pause");
        assert!(w.are_still("a"));
        let worker = w.worker("a");
        w.fleet("stop night");
        assert!(!is_alive(worker));
    });
}

/// The repair that `question` names for `file`, if it names one.
fn repair(w: &World, question: &str, file: &str) -> Option<String> {
    let output = w.command(&format!("fleet --json {question}")).output().unwrap();
    repairs(&serde_json::from_slice(&output.stdout).unwrap(), file).pop()
}

#[test]
fn the_repair_for_each_file_of_a_running_job_works() {
    everywhere(|w| {
        let script = "fleet beat; fleet spend --cost 1; claude pidfile reply say=up until=never";
        for (file, question) in [
            ("job.json", "status"),
            ("events.jsonl", "status"),
            ("beat.json", "stalled"),
            ("spend.jsonl", "budget night"),
            ("books.json", "budget night"),
        ] {
            w.job("night --beat 1h --max-cost 9", script);
            let (agent, path) = (w.await_file("up").trim().parse().unwrap(), w.job_dir("night").join(file));
            w.eventually("budget night", 0);
            // The supervisor may write the file again, and that is a repair too.
            until(&format!("the repair for {file} has run"), || {
                fs::write(&path, "\0\0\n").unwrap();
                repair(w, question, file).map(|fix| w.sh(&fix).success()).is_some()
            });
            w.json("status", 0);
            w.json("stop night --allow-empty", 0);
            assert!(!is_alive(agent), "{file}");
            w.json("budget night --allow-empty --max-cost unlimited", 0);
            fs::remove_file(w.home.join("up")).unwrap();
        }
    });
}

#[test]
fn a_file_cut_at_the_end_of_a_line_does_not_read_as_unspent() {
    isolated(|w| {
        for file in ["spend.jsonl", "events.jsonl"] {
            let script = "fleet spend --cost 1; fleet spend --cost 5; fleet run true; echo >up; sleep 200";
            w.job("night --max-cost 3 --max-helpers 1 --on-limit report", script);
            w.await_file("up");
            until("the supervisor has read it all", || {
                w.journal().matches("OVER").count() > usize::from(file != "spend.jsonl")
            });
            w.json("budget night", 1);
            let path = w.job_dir("night").join(file);
            fs::write(&path, w.read(&path).split_inclusive('\n').next().unwrap()).unwrap();
            let report = w.eventually("budget night --max-cost 9", 3);
            assert!(report["blind"].to_string().contains("cut short"), "{report}");
            w.sh(&repair(w, "budget night", file).unwrap()).success();
            fs::remove_file(w.home.join("up")).unwrap();
        }
    });
}

#[test]
fn a_lost_job_keeps_its_slot_through_damage_and_repair() {
    everywhere(|w| {
        w.json("pool set p 1", 0);
        let supervisor = w.job("night --pool p", "exec python3 worker.py a");
        w.worker("a");
        w.kill_supervisor(supervisor);
        let slot = w.state("pools/p/slots/0");
        for (how, damage) in DAMAGES {
            fs::write(&slot, damage(&fs::read(&slot).unwrap())).unwrap();
            assert_eq!(exit_code(w, "fleet run --pool p --wait none true"), 125, "{how}");
            w.sh(&repairs(&w.json("pool", 3), "slots/0")[0].replace('2', "1")).success();
            assert_eq!(exit_code(w, "fleet run --pool p --wait none true"), 75, "{how}");
        }
    });
}

#[test]
fn a_stray_file_among_the_jobs_keeps_none_from_being_paused_and_stopped() {
    isolated(|w| {
        w.job("night", "exec python3 worker.py a");
        let worker = w.worker("a");
        w.write(".local/state/fleet/jobs/notes.txt", "");
        assert!(w.json("doctor", 1)["notes"].to_string().contains("notes.txt"));
        w.json("pause", 0);
        w.json("stop night", 0);
        assert!(!is_alive(worker));
    });
}
