//! Every command at every size, as text and as JSON.

use crate::logs::{self, TASKS, WANTS};
use crate::peers::idle_share;
use crate::site::{Site, until};

/// `JOB` stands for the variables that put a command inside the job `one`.
const FLAT: [&str; 4] =
    ["fleet gate", "JOB fleet beat", "JOB fleet spend --cost 0.01", "JOB <call.json fleet hook claude"];
const ONE_JOB: [&str; 6] = [
    "fleet mem --job one --limit 1G -q",
    "fleet ps --job one",
    "fleet budget --job one",
    "fleet run --pool p true",
    "fleet note x",
    "fleet wait --job ended",
];
const WHOLE: [&str; 11] = [
    "fleet ps",
    "fleet ps absent",
    "fleet mem",
    "fleet budget",
    "fleet stalled",
    "fleet status",
    "fleet doctor",
    "fleet pool",
    "fleet log --summary",
    "fleet ensure --name one -- sleep 3600",
    "fleet recycle --job one --dry-run",
];

/// Times of the same commands under several conditions, a column each.
struct Grid<'a> {
    site: &'a Site,
    inside: String,
    lines: Vec<&'a str>,
    columns: Vec<(String, Vec<String>)>,
}

impl<'a> Grid<'a> {
    fn new(site: &'a Site, lines: &[&[&'a str]]) -> Self {
        site.write(
            "call.json",
            r#"{"hook_event_name":"PreToolUse","session_id":"s","tool_name":"Bash","tool_use_id":"t"}"#,
        );
        site.once("fleet pool set p 4");
        site.once("fleet run --name ended true");
        site.job("--name one", "sh -c 'echo FLEET_DIR=$FLEET_DIR FLEET_JOB=$FLEET_JOB > inside; exec sleep 3600'");
        let read = || std::fs::read_to_string(site.path("inside")).unwrap_or_default();
        until("the job has started", || !read().is_empty());
        Self { site, inside: read().trim().to_owned(), lines: lines.concat(), columns: Vec::new() }
    }

    fn measure(&mut self, condition: impl ToString) {
        let cell = |line: &&str| {
            let (first, then) = line.split_once("; ").map_or((*line, None), |(first, then)| (first, Some(then)));
            let [text, json] =
                ["fleet ", "fleet --json "].map(|it| first.replacen("fleet ", it, 1).replace("JOB", &self.inside));
            let lines: Vec<&str> = [Some(&*text), then, Some(&*json), then].into_iter().flatten().collect();
            let times = self.site.time(&lines, 0.15, || ());
            let undone = then.map(|_| format!("; {:.1}", times[1])).unwrap_or_default();
            format!("{:.1} / {:.1}{undone}", times[0], times[lines.len() / 2])
        };
        let cells = self.lines.iter().map(cell).collect();
        self.columns.push((condition.to_string(), cells));
    }

    fn print(&self) {
        let row = |first: &str, cells: Vec<&str>| println!("| {first} | {} |", cells.join(" | "));
        println!();
        row("ms, text / JSON", self.columns.iter().map(|(condition, _)| &**condition).collect());
        row("---", vec!["---"; self.columns.len()]);
        for (index, line) in self.lines.iter().enumerate() {
            let shown = line.split_once("fleet ").map_or(*line, |(_, rest)| rest).replace("fleet ", "");
            row(&format!("`{shown}`"), self.columns.iter().map(|(_, cells)| &*cells[index]).collect());
        }
    }
}

const ACTIONS: [&str; 3] =
    ["fleet pause; fleet resume", "fleet run --detach --name brief sleep 3600; fleet stop --job brief", "fleet drill"];

pub fn machine(site: &Site) {
    let mut grid = Grid::new(site, &[&FLAT, &ONE_JOB, &WHOLE, &ACTIONS]);
    for (more, total) in [(200, "200 processes"), (1800, "2,000"), (8000, "10,000")] {
        site.populate(more);
        grid.measure(total);
    }
    grid.print();
}

pub fn jobs(site: &Site) {
    let mut grid = Grid::new(site, &[&FLAT, &ONE_JOB, &WHOLE, &ACTIONS]);
    grid.measure("1 job");
    let start = |n| site.job(&format!("--name job{n}"), "sleep 3601")["supervisor_pid"].as_u64().unwrap();
    let share = idle_share(&(1..500).map(start).collect::<Vec<_>>());
    grid.measure("500 jobs");
    grid.print();
    println!("\n499 idle supervisors use {share:.1}% of a core; the target is 5%.");
}

pub fn history(site: &Site) {
    let reading = [
        "fleet status",
        "fleet log --since 1h",
        "fleet log --summary",
        "fleet log --job job7",
        "fleet log --failed",
        "fleet log",
    ];
    let mut grid = Grid::new(site, &[&FLAT, &ONE_JOB, &reading]);
    grid.measure("a new journal");
    logs::journal(site, 1_000_000);
    grid.measure("a million entries");
    grid.print();
}

const CHAIN: &str =
    "my $depth = 1; $depth++ while $depth < 1000 and fork == 0; open my $f, '>', 'deep' if $depth == 1000; sleep 3600";

pub fn shapes(site: &Site) {
    let lines = [
        "fleet ps",
        "fleet ps --tree",
        "fleet ps absent",
        "fleet ps --match z{9}",
        "fleet mem",
        "fleet budget",
        "fleet status",
        ACTIONS[0],
    ];
    let mut grid = Grid::new(site, &[&lines]);
    site.write("long.pl", "sleep 3600");
    for _ in 0..100 {
        site.job("--name long", &format!("perl long.pl {}", "some-argument-that-goes-on-for-a-while ".repeat(2600)));
    }
    grid.measure("100 command lines of 100 KB");
    site.once("fleet stop --job long");
    site.write("chain.pl", CHAIN);
    site.job("--name deep", "perl chain.pl");
    until("the tree has grown", || site.path("deep").exists());
    grid.measure("a tree 1,000 deep");
    grid.print();
}

pub fn large_logs(site: &Site) {
    logs::actions(site, 1940);
    logs::sessions(site, 2880);
    println!("\n| command | ms | MB |\n|---|---|---|");
    let forget = || _ = std::fs::remove_dir_all(site.path(".local"));
    let cases: [(_, _, &dyn Fn()); 4] = [
        ("stalled wants, 1.9 GB", WANTS, &forget),
        ("stalled tasks, 1.9 GB", TASKS, &forget),
        ("budget --logs, 2.9 GB", "fleet budget --logs", &forget),
        ("budget --logs, again", "fleet budget --logs", &|| ()),
    ];
    for (label, line, prepare) in cases {
        let time = site.time(&[line], 1.0, prepare)[0];
        prepare();
        println!("| `{label}` | {time:.0} | {} |", site.peak(line));
    }
}
