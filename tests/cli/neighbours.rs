//! Fleet with systemd, cron, Prometheus and Nagios, and the recipes as the manual gives them.

use crate::manual::example;
use crate::support::*;

const RECIPES: &str = include_str!("../../docs/recipes.md");
const KEEPING_ALIVE: &str = include_str!("../../docs/keeping-alive.md");
const HOSTILE: &str = "a \"b\" 'c' 100%h $HOME \\ | x=y\nz";

#[test]
fn units_pass_systemds_own_check_and_paths_stay_text() {
    isolated(|w| {
        if !w.has("systemd-analyze") {
            return;
        }
        let dir = shlex::try_quote(HOSTILE).unwrap();
        for (flag, manager) in [("", "--user"), ("--system", "--system")] {
            assert_eq!(w.json(&format!("--dir {dir} units {flag} --out out"), 0)["files"].as_array().unwrap().len(), 8);
            let verify = format!("XDG_RUNTIME_DIR=$PWD systemd-analyze {manager} verify --recursive-errors=no out/*");
            w.sh(&verify).success().stderr(contains("fleet-").not());
            // At this level it prints each unit as it has understood it.
            let understood = r#"/a \"b\" 'c' 100%h \$HOME \\ | x=y\nz" pause --reason "through fleet-pause.service""#;
            w.sh(&format!("SYSTEMD_LOG_LEVEL=debug {verify} 2>&1")).stdout(contains(understood));
            let ensure = w.read("out/fleet-ensure.service");
            assert!(
                ensure.contains("KillMode=process")
                    && !["Protect", "Restrict", "SystemCall"].iter().any(|it| ensure.contains(it))
            );
        }
        w.write("out/fleet-idle.timer", "mine");
        w.json("units --out out", 1);
        assert_eq!(w.read("out/fleet-idle.timer"), "mine");
    });
}

const DIAGNOSTICS: [&str; 9] =
    ["status", "doctor", "gate", "ps --jobs", "mem", "budget", "stalled", "pool", "log --summary"];

fn hostile_fleet(w: &World) {
    let name = shlex::try_quote(HOSTILE.split('\n').next().unwrap()).unwrap();
    w.json("pool set p 5", 0);
    w.job(&format!("{name} --pool p"), "fleet spend --cost 1 --tokens 5; sleep 100");
    w.job(&name, "sleep 100");
    w.write("tasks.log", format!("{}\n", json!({"t": "2020-01-01T00:00:00Z", "e": "go", "id": HOSTILE})));
    let watch =
        "kind = 'tasks'\npath = '~/tasks.log'\ntime = 't'\nid = 'id'\nbegin = 'e=go'\nend = 'e=done'\nwindow = '1h'";
    w.write(".config/fleet/fleet.toml", format!("[watch.w]\n{watch}"));
}

