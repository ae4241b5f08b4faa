//! The kernel's lists of children, or one pass over all processes on a kernel built without them.

use super::{Reader, number};
use crate::model::{Pid, Reading};
use crate::sys::table::{Family, Source, Stat, Unread};

impl Reader {
    pub(super) fn read_family(&self) -> Reading<Family<'_>> {
        if self.is_own() && self.file(format_args!("thread-self/children")).is_ok() {
            return Ok(Family::Listed(Box::new(|parent| self.children(parent))));
        }
        Family::scan(self.pids()?, |pid| Ok(self.stat(pid)?.parent))
    }

    fn children(&self, parent: &Stat) -> Result<Vec<Pid>, Unread> {
        let pid = parent.id.pid;
        let threads = if parent.threads > 1 { self.numbered(format_args!("{pid}/task"))? } else { vec![pid] };
        let mut children = Vec::new();
        for thread in threads {
            match self.listing(format_args!("{pid}/task/{thread}/children")) {
                Ok(list) => children.extend(list.split(u8::is_ascii_whitespace).filter_map(number::<Pid>)),
                Err(Unread::Gone) => {}
                Err(unread) => return Err(unread),
            }
        }
        Ok(children)
    }
}
