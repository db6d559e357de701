// One load of the game's page, in a frame whose clock, chance, input and storage are ours.

import { Camera } from "./camera.js";
import { Clock } from "./clock.js";
import { Input } from "./input.js";
import { answerDialogs, clearStorage, disconnect, limitStorage } from "./isolation.js";
import { Loading } from "./loading.js";
import { silence } from "./sound.js";
import { numberIn } from "./survey.js";
import { Thrift } from "./thrift.js";

export class Episode {
  /** The game's own window comes first, and then those of its frames. */
  windows = [];
  /** Whether the page has tried to reload itself, or to leave in the middle of play. */
  exited = false;
  #playing = false;
  #errors = [];
  #blocked = [];
  #readers = new Map();

  constructor(options, beat) {
    Object.assign(this, { options, beat });
    this.clock = new Clock(options.seed, options.fps, (error) => this.#noteError(error));
    this.loading = new Loading(beat);
    this.input = new Input(this.clock);
    this.thrift = new Thrift();
    this.camera = new Camera(this.windows, options);
  }

  get window() {
    return this.windows[0];
  }

  async load() {
    this.frame = Object.assign(document.createElement("iframe"), { src: this.options.url });
    this.frame.sandbox = "allow-scripts allow-same-origin allow-forms";
    this.frame.addEventListener("load", () => this.loading.loadFonts(this.window.document));
    this.loading.awaitEvent(this.frame, "load");
    document.body.append(this.frame);
    await this.loading.settle();
  }

  async close() {
    this.frame.remove();
    await clearStorage();
  }

  enter(win) {
    if (win.frameElement === this.frame) this.#enterPage(win);
    this.windows.push(win);
    win.addEventListener("pagehide", () => {
      if (this.windows.includes(win) && win !== this.window) this.windows.splice(this.windows.indexOf(win), 1);
    });
    win.addEventListener("error", (event) => {
      if (event.isTrusted && event.target === win) this.#noteError(event.error ?? event.message, event);
    });
    win.addEventListener("unhandledrejection", ({ reason }) => {
      if (!this.loading.failures.has(reason)) this.#noteError(reason);
    });
    silence(win, this.clock);
    answerDialogs(win);
    limitStorage(win, this.loading);
    disconnect(win, this.clock, (how, url) => this.#blocked.push([how, url]));
    for (const part of [this.clock, this.loading, this.camera, this.thrift, this.input]) part.install(win);
  }

  /** Play so many frames, or until the game is over. Each frame gives the expressions' values. */
  async run(held, frames, { playing, score, lives, over, goals }) {
    this.#playing = playing;
    const stage = this.#stage(), readings = [];
    const place = held.place && (held.inPicture ? this.camera.inWindow(held.place) : held.place);
    this.input.hold(stage, () => this.camera.main()?.canvas, { ...held, place });
    let slowest = 0;
    do {
      this.thrift.beginFrame(readings.length === frames - 1);
      slowest = Math.max(slowest, await this.#frame(stage));
      readings.push({
        score: score && this.#read(score, numberIn),
        lives: lives && this.#read(lives, numberIn),
        over: over && this.#read(over, Boolean),
        goals: goals.map((goal) => this.#read(goal, (value) => (Number.isFinite(value) ? value : +Boolean(value)))),
      });
    } while (readings.length < frames && !this.exited && !(playing && (readings.at(-1).over === true || this.#errors.length)));
    const [errors, blocked] = [this.#errors.splice(0), this.#blocked.splice(0)];
    return { readings, slowest, errors, blocked, exited: this.exited };
  }

  facts() {
    const hears = (...types) => this.input.hears(this.#stage(), types);
    const clicks = hears("mousedown", "mouseup", "click", "pointerdown", "pointerup", "touchstart", "touchend");
    return { ...this.camera.facts(), clicks, points: clicks || hears("mousemove", "pointermove") };
  }

  /** Returns the milliseconds that the game's own code took. */
  async #frame(stage) {
    if (this.loading.isBusy) await this.loading.settle();
    const began = performance.now();
    this.input.beginFrame(stage);
    await this.clock.advance();
    const took = performance.now() - began;
    if (this.clock.animate(this.window.document)) this.loading.awaitPaint();
    if (this.loading.isBusy) await this.loading.settle();
    this.beat();
    return took;
  }

  /** Give the window that gets the input: the one with the game's canvas. */
  #stage() {
    return (this.windows.length > 1 && this.camera.main()?.canvas.ownerDocument.defaultView) || this.window;
  }

  /** A menu may lead to another page, which takes the place of the first. */
  #enterPage(win) {
    if (this.windows.splice(0).length) this.clock.forget();
    this.#readers.clear();
    this.builtIns = new Set(Object.keys(win));
    win.navigation.addEventListener("navigate", (event) => {
      const { url, sameDocument } = event.destination, target = new URL(url);
      if (sameDocument) return;
      const reloads = target.pathname === win.location.pathname && !event.formData;
      if (target.origin !== location.origin || event.formData || (target.search && !reloads)) {
        this.#blocked.push([event.formData ? "POST" : "GET", url]);
      } else if (reloads || this.#playing) {
        this.exited = true;
      } else {
        return this.loading.awaitEvent(this.frame, "load");
      }
      event.preventDefault();
    });
  }

  /** Give an expression's value, or else a text that says why it has none. */
  #read(text, convert) {
    try {
      if (!this.#readers.has(text)) this.#readers.set(text, this.window.eval(`() => (${text}\n)`));
      const value = this.#readers.get(text)();
      if (typeof value === "function") return "is a function; if it only reads the game, call it";
      if (value === undefined) return "is undefined";
      const converted = convert(value);
      return Number.isFinite(+converted) ? converted : `is ${String(value).slice(0, 60)}, which is not a number`;
    } catch (error) {
      return `gave ${error}`;
    }
  }

  #noteError(error, { filename, lineno, colno } = {}) {
    const stack = error?.stack ?? (filename ? `at ${filename}:${lineno}:${colno}` : "");
    if (!this.#errors.length) this.#errors.push({ cause: String(error), stack: String(stack) });
  }
}
