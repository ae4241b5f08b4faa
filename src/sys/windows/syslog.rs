//! The Application event log.

use std::{io, ptr};

use windows_sys::Win32::System::EventLog::{
    DeregisterEventSource, EVENTLOG_WARNING_TYPE, RegisterEventSourceW, ReportEventW,
};

use super::{check, wide};

pub fn warn(message: &str) -> io::Result<()> {
    let (name, message) = (wide("fleet"), wide(message));
    // SAFETY: both strings end with a zero and outlive the calls, and the handle is used only while it is open.
    unsafe {
        let log = RegisterEventSourceW(ptr::null(), name.as_ptr());
        check((!log.is_null()).into())?;
        let lines = [message.as_ptr()];
        let reported =
            check(ReportEventW(log, EVENTLOG_WARNING_TYPE, 0, 0, ptr::null_mut(), 1, 0, lines.as_ptr(), ptr::null()));
        DeregisterEventSource(log);
        reported
    }
}
