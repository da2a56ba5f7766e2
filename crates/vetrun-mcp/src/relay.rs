//! The command that an agent starts in place of a server. It only copies bytes.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;

/// The first argument that makes this binary a relay. The second is the socket's path.
pub const ARGUMENT: &str = "__relay";

pub fn serve(args: &[OsString]) -> io::Result<()> {
    let [path] = args else { return Err(io::Error::other("only an agent starts a relay")) };
    let socket = UnixStream::connect(path)?;
    let upstream = socket.try_clone()?;
    std::thread::Builder::new().spawn(move || {
        let _ = pass_on(io::stdin(), &upstream);
        upstream.shutdown(Shutdown::Write)
    })?;
    pass_on(&socket, io::stdout())
}

/// `io::copy` splices where it can, and a splice that waits for a socket keeps the pipe locked.
fn pass_on(mut from: impl Read, mut to: impl Write) -> io::Result<()> {
    let mut buffer = vec![0; 64 << 10];
    while let count @ 1.. = from.read(&mut buffer)? {
        to.write_all(&buffer[..count])?;
        to.flush()?;
    }
    Ok(())
}
