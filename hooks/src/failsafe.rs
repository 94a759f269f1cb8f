//! Turns a crash or a hang of the guard into a denial, since Claude Code would run the tool otherwise.

use std::{mem, ptr};

use crate::DENIAL_PREFIX;

/// The exit code with which a hook blocks a call.
pub(crate) const BLOCK: u8 = 2;
/// Processor time, so that a busy machine denies nothing.
const CPU_SECONDS: libc::time_t = if cfg!(debug_assertions) { 5 } else { 1 };
/// For a read that never returns. It is shorter than the hook's timeout.
const WALL_SECONDS: u32 = 8;
const HANDLER_STACK_BYTES: usize = 64 << 10;

extern "C" fn deny(signal: libc::c_int) {
    let reason = match signal {
        libc::SIGPROF | libc::SIGALRM => "unreadable): judging this call took too long. Make it simpler\n",
        _ => "unreadable): the guard crashed on this call. Make it simpler\n",
    };
    // SAFETY: `write` and `_exit` may be called in a signal handler, and the buffers are static.
    unsafe {
        for text in [DENIAL_PREFIX, reason] {
            libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len());
        }
        libc::_exit(BLOCK.into());
    }
}

pub(crate) fn arm() {
    std::panic::set_hook(Box::new(|_| deny(libc::SIGABRT)));
    // After a stack overflow the handler needs a stack of its own.
    let stack = Box::leak(Box::<[u8]>::new_uninit_slice(HANDLER_STACK_BYTES));
    // SAFETY: all-zero is a valid value of these C structs, and the stack is never freed.
    unsafe {
        let stack = libc::stack_t { ss_sp: stack.as_mut_ptr().cast(), ss_flags: 0, ss_size: stack.len() };
        libc::sigaltstack(&stack, ptr::null_mut());
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = deny as extern "C" fn(libc::c_int) as usize;
        action.sa_flags = libc::SA_ONSTACK;
        for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGABRT, libc::SIGPROF, libc::SIGALRM]
        {
            libc::sigaction(signal, &action, ptr::null_mut());
        }
        let mut budget: libc::itimerval = mem::zeroed();
        budget.it_value.tv_sec = CPU_SECONDS;
        libc::setitimer(libc::ITIMER_PROF, &budget, ptr::null_mut());
        libc::alarm(WALL_SECONDS);
    }
}
