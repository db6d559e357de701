// What a page is waiting for in real time. No frame begins until all of it has arrived, so that a
// file takes no game time to load, on any machine.

import { beforeSet, wrap } from "./patch.js";

const PATIENCE = 60_000; // milliseconds, after which the frames go on without it
const GLANCE = 250; // milliseconds

export class Loading {
  #awaited = new Set();
  #wake = () => {};
  #owesTurn = false;
  #owesPaint = false;
  /** The errors of requests that failed. A page that does not catch one has not crashed. */
  failures = new WeakSet();

  constructor(beat) {
    this.beat = beat;
  }

  get isBusy() {
    return this.#awaited.size > 0 || this.#owesTurn || this.#owesPaint;
  }

  /** Wait for the browser's own next frame too, in which it tells observers and animations. */
  awaitPaint() {
    this.#owesPaint = true;
  }

  awaitEvent(target, ...types) {
    const done = this.#begin(target);
    for (const type of types) target.addEventListener(type, done, { once: true });
  }

  awaitPromise(promise) {
    const done = this.#begin(promise);
    return promise.finally(done); // which is unhandled if the page does not handle it
  }

  async settle() {
    const deadline = performance.now() + PATIENCE;
    while (this.isBusy && performance.now() < deadline) {
      if (this.#awaited.size) {
        await new Promise((wake) => setTimeout((this.#wake = wake), GLANCE));
      } else if (this.#owesPaint) {
        this.#owesPaint = false;
        await new Promise(requestAnimationFrame);
      }
      this.#owesTurn = false;
      await turn();
      this.beat();
    }
    this.#awaited.clear();
  }

  install(win) {
    const loading = this;
    const promising = [
      [win, "createImageBitmap"],
      [win.Response.prototype, "arrayBuffer", "blob", "bytes", "json", "text"],
      [win.Blob.prototype, "arrayBuffer", "bytes", "text"],
      [win.ReadableStreamDefaultReader.prototype, "read"],
      [win.HTMLImageElement.prototype, "decode"],
      [win.WebAssembly, "compile", "compileStreaming", "instantiate", "instantiateStreaming"],
      [win.FontFace.prototype, "load"],
      [win.document.fonts, "load"],
      [win.Worklet?.prototype, "addModule"],
    ];
    for (const [owner, ...names] of promising) {
      for (const name of names) {
        wrap(owner, name, (real) => function (...given) {
          return loading.awaitPromise(real.apply(this, given));
        });
      }
    }
    wrap(win, "fetch", (real) => (...given) =>
      this.awaitPromise(real.apply(win, given)).catch((error) => {
        this.failures.add(Object(error));
        throw error;
      }),
    );

    const ending = (real) => function (...given) {
      real.apply(this, given);
      if (this.readyState !== this.DONE) loading.awaitEvent(this, "loadend");
    };
    wrap(win.XMLHttpRequest.prototype, "send", ending);
    for (const form of ["ArrayBuffer", "BinaryString", "DataURL", "Text"]) {
      wrap(win.FileReader.prototype, `readAs${form}`, ending);
    }

    const awaitImage = (image, source) => {
      image.crossOrigin ??= "anonymous"; // or one from another host would make its canvas unreadable
      if (source && image.loading !== "lazy") this.awaitEvent(image, "load", "error");
    };
    beforeSet(win.HTMLImageElement.prototype, "src", awaitImage);
    wrap(win.HTMLImageElement.prototype, "setAttribute", (real) => function (name, value) {
      if (name === "src") awaitImage(this, value);
      real.call(this, name, value);
    });
    this.#awaitNewScripts(win);
    win.spriterlImport = () => this.#begin({}); // the server adds a call to each dynamic import

    for (const owner of [win, win.MessagePort.prototype]) {
      wrap(owner, "postMessage", (real) => function (...given) {
        loading.#owesTurn = true;
        real.apply(this, given);
      });
    }
    for (const observer of [win.ResizeObserver, win.IntersectionObserver]) {
      wrap(observer.prototype, "observe", (real) => function (...given) {
        loading.awaitPaint();
        real.apply(this, given);
      });
    }
  }

  /** A canvas would use another font for its first frames, until its own had arrived. */
  loadFonts(document) {
    for (const font of document.fonts) font.load().catch(() => {});
  }

  #awaitNewScripts(win) {
    const observer = new MutationObserver((changes) => {
      for (const node of changes.flatMap((change) => [...change.addedNodes])) {
        const loads = node.matches?.("script[src]:not([nomodule]), link[rel=stylesheet][href]");
        if (loads && /^(|module|text\/css|\w+\/javascript)$/.test(node.type)) this.awaitEvent(node, "load", "error");
      }
    });
    win.addEventListener("load", () => {
      const { head, body } = win.document;
      for (const parent of [head, body]) if (parent) observer.observe(parent, { childList: true });
    });
  }

  #begin(thing) {
    this.#awaited.add(thing);
    return () => {
      this.#awaited.delete(thing);
      this.#owesTurn = true; // in which the page's own listeners run, and may ask for more
      if (!this.#awaited.size) this.#wake();
    };
  }
}

const channel = new MessageChannel();

/** Let the tasks run that the browser has queued. */
function turn() {
  return new Promise((resolve) => {
    channel.port1.onmessage = resolve;
    channel.port2.postMessage(null);
  });
}
