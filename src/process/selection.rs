//! Applies a selector to the machine: which jobs, which processes, and what could not be seen.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::scan::Scan;
use super::{Process, Program, Reason, Selector, SurveyedJob, describe};
use crate::model::{Blind, Gaps, JobName, Pid, Reading};
use crate::store::{Job, Run, StateDir};
use crate::sys::role::Role;
use crate::sys::table::{ProcessTable, Stat};
use crate::sys::{machine, parallel};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Question,
    /// Stricter: a NAME that is a known job means only that job.
    Action,
    /// An action that needs something to copy, so the name of a job that has ended is a program's again.
    Replacement,
}

/// A selected process outside the selected jobs.
pub struct Hit {
    pub process: Process,
    pub reasons: Vec<Reason>,
}

#[derive(Default)]
pub struct Selection {
    /// Jobs selected whole.
    pub jobs: Vec<SurveyedJob>,
    pub hits: Vec<Hit>,
    /// The last runs of names that are not running now.
    pub ended: Vec<Run>,
    /// Processes that were chosen and then ruled out, with the reason.
    pub excluded: Vec<(Process, String)>,
    /// Why something that should have been selected may not have been.
    pub gaps: Vec<Blind>,
    pub(super) known_names: HashSet<JobName>,
}

impl Selection {
    pub fn new(selector: &Selector, dir: &Reading<StateDir>, purpose: Purpose) -> Self {
        let mut selection = Self::default();
        if let Err(blind) = selection.choose_jobs(selector, dir) {
            selection.gaps.push(blind);
            if purpose != Purpose::Question && !selector.names.is_empty() {
                // Without the jobs there is no knowing what these names mean.
                return selection;
            }
        }
        let mut search = selector.clone();
        let has_ended = |name: &str| selection.ended.iter().any(|run| run.name.as_str() == name);
        search.names.retain(|name| match purpose {
            Purpose::Question => true,
            Purpose::Action => !selection.knows(name),
            Purpose::Replacement => !selection.knows(name) || has_ended(name),
        });
        if let Err(blind) = selection.choose_processes(selector, search) {
            selection.gaps.push(blind);
        }
        if purpose == Purpose::Replacement {
            let is_found =
                |run: &Run| selection.hits.iter().any(|hit| hit.process.program.label() == run.name.as_str());
            selection.ended.retain(|run| !is_found(run));
        }
        selection
    }

    /// Whether `name` is a job, running or not.
    pub fn knows(&self, name: &str) -> bool {
        name.parse().is_ok_and(|name| self.known_names.contains(&name))
    }

    fn choose_jobs(&mut self, selector: &Selector, dir: &Reading<StateDir>) -> Reading<()> {
        let mut names: Vec<JobName> = selector.names.iter().filter_map(|name| name.parse().ok()).collect();
        names.extend(selector.jobs.iter().cloned());
        if names.is_empty() && !selector.all_jobs {
            return Ok(());
        }
        let dir = dir.as_ref().map_err(Clone::clone)?;
        for job in SurveyedJob::all(dir.jobs_where(|name| selector.all_jobs || names.contains(name))?) {
            self.known_names.insert(job.job.name().clone());
            let is_over = job.job.is_lost() && job.census.is_vacant();
            if !(selector.others && job.census.includes_caller) && (!is_over || names.contains(job.job.name())) {
                self.jobs.push(job);
            }
        }
        for name in names {
            if !self.known_names.contains(&name) {
                let last = dir.last_run(&name);
                self.known_names.extend(last.as_ref().map_or(true, Option::is_some).then_some(name));
                self.ended.extend(self.gaps.keep(last).flatten());
            }
        }
        Ok(())
    }

