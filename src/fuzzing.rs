//! What the targets in `fuzz/` do with their bytes. None may panic, and some are held to a second opinion.

use std::fs;
use std::path::Path;

use clap::{Args, Command, FromArgMatches};
use jiff::Timestamp;

use crate::check::calendar::Calendar;
use crate::check::fuse;
use crate::check::watch::{Tasks, Wants};
use crate::commands::run::ConfiguredJob;
use crate::commands::stalled::Watch;
use crate::ingest::Source;
use crate::ingest::records::{Field, Fold, Reader, Record, Shape, Value};
use crate::ingest::usage::{Agent, Charge, Ledger, Log, Prices};
use crate::model::{
    Allowance, Blind, Bytes, Count, Dollars, JobId, JobName, Limit, Masking, Means, Moment, Pid, Rate, Realm, Span,
    Spend, mask,
};
use crate::process::Program;
use crate::store::{Books, Config, Cursor, Declared, Origin, Stamp, StateDir};
use crate::sys::table::{CommandLine, Stat};

fn now() -> Timestamp {
    Timestamp::from_second(1_800_000_000).unwrap()
}

/// A directory that holds `files`.
fn holding(files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let directory = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = directory.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, bytes)).unwrap();
    }
    directory
}

/// A line of `/proc/PID/stat`.
pub fn stat(line: &[u8]) {
    #[cfg(target_os = "linux")]
    Stat::parse(Realm { boot: 1, namespace: 2 }, Pid::INIT, line).map(|stat| stat.age());
}

/// An executable and its arguments, a line each.
pub fn command_line(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let mut words = text.lines().map(str::to_owned);
    let (exe, mut argv) = (words.next().filter(|exe| !exe.is_empty()), words.collect::<Vec<_>>());
    let program = Program::parse(CommandLine { argv: argv.clone(), exe }, |_| shlex::split(&text));
    _ = (program.script(), program.agent(), program.role(), program.is_called(program.label()));
    mask::arguments(&mut argv);
    mask::text(&text);
}

/// The value of a flag, or a time in a log.
pub fn value(bytes: &[u8]) {
    fn show<T: std::str::FromStr + ToString>(text: &str) {
        _ = text.parse::<T>().map(|value| value.to_string());
    }
    let text = &*String::from_utf8_lossy(bytes);
    let parsers = [
        show::<Limit<Span>>,
        show::<Limit<Bytes>>,
        show::<Limit<Dollars>>,
        show::<Allowance<Count>>,
        show::<Rate>,
        show::<JobId>,
    ];
    parsers.into_iter().for_each(|parse| parse(text));
    crate::ingest::time::parse(text);
    if let Ok(name) = text.parse::<JobName>() {
        let file = name.file_name();
        assert!(!file.starts_with('.') && !file.contains(['/', '\0']));
        assert_eq!(JobName::from_file_name(&file), Ok(name));
    }
}

fn arguments<T: Args + FromArgMatches>(words: &[&str]) -> Option<T> {
    let matches = T::augment_args(Command::new("watch")).no_binary_name(true).try_get_matches_from(words).ok()?;
    T::from_arg_matches(&matches).ok()
}

/// Has both watches read `log`, which is also the queue.
fn watch(log: &Path, [begin, end, id]: [&str; 3]) {
    let (log, calendar) = (log.to_str().unwrap(), Calendar::at(now()));
    let both = [log, "--time", "t", "--id", id, "--window", "1h"];
    if let Some(tasks) = arguments::<Tasks>(&[&both[..], &["--begin", begin, "--end", end]].concat()) {
        tasks.check(&calendar, Masking::Hide);
    }
    if let Some(wants) =
        arguments::<Wants>(&[&both[..], &["--log", log, "--since", "t", "--due", begin, "--where", end]].concat())
    {
        wants.check(&calendar, &Err(Blind::new("the state directory", "there is none")), Masking::Hide);
    }
}

/// Two conditions and an id rule, a line each.
pub fn condition(bytes: &[u8]) {
    const LOG: &str = r#"{"t": 1700000000, "id": "é 7", "e": "go", "n": {"a": [1.5, null]}}
        {"t": "2027-01-15T07:30:00Z", "id": 7, "e": "done", "n": true}
    "#;
    if let [begin, end, id] = String::from_utf8_lossy(bytes).lines().collect::<Vec<_>>()[..] {
        watch(&holding(&[("log", LOG.as_bytes())]).path().join("log"), [begin, end, id]);
    }
}

/// The `id` of each whole record.
struct Ids(Field, Vec<Option<String>>);

impl Fold for Ids {
    fn fresh(&self) -> Self {
        Self(self.0.clone(), Vec::new())
    }

    fn take(&mut self, record: &Record) {
        let id = if let Value::Text(id) = record.value(&self.0) { Some(id.to_string()) } else { None };
        self.1.extend((!record.damaged).then_some(id));
    }

    fn merge(&mut self, part: Self) {
        self.1.extend(part.1);
    }
}

