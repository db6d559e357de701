// The picture of a page's canvases: the largest, with those that lie over or under it.

import { wrap } from "./patch.js";

const SMALLEST = 64 * 64; // CSS pixels of a canvas that may be the game
const CAPTION = { height: 24, columns: 2, letters: 24, font: "bold 16px sans-serif" };

const MOST_BOARDS = 16;

const boards = new Map();

export class Camera {
  /** Whether the page has asked for WebGL. */
  wantsWebGL = false;
  #drawnOn = new WeakSet();
  #captionSlots = [];

  /** `size` is the picture's, of which `captions` rows at the bottom are for the page's numbers. */
  constructor(windows, { size, captions, webgl }) {
    Object.assign(this, { windows, size, captions, webgl });
  }

  install(win) {
    const camera = this;
    for (const kind of [win.HTMLCanvasElement, win.OffscreenCanvas]) {
      wrap(kind.prototype, "getContext", (real) => function (type, options) {
        const isWebGL = /webgl/.test(type);
        camera.wantsWebGL ||= isWebGL;
        if (isWebGL && !camera.webgl) return null;
        const ours = isWebGL ? { preserveDrawingBuffer: true, antialias: false } : { willReadFrequently: true };
        const context = real.call(this, type, { ...options, ...ours, failIfMajorPerformanceCaveat: false });
        if (context) camera.#drawnOn.add(this);
        if (context && options?.preserveDrawingBuffer) context.keepsDrawing = true;
        return context;
      });
    }
    // A worker would draw in real time.
    delete win.HTMLCanvasElement.prototype.transferControlToOffscreen;
    delete win.Navigator.prototype.gpu;
  }

  /** List the visible canvases with their boxes, in the document's order. */
  layers() {
    return this.windows
      .flatMap((win) => [...win.document.getElementsByTagName("canvas")])
      .filter((canvas) => this.#drawnOn.has(canvas) && canvas.width && canvas.height)
      .filter((canvas) => canvas.checkVisibility({ visibilityProperty: true, opacityProperty: true }))
      .map((canvas) => ({ canvas, box: canvas.getBoundingClientRect() }));
  }

  main(layers = this.layers()) {
    const area = ({ box }) => box.width * box.height;
    const largest = layers.reduce((best, one) => (area(one) > area(best) ? one : best), layers[0]);
    return largest && area(largest) >= SMALLEST ? largest : undefined;
  }

  /** Turn a place in the picture into one in the window. */
  inWindow([x, y]) {
    const box = this.main()?.box, [width, height] = this.#canvasSize();
    return box ? [box.x + (x * box.width) / width, box.y + (y * box.height) / height] : [x, y];
  }

  /** Keep every so many pixels, from the top left one of a box in the picture. */
  picture(stride, [x, y, ...size] = [0, 0, ...this.size]) {
    const [width, height] = size.map((side) => Math.ceil(side / stride));
    const board = boardOf(width, height), shift = 0.5 - 0.5 / stride;
    const layers = this.layers(), main = this.main(layers);
    board.resetTransform();
    board.fillStyle = main ? backdrop(main.canvas) : "white";
    board.fillRect(0, 0, width, height);
    board.setTransform(1 / stride, 0, 0, 1 / stride, shift - x / stride, shift - y / stride);
    if (main) this.#join(board, layers, main);
    if (this.captions) this.#writeCaptions(board);
    try {
      return { width, pixels: board.getImageData(0, 0, width, height).data };
    } catch (error) {
      boards.clear(); // since one that is tainted stays so
      return { unreadable: error.message };
    }
  }

  /** Give a checksum of all that the page shows, which costs far less than a screenshot. */
  digest() {
    let sum = 0;
    const add = (number) => {
      sum = Math.imul(sum ^ number, 0x9e3779b1);
      sum ^= sum >>> 15; // or black on a clear ground would reach only the top bits
    };
    for (const { document } of this.windows) {
      const animations = document.getAnimations().map((animation) => animation.currentTime);
      const text = `${document.body?.outerHTML}${animations}`;
      for (let place = 0; place < text.length; place++) add(text.charCodeAt(place));
    }
    const board = boardOf(192, 192);
    for (const { canvas } of this.layers()) {
      board.clearRect(0, 0, 192, 192);
      board.drawImage(canvas, 0, 0, 192, 192);
      try {
        new Int32Array(board.getImageData(0, 0, 192, 192).data.buffer).forEach(add);
      } catch {
        boards.clear();
        break;
      }
    }
    return { digest: sum };
  }

  /** List the short texts of the document that have a digit, such as "Score: 12". */
  numbers() {
    const { document } = this.windows[0], found = new Map();
    const walker = document.createTreeWalker(document.body ?? document, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      let element = walker.currentNode.parentElement;
      if (!/\d/.test(walker.currentNode.data) || !element.checkVisibility({ visibilityProperty: true })) continue;
      const name = element.closest("[id]")?.id ?? element.className;
      const labelled = element.parentElement?.textContent.trim() ?? "";
      const isBare = !/[a-z]/i.test(element.textContent);
      if (isBare && labelled.length <= CAPTION.letters && labelled.match(/\d+/g)?.length === 1) {
        element = element.parentElement;
      }
      const text = element.textContent.trim().replace(/\s+/g, " ");
      if (text.length <= CAPTION.letters) found.set(`${name} ${text.replace(/[\d\W]/g, "")}`, text);
    }
    return found;
  }

  /** Say how large the picture would be, and how many rows the page's numbers would take. */
  facts() {
    const { canvas } = this.main() ?? {};
    return {
      canvas: canvas && [canvas.width, canvas.height],
      captions: Math.ceil(this.numbers().size / CAPTION.columns),
      wantsWebGL: this.wantsWebGL,
    };
  }

  #canvasSize() {
    return [this.size[0], this.size[1] - this.captions * CAPTION.height];
  }

