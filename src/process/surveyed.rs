//! A job, together with who its members are.

use super::{Census, Ownership};
use crate::model::Blind;
use crate::store::Job;
use crate::sys::parallel;

#[derive(Clone)]
pub struct SurveyedJob {
    pub job: Job,
    pub ownership: Ownership,
    pub census: Census,
}

impl SurveyedJob {
    pub fn new(job: Job) -> Self {
        let mut ownership = Ownership::of_job(&job);
        let mut census = ownership.census();
        if job.supervised == Ok(true) && census.is_vacant() && !ownership.is_in_reach() {
            census.gaps.push(Blind::new("its processes", "they cannot be seen from here"));
        }
        for gap in &mut census.gaps {
            gap.what = format!("job {}: {}", job.name(), gap.what);
        }
        Self { job, ownership, census }
    }

    pub fn all(jobs: Vec<Job>) -> Vec<Self> {
        parallel::map(jobs, 4, Self::new)
    }

    /// Whether there is proof that it runs. The lock is proof even where no process can be seen.
    pub fn is_running(&self) -> bool {
        let only_the_supervisor_is_left = self.job.history.stop.is_some() && self.census.is_vacant();
        !self.census.members.is_empty() || self.job.supervised == Ok(true) && !only_the_supervisor_is_left
    }
}