#[test]
fn metrics_pass_promtool_and_carry_the_answer() {
    isolated(|w| {
        if !w.has("promtool") {
            return;
        }
        hostile_fleet(w);
        for command in DIAGNOSTICS.into_iter().chain(["status --dir /dev/null", "mem nothing"]) {
            let script = format!("fleet {command} --format prometheus > m && promtool check metrics < m");
            w.sh(&script).success();
            let metrics = w.read("m");
            let series: Vec<_> =
                metrics.lines().filter(|it| !it.starts_with('#')).map(|it| it.rsplit_once(' ').unwrap().0).collect();
            assert_eq!(series.iter().collect::<std::collections::HashSet<_>>().len(), series.len(), "{metrics}");
        }
        assert!(w.read("m").contains("fleet_answer{command=\"mem\",answer=\"unknown\"} 1"));
        w.fleet("status --format prometheus").stdout(contains(r#"id="w: a \"b\" 'c' 100%h $HOME \\ | x=y\nz"} 1"#));
        w.fleet("pause --format prometheus --dir /dev/null").code(1);
    });
}

#[test]
fn plugin_output_has_nagios_codes_and_one_bar() {
    isolated(|w| {
        hostile_fleet(w);
        let grammar = regex::Regex::new(r"^('[^'=]+'=(U|[0-9.]+[sB]?) ?)+$").unwrap();
        for command in DIAGNOSTICS {
            let output = w.command(&format!("fleet {command} --format nagios")).output().unwrap();
            let text = String::from_utf8(output.stdout).unwrap();
            let (line, data) = text.lines().next().unwrap().split_once(" | ").unwrap();
            let expected = if matches!(command, "status" | "stalled") { (" CRITICAL - ", 2) } else { (" OK - ", 0) };
            assert!(line.contains(expected.0) && output.status.code() == Some(expected.1), "{text}");
            assert_eq!(text.matches('|').count(), 1, "{text}");
            assert!(grammar.is_match(data), "{data}");
        }
        for line in ["mem nothing", "mem --limit 5", "--config missing stalled"] {
            w.fleet(&format!("{line} --format nagios")).code(3).stdout(contains(" UNKNOWN - "));
        }
    });
}

#[test]
fn the_alert_rules_fire_on_could_not_tell_and_on_silence() {
    let (w, _) = World::fake();
    if !w.has("promtool") {
        return;
    }
    w.write("rules.yml", example(RECIPES, "groups:"));
    w.sh(&format!("export FLEET_DIR=/dev/null; {}", example(RECIPES, "fleet.prom"))).success();
    let published = w.read("fleet.prom");
    let series = |line: &str| {
        let (series, value) = line.rsplit_once(' ').unwrap();
        json!({"series": series, "values": format!("{}x10", if series.contains("timestamp") { "0" } else { value })})
    };
    let fires = |at: &str, alert: &str, labels: Option<serde_json::Value>| json!({"eval_time": at, "alertname": alert, "exp_alerts": Vec::from_iter(labels.map(|it| json!({"exp_labels": it})))});
    let alerts = [
        fires("1m", "FleetCouldNotTell", Some(json!({"command": "status", "answer": "unknown"}))),
        fires("1m", "FleetUnhealthy", None),
        fires("1m", "FleetSilent", None),
        fires("1m", "FleetGone", None),
        fires("8m", "FleetSilent", Some(json!({"command": "status"}))),
        fires("30m", "FleetGone", Some(json!({"command": "status"}))),
    ];
    let input: Vec<_> = published.lines().filter(|line| !line.starts_with('#')).map(series).collect();
    let test = json!({"interval": "1m", "input_series": input, "alert_rule_test": alerts});
    w.write("test.yml", json!({"rule_files": ["rules.yml"], "tests": [test]}).to_string());
    w.sh("promtool test rules test.yml").success();
}

#[test]
fn the_shell_recipes_work() {
    isolated(|w| {
        if !w.has("jq") {
            return;
        }
        w.write("bin/make", "#!/bin/sh\nfleet spend --cost 2; sleep 100 > /dev/null 2>&1 &");
        w.sh(example(RECIPES, "make test")).code(1);
        w.sh(&format!("set -e\n{}", example(RECIPES, "| jq"))).success().stdout("true\n2\n");

        w.write("bin/ssh", "#!/bin/sh\n[ $5 = alpha ] || exit 255; shift 5; exec \"$@\"");
        w.sh(example(RECIPES, "xargs")).failure().stdout(contains("alpha: PAUSED").and(contains("beta: NOT KNOWN")));
        w.write("page.py", format!("{}\nprint(press('resume'))", example(RECIPES, "def press")));
        w.sh("python3 page.py").stdout(starts_with("(True, 'RESUMED"));
    });
}

#[test]
fn a_real_cron_daemon_runs_the_documented_lines_and_shares_its_switch_with_a_shell() {
    as_root(|w| {
        if !w.cgroups || !w.has("cron") {
            return;
        }
        let lines = [example(RECIPES, "*/5"), example(KEEPING_ALIVE, "*/5")].concat();
        let commands = lines.lines().map(|line| &line[line.find('~').unwrap()..]);
        // One line runs them in turn, as soon as cron starts.
        let mut table = String::new();
        commands.for_each(|command| table += &format!("{command} >> said 2>&1; echo $? >> codes; "));
        w.write("crontab", format!("@reboot root {table}echo > finished\n"));
        w.write("night.sh", "#!/bin/sh\necho >> nights");
        w.write(".config/fleet/fleet.toml", "[job.web]\ncommand = ['sleep', '77']\nkeep-alive = true");
        w.write("passwd", format!("root:x:0:0:root:{}:/bin/sh\n", w.home.display()));
        w.sh("mkdir -p .cargo/bin; ln -s $(command -v fleet) .cargo/bin; chmod 644 crontab").success();
        // Cron sees none of the machine's tables, and neither its home directories nor its log.
        let hide = "for d in /run /var/spool /etc/cron.d; do mount -t tmpfs none $d; done; mkdir -p /var/spool/cron";
        w.write(
            "cron.sh",
            format!("set -e; {hide}; mount --bind crontab /etc/crontab; mount --bind passwd /etc/passwd; exec cron -f"),
        );
        let run_cron = || {
            w.sh("rm -f finished codes").success();
            let mut cron = w.spawn("unshare -m sh cron.sh");
            w.await_file("finished");
            cron.kill().and_then(|()| cron.wait()).unwrap();
            w.read("codes").replace('\n', " ")
        };

        // No browser is running, so the last line cannot tell.
        w.sh("XDG_STATE_HOME=/elsewhere fleet pause").success();
        assert_eq!(
            (run_cron(), w.read("nights")),
            ("1 1 1 75 0 3 1 3 ".to_owned(), String::new()),
            "{}",
            w.read("said")
        );
        w.json("resume", 0);
        assert_eq!(
            (run_cron(), w.read("nights")),
            ("1 0 0 0 0 0 0 3 ".to_owned(), "\n".to_owned()),
            "{}",
            w.read("said")
        );
        assert!(w.json("status", 0)["last_passed_drill"].is_string());
    });
}
