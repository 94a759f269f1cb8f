//! Reading a child's two outputs as they come.

use std::io;

use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;

use super::Command;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stream {
    Out,
    Err,
}

pub(super) struct Pipes([(Option<Receiver>, Vec<u8>); 2]);

impl Pipes {
    /// Gives `command` the write ends. If they are `merged`, all comes as [`Stream::Out`], in its order.
    pub fn attach(command: &mut Command, merged: bool) -> io::Result<Self> {
        let ((out, out_writer), (err, err_writer)) = (io::pipe()?, io::pipe()?);
        command.stderr(if merged { out_writer.try_clone()? } else { err_writer }).stdout(out_writer);
        let open = |fd| Receiver::from_owned_fd(fd).map(|pipe| (Some(pipe), Vec::with_capacity(64 << 10)));
        Ok(Self([open(out.into())?, open(err.into())?]))
    }

    /// The next output from either pipe, or `None` once both have closed.
    pub async fn read(&mut self) -> Option<(Stream, &[u8])> {
        async fn fill((pipe, buffer): &mut (Option<Receiver>, Vec<u8>)) -> Option<&[u8]> {
            buffer.clear();
            if pipe.as_mut()?.read_buf(buffer).await.unwrap_or(0) == 0 {
                *pipe = None;
                return None;
            }
            Some(buffer)
        }
        let [out, err] = &mut self.0;
        tokio::select! {
            Some(bytes) = fill(out) => Some((Stream::Out, bytes)),
            Some(bytes) = fill(err) => Some((Stream::Err, bytes)),
            else => None,
        }
    }
}
