//! Who is whose child.

use std::collections::HashMap;

use super::{ProcessTable, Stat, Unread};
use crate::model::{Pid, Reading};

type Lister<'a> = dyn Fn(&Stat) -> Result<Vec<Pid>, Unread> + 'a;

/// A way to list children.
pub enum Family<'a> {
    /// The kernel's own lists, which make a walk cost only as much as the tree is large.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux has them"))]
    Listed(Box<Lister<'a>>),
    Scanned {
        everyone: Vec<Pid>,
        children: HashMap<Pid, Vec<Pid>>,
    },
}

impl Family<'_> {
    /// By one pass over `pids`.
    pub(in crate::sys) fn scan(
        pids: Vec<Pid>,
        parent_of: impl Fn(Pid) -> Result<Option<Pid>, Unread>,
    ) -> Reading<Self> {
        let mut children: HashMap<Pid, Vec<Pid>> = HashMap::new();
        for &pid in &pids {
            match parent_of(pid) {
                Ok(Some(parent)) => children.entry(parent).or_default().push(pid),
                Ok(None) | Err(Unread::Gone) => {}
                Err(unread) => return Err(unread.of(format_args!("the parent of pid {pid}"))),
            }
        }
        Ok(Self::Scanned { everyone: pids, children })
    }

    /// Every process, which a pass over them all has at hand.
    pub fn everyone(&self, table: &ProcessTable) -> Reading<Vec<Pid>> {
        match self {
            Self::Listed(_) => table.pids(),
            Self::Scanned { everyone, .. } => Ok(everyone.clone()),
        }
    }

    pub fn children(&self, parent: &Stat) -> Result<Vec<Pid>, Unread> {
        match self {
            Self::Listed(list) => list(parent),
            Self::Scanned { children, .. } => Ok(children.get(&parent.id.pid).cloned().unwrap_or_default()),
        }
    }
}

impl ProcessTable {
    /// The parent of `child`, its parent, and so on, as far as they can be seen.
    pub fn ancestors(&self, child: &Stat) -> impl Iterator<Item = Result<Stat, Unread>> {
        let mut next = child.parent.map(|parent| (parent, child.id.ticks));
        std::iter::from_fn(move || {
            let (pid, born) = next.take()?;
            // A parent younger than its child is a stranger who was given a dead parent's pid.
            let parent =
                self.brief_stat(pid).and_then(|stat| if stat.id.ticks <= born { Ok(stat) } else { Err(Unread::Gone) });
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
            let walked: Result<Vec<Stat>, Unread> = (self.ancestors(&self.brief_stat(caller).map_err(unreadable)?))
                .take_while(|ancestor| !matches!(ancestor, Err(Unread::Denied)))
                .collect();
            if !matches!(walked, Err(Unread::Gone)) {
                return walked.map_err(unreadable);
            }
        }
        Err(unreadable(Unread::Gone))
    }
}
