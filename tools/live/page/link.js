// The connection to the server. It runs as a worker, so that a slow drawing neither silences the page nor makes the
// server seem silent.

/**
 * @typedef {"next" | { inputs: number[] } | { start: { name: string, choices: number[] } }} Request
 * @typedef {{ request: Request, isHeld: boolean }} Order What the page posts. Held inputs are not the defaults.
 * @typedef {{ received?: string | ArrayBuffer, isNew?: boolean, silence?: string }} News What the page is told.
 */

/** In milliseconds. A server that takes longer than its PATIENCE to answer has stopped. */
const [RETRY, PATIENCE] = [1000, 2000];
/** Held inputs are repeated this often for a page that is busy, until it has to be taken for dead. */
const [REPEAT, LONGEST_STALL] = [200, 5000];
/** The page's own address, which holds the secret. */
const HOME = new URL("..", location.href);

/** @type {WebSocket | undefined} */
let socket;
let [silenceTimer, repeatTimer] = [0, 0];

const tell = (/** @type {News} */ news) => postMessage(news);

/** @param {Request} request */
function send(request) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(request));
}

/** @param {string} cause */
function fallSilent(cause) {
  clearTimeout(silenceTimer);
  clearInterval(repeatTimer);
  tell({ silence: cause });
}

/** A socket that is refused does not say why, so the page's address is tried first. */
async function reconnect() {
  const answer = await fetch(HOME, { method: "HEAD" }).catch(() => null);
  if (answer?.ok) return connect();
  if (answer) fallSilent("The server has been started anew. Open the address that it has printed");
  setTimeout(reconnect, RETRY);
}

function connect() {
  socket = new WebSocket(`ws://${HOME.host}${HOME.pathname}socket/${self.name}`);
  socket.binaryType = "arraybuffer";
  socket.addEventListener("open", () => tell({ isNew: true }));
  socket.addEventListener("message", ({ data }) => {
    clearTimeout(silenceTimer);
    tell({ received: data });
  });
  socket.addEventListener("close", ({ reason }) => {
    fallSilent(`The server is not connected${reason && ` (${reason})`}`);
    setTimeout(reconnect, RETRY);
  });
}

addEventListener("message", (/** @type {MessageEvent<Order>} */ { data: { request, isHeld } }) => {
  if (socket?.readyState !== WebSocket.OPEN) return;
  send(request);
  if (request === "next") {
    clearTimeout(silenceTimer);
    silenceTimer = self.setTimeout(() => fallSilent("The server does not answer"), PATIENCE);
  } else if ("inputs" in request) {
    clearInterval(repeatTimer);
    const end = performance.now() + LONGEST_STALL;
    if (isHeld) repeatTimer = self.setInterval(() => performance.now() < end && send(request), REPEAT);
  }
});
connect();
