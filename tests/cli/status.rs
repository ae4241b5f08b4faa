//! `status` and `doctor`.

use crate::support::*;

const CONFIG: &str = ".config/fleet/fleet.toml";

fn kinds(w: &World) -> serde_json::Value {
    column(&w.json("status", 1)["findings"], "kind")
}

#[test]
fn an_empty_or_paused_fleet_is_said_and_is_healthy_until_the_pause_is_forgotten() {
    everywhere(|w| {
        w.fleet("status").success().stdout(starts_with("HEALTHY: no job\n").and(contains("drill: none")));
        w.job("night", "sleep 100");
        w.write(".local/state/fleet/pause", "");
        w.eventually("status", 0);
        until("the job is paused", || w.json("status", 0)["jobs"][0]["state"] == "paused");
        w.fleet("status").stdout(starts_with("HEALTHY: 1 job, PAUSED\n"));
        w.sh("touch -d '2 days ago' .local/state/fleet/pause").success();
        assert_eq!(kinds(w), json!(["long-pause"]));
    });
}

#[test]
fn every_kind_of_trouble_is_found_and_the_worst_comes_first() {
    isolated(|w| {
        w.job("fat --max-mem 1K --max-procs 1 --on-limit report", "sleep 100 & sleep 100");
        w.job("quiet --beat 50ms", "sleep 100");
        let jobs = "[job.web]\ncommand = ['false']\nkeep-alive = true\nmax-starts = '1/1h'\n[job.backup]\ncommand = ['false']\n";
        w.write(CONFIG, jobs);
        w.sh("fleet ensure; fleet run backup").code(1);
        w.write(CONFIG, format!("pause-file = '~/gone/STOP'\n{jobs}"));
        w.json("drill", 1);
        w.json("gate", 0);
        until("all are found", || kinds(w) == json!(["drill", "over", "memory", "down", "fuse", "silent", "failed"]));
    });
}

#[test]
fn a_job_that_does_not_follow_the_pause_file_is_the_worst_news() {
    isolated(|w| {
        w.job("older", "sleep 100");
        w.write(CONFIG, "pause-file = '~/STOP'");
        w.sh("touch -d '1 minute ago' STOP").success();
        assert_eq!(kinds(w), json!(["not-paused"]));
    });
}

#[test]
fn what_cannot_be_read_is_never_healthy() {
    isolated(|w| {
        w.json("status --dir no/such", 3);
        for (file, text) in [
            (CONFIG, "[job.x]\ncomand = ['x']"),
            (".local/state/fleet/fuses/x", "{"),
            (".local/state/fleet/notes/drills/last", ""),
        ] {
            w.write(file, text);
            w.fleet("status").code(3).stdout(starts_with("COULD NOT TELL"));
            std::fs::remove_file(w.home.join(file)).unwrap();
        }
        w.job("night", "sleep 100");
        w.sh("mkdir other; HOME=$PWD/other fleet status").code(3).stdout(contains("another directory"));
    });
}

#[test]
fn cron_is_mailed_once_for_each_change_and_a_dead_checker_is_not_a_quiet_night() {
    isolated(|w| {
        w.fleet("status --changes").success().stdout(is_empty());
        w.write(CONFIG, "[job.web]\ncommand = ['sleep', '77']\nkeep-alive = true");
        w.fleet("status --changes").code(1).stdout(contains("web: down"));
        w.fleet("status --changes").code(1).stdout(is_empty());
        w.json("ensure", 0);
        w.fleet("status --changes --every 200ms").success().stdout(starts_with("HEALTHY"));

        let status = w.eventually("status", 1);
        assert_eq!(column(&status["findings"], "kind"), json!(["unchecked"]));
        assert!(status["last_check"].is_string());
        w.json("status --every unlimited", 0);
        w.json("status", 0);
    });
}

#[test]
fn it_fits_forty_columns_and_watching_ends_with_its_reader() {
    isolated(|w| {
        w.job("night-shift", "sleep 100");
        w.json("drill", 0);
        let text = String::from_utf8(w.fleet("status").success().get_output().stdout.clone()).unwrap();
        assert!(text.lines().all(|line| line.chars().count() <= 44), "{text}");
        w.sh("fleet status --watch 10ms | grep -c -m 3 ^HEALTHY").success().stdout("3\n");
    });
}

