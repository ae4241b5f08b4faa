//! Fleet against the one-liners that it replaces. Each pair must first give the same answer.

use std::time::Duration;

use crate::floor;
use crate::logs::{self, WANTS};
use crate::site::{Site, find, median, until};

const TREE: &str = "import os, time
root = os.getpid()
for _ in range(19):
    if os.getpid() == root: os.fork()
held = os.urandom(1000) * 52_000
open(f'ready/{os.getpid()}', 'w')
while os.getpid() == root or os.getppid() == root: time.sleep(3600 if os.getpid() == root else 1)
";

/// Another way to do a job, how many times as fast fleet should be, and whether its output agrees.
struct Peer<'a>(&'a str, f64, &'a dyn Fn(&str) -> bool);

fn heading() {
    println!("\n| command | ms | MB | peer | ms | MB | times as fast | target |\n|---|---|---|---|---|---|---|---|");
}

fn race(site: &Site, label: &str, ours: &str, peers: &[Peer], prepare: impl Fn()) {
    for Peer(line, target, agrees) in peers {
        let program = line.split(' ').next().unwrap();
        let Some(path) = find(program) else {
            println!("| `{label}` | | | {program} is not installed | | | | {target} |");
            continue;
        };
        assert!(agrees(&site.output(line)), "fleet and `{line}` disagree");
        let times = site.time(&[ours, line], 3.0, &prepare);
        prepare();
        let peaks = [site.peak(ours), site.peak(&line.replacen(program, &path.to_string_lossy(), 1))];
        let shown: Vec<&str> = line.split(' ').take(2).collect();
        let ratio = times[1] / times[0];
        println!(
            "| `{label}` | {:.2} | {} | `{}` | {:.2} | {} | {ratio:.2} | {target} |",
            times[0],
            peaks[0],
            shown.join(" "),
            times[1],
            peaks[1]
        );
    }
}

pub fn processes(site: &Site) {
    site.populate(1975);
    site.write("needle.py", "import time; time.sleep(3600)");
    site.write("tree.py", TREE);
    std::fs::create_dir(site.path("ready")).unwrap();
    let (needle, tree) = (site.start("python3 needle.py").to_string(), site.start("python3 tree.py"));
    until("the tree has grown", || site.path("ready").read_dir().unwrap().count() == 20);
    let idle = site.job("--name idle", "sleep 3600")["pid"].clone();
    heading();

    assert_eq!(site.output("fleet ps needle.py --pids").trim(), needle);
    let finds = |said: &str| said.lines().count() == 1 && said.split(' ').next() == Some(&needle);
    race(site, "ps NAME", "fleet ps needle.py", &[Peer("pgrep -af needle.py", 10.0, &finds)], || ());

    // They have a heading, and list themselves.
    let all = site.output("fleet ps --pids").lines().count();
    let lists = |said: &str| said.lines().count() == all + 2;
    race(site, "ps", "fleet ps", &[Peer("ps -eww", 4.0, &lists), Peer("busybox ps", 2.0, &lists)], || ());

    let floors = [("ps NAME", "fleet ps needle.py", "cmdline,exe"), ("ps", "fleet ps", "cmdline,exe,stat,.")].map(
        |(label, ours, files)| {
            let times = site.time(&[ours, &format!("{}={files} floor", floor::FILES)], 2.0, || ());
            format!("`{label}` took {:.1} ms, and its system calls alone {:.1}.", times[0], times[1])
        },
    );

    let ours = format!("fleet mem --pid {tree}");
    let unit = &site.json(&format!("{ours} --json"))["units"][0];
    let pids: Vec<String> = unit["members"].as_array().unwrap().iter().map(|it| it["pid"].to_string()).collect();
    let is_near = |bytes: f64| (bytes / unit["bytes"].as_f64().unwrap() - 1.0).abs() < 0.02;
    let last = |said: &str| said.split_whitespace().last().unwrap().parse::<f64>().unwrap();
    let ps_mem = format!("ps_mem -p {} -t", pids.join(","));
    let (in_kilobytes, in_bytes) = (|said: &str| is_near(last(said) * 1024.0), |said: &str| is_near(last(said)));
    race(
        site,
        "mem --pid",
        &ours,
        &[Peer("smem -P [t]ree.py -t -c pss", 4.0, &in_kilobytes), Peer(&ps_mem, 2.5, &in_bytes)],
        || (),
    );

    let (ours, theirs) = ("fleet mem --job idle --limit 1G -q", format!("ps -o rss= -p {idle}"));
    race(site, "mem --job --limit -q", ours, &[Peer(&theirs, 20.0, &|said| last(said) < 1e6)], || ());
    race(site, "gate", "fleet gate", &[Peer("flock lock true", 1.2, &str::is_empty)], || ());

    site.once("fleet pool set p 4");
    let peers = [
        Peer("sem --will-cite --fg -j 4 true", 25.0, &str::is_empty),
        Peer("timeout 1h flock lock true", 0.67, &str::is_empty),
    ];
    let (ours, sem) = ("fleet run --pool p --max-time 1h true", peers[0].0);
    race(site, "run --pool", ours, &peers, || ());
    println!("\n{}", floors.join("\n"));
    // Each follows `sem`, which leaves the caches as cold as in the race.
    if find("sem").is_some() {
        let times = site.time(&[ours, sem, &format!("{}= floor", floor::JOB), sem], 4.0, || ());
        println!(
            "`run --pool` took {:.2} ms, its files and its child alone {:.2}, and `sem` {:.1}.",
            times[0], times[2], times[1]
        );
    }
}

