//! Watches on users' own queues, logs and files. Each checks its own sight before it says anything:
//! a watcher that assumes the wrong shape finds everything stuck, or nothing.

mod file;
mod sight;
mod tasks;
mod wants;

pub use file::File;
pub use tasks::Tasks;
pub use wants::Wants;

#[cfg(test)]
mod tests;
