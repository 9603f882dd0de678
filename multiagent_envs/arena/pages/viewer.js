// The replay page.

const packed = Uint8Array.from(atob(byId("data").textContent), (character) => character.charCodeAt(0));
const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
const [replay, ...frames] = await new Response(unpacked).json();
const last = frames.length - 1;
const isFramed = window.top !== window; // as in a notebook, where the address is not the page's own
const everHas = (field) => frames[0].cards.map((_, at) => frames.some(({ cards }) => cards[at]?.[field] != null));
const [hasChances, hasOption, hasRemark, hasValue] = ["chances", "option", "remark", "value"].map(everHas);
const percent = (share) => `${Math.round(100 * share)}%`;
const along = (frame) => `${(100 * frame) / Math.max(last, 1)}%`;
const hashOf = (frame) => `#${replay.unit}=${frames[frame].step}`;
let index = 0, timer = null;

function arrows(card) {
  const moves = (card.chances ?? []).filter(([name, chance]) => isDirection(name) && (chance >= 0.02 || name === card.played));
  const drawn = moves.map(([name, chance]) => {
    const [dx, dy] = DIRECTIONS[name], size = 0.3 + 0.7 * Math.sqrt(chance);
    const transform = `rotate(${(Math.atan2(dy, dx) * 180) / Math.PI}) translate(0.52 0) scale(${size})`;
    const kind = name === card.played ? "arrow played" : "arrow";
    return svg("path", { class: kind, "data-move": name, transform, d: "M0-.13h.3v-.2l.42.33l-.42.33v-.2h-.3z" });
  });
  const ring = !card.tag && card.chances && svg("circle", { class: "ring", r: 0.5 });
  return [markAt(frames[index].board, card.place, { style: `--own: ${card.colour}` }, ring, drawn)];
}

function cardWithChoice(card, at) {
  const chances = (card.chances ?? []).map(([name, chance]) => {
    const attributes = { class: name === card.played ? "chance played" : "chance", style: `--share: ${percent(chance)}`, title: name };
    return html("span", attributes, html("span", {}, isDirection(name) ? ARROWS[name] : name), html("b", {}, percent(chance)));
  });
  return drawCard(
    card,
    hasRemark[at],
    hasOption[at] && html("p", { class: "option" }, card.option),
    hasChances[at] && html("div", { class: "chances" }, chances),
  );
}

// Adds a plot of one field of the cards, and returns a function that moves its cursor to the current frame.
function addChart(title, field, digits) {
  const { cards } = frames[0];
  const isKnown = (card) => card?.[field] != null && !(card.tag && "out" in card && field === "level" && !card.level);
  const lines = cards.map((_, at) => frames.flatMap((frame, x) => (isKnown(frame.cards[at]) ? [[x, frame.cards[at][field]]] : [])));
  const extremes = (pick) => lines.map((line) => line.reduce((most, [, y]) => pick(most, y), 0));
  const peaks = extremes(Math.max), low = Math.min(...extremes(Math.min)), high = Math.max(...peaks);
  if (low === high) return () => {};
  // A few hunters would lie flat beneath hundreds of prey.
  const isLog = field === "level" && low === 0 && high > 100 && high > 8 * Math.min(...peaks);
  const lift = isLog ? Math.log1p : (y) => y;
  const point = ([x, y]) => `${(100 * x) / Math.max(last, 1)} ${(100 * (lift(high) - lift(y))) / (lift(high) - low)}`;
  const plot = svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": `${title} over the game` },
    svg("path", { class: "zero", d: `M${point([0, 0])}h100` }),
    replay.events.map(({ frame, colour }) => colour && svg("path", { class: "moment", stroke: colour, d: `M${point([frame, high])}v100` })),
    lines.map((line, at) => line.length && svg("path", { class: "line", stroke: cards[at].colour, d: `M${line.map(point).join("L")}h0` })),
  );
  const cursor = html("i", { class: "cursor" }), readings = html("span", { class: "readings" });
  const area = html("div", { class: "plot" }, plot, cursor);
  const axis = html("div", { class: "axis" }, [high, low].map((end) => html("span", {}, `${+end.toFixed(digits)}`)));
  area.onpointerdown = area.onpointermove = (event) => {
    const { left, width } = area.getBoundingClientRect();
    if (event.buttons) goTo(Math.round(((event.clientX - left) / width) * last));
  };
  byId("charts").append(html("figure", { "data-field": field }, html("figcaption", {}, isLog ? `${title} (log)` : title, readings), axis, area));
  return () => {
    cursor.style.left = along(index);
    const reading = (card) => html("span", { style: `color: ${card.colour}` }, `${card.tag} ${+card[field].toFixed(digits)}`.trim());
    readings.replaceChildren(...frames[index].cards.filter(isKnown).map(reading));
  };
}

