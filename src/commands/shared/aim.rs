//! What `stop` and `recycle` act on, once the stricter rules for actions have been applied.

use std::collections::HashMap;

use serde::Serialize;

use super::{EmptyArgs, SelectorArgs, cell};
use crate::check::memory::Question;
use crate::commands::Context;
use crate::control::stop::Graces;
use crate::model::{Allowance, Answer, Blind, Bytes, JobName, Pid, Positive, ProcessId, Quantity, Span, Usage, words};
use crate::output::{Column, Table};
use crate::process::{self, Hit, Process, Purpose, Reason, Selection, Selector, Unit, describe};
use crate::sys::machine;
use crate::sys::table::ProcessTable;

#[derive(clap::Args)]
pub struct AimArgs {
    #[command(flatten)]
    selector: SelectorArgs,
    #[command(flatten)]
    empty: EmptyArgs,
    /// How long after TERM to send KILL; `none` sends KILL at once [default: 10s, or a job's own if longer]
    #[arg(long, value_name = "DURATION")]
    grace: Option<Allowance<Span>>,
    /// Act on every tree that matches, even if there are several outside jobs
    #[arg(long)]
    all: bool,
    /// Act only on the units whose memory is proven to be over this
    #[arg(long, value_name = "SIZE")]
    if_over: Option<Positive<Bytes>>,
    /// With --if-over: only once seen over for this long, across invocations
    #[arg(long = "for", value_name = "DURATION", requires = "if_over")]
    sustained: Option<Positive<Span>>,
    /// Make every check and list every process, but do nothing
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Default)]
pub struct Aim {
    pub units: Vec<Unit>,
    pub graces: Graces,
    /// Selected processes that fleet will not signal.
    pub protected: Vec<Blind>,
    pub gaps: Vec<Blind>,
    pub notes: Vec<String>,
    /// Set if several trees outside jobs match, and `--all` was not given.
    pub ambiguity: Option<Blind>,
    /// Set if nothing is over `--if-over`, and says so.
    pub unneeded: Option<String>,
    /// Programs that share a selected job's name, and are not part of it.
    pub namesakes: Vec<Pid>,
    /// The selected names that are jobs, and are not running.
    pub ended: Vec<JobName>,
    /// The job that each selected process is in, if it is in one.
    pub within: HashMap<Pid, JobName>,
}

impl AimArgs {
    /// The one name that the action is about, if it is about one.
    pub fn subject(&self) -> Option<JobName> {
        match (&self.selector.names[..], &self.selector.jobs[..]) {
            ([name], []) => name.parse().ok(),
            ([], [name]) => Some(name.clone()),
            _ => None,
        }
    }

    pub fn aim(self, verb: &str, purpose: Purpose, cx: &Context) -> Result<Aim, Usage> {
        let selector = Selector::from(self.selector);
        if !selector.chooses() {
            return Err(Usage::new(format!(
                "say what to {verb}: a NAME, --job, --pid, --agents or --match, or --jobs for every job"
            )));
        }
        let mut aim = Aim::at(&selector, purpose, self.empty, cx);
        let is_loose = |unit: &&Unit| {
            unit.job.is_none()
                && !aim.within.contains_key(&unit.anchor.pid)
                && !selector.pids.contains(&unit.anchor.pid)
        };
        let loose = aim.units.iter().filter(is_loose).count();
        if loose > 1 && !self.all {
            let ambiguity = Blind::new(&selector, format!("it matches {loose} separate trees"));
            aim.ambiguity = Some(ambiguity.fix("narrow it with --pid, --arg or --cwd, or pass --all"));
        } else if let Some(limit) = self.if_over {
            aim.keep_those_over(&Question {
                limit: Some(limit.into()),
                sustained: self.sustained,
                exact: false,
                dir: cx.maybe_dir(),
            });
            if !aim.ended.is_empty() && !aim.namesakes.is_empty() {
                let why = "it is named like a job that has ended, and was not weighed";
                aim.gaps.push(
                    Blind::new(format_args!("pid {}", words::list(&aim.namesakes)), why).fix("select it with --pid"),
                );
            }
            let so_far = self.sustained.map(|window| format!(" for {}", window.get())).unwrap_or_default();
            let is_settled = aim.units.is_empty() && aim.gaps.is_empty() && aim.protected.is_empty();
            aim.unneeded = is_settled.then(|| format!("nothing is over {}{so_far}", limit.get()));
            aim.ended.clear();
        }
        aim.notes.extend(super::method_notes(aim.units.iter().map(|unit| (&unit.name, unit.census.method))));
        aim.graces = Graces::new(&aim.units, self.grace, &aim.within, cx.dir().ok());
        Ok(aim)
    }
}

