//! A process's memory, the exact way and the cheap way.

use super::{Reader, number};
use crate::model::{Bytes, Pid};
use crate::sys::table::{Shares, Unread};

impl Reader {
    /// What is its own is its share of anonymous memory, shared memory and swap.
    pub(super) fn read_shares(&self, pid: Pid) -> Result<Shares, Unread> {
        let shares = self.record(format_args!("{pid}/smaps_rollup"), |text| {
            let swap = size(text, "SwapPss:")?;
            Some(Shares {
                own: size(text, "Pss_Anon:")? + size(text, "Pss_Shmem:")? + swap,
                pss: Some(size(text, "Pss:")?),
                swap: Some(swap),
            })
        });
        // A kernel may lack the file. Only `status` can say that the process is what is missing.
        match shares {
            Err(Unread::Gone) if self.read_memory_bound(pid).is_ok() => Err(Unread::Garbled),
            shares => shares,
        }
    }

    /// From counters that anyone can read.
    pub(super) fn read_memory_bound(&self, pid: Pid) -> Result<Bytes, Unread> {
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
