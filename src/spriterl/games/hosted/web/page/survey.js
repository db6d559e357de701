// What the set-up asks of a page: its values, and where its buttons may be.

const DEPTH = 4, WIDTH = 8, MOST = 3000; // names in a path, items of a list, values in all
const LONGEST_WORD = 24;
const NAME = /^[A-Za-z_$][\w$]*$/;

/** Give each number, flag and word within reach, by its shortest expression.
 *
 * `declared` has the names that the source gives to `let` and `const`, which no object lists.
 */
export function survey(win, builtIns, declared) {
  const found = {}, seen = new Set([win]), ahead = [];
  for (const element of win.document.querySelectorAll("[id], [class*=score]")) {
    if (element.childElementCount || !/^\D{0,16}\d[\d,.]*\D{0,8}$/.test(element.textContent.trim())) continue;
    const selector = element.id ? `#${element.id}` : `.${element.classList[0]}`;
    found[`document.querySelector('${selector}')`] = numberIn(element);
  }
  for (const name of new Set([...Object.keys(win), ...declared])) {
    if (builtIns.has(name) || !NAME.test(name)) continue;
    try {
      ahead.push([name, win.eval(name), 1]);
    } catch {} // it is a local variable
  }
  for (let next = 0; next < ahead.length && next < MOST; next++) {
    const [path, value, depth] = ahead[next];
    if (Number.isFinite(value) || typeof value === "boolean") found[path] = value;
    else if (typeof value === "string" && value.length <= LONGEST_WORD) found[path] = value;
    else if (Object(value) === value && !seen.has(value)) {
      seen.add(value);
      if (Array.isArray(value)) found[`${path}.length`] = value.length;
      if (depth < DEPTH) for (const [part, inner] of parts(value)) ahead.push([path + part, inner, depth + 1]);
    }
  }
  return found;
}

/** Give what it holds, without running a getter. A library's constants are left out. */
function parts(value) {
  if (Array.isArray(value)) return value.length > WIDTH ? [] : value.map((item, n) => [`[${n}]`, item]).filter(Boolean);
  if (ArrayBuffer.isView(value) || Object.hasOwn(value, "VERSION")) return [];
  return Object.entries(Object.getOwnPropertyDescriptors(value))
    .filter(([name, { enumerable }]) => enumerable && NAME.test(name))
    .map(([name, property]) => [`.${name}`, property.value]);
}

/** Read a number, or the first one in a text or an element, such as "Score: 1,200". */
export function numberIn(value) {
  if (["number", "boolean", "bigint"].includes(typeof value)) return Number(value);
  const text = typeof value === "string" ? value : value?.textContent;
  return Number(text?.replace(/,(?=\d{3})/g, "").match(/-?\d+(\.\d+)?/)?.[0]);
}

/** List the centres of the visible elements that take a click, those that say "play" first. */
export function buttons(document, clickable) {
  const found = [];
  for (const element of document.querySelectorAll("body *:not(canvas)")) {
    const isButton = element.matches("a, button, input, [role=button]") || element.onclick || clickable.has(element);
    const { x, y, width, height } = element.getBoundingClientRect();
    const place = [Math.round(x + width / 2), Math.round(y + height / 2)];
    if (isButton && element.contains(document.elementFromPoint(...place))) {
      const words = `${element.id} ${element.className} ${element.value} ${element.textContent.slice(0, 40)}`;
      found.push({ place, invites: /play|start|begin|new.?game/i.test(words) });
    }
  }
  return found.sort((one, other) => other.invites - one.invites).map(({ place }) => place);
}