function show(wanted) {
  index = clamp(wanted, 0, last);
  const frame = frames[index], events = replay.events.filter((event) => event.frame === index);
  drawStage(frame, replay.sprites, arrows);
  byId("cards").replaceChildren(...frame.cards.map(cardWithChoice));
  byId("scrub").value = index;
  setText("position", `${frame.title} of ${frames[last].step}`);
  if (!isFramed) byId("position").href = hashOf(index);
  const sentences = index === last ? [events.pop().text, frame.caption] : [frame.caption];
  setText("notice", [...sentences, ...events.map((event) => event.text)].filter(Boolean).join(". "));
  byId("notice").className = index === last ? "over" : events.length ? "out" : "";
  replay.events.forEach((event, at) => byId("events").children[at].classList.toggle("ahead", event.frame > index));
  cursors.forEach((move) => move());
  if (index === last) pause();
}

let addressTimer;

// Browsers refuse frequent changes of the address, so it follows only once the position has settled.
function pause() {
  clearInterval(timer);
  timer = null;
  setText("play", "Play");
  clearTimeout(addressTimer);
  if (!isFramed) addressTimer = setTimeout(() => history.replaceState(null, "", hashOf(index)), 200);
}

function play() {
  clearInterval(timer);
  timer = setInterval(() => show(index + 1), (1000 * replay.seconds) / byId("speed").value);
  setText("play", "Pause");
}

function goTo(wanted) {
  pause();
  show(wanted);
}

function toggle() {
  if (timer) return pause();
  if (index === last) show(0);
  play();
}

function changeSpeed(by) {
  const speed = byId("speed");
  speed.selectedIndex = clamp(speed.selectedIndex + by, 0, speed.length - 1);
  if (timer) play();
}

function followAddress() {
  const step = /=(\d+)$/.exec(location.hash)?.[1] ?? 0;
  const found = frames.findIndex((frame) => frame.step >= +step);
  goTo(found < 0 ? last : found);
}

const moves = { first: () => goTo(0), back: () => goTo(index - 1), forward: () => goTo(index + 1), last: () => goTo(last), play: toggle };
const keys = {
  Home: moves.first,
  ArrowLeft: moves.back,
  ArrowRight: moves.forward,
  End: moves.last,
  " ": toggle,
  "+": () => changeSpeed(1),
  "=": () => changeSpeed(1),
  "-": () => changeSpeed(-1),
};
const cursors = [
  hasValue.includes(true) && addChart("Value", "value", 2),
  replay.plotted && addChart(replay.plotted, "level", 2),
].filter(Boolean);

for (const { frame, text, colour } of replay.events) {
  const style = `--own: ${colour ?? "var(--ink)"}`;
  const link = html("button", { style }, html("span", { class: "when" }, frames[frame].title), html("bdi", {}, text));
  link.onclick = () => goTo(frame);
  byId("events").append(html("li", {}, link));
  if (colour) byId("ticks").append(html("i", { style: `${style}; left: ${along(frame)}` }));
}
for (const [id, move] of Object.entries(moves)) byId(id).onclick = move;
document.title = byId("env").textContent = replay.env;
byId("legend").hidden = !frames.some(({ cards }) => cards.some((card) => card.place && card.chances?.some(([name]) => isDirection(name))));
byId("scrub").max = last;
byId("scrub").oninput = (event) => goTo(+event.target.value);
byId("speed").onchange = () => changeSpeed(0);
document.onkeydown = (event) => {
  const belongsToTarget = event.key === " " && event.target.matches("button, select");
  if (isShortcut(event) || belongsToTarget || !Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  keys[event.key]();
};
window.onhashchange = followAddress;
followAddress();
