//! The process's own memory: quick to set up, and small while it waits.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};

/// Unmaps free memory, and the pages of code and constants touched so far. Parsing arguments and starting a job
/// touch megabytes that waiting never needs; what is needed comes back from the page cache.
pub fn shed_code() {
    unsafe extern "C" fn shed(object: *mut libc::dl_phdr_info, _: usize, _: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid description. A segment that is not writable is a clean
        // mapping of its file, so dropping its pages changes nothing that can be observed.
        unsafe {
            let (object, page) = (&*object, rustix::param::page_size());
            let segments = std::slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into());
            for segment in segments.iter().filter(|it| it.p_type == libc::PT_LOAD && it.p_flags & libc::PF_W == 0) {
                let start = (object.dlpi_addr + segment.p_vaddr) as usize;
                let (first, last) = (start.next_multiple_of(page), (start + segment.p_filesz as usize) / page * page);
                libc::madvise(first as *mut c_void, last.saturating_sub(first), libc::MADV_DONTNEED);
            }
        }
        0
    }
    // SAFETY: the call only gives back memory that is free.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0)
    };
    // SAFETY: the callback has the signature that is asked for, and uses no data.
    unsafe { libc::dl_iterate_phdr(Some(shed), std::ptr::null_mut()) };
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
