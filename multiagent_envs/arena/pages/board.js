// What both pages share: drawing a frame's board as SVG, and its cards as HTML. Text goes in as text nodes only.

const DIRECTIONS = { up: [0, -1], down: [0, 1], left: [-1, 0], right: [1, 0] };
const ARROWS = { up: "↑", down: "↓", left: "←", right: "→" };
const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const isDirection = (name) => Object.hasOwn(DIRECTIONS, name);
const isShortcut = (event) => event.ctrlKey || event.altKey || event.metaKey;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// A screen reader announces a status whenever it is written.
function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

// A button that a mouse has pressed must not keep the focus, or Space would press it again.
document.addEventListener("mousedown", (event) => event.target.closest("button") && event.preventDefault());

function outline({ x, y, reach_x, reach_y, corner }, column = 0, row = 0) {
  const across = 2 * (reach_x - corner), along = 2 * (reach_y - corner);
  const turn = (dx, dy) => (corner ? `a${corner} ${corner} 0 0 1 ${dx * corner} ${dy * corner}` : "");
  const start = `M${column + x - across / 2} ${row + y - reach_y}`;
  return `${start}h${across}${turn(1, 1)}v${along}${turn(-1, 1)}h${-across}${turn(-1, -1)}v${-along}${turn(1, -1)}z`;
}

// Browsers lay out fonts below one unit badly, so the text is set large and scaled down.
function lettering({ x, y, size, text, colour }) {
  return svg("text", { transform: `translate(${x} ${y}) scale(${size / 20})`, y: 7.1, fill: colour }, text);
}

function drawShape(shape) {
  return "text" in shape ? lettering(shape) : svg("path", { d: outline(shape), fill: shape.colour });
}

// Smoothing would leave seams between square cells that touch.
function drawCells({ colour, corner }, parts) {
  return svg("path", { d: parts.join(""), fill: colour, "shape-rendering": corner ? "auto" : "crispEdges" });
}

// All the cells that share a shape become one path, so that a world of many thousands stays quick.
function drawGround({ width, ground, grounds }, sprites) {
  const layers = [];
  const kinds = grounds.map((sprite) =>
    sprites[sprite].map((shape, depth) => {
      const layer = (layers[depth] ??= new Map()), key = JSON.stringify(shape);
      if (!layer.has(key)) layer.set(key, { shape, parts: [] });
      return layer.get(key);
    }),
  );
  for (let cell = 0; cell < ground.length; cell++) {
    for (const { shape, parts } of kinds[ground.charCodeAt(cell) - 48]) {
      parts.push(outline(shape, cell % width, Math.floor(cell / width)));
    }
  }
  const paths = layers.flatMap((layer) => [...layer.values()]);
  return svg("g", {}, paths.map(({ shape, parts }) => drawCells(shape, parts)));
}

// Marks keep a readable size on a board of many small cells.
function markAt(board, [x, y], attributes, ...children) {
  const scale = Math.max(1, Math.max(board.width, board.height) / 22);
  const place = `${clamp(x, -0.25, board.width - 0.75)} ${clamp(y, -0.25, board.height - 0.75)}`;
  return svg("g", { ...attributes, transform: `translate(${place}) scale(${scale})` }, ...children);
}

function deathMark(frame, card) {
  const cross = "M-.26-.26l.52.52m0-.52l-.52.52";
  const attributes = { class: card.out === frame.step ? "death fresh" : "death", style: `--own: ${card.colour}` };
  return markAt(frame.board, card.place, attributes, svg("path", { d: cross }), svg("path", { d: cross }));
}

let groundDrawn = {};

// `marks` gives further elements for a living piece's card, to go over the board.
function drawStage(frame, sprites, marks) {
  const { board } = frame;
  document.body.style.setProperty("--aspect", board ? board.width / board.height : 1.3);
  if (!board) {
    const picture = frame.image ? html("img", { src: frame.image, alt: "The game" }) : html("pre", {}, frame.text);
    return byId("stage").replaceChildren(picture);
  }
  const key = JSON.stringify([board.width, board.ground, board.grounds.map((sprite) => sprites[sprite])]);
  if (groundDrawn.key !== key) groundDrawn = { key, node: drawGround(board, sprites) };
  const stamps = board.stamps.map(([sprite, x, y]) =>
    svg("g", { transform: `translate(${x} ${y})` }, sprites[sprite].map(drawShape)),
  );
  const placed = frame.cards.filter((card) => card.place);
  const deaths = (isFresh) =>
    placed.filter((card) => "out" in card && (card.out === frame.step) === isFresh).map((card) => deathMark(frame, card));
  const living = placed.filter((card) => !("out" in card)).flatMap(marks);
  // The SVG element stays, since a swipe is lost if the element under the finger is removed.
  if (!byId("board")) byId("stage").replaceChildren(svg("svg", { id: "board", role: "img", "aria-label": "The board" }));
  byId("board").setAttribute("viewBox", `-0.5 -0.5 ${board.width} ${board.height}`);
  byId("board").replaceChildren(groundDrawn.node, ...deaths(false), svg("g", {}, stamps), ...deaths(true), ...living);
}

function tagOf(card) {
  return html("b", { class: "tag", style: `--own: ${card.colour}` }, card.tag);
}

// `extras` are further rows. Every row has a fixed height, so that the cards stand still during a game.
function drawCard(card, hasRemark, ...extras) {
  const name = html("bdi", { class: "name", title: card.name }, card.name);
  const team = card.team && html("span", { class: "team" }, card.team);
  const bar = card.share !== null && html("i", { style: `width: ${100 * clamp(card.share, 0, 1)}%` });
  return html(
    "section",
    { class: "out" in card ? "card out" : "card", style: `--own: ${card.colour}` },
    html("h2", {}, tagOf(card), name, team, html("span", { class: "note" }, card.note)),
    bar && html("div", { class: "bar" }, bar),
    hasRemark && html("p", { class: "remark", title: card.remark ?? "" }, card.remark),
    ...extras,
  );
}

