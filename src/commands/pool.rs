//! `fleet pool`: declare a cap, and show who holds and who waits.

use anyhow::Context as _;
use serde::Serialize;

use super::Context;
use crate::control::pool;
use crate::model::{Allowance, Blind, Count, Gaps, JobId, JobName, Pid, PoolName, Reading, Report, Verdict, words};
use crate::output::{self, Column, Gauge, Metric, Table};
use crate::store::{Pool, Terms};

const HELP: &str = "\
Examples:
  fleet pool set helpers 4
  fleet run --pool helpers -- ./task.sh                        Takes a slot, and so does each job inside it
  fleet run --pool helpers --through claude -- ./nightly.sh    Every claude below it takes one
  fleet pool                                                   Who holds, and who waits

Exit status:
  0  listed
  2  the command line is wrong
  3  could not tell";

const SET_HELP: &str = "\
Examples:
  fleet pool set helpers 4
  fleet pool set builds 2 --lend     A parent lends its slot to one child at a time

Exit status:
  0  the pool has that size
  1  it was refused, or could not be written
  2  the command line is wrong";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    #[command(subcommand)]
    pub change: Option<Change>,
}

#[derive(clap::Subcommand)]
pub enum Change {
    /// Declare a pool, or resize it while it is in use
    #[command(after_help = SET_HELP)]
    Set(Set),
}

#[derive(clap::Args)]
pub struct Set {
    /// The pool's name
    name: PoolName,
    /// How many may run at once; or `none`, `unlimited`
    size: Allowance<Count>,
    /// Let a holder lend its slot to one child at a time, rather than refuse children in a deadlock
    #[arg(long)]
    lend: bool,
    /// Enlarge it even from inside a job
    #[arg(long)]
    force: bool,
}

#[derive(Default, Serialize)]
pub struct Body {
    pub pools: Vec<Row>,
}

#[derive(Serialize)]
pub struct Row {
    pub name: PoolName,
    pub size: Allowance<Count>,
    lend: bool,
    pub running: usize,
    pub waiting: usize,
    holders: Vec<Party>,
    waiters: Vec<Party>,
}

#[derive(Serialize)]
struct Party {
    job: JobName,
    supervisor_pid: Pid,
    subagent: bool,
}

impl Row {
    fn of(pool: &Pool) -> Reading<Self> {
        let party = |id: &JobId, subagent| Party { job: id.name.clone(), supervisor_pid: id.supervisor.pid, subagent };
        let (Terms { size, lend }, taken) = (pool.terms()?, pool::taken(pool)?);
        let holders =
            taken.iter().filter_map(|it| it.holder.as_ref()).map(|it| party(&it.job, it.subagent.is_some())).collect();
        let waiters: Vec<Party> = pool
            .queue()?
            .iter()
            .filter_map(|ticket| pool::waiter(pool, ticket))
            .map(|job| party(&job.id, false))
            .collect();
        Ok(Self { name: pool.name.clone(), size, lend, running: taken.len(), waiting: waiters.len(), holders, waiters })
    }

    pub fn usage(&self) -> String {
        let (running, waiting) = (self.running, self.waiting);
        match self.size {
            Allowance::None => format!("no slots, {running} running, {waiting} waiting"),
            Allowance::Unlimited => format!("unlimited, {running} running, {waiting} waiting"),
            size => format!("{running} of {size} taken, {waiting} waiting"),
        }
    }
}

pub fn list(cx: &Context) -> anyhow::Result<Report<Body>> {
    let (all, mut gaps) = (cx.dir().and_then(|dir| dir.pools()).context("which pools there are")?, Vec::new());
    let pools: Vec<Row> = all.iter().filter_map(|pool| gaps.keep(Row::of(pool))).collect();
    let verdict = if gaps.is_empty() { Verdict::Listed } else { Verdict::Unknown };
    let summary = if gaps.is_empty() { words::count(pools.len(), "pool") } else { "how every pool stands".to_owned() };
    Ok(Report::new(verdict, summary, Body { pools }).blind(gaps))
}

pub fn set(Set { name, size, lend, force }: Set, cx: &Context) -> anyhow::Result<Report<Body>> {
    let apply = || {
        let pool = cx.dir_to_act_on()?.pool(&name);
        let is_larger = |before: Terms| {
            size.most().is_none_or(|size| before.size.most().is_some_and(|was| size > was)) && size != before.size
                || lend && !before.lend
        };
        if let (Some(job), false) = (cx.parent()?, force)
            && pool.declared().map_or(true, |before| before.is_some_and(is_larger))
        {
            return Err(Blind::new(format_args!("job {}", job.name()), "a job may not enlarge a pool")
                .fix("do it from outside, or pass --force"));
        }
        pool.declare(Terms { size, lend })?;
        pool::repair(&pool)?;
        pool::nudge_all(&pool);
        Row::of(&pool)
    };
    Ok(match apply() {
        Ok(row) => Report::new(Verdict::Ok, format!("pool {name}: {}", row.usage()), Body { pools: vec![row] }),
        Err(cause) => Report::bare(Verdict::Failed, format!("pool {name} is unchanged")).because(cause),
    })
}

impl output::Body for Body {
    fn metrics(&self) -> Vec<Metric> {
        const SIZE: Gauge = Gauge::new("pool_slots", "How many slots a pool has, if it is limited.");
        const TAKEN: Gauge = Gauge::new("pool_taken_slots", "How many of them are taken.");
        const WAITING: Gauge = Gauge::new("pool_waiting_jobs", "How many jobs wait for one.");
        let figures = |row: &Row| {
            [
                SIZE.is(row.size.most().map(|size| size.0 as f64)),
                TAKEN.is(row.running as f64),
                WAITING.is(row.waiting as f64),
            ]
            .map(|metric| metric.of("pool", &row.name))
        };
        self.pools.iter().flat_map(figures).collect()
    }

    fn tables(&self) -> Vec<Table> {
        let columns = [
            Column::text("POOL"),
            Column::number("SIZE"),
            Column::number("RUNNING"),
            Column::number("WAITING"),
            Column::text("WHO").minor(),
        ];
        let names = |parties: &[Party]| {
            words::list(parties.iter().map(|it| format!("{}{}", it.job, if it.subagent { " (sub-agent)" } else { "" })))
        };
        let cells = |row: &Row| {
            let size = format!("{}{}", row.size, if row.lend { ", lends" } else { "" });
            let waiting =
                if row.waiters.is_empty() { String::new() } else { format!("; next: {}", names(&row.waiters)) };
            [
                row.name.to_string(),
                size,
                row.running.to_string(),
                row.waiting.to_string(),
                names(&row.holders) + &waiting,
            ]
        };
        vec![Table::new(columns, self.pools.iter().map(cells))]
    }
}