/// A queue or a log. Where it is JSON Lines, fleet's reader must find the ids that serde_json does.
pub fn records(bytes: &[u8]) {
    let directory = holding(&[("log", bytes)]);
    let (path, field) = (directory.path().join("log"), "id".parse::<Field>().unwrap());
    watch(&path, ["e=go", "e~done|failed", "id"]);

    #[derive(serde::Deserialize)]
    struct Line {
        id: String,
    }
    let id = |line: &str| Some(serde_json::from_str::<Line>(line).ok().filter(|_| line.starts_with('{'))?.id);
    let expected: Vec<_> = str::from_utf8(bytes).unwrap_or_default().lines().map(id).collect();
    if expected.len() > 1 && expected.iter().all(Option::is_some) {
        let sources = Source::expand(&path);
        let found = Reader::new(&sources, Shape::Json(None), [&field]).fold(Ids(field.clone(), Vec::new()));
        found.into_iter().for_each(|(Ids(_, found), _)| assert_eq!(found, expected));
    }
}

/// An agent's log. Reading it as it grows must come to what reading it whole does.
pub fn usage(bytes: &[u8]) {
    static PRICES: std::sync::LazyLock<Prices> = std::sync::LazyLock::new(|| Prices::load(None).unwrap());
    let total = |ledger: &mut Ledger| -> Spend {
        ledger.catch_up(Timestamp::MIN);
        ledger.total(&PRICES, |_| Some(Charge { means: Means::Logs, during: Timestamp::MIN..Timestamp::MAX }))
    };
    for name in ["s.jsonl", "rollout-s.jsonl", "rollout-s.jsonl.zst", "chats/s.jsonl", "chats/s.json"] {
        let half = if name.ends_with("l") { &bytes[..bytes.len() / 2] } else { &[] };
        let half = &half[..half.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1)];
        let directory = holding(&[(name, half)]);
        let (path, [mut growing, mut whole]) = (directory.path().join(name), [(); 2].map(|()| Ledger::default()));
        let agent = Agent::of_log(&path).unwrap();
        [&mut growing, &mut whole].into_iter().for_each(|ledger| ledger.add(agent, &path));
        total(&mut growing);
        fs::write(&path, bytes).unwrap();
        _ = Log::peek(agent, &path);
        let [growing, whole] = [&mut growing, &mut whole].map(total);
        assert_eq!((growing.tokens(), growing.gaps.len()), (whole.tokens(), whole.gaps.len()), "{name}");
        _ = whole.cost_bounds().to_string();
    }
}

/// A config, or a table of prices.
pub fn config(bytes: &[u8]) {
    let directory = holding(&[("fleet.toml", bytes)]);
    let Ok(config) = Config::load(Some(&directory.path().join("fleet.toml"))) else { return };
    config.jobs.iter().flat_map(ConfiguredJob::read).for_each(|job| _ = job.schedule());
    config.watches.iter().for_each(|section| _ = Watch::from_config(section));
    _ = config.top.has("models").then(|| Prices::load(config.path.as_deref()));
}

/// Any file in the state directory.
pub fn state(bytes: &[u8]) {
    let id: JobId = "j@1-1-1-1".parse().unwrap();
    let own =
        ["job.json", "events.jsonl", "beat.json", "books.json", "spend.jsonl"].map(|it| format!("jobs/{id}/{it}"));
    let names = ["pause", "fuses/j", "holds/j", "runs/j", "journal/2027-01-02.jsonl"];
    let files: Vec<_> = names.into_iter().chain(own.iter().map(String::as_str)).map(|name| (name, bytes)).collect();
    let directory = holding(&files);
    let dir = StateDir::at(directory.path(), Origin::Explicit).unwrap();

    assert!(dir.switch(None).read().unwrap().is_some(), "a switch that has been touched is set");
    _ = (dir.held(&id.name), dir.entries(&mut Cursor::default(), None, |_| true));
    _ = dir.last_run(&id.name).map(|run| run.map(|run| (run.outcome(), run.totals.spend.cost_bounds().to_string())));
    let stamp = Stamp { boot: 1, uptime: Span::secs(100), wall: now() };
    let blown = dir.fuse(&id.name).ok().and_then(|it| fuse::bar(&it, it.rating?, stamp));
    _ = blown.map(|blown| blown.explain(&id.name));
    if let Some(job) = dir.job(&id) {
        _ = (job.last_beat(), job.timeline().map(|timeline| timeline.active(Moment(0)..Moment::NEVER)));
        let (mut books, mut declared) = (Books::default(), Declared::default());
        _ = (books.absorb_saved(&job), declared.catch_up(&job, 0));
        books.ledger.total(&Prices::none(), |_| Some(Charge { means: Means::Logs, during: Timestamp::MIN..now() }));
    }
}

/// The seeds include each input that has ever failed.
#[test]
fn every_target_takes_its_seeds() {
    type Target = fn(&[u8]);
    let targets: [(&str, Target); 8] = [
        ("stat", stat),
        ("command_line", command_line),
        ("value", value),
        ("condition", condition),
        ("records", records),
        ("usage", usage),
        ("config", config),
        ("state", state),
    ];
    for (name, target) in targets {
        for seed in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/seeds").join(name).read_dir().unwrap() {
            target(&fs::read(seed.unwrap().path()).unwrap());
        }
    }
}
