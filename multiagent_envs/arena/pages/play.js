// The playing page. Each message from the host is a whole view, so the page keeps nothing that a reload would lose.

const FINISHED = 1000, RETRY_MS = 1000, SWIPE_PIXELS = 24;
const FINAL_CODES = [FINISHED, 1008, 4000]; // the others are that the seat was refused, or opened elsewhere
const KEY_NAMES = { " ": "Space", ArrowUp: "↑", ArrowDown: "↓", ArrowLeft: "←", ArrowRight: "→" };
const GROUPS = ["pad", "buttons", "options"];
let socket, view, buttons = new Map(), controlsDrawn;

const send = (message) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(message));
const keyName = (key) => KEY_NAMES[key] ?? key.toUpperCase();

function press(name, repeat = false) {
  if (view?.is_in_play) send({ type: "press", name, repeat });
}

function say(text, state) {
  setText("notice", text);
  byId("notice").className = state;
}

function drawButton({ name, keys }) {
  const label = isDirection(name) ? [ARROWS[name]] : [name, keys[0] && keys[0] !== name && html("kbd", {}, keyName(keys[0]))];
  const button = html("button", { "data-name": name, "aria-label": name }, label);
  // A finger acts as it lands. A click with no pointer behind it comes from the keyboard.
  button.onpointerdown = (event) => event.button === 0 && press(name);
  button.onclick = (event) => event.detail === 0 && !event.pointerType && press(name);
  return button;
}

function drawSlider({ low, high, step }, at, all) {
  const input = html("input", { type: "range", min: low, max: high, step, value: clamp(0, low, high) });
  const reading = html("output", {});
  input.oninput = () => (reading.value = +(+input.value).toFixed(3));
  input.oninput();
  return html("label", {}, all.length > 1 ? `Number ${at + 1}` : "Action", input, reading);
}

function drawControls({ buttons: offered, options, sliders, is_typed, hint }) {
  buttons = new Map(offered.map((button) => [button.name, drawButton(button)]));
  const groupOf = (name) => (options.includes(name) ? "options" : isDirection(name) ? "pad" : "buttons");
  for (const id of GROUPS) byId(id).replaceChildren(...[...buttons].flatMap(([name, button]) => (groupOf(name) === id ? [button] : [])));
  const typed = is_typed ? [html("input", { id: "typed", "aria-label": "The action, as JSON" })] : [];
  byId("fields").replaceChildren(...sliders.map(drawSlider), ...typed);
  byId("stage").classList.toggle("swipes", byId("pad").children.length > 0);
  setText("hint", hint);
}

function offer() {
  for (const [name, button] of buttons) {
    button.setAttribute("aria-disabled", !view.allowed.includes(name));
    button.classList.toggle("chosen", name === view.option);
  }
  for (const id of [...GROUPS, "hint"]) byId(id).hidden = !view.is_in_play;
  byId("entry").hidden = !view.is_in_play || !byId("fields").children.length;
  byId("submit").disabled = !view.is_asked;
  const slider = byId("fields").querySelector("[type=range]");
  if (slider && view.highest !== null) {
    slider.max = view.highest;
    slider.oninput();
  }
  byId("again").hidden = !view.can_restart;
  byId("skip").hidden = !view.can_skip;
}

function ownMark(card) {
  if (card.seat !== view.seat || !view.is_in_play) return [];
  const { board } = view.frame, [x, y] = card.place;
  const side = y < board.height / 2 ? 1 : -1, shift = 0.5 * (x < 1) - 0.5 * (x > board.width - 2);
  const bubble = svg(
    "g",
    { class: "you" },
    drawShape({ x: shift, y: 1.15 * side, reach_x: 0.8, reach_y: 0.38, corner: 0.38, colour: "#fff" }),
    lettering({ x: shift, y: 1.15 * side, size: 0.58, text: "You", colour: "#111420" }),
  );
  return [markAt(board, card.place, { class: "own" }, svg("circle", { class: "ring", r: 0.58 }), view.is_pointed_at && bubble)];
}

function show(message) {
  view = message;
  const { frame } = view, own = frame.cards.find((card) => card.seat === view.seat);
  if (controlsDrawn !== JSON.stringify(view.controls)) drawControls(view.controls);
  controlsDrawn = JSON.stringify(view.controls);
  drawStage(frame, view.sprites, ownMark);
  byId("cards").replaceChildren(...frame.cards.map((card) => drawCard(card, true)));
  byId("cards").children[frame.cards.indexOf(own)].classList.add("own");
  byId("you").replaceChildren("You are ", tagOf(own), own.tag ? "" : `the ringed ${view.role}`);
  document.title = byId("env").textContent = view.env;
  setText("position", frame.title);
  setText("caption", frame.caption);
  say(view.status, view.state);
  offer();
}

function connect() {
  socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}${location.pathname}/page`);
  socket.onmessage = (event) => show(JSON.parse(event.data));
  socket.onclose = ({ code, reason }) => {
    const result = view?.state === "over" ? `${view.result}. ` : "";
    if (view) {
      Object.assign(view, { is_in_play: false, can_restart: false, can_skip: false });
      offer();
    }
    const because = reason && reason[0].toUpperCase() + reason.slice(1);
    if (FINAL_CODES.includes(code)) return say(result + because, code === FINISHED ? "over" : "lost");
    say(`${result}The connection to the host is lost. Trying again`, "lost");
    setTimeout(connect, RETRY_MS);
  };
}

byId("again").onclick = () => send({ type: "again" });
byId("skip").onclick = () => send({ type: "skip" });
byId("entry").onsubmit = (event) => {
  event.preventDefault();
  // A slider rounds its value, and so may pass a bound.
  const numbers = view.controls.sliders.map(({ low, high }, at) => clamp(+byId("fields").children[at].control.value, low, high));
  try {
    send({ type: "action", action: byId("typed") ? JSON.parse(byId("typed").value) : view.controls.is_list ? numbers : numbers[0] });
  } catch {
    say("Type the action as JSON, such as [3.1, 2.0]", "out");
  }
};

document.onkeydown = (event) => {
  const belongsToTarget = event.target.id === "typed" || (event.target.matches("button") && [" ", "Enter"].includes(event.key));
  if (!view || isShortcut(event) || belongsToTarget) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const button = view.controls.buttons.find(({ keys }) => keys.includes(key));
  const next = key === "Enter" && ["again", "skip", "submit"].map(byId).find((each) => each.getClientRects().length);
  if (button) press(button.name, event.repeat);
  else if (next && !event.repeat) next.click();
  if (button || next) event.preventDefault();
};

let swipeStart = null;
byId("stage").onpointerdown = (event) => (swipeStart = event);
document.onpointerup = document.onpointercancel = () => (swipeStart = null);
document.onpointermove = (event) => {
  if (!swipeStart) return;
  const dx = event.clientX - swipeStart.clientX, dy = event.clientY - swipeStart.clientY;
  if (Math.hypot(dx, dy) < SWIPE_PIXELS) return;
  const name = Math.abs(dx) > Math.abs(dy) ? (dx > 0 ? "right" : "left") : dy > 0 ? "down" : "up";
  swipeStart = null;
  if (buttons.has(name)) press(name);
};

// A page that the browser keeps for its Back button must not keep the seat.
window.onpagehide = () => socket.close();
connect();
