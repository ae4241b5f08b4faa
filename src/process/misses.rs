//! What a selector did not match, and what it may have been meant to.

use std::collections::HashSet;

use super::matcher::resembles;
use super::scan::Scan;
use super::selection::is_callers_own;
use super::{Process, Program, Reason, Selection, Selector, describe};
use crate::model::{Blind, JobName, Pid, Reading, words};
use crate::store::StateDir;
use crate::sys::table::ProcessTable;

impl Selection {
    /// The parts of the selector that matched no process and no known job, as they were typed.
    pub fn unmatched(&self, selector: &Selector) -> Vec<String> {
        let reasons = || self.hits.iter().flat_map(|hit| &hit.reasons);
        let in_job = |pid: Pid| self.jobs.iter().any(|job| job.census.pids().any(|member| member == pid));
        let was_hit = |pid: Pid| self.hits.iter().any(|hit| hit.process.stat.id.pid == pid) || in_job(pid);
        let is_found = |wanted: &String| reasons().any(|it| matches!(it, Reason::Named { name, .. } if name == wanted));
        let nothing = self.hits.is_empty() && self.jobs.is_empty() && self.ended.is_empty();

        // Beside a selected job, a NAME may have matched only that job's own members.
        let names =
            selector.names.iter().filter(|name| !self.knows(name) && !is_found(name) && !self.within_jobs(name));
        let jobs =
            selector.jobs.iter().filter(|name| !self.known_names.contains(name)).map(|name| format!("--job {name}"));
        let pids = selector.pids.iter().filter(|&&pid| !was_hit(pid)).map(|pid| format!("--pid {pid}"));
        let mut unmatched: Vec<String> = names.cloned().chain(jobs).chain(pids).collect();
        if nothing && unmatched.is_empty() {
            unmatched.push(selector.to_string());
        }
        unmatched
    }

    fn within_jobs(&self, name: &str) -> bool {
        let Ok(table) = ProcessTable::get() else { return false };
        let only = Selector { names: vec![name.to_owned()], ..Selector::default() };
        let members = describe(self.jobs.iter().flat_map(|job| job.census.pids()), &mut Vec::new());
        members.iter().any(|it| only.reasons(table, it.stat.voice, &it.program).iter().any(Result::is_ok))
    }

    /// A gap for each part of the selector that matched nothing, since that may be a typo.
    pub fn typos(&self, selector: &Selector, dir: &Reading<StateDir>) -> Vec<Blind> {
        let unmatched = self.unmatched(selector);
        if unmatched.is_empty() {
            return Vec::new();
        }
        let mut near: Vec<String> = self.similar_jobs(selector, dir).iter().map(|name| format!("job {name}")).collect();
        let describe = |(process, why): &(Process, String)| format!("pid {} ({why})", process.stat.id.pid);
        near.extend(self.near_misses(selector).iter().map(describe));
        let why = match near.is_empty() {
            true => "it matches no process and no known job".to_owned(),
            false => format!("it matches no process and no known job; nearest: {}", words::list(near)),
        };
        let fix = "check the selector, or pass --allow-empty if nothing is a fine answer";
        if let ([only], Ok(dir)) = (&unmatched[..], dir)
            && only == "--jobs"
        {
            return vec![
                Blind::new(dir.path().display(), "no job is running there")
                    .fix("pass --allow-empty if that is a fine answer"),
            ];
        }
        unmatched.iter().map(|term| Blind::new(term, &why).fix(fix)).collect()
    }

    fn similar_jobs(&self, selector: &Selector, dir: &Reading<StateDir>) -> Vec<JobName> {
        let Ok(dir) = dir else { return Vec::new() };
        let typed = || selector.names.iter().map(String::as_str).chain(selector.jobs.iter().map(JobName::as_str));
        let mut names = dir.known_names().unwrap_or_default();
        names.retain(|name| !self.known_names.contains(name) && typed().any(|typed| resembles(typed, name.as_str())));
        names
    }

    /// Processes that were not selected although someone might expect them to be, with the reason.
    pub fn near_misses(&self, selector: &Selector) -> Vec<(Process, String)> {
        let mut misses = self.excluded.clone();
        if let (false, Ok(table)) = (selector.names.is_empty(), ProcessTable::get()) {
            let search = selector.clone();
            let judge = move |pid, program: &Program| {
                search.near_miss(program).filter(|_| search.reasons(table, pid, program).is_empty())
            };
            let members: HashSet<Pid> = self.jobs.iter().flat_map(|job| job.census.pids()).collect();
            let lineage = table.lineage().unwrap_or_default();
            let found = Scan::all(table, judge).into_iter().flat_map(|scan| scan.found);
            misses.extend(
                found.filter(|(it, _)| !members.contains(&it.stat.id.pid) && !is_callers_own(table, &lineage, it)),
            );
        }
        misses
    }
}
