//! The language server's loop. It answers one message at a time, and checks the open files once it has caught up.

mod colors;
mod completion;
mod diagnostics;
mod lookup;
mod outline;
mod places;
mod trials;
mod workspace;

use std::path::Path;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

use crate::Failure;
use places::Lines;
use workspace::{Document, Workspace};

/// Serves an editor on standard input and output. The library's text is written to `folder` when it is to be shown.
///
/// # Errors
/// If the editor breaks the protocol, or leaves without shutting the server down.
pub fn serve(folder: &Path) -> Result<(), Failure> {
    let (connection, threads) = Connection::stdio();
    serve_on(connection, folder)?;
    Ok(threads.join()?)
}

/// The same on any connection.
///
/// # Errors
/// As for [`serve`].
pub fn serve_on(connection: Connection, folder: &Path) -> Result<(), Failure> {
    connection.initialize(capabilities())?;
    let (mut workspace, send) = (Workspace::new(folder), |message: Message| connection.sender.send(message));
    let publish = |params: Value| send(Notification::new("textDocument/publishDiagnostics".to_owned(), params).into());
    loop {
        let waiting = connection.receiver.try_recv().ok();
        // Of a burst of edits, only the last is checked.
        if !matches!(waiting, Some(Message::Notification(_))) && workspace.check() {
            workspace.documents().try_for_each(|document| publish(diagnostics::of(&workspace, document)))?;
        }
        match waiting.or_else(|| connection.receiver.recv().ok()) {
            Some(Message::Request(request)) if connection.handle_shutdown(&request)? => return Ok(()),
            Some(Message::Request(request)) => send(respond(&workspace, request).into())?,
            Some(Message::Notification(Notification { method, params })) if method != "exit" => {
                if let Some(uri) = take_note(&mut workspace, &method, &params) {
                    publish(json!({ "uri": uri, "diagnostics": [] }))?;
                }
            }
            Some(Message::Response(_)) => {}
            _ => return Err("the editor left without shutting the server down".into()),
        }
    }
}

fn capabilities() -> Value {
    const WHOLE_TEXT: u8 = 1;
    json!({
        "textDocumentSync": { "openClose": true, "change": WHOLE_TEXT, "save": true },
        "completionProvider": { "triggerCharacters": ["."] },
        "hoverProvider": true,
        "definitionProvider": true,
        "documentSymbolProvider": true,
        "documentFormattingProvider": true,
        "semanticTokensProvider": { "legend": colors::legend(), "full": true },
    })
}

/// Gives the address of a file that was closed.
fn take_note<'p>(workspace: &mut Workspace, method: &str, params: &'p Value) -> Option<&'p str> {
    let document = &params["textDocument"];
    let (uri, version) = (document["uri"].as_str(), document["version"].as_i64());
    match method {
        "textDocument/didOpen" => workspace.edit(uri?, document["text"].as_str()?, version),
        "textDocument/didChange" => {
            workspace.edit(uri?, params["contentChanges"].as_array()?.last()?["text"].as_str()?, version);
        }
        "textDocument/didSave" | "workspace/didChangeWatchedFiles" => workspace.forget_checks(),
        "textDocument/didClose" => {
            workspace.close(uri?);
            return uri;
        }
        _ => {}
    }
    None
}

type Refusal = (ErrorCode, String);

fn respond(workspace: &Workspace, Request { id, method, params }: Request) -> Response {
    match answer(workspace, &method, &params) {
        Ok(result) => Response::new_ok(id, result),
        Err((code, message)) => Response::new_err(id, code as i32, message),
    }
}

fn answer(workspace: &Workspace, method: &str, params: &Value) -> Result<Value, Refusal> {
    let invalid = |message: &str| (ErrorCode::InvalidParams, message.to_owned());
    let failed = |failure: Failure| (ErrorCode::RequestFailed, failure.to_string());
    let document = params["textDocument"]["uri"].as_str().and_then(|uri| workspace.document(uri));
    let document = document.ok_or_else(|| invalid("this file is not open"));
    let cursor = || {
        let document = document.clone()?;
        let byte = Lines::of(&document.text).byte(&params["position"]);
        Ok((document, byte.ok_or_else(|| invalid("the request has no position"))?))
    };
    match method {
        "textDocument/completion" => cursor().map(|(document, byte)| completion::at(workspace, document, byte)),
        "textDocument/hover" => cursor().map(|(document, byte)| lookup::hover(workspace, document, byte)),
        "textDocument/definition" => {
            cursor().and_then(|(document, byte)| lookup::definitions(workspace, document, byte).map_err(failed))
        }
        "textDocument/documentSymbol" => Ok(outline::of(&document?.text)),
        "textDocument/semanticTokens/full" => Ok(colors::of(&document?.text)),
        "textDocument/formatting" => Ok(formatting(document?)),
        _ => Err((ErrorCode::MethodNotFound, format!("there is no method `{method}`"))),
    }
}

/// A file that does not parse is left alone, and its errors are on show already.
fn formatting(Document { path, text, .. }: &Document) -> Value {
    match crate::format(path, text) {
        Ok(formatted) if formatted == *text => json!([]),
        Ok(formatted) => json!([{ "range": Lines::of(text).range(0..text.len()), "newText": formatted }]),
        Err(_) => Value::Null,
    }
}
