//! Files that a command line leads to without naming: the script behind `node .` or `python -m bot`, and the
//! virtualenv behind `python`.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::spelling::{ends_with, file_at, file_name, is_file_called, is_path, is_same, variable};
use super::{Kind, Program};
use crate::ingest::usage::open_regular;
use crate::model::{Blind, Pid, Reading};
use crate::sys::table::{ProcessTable, Unread};

const LARGEST_MANIFEST: u64 = 1 << 20;

/// Whether the file that an interpreter found for itself is the one that `name` means.
pub(super) fn leads_to(table: &ProcessTable, pid: Pid, program: &Program, name: &str) -> Reading<bool> {
    let entry = match entry(table, pid, program, name) {
        Ok(Some(entry)) => entry,
        Err(unread) if unread != Unread::Gone && program.interpreter.is_some_and(|it| it.has_extension(name)) => {
            return Err(unread.of(format_args!("the working directory of pid {pid}")));
        }
        Ok(None) | Err(_) => return Ok(false),
    };
    let is_namesake = is_file_called(file_name(&entry.to_string_lossy()), file_name(name));
    match (entry.canonicalize(), file_at(name).canonicalize()) {
        _ if !is_path(name) || !is_namesake => Ok(is_namesake),
        (Ok(real), Ok(wanted)) => Ok(real == wanted),
        _ if ends_with(&entry, &file_at(name.trim_start_matches("./"))) => Ok(true),
        (Ok(_), Err(_)) => Ok(false),
        (Err(_), _) => Err(Blind::new(format_args!("pid {pid}"), format!("{} is no longer there", entry.display()))
            .fix("ask by file name alone")),
    }
}

fn entry(table: &ProcessTable, pid: Pid, program: &Program, name: &str) -> Result<Option<PathBuf>, Unread> {
    let Some(interpreter) = program.interpreter else { return Ok(None) };
    let (language, module) = (interpreter.extensions.first(), program.name.as_deref().unwrap_or_default());
    Ok(match (language, program.script()) {
        (Some(&"js"), Some(script)) if !interpreter.has_extension(script) => {
            Some(required(&resolved(table, pid, script)?))
        }
        // One that is not in its directory is a library's, as `http.server` is.
        (Some(&"py"), None) if program.kind == Kind::Module => {
            let file = module.replace('.', "/") + ".py";
            let is_namesake = is_same(file_name(&file), file_name(name));
            is_namesake.then(|| resolved(table, pid, &file)).transpose()?.filter(|file| file.is_file())
        }
        _ => None,
    })
}

fn resolved(table: &ProcessTable, pid: Pid, path: &str) -> Result<PathBuf, Unread> {
    let path = file_at(path);
    Ok(if path.is_absolute() { path.into_owned() } else { table.cwd(pid)?.join(path) })
}

#[derive(Deserialize)]
struct Manifest {
    main: PathBuf,
}

/// What `node PATH` runs, by the rules of `require`. If that is no longer there, what it would have been called.
fn required(path: &Path) -> PathBuf {
    let manifest = || {
        let text = crate::ingest::text_of(open_regular(&path.join("package.json")).ok()?, LARGEST_MANIFEST).ok()?;
        serde_json::from_str::<Manifest>(&text).ok()
    };
    let as_file = |path: &Path| [path.to_owned(), path.with_added_extension("js")].into_iter().find(|it| it.is_file());
    as_file(path).unwrap_or_else(|| {
        let main = manifest().map_or(path.to_owned(), |manifest| path.join(manifest.main));
        let guess = || if main.extension().is_some() { main.clone() } else { main.with_added_extension("js") };
        let index = || [&main, path].into_iter().find_map(|it| as_file(&it.join("index")));
        as_file(&main).or_else(index).unwrap_or_else(guess)
    })
}

/// A virtualenv's Python is a link to one that others share. If `wanted` is that, whether the process came through it.
pub(super) fn is_through(table: &ProcessTable, pid: Pid, program: &Program, wanted: &Path) -> Reading<bool> {
    let is_in_one = |bin: &&Path| wanted.is_symlink() && bin.join("../pyvenv.cfg").is_file();
    let Some(bin) = wanted.parent().filter(is_in_one).and_then(|bin| bin.canonicalize().ok()) else { return Ok(true) };
    let word = program.command.argv.first().map_or("", String::as_str);
    let launcher = || {
        if is_path(word) {
            return resolved(table, pid, word).map(Some);
        }
        let path = variable(&table.environment(pid)?, "PATH").unwrap_or_default();
        let files = std::env::split_paths(&path).map(|place| resolved(table, pid, &place.join(word).to_string_lossy()));
        Ok(files.flatten().find(|file| file.is_file()))
    };
    match launcher() {
        Ok(Some(file)) if file.exists() => Ok(file.parent().and_then(|it| it.canonicalize().ok()) == Some(bin)),
        Err(Unread::Gone) => Ok(false),
        Ok(_) | Err(_) => Err(Blind::new(format_args!("pid {pid}"), "which virtualenv it runs in cannot be seen")
            .fix("ask for its script, or use --pid")),
    }
}
