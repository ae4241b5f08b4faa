//! Units: the things one would restart. A unit is a job, or a process with all its descendants.

use std::collections::HashSet;

use super::{Census, Hit, Ownership, Process, Selection, SurveyedJob};
use crate::model::{Blind, Gaps, Pid, ProcessId};
use crate::store::Job;
use crate::sys::role::Role;
use crate::sys::table::{ProcessTable, Stat, Unread};

/// Programs that exist to hold other programs, and so are not applications of their own.
const SCAFFOLDING: &str = "init systemd tini docker-init dumb-init runit runsvdir runsv s6-svscan s6-supervise \
    supervisord sshd sshd-session login getty agetty su sudo runuser doas cron crond CRON atd unshare nsenter \
    containerd-shim containerd-shim-runc-v2 conmon tmux screen SCREEN zellij mosh-server script xterm alacritty \
    kitty konsole foot wezterm-gui ghostty terminator tilix xfce4-terminal gnome-terminal-server kgx ptyxis-agent \
    gdm gdm3 gdm-session-worker sddm sddm-helper lightdm sh bash dash ash zsh ksh fish csh tcsh nu pwsh \
    launchd Terminal iTerm2 explorer.exe cmd.exe powershell.exe pwsh.exe conhost.exe WindowsTerminal.exe \
    OpenConsole.exe wininit.exe winlogon.exe services.exe svchost.exe sshd.exe";

pub struct Unit {
    pub name: String,
    pub job: Option<Job>,
    /// The job's supervisor, or the tree's topmost process.
    pub anchor: ProcessId,
    pub ownership: Ownership,
    pub census: Census,
}

impl Unit {
    fn of_job(SurveyedJob { job, ownership, census }: SurveyedJob) -> Self {
        Self { name: job.name().to_string(), anchor: job.id.supervisor, job: Some(job), ownership, census }
    }

    fn of_tree(root: &Process, excluded: &[ProcessId]) -> Self {
        let mut ownership = Ownership::of_tree([root.stat.id], excluded.iter().copied());
        let census = ownership.census();
        Self { name: root.program.label().to_owned(), job: None, anchor: root.stat.id, ownership, census }
    }

    /// Its oldest process.
    pub fn root(&self) -> Option<Pid> {
        self.census.members.iter().map(|member| member.stat.id).min().map(|id| id.pid)
    }
}

impl Selection {
    /// The selected jobs, then one tree for each hit that is not below another.
    pub fn units(&self, excluded: &[ProcessId]) -> Vec<Unit> {
        let mut units: Vec<Unit> = self.jobs.iter().cloned().map(Unit::of_job).collect();
        let mut covered: HashSet<Pid> = HashSet::new();
        let mut hits: Vec<&Hit> = self.hits.iter().filter(|hit| !excluded.contains(&hit.process.stat.id)).collect();
        hits.sort_by_key(|hit| hit.process.stat.id);
        for Hit { process, .. } in hits {
            if !covered.contains(&process.stat.id.pid) {
                let unit = Unit::of_tree(process, excluded);
                // Start ticks are coarse, so a child can sort before its parent.
                if unit.census.pids().any(|pid| covered.contains(&pid)) {
                    units.retain(|other| other.job.is_some() || !unit.census.pids().any(|pid| pid == other.anchor.pid));
                }
                covered.extend(unit.census.pids());
                units.push(unit);
            }
        }
        units
    }
}

/// Turns a selection of processes into one of `jobs` and the applications outside them. If it was
/// `narrowed`, only the jobs that it reaches into are kept.
pub fn applications(everything: &mut Selection, mut jobs: Vec<SurveyedJob>, narrowed: bool) {
    if narrowed {
        let selected: HashSet<Pid> = everything.hits.iter().map(|hit| hit.process.stat.id.pid).collect();
        jobs.retain(|job| job.census.pids().any(|pid| selected.contains(&pid)));
    }
    let in_jobs: HashSet<Pid> = jobs.iter().flat_map(|job| job.census.pids()).collect();
    everything.hits.retain(|Hit { process: Process { stat, program, .. }, .. }| {
        let is_scaffolding = stat.id.pid == Pid::INIT
            || SCAFFOLDING.split(' ').any(|name| super::spelling::is_same(name, program.label()));
        !is_scaffolding && stat.role != Some(Role::Supervisor) && !in_jobs.contains(&stat.id.pid)
    });
    everything.jobs = jobs;
}

/// Adds to each tree the orphans in any session that it founded, all of which descend from it.
/// Orphans in a group that it founded may descend from a pipeline's other commands, and are gaps.
pub fn gather_orphans(units: &mut [Unit], excluded: &[ProcessId]) -> Vec<Blind> {
    let founded =
        |unit: &Unit, leader: Option<Pid>| unit.job.is_none() && unit.census.pids().any(|pid| Some(pid) == leader);
    let leads = |unit: &Unit| unit.census.members.iter().any(|member| founded(unit, member.stat.group));
    let (true, Ok(table)) = (units.iter().any(leads), ProcessTable::get()) else { return Vec::new() };
    let mut gaps = Vec::new();
    let pids = gaps.keep(table.pids()).unwrap_or_default();
    let read = |pid| match table.stat(pid) {
        Err(Unread::Denied) => None,
        stat => stat.map_err(|unread| gaps.extend(unread.gap(pid))).ok(),
    };
    let everyone: Vec<Stat> = pids.into_iter().filter_map(read).collect();
    let in_other_session = |stat: &Stat| {
        everyone.iter().all(|it| Some(it.id.pid) != stat.parent || it.id.pid == Pid::INIT || it.session != stat.session)
    };
    let holds_caller =
        |session| table.caller().and_then(|pid| table.stat(pid).ok()).is_some_and(|caller| caller.session == session);
    for unit in units.iter_mut().filter(|unit| leads(unit)) {
        // The pid of a member that has ended since the last census may be a stranger's now, and its session too.
        unit.census = unit.ownership.census();
        let outside = everyone
            .iter()
            .filter(|it| it.is_alive() && !excluded.contains(&it.id) && unit.census.pids().all(|pid| pid != it.id.pid));
        for stat in outside.collect::<Vec<_>>() {
            if founded(unit, stat.session) && !holds_caller(stat.session) {
                unit.ownership.adopt(stat.id);
            } else if founded(unit, stat.group) && in_other_session(stat) {
                let fix = format!("if it is part of {}: fleet stop --pid {}", unit.name, stat.id.pid);
                gaps.push(
                    Blind::new(format_args!("pid {}", stat.id.pid), "it is an orphan in the same process group")
                        .fix(fix),
                );
            }
        }
        unit.census = unit.ownership.census();
    }
    gaps
}
