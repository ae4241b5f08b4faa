//! A process's memory, the exact way and the cheap way.

use super::{Procfs, Unread, number};
use crate::model::{Bytes, Pid};

/// A process's proportional shares: a page that N processes map counts as 1/N to each.
#[derive(Clone, Copy, Debug)]
pub struct Shares {
    /// Anonymous and shared memory and swap: what ending the process gives back.
    pub own: Bytes,
    pub pss: Bytes,
    pub swap: Bytes,
}

impl Procfs {
    /// Walks the page tables, which takes some milliseconds a gigabyte and stalls the process.
    pub fn shares(&self, pid: Pid) -> Result<Shares, Unread> {
        let shares = self.record(format_args!("{pid}/smaps_rollup"), |text| {
            let swap = size(text, "SwapPss:")?;
            Some(Shares {
                own: size(text, "Pss_Anon:")? + size(text, "Pss_Shmem:")? + swap,
                pss: size(text, "Pss:")?,
                swap,
            })
        });
        // A kernel may lack the file. Only `status` can say that the process is what is missing.
        match shares {
            Err(Unread::Gone) if self.memory_bound(pid).is_ok() => Err(Unread::Garbled),
            shares => shares,
        }
    }

    /// An upper bound on [`Shares::own`] from counters that anyone can read at once.
    pub fn memory_bound(&self, pid: Pid) -> Result<Bytes, Unread> {
        let bound = self.record(format_args!("{pid}/status"), |text| match field(text, "VmSize:") {
            Some(_) => Some(Some(size(text, "RssAnon:")? + size(text, "RssShmem:")? + size(text, "VmSwap:")?)),
            // A process that is ending has a state, but no memory any more.
            None => field(text, "State:").map(|_| None),
        })?;
        bound.ok_or(Unread::Gone)
    }
}

/// The value on the line of `text` that starts with `key`.
pub(super) fn field<'a>(text: &'a [u8], key: &str) -> Option<&'a [u8]> {
    text.split(|&byte| byte == b'\n').find_map(|line| line.strip_prefix(key.as_bytes())).map(<[u8]>::trim_ascii)
}

fn size(text: &[u8], key: &str) -> Option<Bytes> {
    number::<u64>(field(text, key)?.strip_suffix(b" kB")?)?.checked_mul(1024).map(Bytes)
}