    fn choose_processes(&mut self, selector: &Selector, search: Selector) -> Reading<()> {
        let mut candidates: Vec<(Process, Vec<Reading<Reason>>)> = Vec::new();
        let searches = search.searches() || !selector.chooses();
        if !searches && selector.pids.is_empty() && !selector.narrows() {
            return Ok(());
        }
        let table = ProcessTable::get()?;
        if searches {
            let search = Arc::new(search);
            let judge =
                move |pid, program: &Program| Some(search.reasons(table, pid, program)).filter(|all| !all.is_empty());
            let scan = Scan::all(table, judge)?;
            candidates = scan.found;
            self.gaps.extend(scan.gaps);
            if selector.user != Some(machine::own_uid()) {
                self.gaps.keep(table.shows_everyone());
            }
        }
        for process in
            describe(selector.pids.iter().copied().filter(|&pid| Some(pid) != table.caller()), &mut self.gaps)
        {
            match candidates.iter_mut().find(|(found, _)| found.stat.id == process.stat.id) {
                Some((_, reasons)) => reasons.push(Ok(Reason::Pid)),
                None => candidates.push((process, vec![Ok(Reason::Pid)])),
            }
        }
        if selector.pids.iter().any(|&pid| !candidates.iter().any(|(process, _)| process.stat.id.pid == pid)) {
            let hidden = |&pid: &Pid| table.stat(pid).err().and_then(|unread| unread.gap(pid));
            self.gaps.extend(selector.pids.iter().filter_map(hidden));
            self.gaps.extend((!table.is_own()).then(|| table.shows_everyone().err()).flatten());
        }
        if selector.narrows() {
            candidates.extend(self.break_up_narrowed_jobs(table, selector));
        }

        let needs_lineage = selector.others || selector.pattern.is_some();
        let lineage = if needs_lineage { table.lineage()? } else { Vec::new() };
        let mut taken: HashSet<Pid> = self.jobs.iter().flat_map(|job| job.census.pids()).collect();
        for (process, mut judgements) in candidates {
            if is_callers_own(table, &lineage, &process) {
                judgements.retain(|judgement| !selector.others && *judgement != Ok(Reason::Pattern));
            }
            let pid = process.stat.id.pid;
            if judgements.is_empty() || taken.contains(&pid) {
                continue;
            }
            match self.gaps.keep(selector.excludes(table, &process)) {
                Some(None) => {
                    let reasons: Vec<Reason> = judgements.into_iter().filter_map(|it| self.gaps.keep(it)).collect();
                    if !reasons.is_empty() {
                        taken.insert(pid);
                        self.hits.push(Hit { process, reasons });
                    }
                }
                Some(Some(why)) if selector.chooses() => self.excluded.push((process, why)),
                _ => {}
            }
        }
        Ok(())
    }

    /// A job stays selected whole only if every member passes. Otherwise each member is judged alone.
    fn break_up_narrowed_jobs(
        &mut self,
        table: &ProcessTable,
        selector: &Selector,
    ) -> Vec<(Process, Vec<Reading<Reason>>)> {
        let mut members = Vec::new();
        self.jobs.retain(|job| {
            let processes = describe(job.census.pids(), &mut self.gaps);
            let whole =
                job.census.gaps.is_empty() && processes.iter().all(|it| selector.excludes(table, it) == Ok(None));
            if !whole {
                self.gaps.extend(job.census.gaps.iter().cloned());
                members.extend(processes.into_iter().map(|it| (it, vec![Ok(Reason::Job(job.job.name().clone()))])));
            }
            whole
        });
        members
    }

    /// The innermost job of each process that is in one.
    pub fn attribute(&self, dir: &Reading<StateDir>, gaps: &mut Vec<Blind>) -> HashMap<Pid, (JobName, Stat)> {
        let has_nested = |job: &SurveyedJob| job.census.members.iter().any(|it| it.stat.role == Some(Role::Supervisor));
        let mut jobs = self.jobs.clone();
        if !self.hits.is_empty() || jobs.iter().any(has_nested) {
            let all = gaps.keep(dir.clone().and_then(|dir| dir.jobs())).unwrap_or_default();
            let surveyed = |job: Job| {
                self.jobs.iter().find(|it| it.job.id == job.id).cloned().unwrap_or_else(|| SurveyedJob::new(job))
            };
            jobs = parallel::map(all, 4, surveyed);
        }
        // Outer jobs come first, so an inner one has the last word.
        let members = jobs.iter().flat_map(|job| job.census.members.iter().map(|member| (job.job.name(), member.stat)));
        members.map(|(name, stat)| (stat.id.pid, (name.clone(), stat))).collect()
    }
}

/// Whether a process is one of the caller's ancestors, or a subshell of one.
pub(super) fn is_callers_own(table: &ProcessTable, lineage: &[Stat], scanned: &Process) -> bool {
    let process = &scanned.stat;
    let in_lineage = |stat: &Stat| lineage.iter().find(|ancestor| ancestor.id == stat.id);
    if lineage.is_empty() || in_lineage(process).is_some() {
        return !lineage.is_empty();
    }
    if !process.is_fork() {
        return false;
    }
    // A fork of init is not a subshell but an orphan, whose parent has been replaced.
    let origin = table.ancestors(process).map_while(Result::ok).find(|it| in_lineage(it).is_some() || !it.is_fork());
    origin.filter(|origin| in_lineage(origin).is_some()).is_some_and(|origin| {
        // It is judged as it was scanned, since a subshell may have become another program by now.
        describe([origin.id.pid], &mut Vec::new()).iter().any(|it| it.program.command == scanned.program.command)
    })
}
