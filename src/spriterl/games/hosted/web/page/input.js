// The bot's keys and mouse, as the events that a person's would cause.

import { wrap } from "./patch.js";

const REPEAT_DELAY = 250, REPEAT_EVERY = 33; // milliseconds, for a key that stays down
const MOUSE_DOWN = ["mousedown", "pointerdown", "click"], TOUCH_DOWN = ["touchstart", "touchend"];
const CLICKS = [...MOUSE_DOWN, "mouseup", "pointerup", ...TOUCH_DOWN];
const KEYS = ["keydown", "keyup", "keypress"];
const BUTTON_BITS = [1, 4, 2]; // of `event.buttons`, by `event.button`

export class Input {
  /** The elements that listen for a click. */
  clickable = new WeakSet();
  #heard = new Set();
  #keyListeners = new WeakSet();
  #keys = new Map();
  #repeating = null;
  #buttons = new Set();
  #place = null;
  #hovered = null;
  #pressed = null;
  #delayed = null;
  #movedAt = 0;

  constructor(clock) {
    this.clock = clock;
  }

  install(win) {
    const input = this;
    // These depend on the real window, and many games pause at them.
    for (const type of ["blur", "focus", "resize", "visibilitychange"]) {
      win.addEventListener(type, (event) => {
        if (event.isTrusted && !event.target.tagName) event.stopImmediatePropagation();
      }, true);
    }
    wrap(win.EventTarget.prototype, "addEventListener", (real) => function (type, ...rest) {
      const target = this ?? win;
      input.#heard.add(type);
      if (CLICKS.includes(type)) input.clickable.add(target);
      if (KEYS.includes(type)) input.#keyListeners.add(target);
      return real.call(target, type, ...rest);
    });
    win.Document.prototype.hasFocus = () => true;
    const element = win.Element.prototype;
    element.setPointerCapture = element.releasePointerCapture = () => {};
    element.requestPointerLock = element.requestFullscreen = async () => {};
    element.webkitRequestFullscreen = element.webkitRequestFullScreen = () => {};
  }

