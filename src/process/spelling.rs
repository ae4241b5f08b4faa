//! How names and paths are written. On Windows `\` parts a path, and letter case makes no difference.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use crate::sys::platform::Platform;

pub(super) fn is_windows() -> bool {
    Platform::get().spells_as_windows()
}

/// The last part of a path, whichever system's it is.
pub(super) fn file_name(path: &str) -> &str {
    let windows = is_windows() || path.get(1..3) == Some(":\\") || path.starts_with(".\\") || path.ends_with(".exe");
    let mut parts = path.rsplit(|c| c == '/' || windows && c == '\\');
    parts.find(|part| !part.is_empty()).unwrap_or(path)
}

pub(super) fn without_extension(file: &str) -> &str {
    match file.rsplit_once('.') {
        Some((stem, extension)) if !stem.is_empty() && extension.contains(char::is_alphabetic) => stem,
        _ => file,
    }
}

/// Whether it says where a file is, and not only what it is called.
pub(super) fn is_path(word: &str) -> bool {
    word.contains('/') || is_windows() && word.contains('\\')
}

/// The same text for every spelling of a name or a path.
pub(super) fn folded(text: &str) -> Cow<'_, str> {
    if is_windows() { text.to_lowercase().replace('\\', "/").into() } else { text.into() }
}

pub(super) fn is_same(one: &str, other: &str) -> bool {
    folded(one) == folded(other)
}

pub(super) fn is_file_called(file: &str, name: &str) -> bool {
    is_same(file, name) || is_same(without_extension(file), name)
}

/// A variable's value, from an environment as the process table gives it.
pub(super) fn variable(environment: &[u8], name: &str) -> Option<String> {
    let mut variables = environment.split(|&byte| byte == 0);
    let value = variables.find_map(|it| it.strip_prefix(name.as_bytes())?.strip_prefix(b"="))?;
    Some(String::from_utf8_lossy(value).into_owned())
}

/// The file that a path means, which on Windows may have an `.exe` that it leaves out.
pub(super) fn file_at(path: &str) -> Cow<'_, Path> {
    if !is_windows() {
        return Path::new(path).into();
    }
    let path = PathBuf::from(path.trim_start_matches(r"\\?\").replace('\\', "/"));
    let completed = || Some(path.with_added_extension("exe")).filter(|it| path.extension().is_none() && it.is_file());
    completed().unwrap_or(path).into()
}

/// Whether the last parts of `whole` are `end`.
pub(super) fn ends_with(whole: &Path, end: &Path) -> bool {
    Path::new(&*folded(&whole.to_string_lossy())).ends_with(&*folded(&end.to_string_lossy()))
}
