//! The file that Node runs when it is given a directory, or a script less its extension.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::ingest::usage::open_regular;

const LARGEST_MANIFEST: u64 = 1 << 20;

#[derive(Deserialize)]
struct Manifest {
    main: PathBuf,
}

/// What `node PATH` runs, by the rules of `require`.
pub(super) fn of(path: &Path) -> Option<PathBuf> {
    let main = || {
        let text = crate::ingest::text_of(open_regular(&path.join("package.json")).ok()?, LARGEST_MANIFEST).ok()?;
        let main = path.join(serde_json::from_str::<Manifest>(&text).ok()?.main);
        as_file(&main).or_else(|| as_file(&main.join("index")))
    };
    as_file(path).or_else(main).or_else(|| as_file(&path.join("index")))
}

fn as_file(path: &Path) -> Option<PathBuf> {
    [path.to_owned(), path.with_added_extension("js")].into_iter().find(|it| it.is_file())
}
