//! Opening a file that someone else made, where a pipe or a device would never let go.

use std::fs::File;
use std::io;
use std::path::Path;

use rustix::fs::{Mode, OFlags};

pub fn open_regular(path: &Path) -> io::Result<File> {
    let irregular = || io::Error::other("it is not a regular file");
    // Merely opening a device can have an effect, so this is asked before as well as after.
    if !path.metadata()?.is_file() {
        return Err(irregular());
    }
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
    if file.metadata()?.is_file() { Ok(file) } else { Err(irregular()) }
}
