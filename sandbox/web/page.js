// Shows what the server sends: pictures as JPEG, and code as JSON. All that goes back is the
// window's size and a count of the pictures that it has done with.

const RETRY_MS = 500;
const REPORT_MS = 3000; // only by sending does a page learn that a silent connection is dead
const STILL_MS = 2500;
const SETTLE_MS = 150; // a new size restarts the trails, so a drag sends only its last
const FULL = 1013; // the code with which a viewer too many is turned away
const MARKS = { added: "+", removed: "-", gap: "⋮", same: " " };

const [world, code, title, rows, note] = ["world", "code", "title", "rows", "note"].map((id) =>
  document.getElementById(id),
);
const screen = world.getContext("2d", { alpha: false });
let size = windowSize();
let report = () => {};
let trouble = "";

function windowSize() {
  return [innerWidth, innerHeight].map((side) => Math.max(Math.round(side * devicePixelRatio), 1));
}

function connect() {
  const address = new URL(`socket${location.search}`, location.href);
  address.protocol = address.protocol.replace("http", "ws");
  const socket = new WebSocket(address);
  let done = 0;
  let showing = Promise.resolve();

  function reportHere() {
    if (socket.readyState === WebSocket.OPEN) {
      socket.send(JSON.stringify({ width: size[0], height: size[1], done }));
    }
  }

  socket.onopen = report = reportHere;
  socket.onmessage = ({ data }) => {
    if (trouble) tell("");
    if (typeof data === "string") return showCode(JSON.parse(data));
    const decoding = createImageBitmap(data);
    showing = showing
      .then(async () => showPicture(await decoding))
      .catch(console.error)
      .then(() => {
        done += 1;
        reportHere();
      });
  };
  socket.onclose = (event) => {
    tell(event.code === FULL ? event.reason : "waiting for the sandbox");
    setTimeout(connect, event.code === FULL ? REPORT_MS : RETRY_MS);
  };
}

// A hidden page has no animation frames, so it stops asking for pictures.
async function showPicture(bitmap) {
  await new Promise(requestAnimationFrame);
  if (world.width !== bitmap.width || world.height !== bitmap.height) {
    [world.width, world.height] = [bitmap.width, bitmap.height];
  }
  screen.drawImage(bitmap, 0, 0);
  bitmap.close();
}

function showCode(listing) {
  code.hidden = !listing.title;
  title.textContent = listing.title;
  rows.replaceChildren(...listing.rows.map(rowOf));
  bringChangeIntoSight();
}

function rowOf([sort, number, pieces]) {
  const row = document.createElement("div");
  row.className = sort;
  row.dataset.margin = `${String(number ?? "").padStart(4)} ${MARKS[sort]} `;
  for (const [colour, text] of pieces) {
    const piece = row.appendChild(document.createElement("span"));
    piece.className = colour;
    piece.textContent = text;
  }
  return row;
}

// In the middle; of a change too long for that, its first new line.
function bringChangeIntoSight() {
  const changed = [...rows.querySelectorAll(".added, .removed")];
  if (!changed.length) return rows.scrollTo(0, 0);
  const [first, last] = [changed[0], changed.at(-1)];
  const spare = rows.clientHeight - (last.offsetTop + last.offsetHeight - first.offsetTop);
  const wanted = spare < 0 ? (rows.querySelector(".added") ?? first) : first;
  const top = wanted.offsetTop - Math.max(spare / 2, 0);
  rows.scrollTo(0, [...rows.children].find((row) => row.offsetTop >= top).offsetTop);
}

function tell(text) {
  note.textContent = trouble = text;
}

let stillness;
function stir() {
  document.body.classList.remove("still");
  note.textContent = trouble || "f full screen · c code";
  clearTimeout(stillness);
  stillness = setTimeout(() => {
    document.body.classList.add("still");
    note.textContent = trouble;
  }, STILL_MS);
}

async function fillScreen() {
  await document.documentElement.requestFullscreen?.();
  await navigator.wakeLock?.request(); // nobody touches a projector's keyboard
}

let settling;
function measure() {
  clearTimeout(settling);
  settling = setTimeout(() => {
    size = windowSize();
    report();
  }, SETTLE_MS);
}

addEventListener("resize", () => {
  measure();
  bringChangeIntoSight();
});
addEventListener("pointermove", stir);
addEventListener("click", fillScreen);
addEventListener("keydown", ({ key, ctrlKey, metaKey, altKey }) => {
  if (ctrlKey || metaKey || altKey) return;
  if (key === "f") document.fullscreenElement ? document.exitFullscreen() : fillScreen();
  if (key === "c") document.body.classList.toggle("without-code");
});
setInterval(measure, REPORT_MS);
stir();
connect();