impl Aim {
    fn at(selector: &Selector, purpose: Purpose, empty: EmptyArgs, cx: &Context) -> Self {
        let mut selection = Selection::new(selector, cx.maybe_dir(), purpose);
        let mut aim = Self { gaps: empty.gaps(&selection, selector, cx), ..Self::default() };
        let mut untouchable: Vec<ProcessId> = match ProcessTable::get().and_then(ProcessTable::lineage) {
            Ok(lineage) => lineage.iter().map(|ancestor| ancestor.id).collect(),
            Err(blind) => return Self { gaps: vec![blind], ..aim },
        };
        aim.leave_other_users(&mut selection, selector);
        for id in selection.hits.iter().map(|hit| hit.process.stat.id) {
            let what = format_args!("pid {}", id.pid);
            if id.pid == Pid::INIT {
                untouchable.push(id);
                aim.protected.push(Blind::new(what, "fleet never signals init"));
            } else if untouchable.contains(&id) {
                aim.protected
                    .push(Blind::new(what, "it is what fleet was called from").fix("pass --others to leave it out"));
            }
        }
        aim.within = selection
            .attribute(cx.maybe_dir(), &mut Vec::new())
            .into_iter()
            .map(|(pid, (job, _))| (pid, job))
            .collect();
        aim.units = selection.units(&untouchable);

        // A job that goes down with one around it needs nothing of its own.
        let selected: Vec<_> = selection.jobs.iter().map(|job| &job.job.id).collect();
        aim.units.retain(|unit| {
            unit.job.as_ref().is_none_or(|job| !job.parents().iter().any(|outer| selected.contains(&outer)))
        });
        aim.notes.extend(
            selection.ended.iter().map(|run| format!("job {} had already ended, {}", run.name, super::ago(run.ended))),
        );
        aim.ended = selection.ended.iter().map(|run| run.name.clone()).collect();
        aim.namesakes = namesakes(&selection, selector, cx);
        aim.gaps.extend(process::gather_orphans(&mut aim.units, &untouchable));
        aim
    }

    fn leave_other_users(&mut self, selection: &mut Selection, selector: &Selector) {
        let is_named_outright =
            |hit: &Hit| hit.reasons.iter().any(|reason| matches!(reason, Reason::Pid | Reason::Job(_)));
        let is_anothers = |hit: &mut Hit| {
            selector.user.is_none() && hit.process.owner != machine::own_uid() && !is_named_outright(hit)
        };
        let strangers: Vec<Hit> = selection.hits.extract_if(.., is_anothers).collect();
        let Some(first) = strangers.first() else { return };
        let pids = words::list(strangers.iter().map(|hit| format!("pid {}", hit.process.stat.id.pid)));
        let cause = Blind::new(pids, "another user's")
            .fix(format!("add --user {}, or use --pid", machine::user_name(first.process.owner)));
        match selection.hits.is_empty() && selection.jobs.is_empty() {
            true => self.protected.push(cause),
            false => self.notes.push(format!("left alone: {cause}")),
        }
    }

    fn keep_those_over(&mut self, question: &Question) {
        for it in question.weigh(std::mem::take(&mut self.units)) {
            match it.within {
                Answer::No => {
                    self.notes.push(format!("{}: {}, over {}", it.unit.name, it.footprint.total, it.limit));
                    self.units.push(it.unit);
                }
                Answer::Unknown => self.gaps.extend(it.gaps),
                Answer::Yes => self.notes.push(format!("{}: {}, left running", it.unit.name, it.footprint.total)),
            }
        }
    }

    /// Every process of every unit.
    pub fn listing(&mut self, cx: &Context) -> Vec<ProcessRow> {
        self.gaps.extend(self.units.iter().flat_map(|unit| unit.census.gaps.iter().cloned()));
        self.units.iter().flat_map(|unit| ProcessRow::all(&unit.name, unit.census.pids(), cx, &mut self.gaps)).collect()
    }
}

fn namesakes(selection: &Selection, selector: &Selector, cx: &Context) -> Vec<Pid> {
    let names: Vec<String> = selector.names.iter().filter(|name| selection.knows(name)).cloned().collect();
    if names.is_empty() {
        return Vec::new();
    }
    let others =
        Selection::new(&Selector { names, others: true, ..Selector::default() }, cx.maybe_dir(), Purpose::Question);
    let is_selected = |pid: &Pid| {
        selection.jobs.iter().any(|job| job.census.pids().any(|it| it == *pid)) || selector.pids.contains(pid)
    };
    others.hits.iter().map(|hit| hit.process.stat.id.pid).filter(|pid| !is_selected(pid)).collect()
}

#[derive(Serialize)]
pub struct ProcessRow {
    pid: Pid,
    unit: String,
    user: String,
    program: Option<String>,
    argv: Vec<String>,
}

impl ProcessRow {
    pub fn all(unit: &str, pids: impl IntoIterator<Item = Pid>, cx: &Context, gaps: &mut Vec<Blind>) -> Vec<Self> {
        let row = |Process { stat, owner, program }| Self {
            pid: stat.id.pid,
            unit: unit.to_owned(),
            user: machine::user_name(owner),
            program: program.name,
            argv: cx.shown(program.command.argv),
        };
        describe(pids, gaps).into_iter().map(row).collect()
    }

    pub fn table(rows: &[Self]) -> Table {
        let columns = [
            Column::number("PID"),
            Column::text("UNIT").minor(),
            Column::text("USER").minor(),
            Column::text("PROGRAM"),
            Column::text("COMMAND").clipped(),
        ];
        Table::new(
            columns,
            rows.iter().map(|it| {
                [it.pid.to_string(), it.unit.clone(), it.user.clone(), cell(it.program.as_ref()), it.argv.join(" ")]
            }),
        )
    }
}

pub fn awaiting_the_end(Aim { units, graces, .. }: &Aim) -> String {
    let longest = units.iter().try_fold(Span::ZERO, |longest, unit| Some(longest.max(graces.of(unit).most()?)));
    let then = longest.map(|grace| format!("; what is left after {grace} is killed")).unwrap_or_default();
    format!("waiting for it to end{then}")
}
