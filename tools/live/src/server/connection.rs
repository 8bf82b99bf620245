//! One page's WebSocket. The page asks for each frame, so a slow one gets fewer, and always the latest.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::watch;
use tokio::time::timeout;

use crate::clock::Clock;
use crate::seat::{Page, Start, Tab};
use crate::session::{Frame, SharedSeat};

/// In bytes.
pub const LARGEST_MESSAGE: usize = 64 << 10;
/// A page sends up to 60 requests for frames and 50 sets of inputs in a second.
const MOST_MESSAGES: u32 = 250;
const SECOND: Duration = Duration::from_secs(1);
/// A page that takes no data for this long is cut off.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Request {
    Next,
    Inputs(Vec<f64>),
    Start(Start),
}

pub struct Connection {
    socket: WebSocket,
    page: Page,
    seat: SharedSeat,
    clock: Clock,
    wants_frame: bool,
    /// The last frame that the page has.
    sent: Option<Arc<Frame>>,
    /// When the present second began, and the messages in it.
    tally: (Instant, u32),
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.seat.lock().leave(self.page, self.clock.now());
    }
}

impl Connection {
    pub fn new(socket: WebSocket, page: Page, tab: Tab, seat: SharedSeat, clock: Clock) -> Self {
        seat.lock().join(page, tab);
        Self { socket, page, seat, wants_frame: true, sent: None, tally: (clock.now(), 0), clock }
    }

    /// Returns when either side has gone.
    pub async fn serve(mut self, mut frames: watch::Receiver<Arc<Frame>>) -> Option<()> {
        frames.mark_changed();
        loop {
            tokio::select! {
                message = self.socket.recv() => match message? {
                    Ok(message) => if let Err(notice) = self.take(message) {
                        self.send(json!({ "notice": notice }).to_string()).await?;
                    },
                    // The rest of such a message is never read, so the connection cannot go on.
                    Err(_) => {
                        let reason = format!("a message must be well formed, and at most {LARGEST_MESSAGE} bytes");
                        let close = CloseFrame { code: close_code::POLICY, reason: reason.into() };
                        return self.send(Message::Close(Some(close))).await;
                    }
                },
                changed = frames.changed(), if self.wants_frame => {
                    changed.ok()?;
                    let frame = frames.borrow_and_update().clone();
                    self.show(frame).await?;
                }
            }
        }
    }

    async fn send(&mut self, message: impl Into<Message>) -> Option<()> {
        timeout(PATIENCE, self.socket.send(message.into())).await.ok()?.ok()
    }

    /// An error is a notice for the page.
    fn take(&mut self, message: Message) -> Result<(), String> {
        let now = self.clock.now();
        if now - self.tally.0 >= SECOND {
            self.tally = (now, 0);
        }
        self.tally.1 += 1;
        if self.tally.1 > MOST_MESSAGES {
            let notice = format!("Messages beyond {MOST_MESSAGES} in a second are dropped.");
            return if self.tally.1 == MOST_MESSAGES + 1 { Err(notice) } else { Ok(()) };
        }
        let request = match message {
            Message::Text(text) => serde_json::from_str(&text).map_err(|error| error.to_string()),
            Message::Binary(_) => Err("expected text".to_owned()),
            _ => return Ok(()),
        };
        match request.map_err(|cause| format!("A malformed message was dropped: {cause:.200}."))? {
            Request::Next => {
                self.wants_frame = true;
                self.clock.resume();
            }
            Request::Inputs(levers) => self.seat.lock().set_levers(self.page, levers, now)?,
            Request::Start(start) => self.seat.lock().ask_to_start(self.page, start)?,
        }
        Ok(())
    }

    async fn show(&mut self, frame: Arc<Frame>) -> Option<()> {
        let texts = |frame: &Frame| [Some(frame.setup.clone()), frame.board.clone()];
        let known = self.sent.as_deref().map(texts).unwrap_or_default();
        for (text, known) in texts(&frame).into_iter().zip(known) {
            if let Some(text) = text.filter(|text| known.is_none_or(|known| !Arc::ptr_eq(text, &known))) {
                self.send(&*text).await?;
            }
        }
        if let Some(soil) = &frame.soil {
            let same_drive = self.sent.as_ref().filter(|sent| Arc::ptr_eq(&sent.setup, &frame.setup));
            self.send(soil.message(same_drive.and_then(|sent| sent.soil.as_ref()))).await?;
        }
        let message = {
            let seat = self.seat.lock();
            json!({ "status": frame.status, "released": seat.release_of(self.page), "driver": seat.driver(self.page) })
        };
        self.send(message.to_string()).await?;
        (self.wants_frame, self.sent) = (false, Some(frame));
        Some(())
    }
}
