//! Whether a job's command could be started again.

use std::path::{Path, PathBuf};

use super::Plan;
use crate::model::{Blind, Reading};
use crate::process::{Invocation, Program};
use crate::sys;

/// How many scripts the kernel lets stand between a command and a binary.
const INTERPRETERS: usize = 4;

fn gone(what: &Path) -> Blind {
    Blind::new(what.display(), "it is gone, so no replacement could start")
}

/// Succeeds if its directory, its command, what that wraps, and their interpreters and scripts are still there.
pub(super) fn check(plan: &Plan) -> Reading<()> {
    let directory = plan.directory.as_deref();
    let here = directory.unwrap_or(Path::new(".")).canonicalize();
    let here = here.map_err(|_| gone(directory.unwrap_or(Path::new("its directory"))))?;
    let executable = plan.replica.as_ref().map_or(Path::new(&plan.command[0]), |replica| &replica.blueprint.executable);
    check_executable(plan, executable, &here, INTERPRETERS)?;

    let command = Invocation::new(&plan.command, Some(&here));
    check_wrapped(plan, &command, INTERPRETERS)?;
    for Invocation { words, cwd, .. } in std::iter::successors(Some(command), Invocation::unwrapped) {
        let program = Program::of_command(words);
        let script = program.script().map(Path::new);
        script.filter(|it| it.extension().is_some() && !cwd.join(it).exists()).map_or(Ok(()), |it| Err(gone(it)))?;
    }
    Ok(())
}

fn check_wrapped(plan: &Plan, command: &Invocation, depth: usize) -> Reading<()> {
    let sets_path = command.words.iter().any(|word| word.starts_with("PATH="));
    std::iter::successors(command.unwrapped(), Invocation::unwrapped)
        .filter(|inner| !inner.words[0].contains(' ') && (inner.words[0].contains('/') || !sets_path))
        .try_for_each(|inner| check_executable(plan, Path::new(&inner.words[0]), &inner.cwd, depth))
}

fn check_executable(plan: &Plan, executable: &Path, cwd: &Path, depth: usize) -> Reading<()> {
    let file = find(plan, executable, cwd).ok_or_else(|| gone(executable))?;
    let Some(interpreter) = Invocation::interpreter_of(&file, cwd).filter(|_| depth > 0) else { return Ok(()) };
    check_executable(plan, &cwd.join(&interpreter.words[0]), cwd, depth - 1)?;
    check_wrapped(plan, &interpreter, depth - 1)
}

fn find(plan: &Plan, executable: &Path, cwd: &Path) -> Option<PathBuf> {
    if executable.components().count() > 1 {
        return Some(cwd.join(executable)).filter(|file| sys::is_executable(file));
    }
    std::env::split_paths(&plan.variable("PATH").unwrap_or("/usr/bin:/bin".into()))
        .map(|place| cwd.join(place).join(executable))
        .find(|file| sys::is_executable(file))
}
