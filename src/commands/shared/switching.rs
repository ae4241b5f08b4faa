//! What `pause`, `resume` and `gate` say about switches and jobs.

use jiff::Timestamp;
use serde::Serialize;

use super::cell;
use crate::control::settle::{Settled, Standing};
use crate::model::{Blind, JobName, Method, Reading, Span, words};
use crate::output::{Column, Table};
use crate::process::{self, Purpose, Selection, Selector, resembles};
use crate::store::{Enclosing, Mode, Pause, StateDir};
use crate::sys::machine;
use crate::sys::table::{ProcessTable, Stat, Unread};

#[derive(Serialize)]
pub struct JobRow {
    name: JobName,
    pub state: Standing,
    processes: Option<u64>,
    ownership: Method,
    lost: bool,
}

impl JobRow {
    pub fn all(jobs: &[Settled]) -> Vec<Self> {
        let row = |job: &Settled| Self {
            name: job.name.clone(),
            state: job.standing,
            processes: job.processes,
            ownership: job.ownership,
            lost: job.lost,
        };
        jobs.iter().map(row).collect()
    }

    pub fn table(rows: &[Self]) -> Table {
        let cells = |row: &Self| {
            let state = match row.state {
                Standing::Frozen => "frozen",
                Standing::Running => "running",
                Standing::Finishing => "finishing",
                Standing::Exempt => "exempt",
                Standing::Unknown => "unknown",
            };
            let state = if row.lost { format!("{state}, lost") } else { state.to_owned() };
            [row.name.to_string(), state, cell(row.processes), row.ownership.to_string()]
        };
        let columns =
            [Column::text("JOB"), Column::text("STATE"), Column::number("PROCS"), Column::text("OWNED BY").minor()];
        Table::new(columns, rows.iter().map(cells))
    }
}

/// Says which jobs were known only by the weakest means.
pub fn method_notes<N: std::fmt::Display>(jobs: impl IntoIterator<Item = (N, Method)>) -> Vec<String> {
    const WEAK: [(Method, &str); 2] = [
        (Method::Marker, "lost, with no cgroup, so known only by environment marker and members last seen"),
        (Method::Tracking, "ownership is weaker on this system, and an orphan that hides its marker may be missed"),
    ];
    let jobs: Vec<(N, Method)> = jobs.into_iter().collect();
    let note = |(weak, caveat): (Method, &str)| {
        let names = words::list(jobs.iter().filter(|(_, method)| *method == weak).map(|(name, _)| name));
        (!names.is_empty()).then(|| format!("{caveat}: {names}"))
    };
    WEAK.into_iter().filter_map(note).collect()
}

/// As in `paused 5m ago by ann, for another 2h: lunch`.
pub fn describe_pause(pause: &Pause) -> String {
    let left =
        |until: Timestamp| Span::secs(Timestamp::now().duration_until(until).as_secs_f64().ceil().max(0.0) as u64);
    let mut text =
        format!("{} {}", if pause.mode == Mode::Drain { "draining since" } else { "paused" }, super::ago(pause.since));
    text.extend(pause.by.iter().map(|by| format!(" by {by}")));
    text.extend(pause.frozen_until.map(|thaw| format!(", frozen for another {} and then draining", left(thaw))));
    text.extend(pause.until.map(|until| format!(", for another {}", left(until))));
    text.extend(pause.until_idle_from.map(|_| ", until the machine is idle"));
    text.extend(pause.is_a_drill().then_some(", as a drill"));
    text.extend(pause.reason.iter().map(|reason| format!(": {reason}")));
    text
}

/// Fails if no job is known by this name, and it is very like a job's or is a running program's.
pub fn spelled_right(name: &JobName, dir: &StateDir) -> Reading<()> {
    let known = dir.known_names()?;
    let is_like =
        |other: &&JobName| resembles(name.as_str(), other.as_str()) || resembles(other.as_str(), name.as_str());
    let is_a_program = || {
        let selector = Selector { names: vec![name.to_string()], others: true, ..Selector::default() };
        !Selection::new(&selector, &Ok(dir.clone()), Purpose::Question).hits.is_empty()
    };
    let fix = match known.iter().find(is_like) {
        _ if known.contains(name) => return Ok(()),
        Some(near) => format!("did you mean --job {}?", near.quoted()),
        None if is_a_program() => format!("that is a program; `fleet ps {}` shows its job", name.quoted()),
        None => return Ok(()),
    };
    Err(Blind::new(format_args!("--job {name}"), "no job of that name has run").fix(fix))
}

/// Fails if jobs run under another directory's switch, as they do when `sudo` has changed `HOME`.
pub fn no_twin(dir: &StateDir) -> Reading<()> {
    let table = ProcessTable::get()?;
    // One that is a supervisor both before the listing and after it has had its job all along.
    let (mut supervisors, own) = (process::supervisors(table)?, dir.job_ids()?);
    let has_left = |stat: &Stat| {
        table.recheck(stat.id).map_or_else(|unread| unread == Unread::Gone, |now| !now.is_alive() || now.role.is_none())
    };
    supervisors.retain(|stat| own.iter().all(|id| id.supervisor != stat.id) && !has_left(stat));
    let Some(first) = supervisors.first() else { return Ok(()) };
    let user = table.owner(first.id.pid).map_or_else(|_| "USER".to_owned(), machine::user_name);
    let theirs = Enclosing::of_supervisor(table, first).ok().flatten();
    let flag = theirs.map(|job| format!(" --dir {}", words::quoted(&job.dir.to_string_lossy()))).unwrap_or_default();
    let sudo = if user == machine::user_name(machine::own_uid()) { String::new() } else { format!("sudo -u {user} ") };
    let why = format!("its switch does not reach {} under another directory", words::count(supervisors.len(), "job"));
    Err(Blind::new(dir.path().display(), why).fix(format!("{sudo}fleet{flag} pause")))
}
