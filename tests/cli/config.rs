use crate::support::*;

const CONFIG: &str = ".config/fleet/fleet.toml";

#[test]
fn a_configured_job_runs_by_name_and_flags_take_precedence() {
    isolated(|w| {
        w.write("work/here", "");
        let job = "[job.true]\ncommand = ['sh', '-c', 'echo $A $(ls); sleep $0', '1']\ncwd = '~/work'\nenv = ['A=b c']\nmax-time = '0.3s'\nmax-procs = 9\n";
        w.write(CONFIG, format!("\u{feff}{}", job.replace('\n', "\r\n")));
        w.fleet("run true").code(124).stdout("b c here\n");
        w.fleet("run --max-time unlimited true").success().stdout("b c here\n");
        assert_eq!(w.json("budget true", 0)["runs"][0]["ceilings"]["processes"], 9);
        w.fleet("run -- true").success().stdout("");
    });
}

#[test]
fn mistakes_point_at_their_line() {
    let (w, _) = World::fake();
    let mistakes = [
        ("[job.a]\ncommand = ['x']\nmax-tiem = '1h'", ":3: unknown key `max-tiem`; did you mean `max-time`?"),
        ("[job.a]\ncommand = ['x']\n\nmax-time = 0", ":4: `max-time`: zero is never a limit"),
        ("[job.a]\ncommand = 'x y'", ":2: `command` is a list"),
        ("\n[job.a]\nevery = '1h'", ":2: `a` needs `command`"),
        ("[job.a]\ncommand = ['x']\nleftovers = 'keep'", ":3: `leftovers`: it is one of wait, stop, fail"),
        ("[job.a]\ncommand = ['x']\ndetach = 'yes'", ":3: `detach` is true or false"),
        ("[jobs.a]\ncommand = ['x']", ":1: unknown key `jobs`; did you mean `job`?"),
        ("[job]\ncommand = ['x']", ":2: write each job as a section"),
        ("[job.a]\ncommand = ['x'\nbeat = '1m'", ":3: "),
        ("[watch.w]\npath = 'x'", ":1: watch `w` needs a `kind`"),
        (
            "[watch.w]\nkind = 'tasks'\npath = 'x'\ntime = 't'\nend = 'a=b'\nwindow = '1h'\nbegin = 'start'",
            ":7: `begin`: a condition is",
        ),
    ];
    for (config, said) in mistakes {
        w.write(CONFIG, config);
        w.fleet("stalled").code(2).stderr(contains(format!("fleet.toml{said}")));
    }
    w.write(CONFIG, mistakes[0].0);
    w.fleet("run a").code(2).stderr(contains(mistakes[0].1));
    w.json("stalled --config nowhere.toml", 2);
}

#[test]
fn a_broken_config_prevents_neither_pause_nor_stop() {
    isolated(|w| {
        w.job("night", "python3 worker.py a");
        let worker = w.worker("a");
        w.write(CONFIG, "not toml");
        w.command("fleet pause").output().unwrap();
        assert!(w.are_still("a"));
        w.json("stop night", 0);
        assert!(!is_alive(worker));
    });
}

#[test]
fn one_broken_watch_hides_no_other_finding() {
    let (w, _) = World::fake();
    let watch =
        |name: &str, more: &str| format!("[watch.{name}]\nkind = 'file'\npath = '{name}.csv'\nwindow = '1h'\n{more}\n");
    w.write(
        "etc/fleet.toml",
        [watch("missing", ""), watch("misspelt", "windo = 1"), watch("old", ""), watch("new", "")].concat(),
    );
    w.sh("cd etc; touch new.csv; touch -d yesterday old.csv").success();
    let report = w.json("stalled --config etc/fleet.toml", 1);
    assert_eq!((column(&report["findings"], "watch"), report["blind"].as_array().unwrap().len()), (json!(["old"]), 2));
    w.sh("FLEET_CONFIG=etc/fleet.toml fleet stalled --watch new").success();
    w.json("stalled --config etc/fleet.toml --watch missing", 3);
    w.json("stalled --config etc/fleet.toml --watch typo", 2);
}

#[test]
fn a_scheduled_job_that_has_not_even_tried_is_overdue() {
    isolated(|w| {
        w.write(CONFIG, "[job.backup]\ncommand = ['true']\nevery = '24h'\nlate = '1h'\n[job.broken]\ncommand = ['nope']\nevery = '24h'");
        w.sh(&format!("touch -d '2 days ago' {CONFIG}")).success();
        let report = w.json("stalled", 1);
        assert_eq!(
            (column(&report["findings"], "id"), &report["findings"][0]["kind"]),
            (json!(["backup", "broken"]), &json!("overdue"))
        );
        w.sh(&format!("touch {CONFIG}")).success();
        w.json("stalled", 1);

        w.fleet("run backup").success();
        w.fleet("run broken").code(127);
        w.json("stalled", 0);
        assert!(w.journal().contains("stalled backup: backup is no longer overdue"));
    });
}

#[test]
fn a_member_finds_its_jobs_config_and_nobody_reads_the_working_directory() {
    isolated(|w| {
        w.write("fleet.toml", "[job.inner]\ncommand = ['/bin/echo', 'found']");
        w.fleet("run inner").code(127);
        w.sh("fleet --config fleet.toml run -- env -i $(command -v fleet) run inner").success().stdout("found\n");
    });
}

#[test]
fn a_config_that_others_control_is_refused() {
    as_root(|w| {
        w.write(CONFIG, "[job.a]\ncommand = ['touch', 'started']");
        w.sh(&format!("chmod o+w {CONFIG}; fleet run a")).code(2).stderr(contains("chmod o-w"));
        w.sh(&format!("chmod o-w {CONFIG}; chown 65534 {CONFIG}; fleet run a"))
            .code(2)
            .stderr(contains("sudo -u nobody fleet --config"));
        assert!(!w.home.join("started").exists());
    });
}

#[test]
fn a_commands_program_is_found_like_any_other_path() {
    isolated(|w| {
        let jobs =
            "[job.a]\ncommand = ['~/x.sh']\n[job.b]\ncommand = ['./x.sh']\n[job.c]\ncommand = ['./x.sh']\ncwd = '~'";
        w.write(".config/fleet/fleet.toml", jobs);
        w.write("x.sh", "#!/bin/sh\necho home");
        w.write(".config/fleet/x.sh", "#!/bin/sh\necho beside");
        w.sh("cd /; fleet run a; fleet run b; fleet run c").stdout("home\nbeside\nhome\n");
    });
}

#[test]
fn a_job_whose_directory_has_gone_has_failed_to_start() {
    isolated(|w| {
        w.write(".config/fleet/fleet.toml", "[job.backup]\ncommand = ['true']\ncwd = '~/disk'");
        w.fleet("run backup").code(2);
        w.fleet("status").code(1).stdout(contains("did not start"));
        w.fleet("log --failed").stdout(contains("there is no directory"));
    });
}
