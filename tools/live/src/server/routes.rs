//! What is served, and to whom.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use axum::Router;
use axum::extract::{Path, Request, State, WebSocketUpgrade};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;
use flatmech::view;
use serde_json::{Value, json};
use tokio::sync::{Semaphore, watch};

use super::connection::{Connection, LARGEST_MESSAGE};
use super::secret::Secret;
use crate::clock::Clock;
use crate::seat::Tab;
use crate::session::{Frame, SharedSeat};

const MOST_PAGES: usize = 16;

macro_rules! modules {
    ($($name:literal),*) => { [$((concat!("live/", $name), include_str!(concat!("../../page/", $name, ".js")))),*] };
}

static MODULES: [(&str, &str); 10] =
    modules!["board", "controls", "detail", "display", "link", "live", "outputs", "site", "stage", "units"];

/// The one inline script is the import map. No other site may frame the page, and so borrow the operator's keys.
const POLICY: &str = "default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; \
                      img-src data:; connect-src 'self'; form-action 'none'; frame-ancestors 'none'";

#[derive(Clone)]
struct Door {
    frames: watch::Receiver<Arc<Frame>>,
    seat: SharedSeat,
    clock: Clock,
    places: Arc<Semaphore>,
    pages: Arc<AtomicU64>,
}

pub fn all(port: u16, secret: &Secret, frames: watch::Receiver<Arc<Frame>>, seat: SharedSeat, clock: Clock) -> Router {
    let modules = || view::MODULES.iter().chain(&MODULES).copied();
    let imports = json!({ "imports": Value::from_iter(modules().map(|(name, _)| (name, format!("./{name}.js")))) });
    let page = include_str!("../../page/index.html");
    let page = page.replacen("<!--imports-->", &format!("<script type=\"importmap\">{imports}</script>"), 1);
    let texts = [
        ("/plots.css".to_owned(), "text/css", view::STYLE),
        ("/live.css".to_owned(), "text/css", include_str!("../../page/live.css")),
        ("/licences".to_owned(), "text/plain; charset=utf-8", view::LICENCES),
    ];
    let home = format!("/{secret}/");
    let mut router = Router::new()
        .route(&format!("/{secret}"), get(Redirect::temporary(&home)))
        .route(&home, get(Html(page)))
        .route(&format!("{home}socket/{{tab}}"), get(connect));
    for (path, kind, text) in
        modules().map(|(name, code)| (format!("/{name}.js"), "text/javascript", code)).chain(texts)
    {
        router = router.route(&format!("/{secret}{path}"), get(([(header::CONTENT_TYPE, kind)], text)));
    }
    let door = Door { frames, seat, clock, places: Arc::new(Semaphore::new(MOST_PAGES)), pages: Arc::default() };
    router.with_state(door).layer(middleware::from_fn_with_state((port, secret.clone()), guard))
}

/// Any site that the operator visits can send requests to the loopback address, or point its own name there.
/// A browser then gives that site as the origin or the host, and a script cannot change either.
fn is_own(headers: &HeaderMap, port: u16) -> bool {
    let Some(host) = headers.get(header::HOST).and_then(|host| host.to_str().ok()) else { return false };
    let (name, its_port) = host.split_once(':').unwrap_or((host, "80"));
    (name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost"))
        && its_port == port.to_string()
        && headers.get_all(header::ORIGIN).iter().all(|origin| *origin == format!("http://{host}"))
}

async fn guard(State((port, secret)): State<(u16, Secret)>, request: Request, next: Next) -> Response {
    if !is_own(request.headers(), port) {
        return (StatusCode::FORBIDDEN, format!("Only the page at http://127.0.0.1:{port}/ is served.\n"))
            .into_response();
    }
    if !secret.begins(request.uri().path()) {
        let advice = "Open the whole address that flatmech printed when it started. It ends with a secret.\n";
        return (StatusCode::FORBIDDEN, advice).into_response();
    }
    let mut response = next.run(request).await;
    let headers = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::CACHE_CONTROL, "no-store"),
        (header::REFERRER_POLICY, "no-referrer"),
    ];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

async fn connect(State(door): State<Door>, Path(tab): Path<Tab>, upgrade: WebSocketUpgrade) -> Response {
    let Ok(place) = door.places.try_acquire_owned() else {
        return (StatusCode::SERVICE_UNAVAILABLE, format!("{MOST_PAGES} pages are open already.\n")).into_response();
    };
    let page = door.pages.fetch_add(1, Ordering::Relaxed);
    upgrade.max_message_size(LARGEST_MESSAGE).max_frame_size(LARGEST_MESSAGE).on_upgrade(async move |socket| {
        Connection::new(socket, page, tab, door.seat, door.clock).serve(door.frames).await;
        drop(place);
    })
}
