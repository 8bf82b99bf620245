use std::io::{Read, Write};

use flatmech_live::{Scene, Server};
use serde_json::json;
use tungstenite::Message;
use tungstenite::client::IntoClientRequest;

use crate::page::{Page, connect, socket_url};
use crate::{PUSHED, machine, options, plain_server};

fn secret(server: &Server) -> String {
    server.url().split('/').nth(3).unwrap().to_owned()
}

/// The path leads on from the page's own.
fn get(server: &Server, path: &str, headers: &str) -> String {
    get_from_root(server, &format!("/{}{path}", secret(server)), headers)
}

fn get_from_root(server: &Server, path: &str, headers: &str) -> String {
    let (mut stream, mut answer) = (connect(server.address()), String::new());
    write!(stream, "GET {path} HTTP/1.1\r\n{headers}Connection: close\r\n\r\n").unwrap();
    stream.read_to_string(&mut answer).unwrap();
    answer
}

#[test]
fn it_listens_on_loopback_and_says_when_the_port_is_taken() {
    let server = plain_server();
    assert_eq!(server.address().ip().to_string(), "127.0.0.1");
    let again = Server::start(machine(), Scene::default(), &options(|options| options.port = server.address().port()));
    assert!(again.unwrap_err().to_string().starts_with(&format!("cannot listen on port {}", server.address().port())));
}

#[test]
fn the_page_is_served_with_the_reports_own_view() {
    let server = plain_server();
    let host = format!("Host: localhost:{}\r\n", server.address().port());
    let page = get(&server, "/", &host);
    assert!(page.starts_with("HTTP/1.1 200") && page.contains("frame-ancestors 'none'"));
    for (name, code) in flatmech::view::MODULES {
        assert!(page.contains(&format!("\"{name}\":\"./{name}.js\"")));
        assert!(get(&server, &format!("/{name}.js"), &host).ends_with(code));
    }
    assert!(get(&server, "/Cargo.toml", &host).starts_with("HTTP/1.1 404"));
}

#[test]
fn nothing_is_served_without_the_secret() {
    let (server, another) = (plain_server(), plain_server());
    let (own, host) = (secret(&server), format!("Host: {}\r\n", server.address()));
    for folder in [String::new(), format!("/{}", secret(&another)), format!("/{}", &own[1..]), format!("/{own}0")] {
        for path in ["/", "/live.css", "/live/live.js"] {
            let answer = get_from_root(&server, &format!("{folder}{path}"), &host);
            assert!(answer.starts_with("HTTP/1.1 403") && !answer.contains(&own), "{answer}");
        }
        let url = format!("ws://{}{folder}/socket/tab", server.address());
        assert!(tungstenite::client(url, connect(server.address())).unwrap_err().to_string().contains("403"));
    }
    assert!(get(&server, "", &host).contains(&format!("location: /{own}/")));
}

#[test]
fn other_host_names_and_origins_are_refused() {
    let server = plain_server();
    let (own, port) = (server.address(), server.address().port());
    for host in [format!("other.invalid:{port}"), format!("localhost.other.invalid:{port}"), "localhost".to_owned()] {
        assert!(get(&server, "/", &format!("Host: {host}\r\n")).starts_with("HTTP/1.1 403"), "{host}");
    }
    assert!(get(&server, "/", "").starts_with("HTTP/1.1 4"));
    let handshake = |origin: String| {
        let mut request = socket_url(&server.url(), "tab").into_client_request().unwrap();
        request.headers_mut().insert("origin", origin.parse().unwrap());
        tungstenite::client(request, connect(server.address())).map(drop).map_err(|error| error.to_string())
    };
    assert_eq!(handshake(format!("http://{own}")), Ok(()));
    for origin in ["http://other.invalid".to_owned(), "null".to_owned(), format!("http://127.0.0.1:{}", port - 1)] {
        assert!(handshake(origin).unwrap_err().contains("403"));
    }
}

#[test]
fn a_malformed_message_is_dropped_with_a_notice() {
    let server = plain_server();
    let mut page = Page::open(&server.url());
    let texts =
        ["", "{", "[]", r#"{"fly":1}"#, r#"{"inputs":[1]}"#, r#"{"inputs":[null,1]}"#, r#"{"inputs":[1e999,1]}"#];
    let nested = Message::text("[".repeat(50_000));
    let others = [Message::binary(vec![1, 2]), Message::text(r#"{"start":{"choices":[3]}}"#), nested];
    for message in texts.map(Message::text).into_iter().chain(others) {
        page.socket.send(message).unwrap();
        assert!(page.notice().contains("dropped"));
    }
    assert_eq!(page.status()["levers"], json!([0.0, 0.25]));
    page.hold(json!([1.0, 0.25]));
    page.until(|page| page.signal(PUSHED) == 1.0);
}

#[test]
fn a_message_beyond_the_size_limit_ends_only_its_own_connection() {
    let server = plain_server();
    let (mut page, mut watcher) = (Page::open(&server.url()), Page::open(&server.url()));
    let padded = |length: usize| Message::text(format!("{}{}", " ".repeat(length - 16), r#"{"inputs":[3,0]}"#));
    page.socket.send(padded(65_536)).unwrap();
    page.until(|page| page.signal(PUSHED) == 3.0);
    page.socket.send(padded(65_537)).ok();
    loop {
        match page.socket.read() {
            Ok(Message::Close(frame)) => break assert!(frame.unwrap().reason.contains("at most 65536 bytes")),
            Ok(_) => {}
            Err(error) => break assert!(error.to_string().contains("reset"), "{error}"),
        }
    }
    watcher.pass(0.1);
}

#[test]
fn messages_beyond_the_rate_limit_are_dropped_with_one_notice() {
    let server = plain_server();
    let mut page = Page::open(&server.url());
    // Each one that is read is answered, so the answers count them.
    (0..2000).for_each(|_| page.socket.write(Message::text("?")).unwrap());
    page.socket.flush().unwrap();
    page.until(|page| page.notices.last().is_some_and(|notice| notice.contains("beyond 250 in a second")));
    assert_eq!(page.notices.len(), 250 + 1);
    Page::open(&server.url()).pass(0.05);
}

#[test]
fn only_so_many_pages_are_let_in() {
    let server = plain_server();
    let open = || {
        tungstenite::client(socket_url(&server.url(), "tab"), connect(server.address()))
            .map_err(|error| error.to_string())
    };
    let _pages: Vec<_> = (0..16).map(|_| open().unwrap()).collect();
    assert!(open().unwrap_err().contains("503"));
}