  #join(board, layers, main) {
    const [width, height] = this.#canvasSize();
    const across = width / main.box.width, down = height / main.box.height;
    const stack = layers.filter(({ canvas }) => canvas.ownerDocument === main.canvas.ownerDocument);
    if (stack.length > 1) stack.sort((one, other) => depth(one.canvas) - depth(other.canvas));
    for (const { canvas, box } of stack) {
      const x = (box.x - main.box.x) * across, y = (box.y - main.box.y) * down;
      board.drawImage(canvas, x, y, box.width * across, box.height * down);
    }
  }

  /** Each number keeps the slot in which it first appeared. */
  #writeCaptions(board) {
    const [width, top] = this.#canvasSize(), { columns, height } = CAPTION;
    const numbers = [...this.numbers()], strip = (this.strip ??= newBoard(width, this.captions * height));
    if (strip.written !== String(numbers)) {
      Object.assign(strip, { written: String(numbers), fillStyle: "black" });
      strip.fillRect(0, 0, width, strip.canvas.height);
      Object.assign(strip, { fillStyle: "white", font: CAPTION.font, letterSpacing: "1px" });
      for (const [name, text] of numbers) {
        const slot = this.#slotOf(name), row = Math.floor(slot / columns);
        strip.fillText(text, Math.floor(((slot % columns) * width) / columns) + 4, row * height + 18);
      }
    }
    board.drawImage(strip.canvas, 0, top);
  }

  #slotOf(name) {
    if (!this.#captionSlots.includes(name)) this.#captionSlots.push(name);
    return this.#captionSlots.indexOf(name);
  }
}

function boardOf(width, height) {
  const name = `${width}x${height}`;
  if (boards.size > MOST_BOARDS) boards.clear();
  if (!boards.has(name)) boards.set(name, newBoard(width, height));
  return boards.get(name);
}

function newBoard(width, height) {
  const board = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  return Object.assign(board, { imageSmoothingEnabled: false });
}

/** Give the colour that shows through a canvas: that of the nearest opaque background. */
function backdrop(canvas) {
  for (let element = canvas; element; element = element.parentElement) {
    const colour = getComputedStyle(element).backgroundColor;
    if (colour.startsWith("rgb(")) return colour;
  }
  return "white";
}

function depth(canvas) {
  const { position, zIndex } = getComputedStyle(canvas);
  return position === "static" ? 0 : parseInt(zIndex) || 0.5;
}
