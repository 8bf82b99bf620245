//! A stand-in for the page. It asks for a frame only when it waits for something, so on a virtual clock, whatever
//! it has sent by then acts from the start of that frame.

use std::net::{SocketAddr, TcpStream};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use serde_json::{Value, json};
use tungstenite::{Message, WebSocket};

/// Only so that a server that hangs does not hang the test.
pub const WATCHDOG: Duration = Duration::from_secs(900);
/// A minute of the virtual clock.
const MOST_FRAMES: u32 = 3600;

pub struct Page {
    pub socket: WebSocket<TcpStream>,
    /// The latest of each kind of message.
    pub latest: Value,
    pub notices: Vec<String>,
    /// Inputs that are sent again with each request for a frame.
    pub held: Option<Value>,
    /// How many it has been sent.
    pub frames: u32,
    awaits_frame: bool,
    pub soil: Vec<u8>,
}

pub fn connect(address: SocketAddr) -> TcpStream {
    let stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(WATCHDOG)).unwrap();
    stream.set_nodelay(true).unwrap();
    stream
}

pub fn socket_url(url: &str, tab: &str) -> String {
    format!("{}socket/{tab}", url.replacen("http", "ws", 1))
}

impl Page {
    /// In a tab of its own.
    pub fn open(url: &str) -> Self {
        static TABS: AtomicU64 = AtomicU64::new(0);
        Self::open_in(url, &TABS.fetch_add(1, Ordering::Relaxed).to_string())
    }

    pub fn open_in(url: &str, tab: &str) -> Self {
        let address = url.split('/').nth(2).unwrap().parse().unwrap();
        let (socket, _) = tungstenite::client(socket_url(url, tab), connect(address)).unwrap();
        let mut page = Self {
            socket,
            latest: json!({}),
            notices: Vec::new(),
            held: None,
            frames: 0,
            awaits_frame: true,
            soil: Vec::new(),
        };
        page.until(|page| page.status().is_object());
        page
    }

    pub fn send(&mut self, message: Value) {
        self.socket.send(Message::text(message.to_string())).unwrap();
    }

    pub fn hold(&mut self, inputs: Value) {
        self.held = Some(json!({ "inputs": inputs }));
        self.send(json!({ "inputs": inputs }));
    }

    /// Starts a drive, waits for its first frame, and lets go of the controls, as a new drive demands.
    pub fn start(&mut self, start: Value) {
        (self.held, self.latest["setup"]) = (None, Value::Null);
        self.send(json!({ "start": start }));
        self.until(|page| page.setup().is_object());
        self.latest["status"].take();
        self.until(|page| page.status().is_object());
        self.let_go();
    }

    fn let_go(&mut self) {
        let defaults = self.setup()["controls"].as_array().unwrap().iter().map(|control| control["default"].clone());
        self.send(json!({ "inputs": Value::from_iter(defaults) }));
    }

    pub fn until(&mut self, done: impl Fn(&Self) -> bool) {
        let begun = self.frames;
        while !done(self) {
            assert!(self.frames - begun < MOST_FRAMES, "still {} and {:?}", self.status(), self.notices);
            if !std::mem::replace(&mut self.awaits_frame, true) {
                self.held.clone().into_iter().chain([json!("next")]).for_each(|request| self.send(request));
            }
            let message: serde_json::Map<String, Value> = match self.socket.read().unwrap() {
                Message::Binary(bytes) => {
                    self.soil = bytes.into();
                    continue;
                }
                text => serde_json::from_str(text.to_text().unwrap()).unwrap(),
            };
            self.notices.extend(message.get("notice").map(|notice| notice.as_str().unwrap().to_owned()));
            if message.contains_key("status") {
                (self.frames, self.awaits_frame) = (self.frames + 1, false);
            }
            self.latest.as_object_mut().unwrap().extend(message);
        }
    }

    pub fn notice(&mut self) -> String {
        self.until(|page| !page.notices.is_empty());
        self.notices.remove(0)
    }

    /// Lets this much simulated time go by, unless the drive ends first.
    pub fn pass(&mut self, seconds: f64) {
        let end = self.time() + seconds;
        self.until(|page| page.time() >= end || page.status()["phase"] != "running");
    }

    pub fn setup(&self) -> &Value {
        &self.latest["setup"]
    }

    pub fn status(&self) -> &Value {
        &self.latest["status"]
    }

    pub fn time(&self) -> f64 {
        self.status()["time"].as_f64().unwrap()
    }

    pub fn signal(&self, index: usize) -> f64 {
        self.status()["signals"][index].as_f64().unwrap()
    }

    pub fn named(&self, name: &str) -> f64 {
        self.signal(
            self.setup()["signals"].as_array().unwrap().iter().position(|signal| signal["name"] == name).unwrap(),
        )
    }
}
