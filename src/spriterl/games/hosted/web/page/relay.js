// A shared worker that carries messages between the host page and Python.
// Playwright is told of all that a page sends on a WebSocket, which would cost more than the game
// does. It does not watch shared workers.

onconnect = ({ ports: [page] }) => {
  const python = new WebSocket(name);
  python.onmessage = ({ data }) => page.postMessage(data);
  page.onmessage = ({ data }) => python.send(data);
};
