//! Doing something only if the work at hand turns out to be slow.

use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};

use crate::model::Span;

/// Dropping it calls it off.
pub struct Alarm(#[expect(dead_code, reason = "it is held, not read")] SyncSender<()>);

impl Alarm {
    pub fn set(after: Span, ring: impl FnOnce() + Send + 'static) -> Option<Self> {
        let (sender, receiver) = mpsc::sync_channel(0);
        let wait = move || {
            // The caller may be about to hold signals back, and they must not be delivered here instead.
            super::os::signals::block_all();
            if receiver.recv().is_ok() && receiver.recv_timeout(after.0) == Err(RecvTimeoutError::Timeout) {
                ring();
                _ = receiver.recv();
            }
        };
        std::thread::Builder::new().spawn(wait).ok()?;
        // Once it has heard this, the thread holds no lock that a fork could copy.
        sender.send(()).ok().map(|()| Self(sender))
    }
}
