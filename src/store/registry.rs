//! The list of jobs that are running or lost.

use std::path::PathBuf;

use super::{Job, StateDir, file};
use crate::model::{Blind, JobId, JobName, Moment, ProcessId, Reading};
use crate::sys::parallel;

impl StateDir {
    pub(super) fn job_path(&self, id: &JobId) -> PathBuf {
        self.path().join("jobs").join(id.to_string())
    }

    /// Every job's id, oldest first, so that a job comes before those nested in it.
    pub fn job_ids(&self) -> Reading<Vec<JobId>> {
        let mut ids: Vec<JobId> = self.listing()?.into_iter().flatten().collect();
        ids.sort_unstable();
        Ok(ids)
    }

    /// Fails if anything but jobs is listed. That hides no job, so it keeps none from being paused or stopped.
    pub fn lists_only_jobs(&self) -> Reading<()> {
        let Some(stray) = self.listing()?.into_iter().find_map(Result::err) else { return Ok(()) };
        Err(Blind::new(stray.display(), "it is not a job").fix("move it elsewhere"))
    }

    fn listing(&self) -> Reading<Vec<Result<JobId, PathBuf>>> {
        let jobs = self.path().join("jobs");
        let list = || {
            let mut listed = Vec::new();
            for entry in jobs.read_dir()? {
                let (entry, is_link) =
                    entry.map(|it| (it.file_name(), it.file_type().is_ok_and(|it| it.is_symlink())))?;
                let name = entry.to_string_lossy();
                let id = || name.parse().ok().filter(|_| !is_link).ok_or_else(|| jobs.join(&entry));
                listed.extend((!name.starts_with('.')).then(id));
            }
            Ok(listed)
        };
        Ok(file::present(list()).map_err(|error| Blind::io("list", &jobs, error))?.unwrap_or_default())
    }

    pub fn job(&self, id: &JobId) -> Option<Job> {
        Job::load(self.job_path(id), id.clone())
    }

    /// The ids of the jobs around one, and then its own. This reads none of their events.
    pub fn lineage(&self, id: &JobId) -> Reading<Vec<JobId>> {
        let parents =
            Job::record_in(&self.job_path(id)).map_err(|damage| damage.fix(super::job::repair(&id.name)))?.parents;
        Ok(parents.into_iter().filter(|outer| self.has_job(outer)).chain([id.clone()]).collect())
    }

    pub fn has_job(&self, id: &JobId) -> bool {
        !matches!(self.job_path(id).try_exists(), Ok(false))
    }

    pub fn jobs(&self) -> Reading<Vec<Job>> {
        self.jobs_where(|_| true)
    }

    /// Only the jobs that are wanted are read.
    pub fn jobs_where(&self, wanted: impl Fn(&JobName) -> bool) -> Reading<Vec<Job>> {
        self.jobs_with_id(|id| wanted(&id.name))
    }

    pub fn jobs_with_id(&self, wanted: impl Fn(&JobId) -> bool) -> Reading<Vec<Job>> {
        let ids = self.job_ids()?.into_iter().filter(wanted).collect();
        let mut jobs: Vec<Job> = parallel::map(ids, 20, |id| self.job(&id)).into_iter().flatten().collect();
        jobs.sort_by_key(|job| job.parents().len());
        Ok(jobs)
    }

    pub fn beat(&self, id: &JobId, at: Moment) -> Reading<()> {
        self.permit_action()?;
        Job::beat_in(&self.job_path(id), at)
    }

    /// Clears away what supervisors left if they died while registering or while ending.
    pub fn sweep(&self, is_dead: impl Fn(ProcessId) -> bool) {
        let jobs = self.path().join("jobs");
        for name in file::all_names(&jobs).iter().flatten() {
            let id = name.strip_prefix('.').and_then(|id| id.trim_end_matches(super::job::LOCK).parse().ok());
            if id.is_some_and(&is_dead) {
                _ = std::fs::remove_dir_all(jobs.join(name)).or_else(|_| std::fs::remove_file(jobs.join(name)));
            }
        }
    }
}
