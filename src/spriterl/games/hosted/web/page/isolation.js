// What keeps an episode to itself: fresh storage, no dialogs, and no connections.
// The server is what blocks the network. The stand-ins here only make a page fail the same way in
// each episode, and name what it tried.

import { define, wrap } from "./patch.js";

const cookies = new Map(), databases = new Set();

/** Remove all that the last episode has stored. */
export async function clearStorage() {
  const remove = (name) => new Promise((done) => {
    Object.assign(indexedDB.deleteDatabase(name), { onsuccess: done, onerror: done, onblocked: done });
  });
  await Promise.all([...databases].map(remove));
  for (const store of [localStorage, sessionStorage, cookies, databases]) store.clear();
}

/** Leave a page only the storage that `clearStorage` knows. */
export function limitStorage(win, loading) {
  define(
    win.Document.prototype,
    "cookie",
    () => [...cookies.values()].join("; "),
    (text) => cookies.set(text.split("=")[0].trim(), text.split(";")[0].trim()),
  );
  for (const name of ["caches", "cookieStore"]) delete win[name];
  for (const name of ["serviceWorker", "storage"]) delete win.Navigator.prototype[name];
  wrap(win.IDBFactory.prototype, "open", (real) => function (name, ...rest) {
    const request = real.call(this, name, ...rest);
    databases.add(name);
    loading.awaitEvent(request, "success", "error", "blocked");
    return request;
  });
  wrap(win.IDBDatabase.prototype, "transaction", (real) => function (...given) {
    const transaction = real.apply(this, given);
    loading.awaitEvent(transaction, "complete", "abort");
    return transaction;
  });
}

export function answerDialogs(win) {
  win.alert = win.print = () => {};
  win.confirm = () => true;
  win.prompt = (question, suggestion) => suggestion || "1";
  for (const name of ["debug", "info", "log", "warn", "error"]) win.console[name] = () => {};
}

export function disconnect(win, clock, onBlocked) {
  const absolute = (url) => URL.parse(url, win.location.href)?.href ?? String(url);
  for (const name of ["WebSocket", "EventSource"]) {
    const { CONNECTING, OPEN, CLOSING, CLOSED } = win[name];
    win[name] = class extends win.EventTarget {
      readyState = CLOSED;
      constructor(url) {
        super();
        onBlocked(name, absolute(url));
        clock.after(0, () => {
          for (const event of [new win.Event("error"), new win.CloseEvent("close", { code: 1006 })]) {
            this.dispatchEvent(event);
            this[`on${event.type}`]?.(event);
          }
        });
      }
      send() {}
      close() {}
    };
    Object.assign(win[name], { CONNECTING, OPEN, CLOSING, CLOSED });
  }
  win.open = (url = "") => {
    onBlocked("window", absolute(url));
    return null;
  };
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"]) delete win[name];
}
