//! Opening a file that someone else made, where a pipe or a device would never let go.

use std::fs::File;
use std::io;
use std::path::Path;

use crate::sys::files::{self, Opening, Privacy};

pub fn open_regular(path: &Path) -> io::Result<File> {
    let irregular = || io::Error::other("it is not a regular file");
    // Merely opening a device can have an effect, so this is asked before as well as after.
    if !path.metadata()?.is_file() {
        return Err(irregular());
    }
    let file = files::options(Privacy::Owner, Opening::NoWait).read(true).open(path)?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(irregular()) }
}
