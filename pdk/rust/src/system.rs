//! The log, the clock and randomness. They work while the plugin is made, too.

use std::fmt::Display;
use std::mem::MaybeUninit;
use std::time::{Duration, SystemTime};

use crate::host::{self, Block};

/// The severity of a line in the log.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[allow(missing_docs)]
pub enum Level {
    Debug,
    Info,
    Warn,
    Error,
}

/// Writes to the server's log. The host keeps 256 messages or 64 KiB from one call.
pub fn log(level: Level, text: impl Display) {
    let level = ["debug", "info", "warn", "error"][level as usize];
    host::deerflow_log(Block::of(level), Block::of(text.to_string())).into_bytes();
}

/// The present time. `SystemTime::now` would panic.
pub fn now() -> SystemTime {
    // SAFETY: the host writes only the result.
    let nanoseconds = unsafe { wasi::clock_time_get(wasi::CLOCKID_REALTIME, 1) };
    SystemTime::UNIX_EPOCH + Duration::from_nanos(nanoseconds.expect("the host has a clock"))
}

/// Waits, at most until the call's deadline.
pub fn sleep(duration: Duration) {
    let clock = wasi::SubscriptionClock {
        id: wasi::CLOCKID_MONOTONIC,
        timeout: duration.as_nanos().min(i64::MAX as u128) as u64,
        precision: 0,
        flags: 0,
    };
    let u = wasi::SubscriptionU {
        tag: wasi::EVENTTYPE_CLOCK.raw(),
        u: wasi::SubscriptionUU { clock },
    };
    let mut event = MaybeUninit::uninit();
    // SAFETY: there is room for one event for the one subscription.
    let woken = unsafe {
        wasi::poll_oneoff(
            &wasi::Subscription { userdata: 0, u },
            event.as_mut_ptr(),
            1,
        )
    };
    woken.expect("the host has a clock");
}

/// Fills the buffer from the host's secure source. Use it in handlers: a plugin that draws
/// numbers while it is made gets a new instance for every call, which is slower.
pub fn fill_random(buffer: &mut [u8]) {
    for chunk in buffer.chunks_mut(1 << 20) {
        // SAFETY: the host writes only the chunk.
        unsafe { wasi::random_get(chunk.as_mut_ptr(), chunk.len()) }
            .expect("the host has randomness");
    }
}
