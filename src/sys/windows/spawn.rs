//! Starting a job's first process.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::model::Pid;
use crate::sys::spawn::{Failure, Launch};

impl Launch<'_> {
    /// Returns once the command is running, or is known not to be.
    pub fn spawn(&self, _cgroup: Option<&File>) -> Result<Pid, Failure> {
        let stream = |number: usize| self.streams[number].map(File::try_clone).transpose().map_err(Failure::Fork);
        let mut command = Command::new(self.program());
        command.args(&self.command[1..]).env_clear().envs(self.environment.iter().cloned());
        self.directory.map(|directory| command.current_dir(directory));
        stream(0)?.map(|file| command.stdin(file));
        stream(1)?.map(|file| command.stdout(file));
        stream(2)?.map(|file| command.stderr(file));
        let child = command.spawn().map_err(Failure::Exec)?;
        let pid = Pid::new(child.id().cast_signed()).ok_or(Failure::Fork(io::ErrorKind::InvalidData.into()))?;
        *super::children::child() = Some((pid, child));
        Ok(pid)
    }

    /// What a shell would run. `std` looks only for `.exe`, and npm installs its commands as `.cmd`.
    fn program(&self) -> PathBuf {
        let word = self.executable.unwrap_or(Path::new(&self.command[0]));
        let path = self.environment.iter().rfind(|(name, _)| name.eq_ignore_ascii_case("PATH"));
        let places: Vec<PathBuf> = match word.components().count() {
            1 => std::env::split_paths(path.map_or(&OsString::new(), |(_, value)| value)).collect(),
            _ => vec![self.directory.unwrap_or(Path::new(".")).to_owned()],
        };
        let spellings = |file: PathBuf| {
            let completed = ["com", "exe", "bat", "cmd"].map(|extension| file.with_added_extension(extension));
            file.extension().is_some().then_some(file).into_iter().chain(completed)
        };
        let found = places.iter().flat_map(|place| spellings(place.join(word))).find(|file| file.is_file());
        found.and_then(|file| std::path::absolute(file).ok()).unwrap_or_else(|| word.to_owned())
    }
}
