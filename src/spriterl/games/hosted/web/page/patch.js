// Ways to stand between a page and the browser's own functions.

/** Replace a method, if it exists. `make` gets the original, and gives its replacement. */
export function wrap(owner, name, make) {
  if (owner?.[name]) owner[name] = make(owner[name]);
}

/** Replace a property with a getter and, perhaps, a setter. */
export function define(owner, name, get, set = () => {}) {
  Object.defineProperty(owner, name, { get, set, configurable: true });
}

/** Call `listener` with the object and the value, just before a property is set. */
export function beforeSet(owner, name, listener) {
  const { get, set } = Object.getOwnPropertyDescriptor(owner, name);
  define(owner, name, get, function (value) {
    listener(this, value);
    set.call(this, value);
  });
}
