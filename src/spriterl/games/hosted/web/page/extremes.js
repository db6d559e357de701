// What the lens needs to keep thin lines. Sending the whole picture would cost more than the game does.

/** Give three small pictures, one below another: each block's top left pixel, its maximum and its minimum. */
export function withExtremes(picture, stride) {
  const { width, pixels } = picture;
  if (!pixels) return picture;
  const words = new Int32Array(pixels.buffer), height = words.length / width;
  const columns = Math.ceil(width / stride), blocks = columns * Math.ceil(height / stride);
  const small = new Int32Array(3 * blocks), bytes = new Uint8Array(small.buffer);
  for (let y = 0; y < height; y++) {
    for (let left = 0, block = Math.floor(y / stride) * columns; left < width; left += stride, block++) {
      const start = y * width + left, stop = y * width + Math.min(left + stride, width);
      if (y % stride === 0) small[block] = small[blocks + block] = small[2 * blocks + block] = words[start];
      for (let at = start, known = small[block]; at < stop; at++) {
        if (words[at] === known) continue;
        known = words[at];
        for (let channel = 0; channel < 3; channel++) {
          const value = pixels[4 * at + channel], top = 4 * (blocks + block) + channel, bottom = top + 4 * blocks;
          if (value > bytes[top]) bytes[top] = value;
          if (value < bytes[bottom]) bytes[bottom] = value;
        }
      }
    }
  }
  return { width: columns, pixels: bytes };
}
