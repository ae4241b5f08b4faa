//! The process's own memory: quick to set up, and small while it waits.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::ops::Range;

/// Unmaps free memory, and the pages of code and constants touched so far. Parsing arguments and starting a job
/// touch megabytes that waiting never needs; what is needed comes back from the page cache.
#[inline]
pub fn shed_code() {
    let segments = clean_segments();
    // SAFETY: the call only gives back memory that is free.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0)
    };
    for pages in segments {
        // SAFETY: they are a clean mapping of a file, so dropping them changes nothing that can be observed.
        unsafe { libc::madvise(pages.start as *mut c_void, pages.len(), libc::MADV_DONTNEED) };
    }
}

/// The whole pages of every segment that is not writable, in the program and its libraries.
fn clean_segments() -> Vec<Range<usize>> {
    unsafe extern "C" fn collect(object: *mut libc::dl_phdr_info, _: usize, found: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid description, and the list that it was given.
        let (base, segments, found) = unsafe {
            let libc::dl_phdr_info { dlpi_addr, dlpi_phdr, dlpi_phnum, .. } = *object;
            (
                dlpi_addr,
                std::slice::from_raw_parts(dlpi_phdr, dlpi_phnum.into()),
                &mut *found.cast::<Vec<Range<usize>>>(),
            )
        };
        for segment in segments.iter().filter(|it| it.p_type == libc::PT_LOAD && it.p_flags & libc::PF_W == 0) {
            let (start, page) = ((base + segment.p_vaddr) as usize, rustix::param::page_size());
            found.push(start.next_multiple_of(page)..(start + segment.p_filesz as usize) / page * page);
        }
        0
    }
    let mut found: Vec<Range<usize>> = Vec::new();
    // SAFETY: the callback has the signature that is asked for, and the list outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(collect), (&raw mut found).cast()) };
    found
}

/// Gives each new thread a roomy heap, which glibc would otherwise grow a page and a system call at a time.
pub fn expect_threads() {
    // SAFETY: the call only sets a number.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, 1 << 20)
    };
}

// Linking the unwinder in spares every start the loading of a shared library.
#[cfg(target_env = "gnu")]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {}
