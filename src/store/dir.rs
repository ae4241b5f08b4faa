//! Which directory holds the state, and whether it may be trusted and written.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::Enclosing;
use crate::model::{Blind, Reading, Uid, words};
use crate::sys::{files, machine};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// `--dir` or `FLEET_DIR`.
    Explicit,
    /// That of the job the caller is inside.
    Job,
    Default,
}

#[derive(Clone, Debug)]
pub struct StateDir {
    path: PathBuf,
    origin: Origin,
    /// Whose it is, if the caller is root and it is not root's.
    stranger: Option<Uid>,
    pause_file: Reading<Option<PathBuf>>,
}

impl StateDir {
    pub const IN_HOME: &str = ".local/state/fleet";

    /// Finds the directory, which need not exist yet. `XDG_*` is ignored, since cron does not set it.
    pub fn resolve<'a>(flag: Option<&Path>, job: impl FnOnce() -> Reading<Option<&'a Enclosing>>) -> Reading<Self> {
        let variable = std::env::var_os("FLEET_DIR").filter(|value| !value.is_empty()).map(PathBuf::from);
        if let Some(path) = flag.or(variable.as_deref()) {
            return Self::at(path, Origin::Explicit);
        }
        // With no process table there is no telling, and the switch must still be found.
        if let Ok(Some(job)) = job() {
            return Self::at(&job.dir, Origin::Job);
        }
        let homeless = || Blind::new("the state directory", "there is no home directory").fix("set HOME or FLEET_DIR");
        Self::at(&std::env::home_dir().ok_or_else(homeless)?.join(Self::IN_HOME), Origin::Default)
    }

    pub fn at(path: &Path, origin: Origin) -> Reading<Self> {
        let path = std::path::absolute(path).map_err(|error| Blind::io("resolve", path, error))?;
        let quoted = || words::quoted(&path.to_string_lossy());
        let owner = match fs::metadata(&path) {
            Ok(found) if !found.is_dir() => return Err(Blind::new(path.display(), "it is not a directory")),
            Ok(found) if files::is_open_to_all(&found) => {
                let why = "anyone may write to it, so anyone could pause or misdirect your jobs";
                return Err(Blind::new(path.display(), why).fix(format!("chmod 700 {}", quoted())));
            }
            Ok(found) => files::owner(&found),
            // Root with another user's HOME must not leave a directory there that the user cannot write.
            Err(error) if error.kind() == ErrorKind::NotFound => (path.ancestors())
                .filter(|_| origin == Origin::Default)
                .find_map(|above| fs::metadata(above).ok())
                .and_then(|found| files::owner(&found)),
            Err(error) => return Err(Blind::io("look in", &path, error)),
        };
        let stranger = owner.filter(|&owner| owner != Uid::ROOT && machine::own_uid() == Uid::ROOT);
        Ok(Self { path, origin, stranger, pause_file: Ok(None) })
    }

    /// Gives its switch a second path.
    pub fn with_pause_file(self, pause_file: Reading<Option<PathBuf>>) -> Self {
        Self { pause_file, ..self }
    }

    pub fn pause_file(&self) -> Reading<Option<PathBuf>> {
        self.pause_file.clone()
    }

    /// Fails for one that is mistyped or unmounted, in which there is no switch and no job either.
    pub fn is_plausible(&self) -> Reading<()> {
        if self.origin != Origin::Explicit || self.path.parent().is_none_or(Path::is_dir) {
            return Ok(());
        }
        Err(Blind::new(self.path.display(), "the directory above it does not exist").fix("check --dir or FLEET_DIR"))
    }

    /// Makes it, if it is not there yet.
    pub fn create(&self) -> Reading<()> {
        self.prepare("").map(drop)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn origin(&self) -> Origin {
        self.origin
    }

    /// Succeeds unless root would be acting on another user's directory.
    pub fn permit_action(&self) -> Reading<()> {
        self.stranger.map_or(Ok(()), |owner| Err(not_roots(&self.path, owner, "--dir")))
    }

    /// A directory inside this one, created if need be and ready to be written.
    pub(super) fn prepare(&self, inside: impl AsRef<Path>) -> Reading<PathBuf> {
        self.permit_action()?;
        let path = self.path.join(inside);
        if !self.has_own(&path)? {
            super::file::make_directory(&path).map_err(|error| Blind::io("create", &path, error))?;
        }
        Ok(path)
    }

    /// Whether a directory inside this one is known to be there. It fails if the way leads through a
    /// link, beyond which fleet would be writing and pruning someone else's files.
    pub(super) fn has_own(&self, directory: &Path) -> Reading<bool> {
        let mut is_there = directory != self.path;
        for step in directory.ancestors().take_while(|&step| step != self.path) {
            match step.symlink_metadata() {
                Ok(found) if found.is_symlink() => {
                    let fix = format!("rm {}", words::quoted(&step.to_string_lossy()));
                    return Err(Blind::new(step.display(), "it is a link, and fleet writes through none").fix(fix));
                }
                found => is_there &= found.is_ok_and(|found| found.is_dir()),
            }
        }
        Ok(is_there)
    }

    /// Removes all but the `keep` latest files of a directory inside this one.
    pub(super) fn prune(&self, inside: impl AsRef<Path>, keep: usize) {
        let directory = self.path.join(inside);
        if self.has_own(&directory) == Ok(true) {
            super::file::prune(&directory, keep);
        }
    }

    /// Removes a file inside this directory, and says whether there was one.
    pub(super) fn remove(&self, path: &Path) -> Reading<bool> {
        path.parent().map(|directory| self.has_own(directory)).transpose()?;
        super::file::unlink(path).map_err(|error| Blind::io("remove", path, error))
    }
}

/// The refusal to act as root on `path`, which is `owner`'s and is chosen with `flag`.
pub(super) fn not_roots(path: &Path, owner: Uid, flag: &str) -> Blind {
    let owner = machine::user_name(owner);
    let user = if owner.parse::<u32>().is_ok() { format!("'#{owner}'") } else { owner.clone() };
    let command = std::env::args_os().nth(1).map(|word| word.to_string_lossy().into_owned());
    let command = command.filter(|word| !word.starts_with('-')).unwrap_or_else(|| "COMMAND".to_owned());
    Blind::new(path.display(), format!("it belongs to {owner}, and root does not act on another user's"))
        .fix(format!("sudo -u {user} fleet {flag} {} {command} ...", words::quoted(&path.to_string_lossy())))
}
