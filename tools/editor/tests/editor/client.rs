//! An editor in the same process, which the tests and the benchmark share.

use std::path::PathBuf;
use std::thread::JoinHandle;

use lsp_server::{Connection, Message, Notification, Request};
use serde_json::{Value, json};

pub struct Client {
    connection: Connection,
    server: JoinHandle<()>,
    folder: tempfile::TempDir,
    version: i32,
}

impl Client {
    /// Starts a server, and writes the shipped models where it can find them.
    pub fn start() -> Self {
        let ((connection, other_end), folder) = (Connection::memory(), tempfile::tempdir().unwrap());
        let library = folder.path().join("library");
        let server = std::thread::spawn(move || flatmech_editor::serve_on(other_end, &library).unwrap());
        let client = Self { connection, server, folder, version: 0 };
        for (path, text) in flatmech_model_texts::FILES {
            std::fs::create_dir_all(client.path(path).parent().unwrap()).unwrap();
            std::fs::write(client.path(path), text).unwrap();
        }
        client.request("initialize", json!({ "capabilities": {} }));
        client.notify("initialized", json!({}));
        client
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn uri(&self, name: &str) -> String {
        format!("file://{}", self.path(name).display())
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.connection.sender.send(Notification::new(method.to_owned(), params).into()).unwrap();
    }

    fn receive(&self) -> Message {
        self.connection.receiver.recv().expect("the server is alive")
    }

    pub fn request(&self, method: &str, params: Value) -> Value {
        self.connection.sender.send(Request::new(1.into(), method.to_owned(), params).into()).unwrap();
        loop {
            if let Message::Response(response) = self.receive() {
                return response.response_result.unwrap();
            }
        }
    }

    /// Opens a file or replaces its text, and gives its errors and warnings.
    pub fn edit(&mut self, name: &str, text: &str) -> Vec<Value> {
        self.version += 1;
        let (uri, version) = (self.uri(name), self.version);
        self.notify(
            "textDocument/didOpen",
            json!({ "textDocument": { "uri": uri, "version": version, "text": text } }),
        );
        loop {
            if let Message::Notification(Notification { params, .. }) = self.receive()
                && params["version"] == version
            {
                return params["diagnostics"].as_array().unwrap().clone();
            }
        }
    }

    /// Asks about the place that follows `before`.
    pub fn ask(&self, method: &str, name: &str, before: &str) -> Value {
        let character = before.rsplit('\n').next().unwrap().encode_utf16().count();
        let position = json!({ "line": before.matches('\n').count(), "character": character });
        let params = json!({ "textDocument": { "uri": self.uri(name) }, "position": position });
        self.request(&format!("textDocument/{method}"), params)
    }

    pub fn stop(self) {
        self.request("shutdown", Value::Null);
        self.notify("exit", Value::Null);
        self.server.join().unwrap();
    }
}
