//! The caller's console, if it has one.

use std::os::windows::io::AsRawHandle;

use windows_sys::Win32::System::Console::{
    CONSOLE_SCREEN_BUFFER_INFO, ENABLE_VIRTUAL_TERMINAL_PROCESSING, GetConsoleMode, GetConsoleScreenBufferInfo,
    SetConsoleMode,
};

use super::check;
use super::files::Stream;
use crate::model::{Reading, Span};
use crate::sys::table::Unread;
use crate::sys::terminal::Standing;

/// There is no job control.
pub fn standing() -> Standing {
    Standing::NoTerminal
}

pub fn leads_session() -> bool {
    false
}

pub fn columns(stream: impl Stream) -> Option<u16> {
    let mut screen = CONSOLE_SCREEN_BUFFER_INFO::default();
    // SAFETY: the handle is open, and the call only fills in `screen`.
    check(unsafe { GetConsoleScreenBufferInfo(stream.as_handle().as_raw_handle(), &mut screen) }).ok()?;
    (screen.srWindow.Right - screen.srWindow.Left + 1).try_into().ok()
}

/// A console has to be asked to.
pub fn obeys_escapes(stream: impl Stream) -> bool {
    let (console, mut mode) = (stream.as_handle().as_raw_handle(), 0);
    // SAFETY: the handle is open, and the first call only fills in `mode`.
    unsafe {
        GetConsoleMode(console, &mut mode) != 0
            && SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0
    }
}

/// A supervisor here is always detached, and writes to a file.
pub fn has_room(_: impl Stream) -> bool {
    true
}

pub fn last_input() -> Reading<Option<jiff::Timestamp>> {
    Err(Unread::Unsupported.of("when a terminal was last typed at"))
}

/// Only a drill asks, and there is none here.
pub fn awaits_reading(_: impl Stream, _: Span) -> bool {
    false
}

/// That the reader has gone shows only at the next write.
pub fn is_abandoned_within(_: impl Stream, patience: Span) -> bool {
    std::thread::sleep(patience.0);
    false
}
