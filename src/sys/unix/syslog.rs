//! The system log: the last resort for what the journal cannot hold.

use std::io;
use std::os::unix::net::UnixDatagram;

const SOCKET: &str = if cfg!(target_os = "linux") { "/dev/log" } else { "/var/run/syslog" };

/// Sends one warning to the system's socket, or to the socket that `FLEET_SYSLOG` names. It never waits.
pub fn warn(message: &str) -> io::Result<()> {
    let path = std::env::var_os("FLEET_SYSLOG").unwrap_or_else(|| SOCKET.into());
    let socket = UnixDatagram::unbound()?;
    socket.set_nonblocking(true)?;
    let line = format!("<{}>fleet[{}]: {message}", libc::LOG_USER | libc::LOG_WARNING, crate::sys::own_pid());
    socket.send_to(line.as_bytes(), path).map(drop)
}
