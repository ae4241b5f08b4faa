//! Who is whose child.

use std::collections::HashMap;

use super::{Procfs, Stat, Unread, number};
use crate::model::{Pid, Reading};

/// A way to list children: the kernel's own lists, which make a walk cost only as much as the tree
/// is large, or one pass over all processes on a kernel built without them.
pub enum Family<'a> {
    Listed(&'a Procfs),
    Scanned(HashMap<Pid, Vec<Pid>>),
}

impl Family<'_> {
    pub fn children(&self, parent: &Stat) -> Result<Vec<Pid>, Unread> {
        let pid = parent.id.pid;
        let procfs = match self {
            Self::Listed(procfs) => procfs,
            Self::Scanned(children) => return Ok(children.get(&pid).cloned().unwrap_or_default()),
        };
        let threads = if parent.threads > 1 { procfs.numbered(format_args!("{pid}/task"))? } else { vec![pid] };
        let mut children = Vec::new();
        for thread in threads {
            match procfs.listing(format_args!("{pid}/task/{thread}/children")) {
                Ok(list) => children.extend(list.split(u8::is_ascii_whitespace).filter_map(number::<Pid>)),
                Err(Unread::Gone) => {}
                Err(unread) => return Err(unread),
            }
        }
        Ok(children)
    }
}

impl Procfs {
    pub fn family(&self) -> Reading<Family<'_>> {
        if self.is_own() && self.file(format_args!("thread-self/children")).is_ok() {
            return Ok(Family::Listed(self));
        }
        let mut children: HashMap<Pid, Vec<Pid>> = HashMap::new();
        for pid in self.pids()? {
            match self.stat(pid) {
                Ok(Stat { parent: Some(parent), .. }) => children.entry(parent).or_default().push(pid),
                Ok(_) | Err(Unread::Gone) => {}
                Err(unread) => return Err(unread.of(format_args!("the parent of pid {pid}"))),
            }
        }
        Ok(Family::Scanned(children))
    }

    /// The parent of `child`, its parent, and so on, as far as they can be seen.
    pub fn ancestors(&self, child: &Stat) -> impl Iterator<Item = Result<Stat, Unread>> {
        let mut next = child.parent.map(|parent| (parent, child.id.ticks));
        std::iter::from_fn(move || {
            let (pid, born) = next.take()?;
            // A parent younger than its child is a stranger who was given a dead parent's pid.
            let parent =
                self.stat(pid).and_then(|stat| if stat.id.ticks <= born { Ok(stat) } else { Err(Unread::Gone) });
            next = parent.as_ref().ok().and_then(|stat| Some((stat.parent?, stat.id.ticks)));
            Some(parent)
        })
        .take(1 << 22)
    }

    /// The caller's own ancestors, nearest first, as far as it may see them.
    pub fn lineage(&self) -> Reading<Vec<Stat>> {
        let Some(caller) = self.caller() else { return Ok(Vec::new()) };
        let unreadable = |unread: Unread| unread.of("fleet's own ancestors");
        // An ancestor that ends during the walk breaks the chain, and the kernel then mends it.
        for _ in 0..100 {
            let walked: Result<Vec<Stat>, Unread> = (self.ancestors(&self.stat(caller).map_err(unreadable)?))
                .take_while(|ancestor| !matches!(ancestor, Err(Unread::Denied)))
                .collect();
            if !matches!(walked, Err(Unread::Gone)) {
                return walked.map_err(unreadable);
            }
        }
        Err(unreadable(Unread::Gone))
    }
}
