// Silence. Every sound loads at once, and lasts for a second of game time.

import { define, wrap } from "./patch.js";

const SECONDS = 1, RATE = 44_100;
const LOADED = ["loadstart", "loadedmetadata", "loadeddata", "canplay", "canplaythrough"];

export function silence(win, clock) {
  silenceWebAudio(win, clock);
  silenceElements(win, clock);
  win.speechSynthesis.speak = () => {};
}

/** An offline context that never renders has every kind of node, and needs no device. */
function silenceWebAudio(win, clock) {
  win.AudioContext = class AudioContext extends win.OfflineAudioContext {
    baseLatency = 0;
    outputLatency = 0;
    constructor() {
      super(2, 1, RATE);
    }
    get state() {
      return "running";
    }
    get currentTime() {
      return clock.now / 1000;
    }
    async resume() {}
    async suspend() {}
    async close() {}
    createMediaElementSource() {
      return this.createGain();
    }
    createMediaStreamDestination() {
      return this.createGain();
    }
    decodeAudioData(data, onDecoded) {
      this.silence ??= this.createBuffer(2, SECONDS * RATE, RATE);
      const decoded = win.Promise.resolve(this.silence);
      if (onDecoded) decoded.then(onDecoded);
      return decoded;
    }
  };
}

/** The server's policy keeps media from loading, and these events take the place of the real ones. */
function silenceElements(win, clock) {
  const media = win.HTMLMediaElement.prototype;
  const announced = new WeakSet(), playing = new WeakMap(), ended = new WeakSet();
  const fire = (element, ...types) => types.forEach((type) => element.dispatchEvent(new win.Event(type)));
  const hideError = (event) => {
    if (event.isTrusted && event.target.closest?.("audio, video")) event.stopImmediatePropagation();
  };
  const announce = (element) => {
    if (announced.has(element)) return;
    announced.add(element);
    element.addEventListener("error", hideError, true);
    clock.after(0, () => {
      announced.delete(element);
      fire(element, ...LOADED);
    });
  };
  const sources = new WeakMap();
  define(media, "src", function () {
    return sources.get(this) ?? this.getAttribute("src") ?? "";
  }, function (source) {
    sources.set(this, source);
    announce(this);
  });
  win.Audio = new Proxy(win.Audio, {
    construct: (Real, [source]) => Object.assign(new Real(), source && { src: source }),
  });
  for (const name of ["setAttribute", "appendChild"]) {
    wrap(media, name, (real) => function (...given) {
      announce(this);
      return real.apply(this, given);
    });
  }
  win.addEventListener("error", hideError, true);
  win.addEventListener("load", () => win.document.querySelectorAll("audio, video").forEach(announce));

  media.load = function () {
    announce(this);
  };
  media.pause = function () {
    win.clearTimeout(playing.get(this));
    playing.delete(this);
  };
  media.play = function () {
    this.pause();
    ended.delete(this);
    playing.set(this, clock.after(1000 * SECONDS, () => {
      if (this.loop) return;
      playing.delete(this);
      ended.add(this);
      fire(this, "ended");
    }));
    return win.Promise.resolve();
  };
  define(media, "paused", function () {
    return !playing.has(this);
  });
  define(media, "ended", function () {
    return ended.has(this);
  });
  const facts = { readyState: media.HAVE_ENOUGH_DATA, networkState: media.NETWORK_IDLE, error: null };
  for (const [name, value] of Object.entries({ ...facts, duration: SECONDS })) {
    define(media, name, () => value);
  }
}
