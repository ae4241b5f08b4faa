//! A whole night: a launcher that exits at once, leaving Python workers and a real browser.

use crate::support::*;

const LAUNCHER: &str = r#"#!/bin/bash
python3 worker.py small 5 &
env -i setsid -f "$(command -v python3)" worker.py big 300
python3 burn.py 1 && echo done > burnt &
while [ ! -e hush ]; do fleet beat; sleep 0.2; done &
chromium --headless --no-sandbox --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --user-data-dir="$PWD/profile" --remote-debugging-port=0 about:blank &
"#;

/// Anonymous and shared memory and swap, from the long form of the kernel's figures.
fn independent_sum(pids: &[u64]) -> u64 {
    let files: String =
        pids.iter().map(|pid| std::fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).unwrap()).collect();
    let counted =
        files.lines().filter(|line| ["Pss_Anon:", "Pss_Shmem:", "SwapPss:"].iter().any(|key| line.starts_with(key)));
    counted.map(|line| line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() * 1024).sum()
}

fn cpu_ticks(pids: &[u64]) -> u64 {
    let stat = |pid| std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let used = |stat: String| {
        stat.rsplit_once(") ").unwrap().1.split(' ').skip(11).take(2).map(|n| n.parse::<u64>().unwrap()).sum::<u64>()
    };
    pids.iter().map(stat).map(used).sum()
}

#[test]
fn a_night_is_seen_measured_paused_and_stopped() {
    everywhere(|w| {
        if !w.has("chromium") {
            return;
        }
        let bystander = w.background("python3 worker.py bystander");
        w.worker("bystander");
        let mut outsiders = all_pids();
        w.write("night.sh", LAUNCHER);
        let started = w.json("run --detach --name night --beat 5s -- ./night.sh", 0);
        assert_eq!(started["ownership"], w.ownership());
        outsiders.push(number(&started["supervisor_pid"]));
        let big = w.worker("big");
        w.worker("small");
        w.await_file("burnt");
        w.await_file("profile/DevToolsActivePort");
        until("the browser has a renderer", || w.json("ps night", 0).to_string().contains("--type=renderer"));
        assert_eq!(w.eventually("stalled", 0)["summary"], "1 job, 1 watched for a heartbeat");

        // Paused, the job holds still for comparing with independent counts.
        assert_eq!(w.json("pause", 0)["jobs"][0]["state"], "frozen");
        let members: Vec<u64> = all_pids().into_iter().filter(|pid| !outsiders.contains(pid)).collect();
        let listed = w.json("ps night", 0);
        assert_eq!(column(&listed["processes"], "pid"), json!(members));
        assert!(column(&listed["processes"], "program").to_string().contains("chrome_crashpad_handler"));
        assert!(!members.contains(&number(&started["pid"])), "the launcher is long gone");

        let unit = &w.json("mem night", 0)["units"][0];
        assert!(number(&unit["bytes"]).abs_diff(independent_sum(&members)) < MIB, "{unit}");
        assert_eq!((&unit["members"][0]["pid"], &unit["members"][0]["program"]), (&json!(big), &json!("worker.py")));
        assert!(column(&unit["members"], "role").to_string().contains("renderer"));
        w.fleet("mem night --limit 200M").code(1).stdout(contains(format!("biggest is worker.py (pid {big}")));

        let before = cpu_ticks(&members);
        assert!(w.are_still("small big"));
        assert_eq!(cpu_ticks(&members), before);
        w.assert_moving("bystander");
        let cpu = w.json("budget night", 0)["runs"][0]["cpu_seconds"].as_f64().unwrap();
        assert!(cpu >= before as f64 / 100.0 + 0.9, "{cpu}s leaves out the helper that has ended");

        w.json("resume", 0);
        w.assert_moving("small big");
        w.write("hush", "");
        assert_eq!(column(&w.eventually("stalled", 1)["findings"], "kind"), json!(["silent"]));

        assert_eq!(w.json("stop night", 0)["units"][0]["ownership"], w.ownership());
        let supervisor = outsiders.pop().unwrap();
        assert_eq!(all_pids().into_iter().filter(|&pid| pid != supervisor).collect::<Vec<_>>(), outsiders);
        assert!(is_alive(bystander) && w.job_cgroups().is_empty());
        w.assert_moving("bystander");
        w.json("ps night", 1);
    });
}
