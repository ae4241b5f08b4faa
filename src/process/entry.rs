//! The file that Node runs when it is given a directory, or a script less its extension.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::ingest::usage::open_regular;

const LARGEST_MANIFEST: u64 = 1 << 20;

#[derive(Deserialize)]
struct Manifest {
    main: PathBuf,
}

/// What `node PATH` runs, by the rules of `require`. If that is no longer there, what it would have been called.
pub(super) fn of(path: &Path) -> PathBuf {
    let manifest = || {
        let text = crate::ingest::text_of(open_regular(&path.join("package.json")).ok()?, LARGEST_MANIFEST).ok()?;
        serde_json::from_str::<Manifest>(&text).ok()
    };
    as_file(path).unwrap_or_else(|| {
        let main = manifest().map_or(path.to_owned(), |manifest| path.join(manifest.main));
        let guess = || if main.extension().is_some() { main.clone() } else { main.with_added_extension("js") };
        as_file(&main)
            .or_else(|| [&main, path].into_iter().find_map(|it| as_file(&it.join("index"))))
            .unwrap_or_else(guess)
    })
}

fn as_file(path: &Path) -> Option<PathBuf> {
    [path.to_owned(), path.with_added_extension("js")].into_iter().find(|it| it.is_file())
}
