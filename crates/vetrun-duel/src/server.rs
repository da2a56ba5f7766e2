//! One reply for each line, which is all that the two roles share.

use std::io::{self, BufReader, Read, Write};

use vetrun_spellbench::json::read_line;

/// What a pipe holds on Linux, so that one read takes all that a host has written.
const READ_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    InputClosed,
    /// On purpose, for a host to be tested against.
    Crashed,
}

pub trait Server: Sized {
    /// Appends the reply. `was_early` says that the line had come before the last reply went out.
    fn answer(&mut self, line: &[u8], was_early: bool, reply: &mut Vec<u8>) -> Result<(), Stop>;

    fn serve(mut self, input: impl Read, mut output: impl Write) -> io::Result<Stop> {
        let mut input = BufReader::with_capacity(READ_BYTES, input);
        let (mut line, mut reply, mut was_early) = (Vec::new(), Vec::new(), false);
        while read_line(&mut input, &mut line)? {
            reply.clear();
            if let Err(stop) = self.answer(&line, was_early, &mut reply) {
                return Ok(stop);
            }
            was_early = !input.buffer().is_empty();
            output.write_all(&reply)?;
            output.flush()?;
        }
        Ok(Stop::InputClosed)
    }
}
