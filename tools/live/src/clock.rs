//! The time that a session keeps: the wall's, or for tests, a virtual one.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Instant;

#[derive(Clone)]
pub enum Clock {
    Wall,
    /// It stands still until a page asks for a frame, and then runs to that frame in no time. So nothing
    /// depends on how fast or how busy the computer is.
    Virtual(Arc<Virtual>),
}

pub struct Virtual {
    state: Mutex<State>,
    asked: Condvar,
}

struct State {
    now: Instant,
    is_running: bool,
    is_released: bool,
}

impl Virtual {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Clock {
    pub fn new_virtual() -> Self {
        let state = Mutex::new(State { now: Instant::now(), is_running: false, is_released: false });
        Self::Virtual(Arc::new(Virtual { state, asked: Condvar::new() }))
    }

    pub fn now(&self) -> Instant {
        match self {
            Self::Wall => Instant::now(),
            Self::Virtual(clock) => clock.state().now,
        }
    }

    pub fn sleep_until(&self, wake: Instant) {
        match self {
            Self::Wall => thread::sleep(wake.saturating_duration_since(Instant::now())),
            Self::Virtual(clock) => {
                let stopped = |state: &mut State| !state.is_running && !state.is_released;
                let mut state = clock.asked.wait_while(clock.state(), stopped).unwrap_or_else(PoisonError::into_inner);
                state.now = state.now.max(wake);
            }
        }
    }

    /// Lets a virtual clock run.
    pub fn resume(&self) {
        if let Self::Virtual(clock) = self {
            clock.state().is_running = true;
            clock.asked.notify_all();
        }
    }

    /// Lets a virtual clock run for good, so that a session can end.
    pub fn release(&self) {
        if let Self::Virtual(clock) = self {
            clock.state().is_released = true;
            clock.asked.notify_all();
        }
    }

    /// Stops a virtual clock, so that the next sleep lasts until it is resumed.
    pub fn pause(&self) {
        if let Self::Virtual(clock) = self {
            clock.state().is_running = false;
        }
    }
}
