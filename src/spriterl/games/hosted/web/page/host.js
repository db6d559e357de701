// The page that holds the game in a frame, and answers Python. It outlasts the episodes.
// A request is JSON. An answer is the length of its JSON, that JSON, and then any picture.

import { Episode } from "./episode.js";
import { withExtremes } from "./extremes.js";
import { buttons, survey } from "./survey.js";

const HEARTBEAT = 250; // milliseconds between the signs of life in a long request

const { port } = new SharedWorker("relay.js", { name: decodeURIComponent(location.hash.slice(1)) });
let episode, fault, lastHeard;

// The browser calls this in each new frame, before any of the game's own code.
window.enterFrame = (win) => {
  try {
    episode.enter(win);
  } catch (error) {
    fault = error; // or the game would run on in real time
  }
};

function beat() {
  if (performance.now() - lastHeard > HEARTBEAT) {
    lastHeard = performance.now();
    port.postMessage("");
  }
}

const requests = {
  // A page that is not painted costs much less, and its canvases can still be read.
  paint({ painted }) {
    document.documentElement.style.opacity = painted ? 1 : 0;
    return {};
  },
  async load(options) {
    await episode?.close();
    requests.paint(options);
    episode = new Episode(options, beat);
    await episode.load();
    return {};
  },
  async run({ held, frames, expressions, picture }) {
    const result = await episode.run(held, frames, expressions);
    return { ...result, ...(picture && requests.picture(picture)) };
  },
  picture: ({ stride = 1, box, extremes }) =>
    extremes ? withExtremes(episode.camera.picture(1), stride) : episode.camera.picture(stride, box),
  digest: () => episode.camera.digest(),
  facts: () => episode.facts(),
  values: ({ names }) => ({ values: survey(episode.window, episode.builtIns, names) }),
  buttons: () => ({ buttons: buttons(episode.window.document, episode.input.clickable) }),
  compile({ text }) {
    try {
      new Function(`return (${text}\n)`);
      return {};
    } catch (error) {
      return { mistake: error.message };
    }
  },
};

port.onmessage = async ({ data }) => {
  const { call, ...options } = JSON.parse(data);
  lastHeard = performance.now();
  let answer;
  try {
    answer = await requests[call](options);
    if (fault) throw fault;
  } catch (error) {
    answer = { fault: error.stack ?? String(error) };
  }
  const { pixels, ...rest } = answer;
  const text = new TextEncoder().encode(JSON.stringify(rest));
  const message = new Uint8Array(4 + text.length + (pixels ? (pixels.length / 4) * 3 : 0));
  new DataView(message.buffer).setUint32(0, text.length);
  message.set(text, 4);
  for (let from = 0, to = 4 + text.length; to < message.length; from += 4, to += 3) {
    message[to] = pixels[from];
    message[to + 1] = pixels[from + 1];
    message[to + 2] = pixels[from + 2];
  }
  port.postMessage(message, [message.buffer]);
};