pub fn logs(site: &Site) {
    heading();
    logs::actions(site, 194);
    let matched = site.json(&format!("{WANTS} --json"))["evidence"]["matched"].as_u64().unwrap() as usize;
    let finds = |said: &str| said.lines().count() == matched;
    let peers = [
        Peer(r#"jq -c 'select(.action_type == "initiate") | [.ts, .reasoning]' mind.jsonl"#, 50.0, &finds),
        Peer(r"rg -o -r $1 'initiate.*desire (\S+)' mind.jsonl", 2.0, &finds),
    ];
    race(site, "stalled wants", WANTS, &peers, || ());

    let (tokens, ours) = (logs::sessions(site, 288), "fleet budget --logs");
    assert_eq!(site.json(&format!("{ours} --json"))["runs"][0]["tokens"]["total"], tokens);
    let totals =
        |said: &str| serde_json::from_str::<serde_json::Value>(said).unwrap()["totals"]["totalTokens"] == tokens;
    let (ccusage, forget) =
        ("ccusage claude daily --offline --json", || _ = std::fs::remove_dir_all(site.path(".local")));
    race(site, "budget --logs", ours, &[Peer(ccusage, 2.0, &totals)], forget);
    race(site, "budget --logs, again", ours, &[Peer(ccusage, 10.0, &totals)], || logs::add_line(site));
}

/// The share of a core that these processes use, in per cent, once they have settled.
pub fn idle_share(pids: &[u64]) -> f64 {
    let nanoseconds = |pid: &u64| {
        let line = std::fs::read_to_string(format!("/proc/{pid}/schedstat")).unwrap();
        line.split(' ').next().unwrap().parse::<f64>().unwrap()
    };
    std::thread::sleep(Duration::from_secs(6));
    let before: f64 = pids.iter().map(nanoseconds).sum();
    std::thread::sleep(Duration::from_secs(6));
    (pids.iter().map(nanoseconds).sum::<f64>() - before) / 6e9 * 100.0
}

pub fn footprint(site: &Site) {
    let supervisor = site.job("--name idle", "sleep 3600")["supervisor_pid"].as_u64().unwrap();
    println!("\n| measure | result | target |\n|---|---|---|");
    println!("| an idle supervisor's CPU | {:.3}% of a core | 0.1% |", idle_share(&[supervisor]));
    let rollup = std::fs::read_to_string(format!("/proc/{supervisor}/smaps_rollup")).unwrap();
    let megabytes = |key: &str| {
        let line = rollup.lines().find_map(|line| line.strip_prefix(key)).unwrap();
        line.trim().trim_end_matches(" kB").parse::<f64>().unwrap() / 1024.0
    };
    println!(
        "| its PSS, alone | {:.2} MB, of which {:.2} is its own | 1.5 MB |",
        megabytes("Pss:"),
        megabytes("Pss_Anon:")
    );

    for setting in ["auto", "off"] {
        site.once("fleet stop --jobs --grace none");
        let script = "for i in $(seq 19); do sleep 3600 & done; wait";
        let start =
            |n| site.json(&format!("FLEET_CGROUP={setting} fleet run --json --detach --name j{n} -- sh -c '{script}'"));
        let ownership = &(0..50).map(start).collect::<Vec<_>>()[0]["ownership"];
        until("the jobs have grown", || site.output("fleet ps --jobs --pids").lines().count() == 1000);
        let times: Vec<[f64; 2]> =
            (0..11).map(|_| ["fleet pause", "fleet resume"].map(|line| site.once(line))).collect();
        let [pause, resume] = [0, 1].map(|side| median(times.iter().map(|it| it[side]).collect()));
        println!(
            "| pausing 50 jobs of 20 processes, by {} | {pause:.0} ms; resuming, {resume:.0} | 100 ms |",
            ownership.as_str().unwrap()
        );
    }
}
