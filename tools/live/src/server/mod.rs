//! Serves the page, and connects it to the simulation.

mod connection;
mod routes;
mod secret;

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::thread::{self, JoinHandle};

use tokio::sync::watch;

use crate::clock::Clock;
use crate::session::{Session, SharedSeat};
use crate::{Error, Machine, Options, Scene};
use secret::Secret;

/// A model that runs against the wall clock, and the page that drives it. Dropping it stops both.
pub struct Server {
    address: SocketAddr,
    secret: Secret,
    seat: SharedSeat,
    clock: Clock,
    threads: Vec<JoinHandle<()>>,
}

impl Server {
    /// Starts the model, and listens on the loopback address. Of the options, `out` is not read.
    ///
    /// # Errors
    /// If the port is taken, the scene does not fit the model, the model cannot start, or a file cannot be used.
    pub fn start(machine: Machine, scene: Scene, options: &Options) -> Result<Self, Error> {
        if options.record.is_some() && options.replay.is_some() {
            return Err(Error("a replay cannot be recorded".to_owned()));
        }
        let secret = Secret::new()?;
        let cannot_listen = |error| Error(format!("cannot listen on port {}: {error}", options.port));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(cannot_listen)?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, options.port)).map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;
        listener.set_nonblocking(true).map_err(cannot_listen)?;
        let listener =
            runtime.block_on(async { tokio::net::TcpListener::from_std(listener) }).map_err(cannot_listen)?;

        let mut session = Session::new(machine, scene, options)?;
        let ((sender, mut frames), seat) = (watch::channel(session.frame()), session.seat.clone());
        let clock = session.clock.clone();
        let routes = routes::all(address.port(), &secret, frames.clone(), seat.clone(), clock.clone());
        let serve = move || {
            // Frames are small and answers are awaited, so holding them back to fill a packet would only add delay.
            let listener = axum::serve::ListenerExt::tap_io(listener, |stream| drop(stream.set_nodelay(true)));
            runtime.spawn(axum::serve(listener, routes).into_future());
            runtime.block_on(async { while frames.changed().await.is_ok() {} });
        };
        Ok(Self {
            address,
            secret,
            seat,
            clock,
            threads: vec![thread::spawn(move || session.run(&sender)), thread::spawn(serve)],
        })
    }

    /// Where it listens.
    #[must_use]
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The address of the page. It holds a secret, without which every request is refused.
    #[must_use]
    pub fn url(&self) -> String {
        format!("http://{}/{}/", self.address, self.secret)
    }

    /// Serves until the program is ended.
    pub fn wait(mut self) {
        for thread in self.threads.drain(..) {
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.seat.lock().closing = true;
        self.clock.release();
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

impl std::fmt::Debug for Server {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Server").field("address", &self.address).finish_non_exhaustive()
    }
}
