//! The job that the caller is inside, found even when the environment has been wiped.

use std::path::{Path, PathBuf};

use crate::model::{JobId, Reading};
use crate::sys::cgroup::Cgroup;
use crate::sys::role::Role;
use crate::sys::table::{ProcessTable, Stat, Unread};

/// The variable that marks a job's processes: the ids of the jobs around them, outermost first,
/// joined by `/`.
pub const MARKER: &str = "FLEET_JOB";

#[derive(Clone, Debug)]
pub struct Enclosing {
    /// The state directory that the job is registered in.
    pub dir: PathBuf,
    pub id: JobId,
}

impl Enclosing {
    pub fn find() -> Reading<Option<Self>> {
        if let Some(marked) = Self::marked() {
            return Ok(Some(marked));
        }
        let table = ProcessTable::get()?;
        for supervisor in table.lineage()?.iter().filter(|ancestor| ancestor.role == Some(Role::Supervisor)) {
            match Self::of_supervisor(table, supervisor) {
                Ok(Some(job)) => return Ok(Some(job)),
                // If denied, it is another user's job, whose directory is closed to the caller anyway.
                Ok(None) | Err(Unread::Denied | Unread::Gone) => {}
                Err(unread) => return Err(unread.of("the supervisor of the job around this command")),
            }
        }
        Ok(Cgroup::around_caller(table).iter().find_map(|cgroup| Self::at(&cgroup.label()?)))
    }

    /// A supervisor's job, known by the lock file that it holds open.
    pub fn of_supervisor(table: &ProcessTable, supervisor: &Stat) -> Result<Option<Self>, Unread> {
        let files = table.files_being_written(supervisor.id.pid)?;
        Ok(files.iter().filter_map(|file| Self::at(file.parent()?)).find(|job| job.id.supervisor == supervisor.id))
    }

    fn marked() -> Option<Self> {
        let (dir, marker) = (std::env::var_os("FLEET_DIR")?, std::env::var(MARKER).ok()?);
        Self::at(&Path::new(&dir).join("jobs").join(marker.rsplit('/').next()?))
    }

    /// The job whose own directory is `path`, unless it is seen to have ended.
    fn at(path: &Path) -> Option<Self> {
        let id = path.file_name()?.to_str()?.parse().ok()?;
        let dir = path.parent().filter(|jobs| jobs.ends_with("jobs"))?.parent()?;
        (!matches!(path.try_exists(), Ok(false))).then(|| Self { dir: dir.to_owned(), id })
    }
}
