// Time that passes only in frames, and chance that comes from a seed.

import { define, wrap } from "./patch.js";

const EPOCH = Date.UTC(2024, 0, 1, 12);
const DATES = 86_400_000; // the seed picks a moment of that day, for games that seed from the date
const SHORTEST_WAIT = 1, SHORTEST_REPEAT = 4; // milliseconds, as in a browser
const BUSY_READS = 10_000; // in one frame, after which the page is taken to wait for the clock
const PROMISE_TURNS = 8; // after each callback, so that code which awaits a frame gets to run

export class Clock {
  now = 0;
  #frames = 0;
  #reads = 0;
  #lastId = 0;
  #inTimer = false;
  #timers = new Map();
  #frameCallbacks = new Map();
  #animationTimes = new WeakMap();

  constructor(seed, fps, onError) {
    this.step = 1000 / fps;
    this.epoch = EPOCH + (seed % DATES);
    this.random = mulberry32(seed);
    this.onError = onError;
  }

  after(delay, callback, repeats = false) {
    const shortest = repeats || this.#inTimer ? SHORTEST_REPEAT : SHORTEST_WAIT;
    const wait = Math.max(Number(delay) || 0, shortest);
    this.#timers.set(++this.#lastId, { due: this.now + wait, callback, every: repeats && wait });
    return this.#lastId;
  }

  /** Drop the callbacks of a page that has gone. */
  forget() {
    this.#timers.clear();
    this.#frameCallbacks.clear();
  }

  /** Run the timers that fall due in the next frame, and then its animation callbacks. */
  async advance() {
    const end = ++this.#frames * this.step;
    this.#reads = 0;
    for (let next; (next = this.#earliest(end)); ) {
      const [id, timer] = next;
      this.now = Math.max(this.now, timer.due);
      if (timer.every) timer.due = this.now + timer.every;
      else this.#timers.delete(id);
      this.#inTimer = true;
      await this.#call(timer.callback);
      this.#inTimer = false;
    }
    this.now = Math.max(this.now, end);
    for (const [id, callback] of [...this.#frameCallbacks]) {
      if (this.#frameCallbacks.delete(id)) await this.#call(callback, this.now);
    }
  }

  /** Move CSS animations and transitions on by a frame. Returns whether one of them has ended. */
  animate(document) {
    let ended = false;
    for (const animation of document.getAnimations()) {
      if (animation.playState === "finished") continue;
      const step = animation.playState === "paused" ? 0 : this.step;
      const time = (this.#animationTimes.get(animation) ?? 0) + step;
      if (time < animation.effect.getComputedTiming().endTime) {
        this.#animationTimes.set(animation, time);
        animation.playbackRate = 0; // since pause() would overrule the style's own play state
        animation.currentTime = time;
      } else {
        this.#animationTimes.delete(animation);
        animation.playbackRate = 1;
        animation.finish();
        ended = true;
      }
    }
    return ended;
  }

  install(win) {
    const timer = (repeats) => (code, delay, ...rest) =>
      this.after(delay, () => (code?.apply ? code.apply(win, rest) : win.eval(code)), repeats);
    win.setTimeout = timer(false);
    win.setInterval = timer(true);
    win.requestIdleCallback = (callback) =>
      this.after(0, () => callback({ didTimeout: false, timeRemaining: () => 0 }));
    win.clearTimeout = win.clearInterval = win.cancelIdleCallback = (id) => {
      this.#timers.delete(Number(id));
    };
    win.requestAnimationFrame = win.webkitRequestAnimationFrame = (callback) => {
      this.#frameCallbacks.set(++this.#lastId, callback);
      return this.#lastId;
    };
    win.cancelAnimationFrame = win.webkitCancelAnimationFrame = (id) => {
      this.#frameCallbacks.delete(id);
    };

    const date = () => Math.floor(this.epoch + this.#read());
    win.Date.now = date;
    win.Date = win.Date.prototype.constructor = new Proxy(win.Date, {
      construct: (Real, given, made) => Reflect.construct(Real, given.length ? given : [date()], made),
      apply: (Real) => new Real(date()).toString(),
    });
    win.performance.now = () => this.#read();
    define(win.performance, "timeOrigin", () => this.epoch);
    define(win.PerformanceTiming.prototype, "navigationStart", () => this.epoch);
    define(win.Event.prototype, "timeStamp", () => this.now);
    define(win.document.timeline, "currentTime", () => this.now);

    win.Math.random = this.random;
    win.crypto.getRandomValues = (array) => {
      const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
      bytes.set(bytes.map(() => this.random() * 256));
      return array;
    };
    const digit = () => Math.floor(this.random() * 16).toString(16);
    wrap(win.crypto, "randomUUID", () => () => "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, digit));
  }

  #read() {
    if (++this.#reads > BUSY_READS) this.now += 0.01;
    return this.now;
  }

  #earliest(end) {
    let earliest;
    for (const entry of this.#timers) {
      if (entry[1].due <= end + 1e-6 && !(earliest?.[1].due <= entry[1].due)) earliest = entry;
    }
    return earliest;
  }

  async #call(callback, ...given) {
    try {
      callback(...given);
    } catch (error) {
      this.onError(error);
    }
    for (let turn = 0; turn < PROMISE_TURNS; turn++) await null;
  }
}

/** Tommy Ettinger's generator of numbers in [0, 1), which is in the public domain. */
function mulberry32(state) {
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}