#[test]
fn doctor_names_each_trouble_with_its_fix() {
    everywhere(|w| {
        w.fleet("doctor").success().stdout(contains(w.ownership()).and(contains(".local/state/fleet/pause")));
        assert!(w.job_cgroups().is_empty());
        let failing = |line: &str| {
            let report: serde_json::Value = serde_json::from_slice(&w.sh(line).code(1).get_output().stdout).unwrap();
            let failed: Vec<_> = report["checks"].as_array().unwrap().iter().filter(|it| it["ok"] != true).collect();
            assert!(failed.iter().all(|it| it["fix"].is_string()), "{report}");
            column(&json!(failed), "check")
        };
        assert_eq!(
            failing("unshare -Urm sh -c 'mount --bind -o ro .local .local; fleet doctor --json'"),
            json!(["switch"])
        );
        w.write("xdg/fleet/pause", "");
        assert_eq!(failing("XDG_STATE_HOME=$PWD/xdg fleet doctor --json"), json!(["twins"]));
        w.json("note x", 0);
        assert_eq!(failing("FLEET_DIR=$PWD/new fleet doctor --json"), json!(["twins"]));
        w.write(CONFIG, "[watch.w]\nkind = 'file'");
        assert_eq!(failing("fleet doctor --json"), json!(["config"]));
    });
}

#[test]
fn doctor_says_what_proc_hides() {
    as_root(|w| {
        w.sh("mount -t proc -o hidepid=2 proc /proc; fleet doctor").code(1).stdout(contains("hidepid"));
    });
}

#[test]
fn the_morning_report_has_each_run_and_each_decision() {
    isolated(|w| {
        w.sh("fleet run --name good -- fleet note 'chose A' --why TOKEN=HUNTER2 --rejected B; fleet run --name bad false").code(1);
        w.sh("fleet pause; for i in 1 2 3; do fleet run true; done; fleet resume").success();
        w.job("still", "sleep 100");
        let summary = w.json("log --summary", 0);
        assert_eq!(column(&summary["runs"], "outcome"), json!(["exited 1", "exited 0", "running"]));
        assert_eq!(column(&summary["events"], "action"), json!(["note", "pause", "run", "resume"]));
        assert_eq!(column(&summary["events"], "times"), json!([1, 1, 3, 1]));
        assert_eq!(
            summary["events"][0]["decision"],
            json!({"chose": "chose A", "why": "TOKEN=***", "rejected": ["B"]})
        );
        assert_eq!(summary["events"][0]["job"], "good");
        w.fleet("log --summary").stdout(starts_with("LISTED: 3 runs, 1 FAILED, 1 under way, "));
        w.sh("unshare -Urm sh -c 'mount --bind -o ro .local .local; fleet note x'").code(1);
    });
}

#[test]
fn the_morning_report_says_what_each_total_lacks() {
    isolated(|w| {
        w.fleet("run --name early -- fleet spend --tokens 5").success();
        w.job("late --max-cost 1", "claude say=up until=never");
        w.await_file("up");
        let gaps = |flags: &str| w.json(&format!("log --summary {flags}"), 0)["blind"].to_string();
        assert!(gaps("").contains("without their cost") && gaps("").contains("no log of its own"), "{}", gaps(""));
        assert!(!gaps("--job early").contains("late"));
    });
}

#[test]
fn following_shows_each_entry_once_across_a_change_of_day() {
    isolated(|w| {
        w.sh("fleet note one; cd .local/state/fleet/journal; mv *.jsonl 2020-01-01.jsonl").success();
        let mut follower = w.shell("fleet log --follow | grep --line-buffered -m 3 note > seen").spawn().unwrap();
        w.await_file("seen");
        w.sh("fleet note two; fleet note three").success();
        follower.wait().unwrap();
        let seen = w.read("seen");
        assert_eq!(
            seen.lines().filter_map(|line| line.rsplit(' ').next()).collect::<Vec<_>>(),
            ["one", "two", "three"]
        );
    });
}

#[test]
fn a_failing_probe_is_a_finding_until_it_passes() {
    isolated(|w| {
        w.write(
            CONFIG,
            "[job.web]\ncommand = ['sleep', '77']\nkeep-alive = true\nready = 'test -e up'\nready-timeout = '100ms'",
        );
        w.json("ensure", 1);
        assert_eq!(kinds(w), json!(["not-ready"]));
        w.sh("touch up; fleet ensure && fleet status").success();
    });
}

#[test]
fn the_troubles_of_jobs_outside_the_config_are_said() {
    isolated(|w| {
        w.fleet("run --name night -- sh -c 'exit 9'").code(9);
        w.json("ensure --name api --ready false --ready-timeout 1s -- sleep 100", 1);
        w.fleet("status").success().stdout(contains("FAILED: night (exited 9").and(contains("when last probed: api")));
        w.fleet("run --name night true").success();
        w.fleet("status").stdout(contains("FAILED").not());
    });
}
