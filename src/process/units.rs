//! Units: the things one would restart. A unit is a job, or a process with all its descendants.

use std::collections::HashSet;

use super::{Census, Hit, Ownership, Process, Selection, SurveyedJob};
use crate::model::{Pid, ProcessId};
use crate::store::Job;
use crate::sys::role::Role;

/// Programs that exist to hold other programs, and so are not applications of their own.
const SCAFFOLDING: &str = "init systemd tini docker-init dumb-init runit runsvdir runsv s6-svscan s6-supervise \
    supervisord sshd sshd-session login getty agetty su sudo runuser doas cron crond CRON atd unshare nsenter \
    containerd-shim containerd-shim-runc-v2 conmon tmux screen SCREEN zellij mosh-server script xterm alacritty \
    kitty konsole foot wezterm-gui ghostty terminator tilix xfce4-terminal gnome-terminal-server kgx ptyxis-agent \
    gdm gdm3 gdm-session-worker sddm sddm-helper lightdm sh bash dash ash zsh ksh fish csh tcsh nu pwsh";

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
                covered.extend(unit.census.pids());
                // Start ticks are coarse, so a child can sort before its parent.
                units.retain(|other| other.job.is_some() || !unit.census.pids().any(|pid| pid == other.anchor.pid));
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
        let is_scaffolding = stat.id.pid == Pid::INIT || SCAFFOLDING.split(' ').any(|name| name == program.label());
        !is_scaffolding && stat.role != Some(Role::Supervisor) && !in_jobs.contains(&stat.id.pid)
    });
    everything.jobs = jobs;
}