  /** Whether the page listens for any of these events, by a listener or by an `on…` property. */
  hears(win, types) {
    const all = targets(win);
    return types.some((type) => this.#heard.has(type) || all.some((one) => one[`on${type}`]));
  }

  /** `keys` has the fields of each key's events, and `place` is in the window's pixels. */
  hold(win, canvas, { keys, buttons, place, dragging }) {
    this.#delayed?.();
    const held = new Map(keys.map((key) => [key.code, key]));
    const target = () => this.#keyTarget(win.document, canvas());
    for (const [code, key] of this.#keys) {
      if (held.has(code)) continue;
      this.#keys.delete(code);
      this.#sendKey(win, target(), "keyup", key);
    }
    for (const [code, key] of held) {
      if (this.#keys.has(code)) continue;
      this.#keys.set(code, key);
      this.#press(win, target(), key, false);
      this.#repeating = { key, due: this.clock.now + REPEAT_DELAY, target };
    }
    if (dragging) this.#drag(win, canvas, place);
    else if (place || buttons.length || this.#buttons.size) this.#point(win, canvas, buttons, place);
  }

  /** Before each frame: repeat the key that was pressed last, as a keyboard does. */
  beginFrame(win) {
    if (this.clock.now > this.#movedAt) this.#delayed?.();
    const repeating = this.#repeating;
    if (repeating && this.#keys.has(repeating.key.code) && repeating.due <= this.clock.now) {
      repeating.due += REPEAT_EVERY;
      this.#press(win, repeating.target(), repeating.key, true);
    }
  }

  #keyTarget(document, canvas) {
    const focused = document.activeElement ?? document.documentElement;
    if (focused !== document.body) return focused;
    for (let element = canvas; element; element = element.parentElement) {
      if (this.#keyListeners.has(element) || element.onkeydown) return element;
    }
    return focused;
  }

  #press(win, target, key, repeat) {
    const character = key.key === "Enter" ? 13 : key.key.length === 1 && key.key.charCodeAt(0);
    if (this.#sendKey(win, target, "keydown", { ...key, repeat }) && character) {
      this.#sendKey(win, target, "keypress", { ...key, repeat, keyCode: character, charCode: character });
    }
  }

  #sendKey(win, target, type, fields) {
    const down = (name) => this.#keys.has(`${name}Left`) || this.#keys.has(`${name}Right`);
    const modifiers = { shiftKey: down("Shift"), ctrlKey: down("Control"), altKey: down("Alt") };
    return send(win, target, "KeyboardEvent", type, { ...fields, ...modifiers, which: fields.keyCode });
  }

  /** A button that stays down at a new place clicks again. It goes down a frame after the pointer
   * has arrived, since an engine finds out once in a frame what is under the pointer. */
  #point(win, canvas, buttons, place) {
    const moves = place && String(place) !== String(this.#place);
    for (const button of [...this.#buttons]) {
      if (moves || !buttons.includes(button)) this.#release(win, button);
    }
    if (moves || !this.#place) {
      this.#move(win, canvas, place ?? centre(win, canvas()));
      this.#movedAt = this.clock.now;
      this.#delayed = () => this.#pressButtons(win, canvas, buttons);
    } else {
      this.#pressButtons(win, canvas, buttons);
    }
  }

  #drag(win, canvas, place) {
    this.#move(win, canvas, place);
    if (this.#buttons.size) this.#sendTouch(win, "touchmove");
  }

  #pressButtons(win, canvas, buttons) {
    this.#delayed = null;
    for (const button of buttons) {
      if (this.#buttons.has(button)) continue;
      this.#buttons.add(button);
      this.#pressed = this.#under(win, canvas);
      this.touches ??= !this.hears(win, ["mousedown", "pointerdown"]) && this.hears(win, TOUCH_DOWN);
      this.#sendMouse(win, this.#pressed, "down", { button });
      this.#sendTouch(win, "touchstart");
    }
  }

  #move(win, canvas, place) {
    const [lastX, lastY] = this.#place ?? place;
    this.#place = place;
    const target = this.#under(win, canvas);
    if (target !== this.#hovered) {
      if (this.#hovered) this.#sendMouse(win, this.#hovered, "out");
      this.#sendMouse(win, target, "over");
      this.#sendMouse(win, target, "enter", { bubbles: false });
      this.#hovered = target;
    }
    this.#sendMouse(win, target, "move", { movementX: place[0] - lastX, movementY: place[1] - lastY });
  }

  #release(win, button) {
    this.#buttons.delete(button);
    const target = this.#pressed.isConnected ? this.#pressed : win.document.documentElement;
    this.#sendMouse(win, target, "up", { button });
    if (this.#sendTouch(win, "touchend")) {
      send(win, target, "PointerEvent", ["click", "auxclick", "contextmenu"][button], this.#fields({ button }));
    }
  }

  #under(win, canvas) {
    return win.document.elementFromPoint(...this.#place) ?? canvas() ?? win.document.documentElement;
  }

  #fields(more) {
    const [x, y] = this.#place;
    const buttons = [...this.#buttons].reduce((bits, button) => bits | BUTTON_BITS[button], 0);
    const pointer = { pointerId: 1, pointerType: "mouse", isPrimary: true };
    return { clientX: x, clientY: y, screenX: x, screenY: y, buttons, detail: 1, ...pointer, ...more };
  }

  #sendMouse(win, target, what, more) {
    send(win, target, "PointerEvent", `pointer${what}`, this.#fields(more));
    send(win, target, "MouseEvent", `mouse${what}`, this.#fields(more));
  }

  /** Only a page that hears no mouse button is touched. Returns whether a click should follow. */
  #sendTouch(win, type) {
    if (!this.touches) return true;
    const target = this.#pressed, [x, y] = this.#place;
    const page = { pageX: x + win.scrollX, pageY: y + win.scrollY };
    const changedTouches = [new win.Touch({ ...this.#fields(), ...page, identifier: 0, target })];
    const touches = type === "touchend" ? [] : changedTouches;
    const fields = { touches, targetTouches: touches, changedTouches };
    // A browser with no touch screen takes `ontouchstart` for a property like any other.
    for (const one of targets(win)) {
      if (Object.hasOwn(one, `on${type}`)) one.addEventListener(type, callHandler);
    }
    const goesOn = send(win, target, "TouchEvent", type, fields);
    if (type === "touchstart") this.touchIsClick = goesOn;
    return goesOn && this.touchIsClick;
  }
}

function targets(win) {
  return [win, win.document, ...win.document.querySelectorAll("*")];
}

function callHandler(event) {
  this[`on${event.type}`]?.(event);
}

function centre(win, canvas) {
  const { x, y, width, height } = canvas?.getBoundingClientRect() ?? new DOMRect(0, 0, innerWidth, innerHeight);
  return [x + width / 2, y + height / 2];
}

function send(win, target, kind, type, fields) {
  const usual = { bubbles: true, cancelable: true, composed: true, view: win };
  return target.dispatchEvent(new win[kind](type, { ...usual, ...fields }));
}
