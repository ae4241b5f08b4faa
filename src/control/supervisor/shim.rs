//! The stand-ins on PATH that make each `--through` program take a slot.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::Plan;
use crate::model::{Blind, Reading, words};
use crate::store::{self, Job, Record, StateDir};
use crate::sys;

fn path_of(plan: &Plan) -> OsString {
    plan.variable("PATH").unwrap_or_else(|| "/usr/bin:/bin".into())
}

/// The files that the job's PATH has under `name`, in order.
fn on_path(plan: &Plan, name: &OsStr) -> Vec<PathBuf> {
    let here = plan.directory.clone().unwrap_or_default();
    let path = path_of(plan);
    std::env::split_paths(&path)
        .map(|place| place.join(name))
        .filter(|file| sys::is_executable(&here.join(file)))
        .collect()
}

/// What the job would find under `name` if there were no shims.
pub fn real_program(plan: &Plan, name: &OsStr) -> Option<PathBuf> {
    on_path(plan, name).into_iter().find(|file| !file.parent().is_some_and(store::is_shim_directory))
}

/// A shim for a mistyped name would never be run, and would leave the program that was meant uncapped.
pub(super) fn check(plan: &Plan) -> Reading<()> {
    plan.through.iter().find(|name| real_program(plan, name.as_ref()).is_none()).map_or(Ok(()), |name| {
        Err(Blind::new(
            format_args!("--through {name}"),
            "there is no such program on PATH, so nothing would be capped",
        )
        .fix("correct the name, or add its directory to PATH before starting the job"))
    })
}

/// Makes each `--through` program a script that runs the real one as a nested job, and returns the PATH that finds them.
pub(super) fn install(plan: &Plan, dir: &StateDir, job: &Job) -> Reading<OsString> {
    let [fleet, dir] = [&sys::own_path(), &*dir.path().to_string_lossy()].map(words::quoted);
    for program in &plan.through {
        let name = words::quoted(program);
        job.write_shim(
            program,
            &format!("#!/bin/sh\nexec {fleet} --dir {dir} run --quiet --shim --name {name} -- {name} \"$@\"\n"),
        )?;
    }
    std::env::join_paths([job.shim_directory()].into_iter().chain(std::env::split_paths(&path_of(plan))))
        .map_err(|_| Blind::new("--through", "PATH cannot hold a state directory with a colon in its path"))
}

/// The real program, if the job's command is an outer job's shim and the job already has every slot that it would ask for.
pub(super) fn shortcut(plan: &Plan, dir: &StateDir, record: &Record) -> Option<PathBuf> {
    let (word, could_be) = (Path::new(&plan.command[0]), !record.parents.is_empty() && !record.slots.is_empty());
    let name = word.file_name().filter(|&name| could_be && plan.through.iter().all(|own| **own != *name))?;
    let file = if word == name { on_path(plan, name).into_iter().next()? } else { word.to_owned() };
    let place = file.parent().filter(|place| store::is_shim_directory(place))?;
    let owner = record.parents.iter().filter_map(|id| dir.job(id)).find(|outer| outer.shim_directory() == place)?;
    let has_its_slots = owner.record.ok()?.pools.iter().all(|pool| record.slots.contains(pool));
    real_program(plan, name).filter(|_| has_its_slots)
}
