// Ways to spare the drawing of frames that nobody looks at. With no GPU, drawing is most of the cost.

import { wrap } from "./patch.js";

const STEADY = 8; // frames in a row that WebGL must have drawn, to be trusted to draw the next
const TEXTURE_UNITS = 8; // the least that WebGL allows. An engine's shader tests each one for each pixel.
const LARGE = 64 * 64; // pixels of a fill that is worth a closer look
const DRAWS = ["clear", "drawArrays", "drawElements", "drawArraysInstanced", "drawElementsInstanced"];

export class Thrift {
  #skips = false;
  #drew = false;
  #framesDrawn = 0;
  #offScreen = new WeakSet();

  /** A frame that is not `seen` may go without its drawing on a WebGL canvas. */
  beginFrame(seen) {
    this.#framesDrawn = this.#drew ? this.#framesDrawn + 1 : 0;
    this.#drew = false;
    this.#skips = !seen && this.#framesDrawn >= STEADY;
  }

  install(win) {
    // Chromium skips the drawing that a clearRect wipes out. It does not know that a fill of the
    // whole canvas does the same.
    wrap(win.CanvasRenderingContext2D.prototype, "fillRect", (real) => function (...box) {
      if (box[2] * box[3] >= LARGE && paintsOverAll(this, ...box)) this.clearRect(...box);
      real.apply(this, box);
    });
    const thrift = this;
    for (const { prototype } of [win.WebGLRenderingContext, win.WebGL2RenderingContext]) {
      wrap(prototype, "getParameter", (real) => function (name) {
        return name === this.MAX_TEXTURE_IMAGE_UNITS ? TEXTURE_UNITS : real.call(this, name);
      });
      wrap(prototype, "bindFramebuffer", (real) => function (target, buffer) {
        if (target !== this.READ_FRAMEBUFFER) thrift.#offScreen[buffer ? "add" : "delete"](this);
        real.call(this, target, buffer);
      });
      for (const name of DRAWS) {
        wrap(prototype, name, (real) => function (...given) {
          const shows = !thrift.#offScreen.has(this) && this.canvas.isConnected && !this.keepsDrawing;
          thrift.#drew ||= shows;
          if (!(shows && thrift.#skips)) real.apply(this, given);
        });
      }
    }
  }
}

function paintsOverAll(pen, x, y, width, height) {
  const covers = x <= 0 && y <= 0 && x + width >= pen.canvas.width && y + height >= pen.canvas.height;
  if (!covers || !pen.getTransform().isIdentity) return false;
  const isOpaque = pen.globalAlpha === 1 && pen.filter === "none" && String(pen.fillStyle)[0] === "#";
  return pen.globalCompositeOperation === "copy" || (isOpaque && pen.globalCompositeOperation === "source-over");
}
