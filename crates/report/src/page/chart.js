// What the shaders ask of a workgroup, beside each GPU's limit. It is plain text and boxes, so it fits any width.

function placed(node, style) {
  Object.assign(node.style, style);
  return node;
}

function describeAmount({ wanted, shader }, { name, limit }, unit) {
  const share = `${Math.round(100 * wanted / Math.max(limit, 1))}% of`;
  const relation = wanted > limit ? `${counted(wanted - limit, unit)} over` : share;
  return `Shader ${shader} asks for ${counted(wanted, unit)}: ${relation} the ${number(limit)} that ${name} allows.`;
}

// The one that names that amount has its line.
function findingAbout({ shader, wanted }) {
  const own = findings.filter(it => it.shader === shader);
  return own.find(it => valuesIn(it.message).includes(number(wanted))) ?? own[0];
}

// A row for each GPU, and on it a dot for each amount.
function chart(demands, gpus, unit) {
  const powerOf = amount => Math.log2(Math.max(amount, 1));
  const powers = [...demands.map(it => it.wanted), ...gpus.map(it => it.limit)].map(powerOf);
  const [low, high] = [Math.max(0, Math.floor(Math.min(...powers)) - 1), Math.floor(Math.max(...powers)) + 1];
  const across = amount => `${100 * (powerOf(amount) - low) / (high - low)}%`;
  const most = Math.max(...demands.map(it => it.wanted));
  const detail = element("p", "detail");
  detail.ariaLive = "polite";

  const dot = (demand, gpu) => {
    const node = placed(element("button", `dot ${demand.wanted > gpu.limit ? gpu.tone : "good"}`), { left: across(demand.wanted) });
    node.title = node.ariaLabel = describeAmount(demand, gpu, unit);
    const show = () => openViewer(findingAbout(demand));
    node.onfocus = () => detail.replaceChildren(node.title, " ", listings[demand.shader] ? button("Show the shader", show) : "");
    node.onclick = () => listings[demand.shader] ? show() : node.onfocus();
    return node;
  };
  const rows = gpus.flatMap(gpu => [
    element("p", "gpu", element("span", "", gpu.name),
      element("span", most > gpu.limit ? `toned ${gpu.tone}` : "quiet", `${most > gpu.limit ? "over: " : ""}${number(most)} of ${number(gpu.limit)}`)),
    element("div", "track", placed(element("div", "room"), { width: across(gpu.limit) }), ...demands.map(it => dot(it, gpu))),
  ]);
  const ticks = element("div", "ticks quiet");
  for (let power = low + 1; power < high; power += Math.ceil((high - low) / 4)) {
    ticks.append(placed(element("span", "", power > 30 ? `2^${power}` : number(2 ** power)), { left: across(2 ** power) }));
  }
  return [...rows, ticks, detail];
}

function charts({ demands, devices, targets }) {
  const kinds = new Map(demands.map(it => [`${it.what} ${it.stage}`, it]));
  return [...kinds.values()].flatMap(({ what, stage }) => {
    const isOfKind = it => it.what === what && it.stage === stage;
    const rows = (list, tone) => list.flatMap(({ name, margins }) => margins.filter(isOfKind).map(({ limit }) => ({ name, limit, tone })));
    const gpus = [...rows(devices, "error"), ...rows(targets, "warning")];
    const [title, unit] = what === "workgroup" ? ["Workgroup size", "invocation"] : ["Shared memory", "byte"];
    if (gpus.length === 0) return [];
    return [element("div", "card", element("h3", "", `${title} of ${stage} shaders, in ${unit}s`), ...chart(demands.filter(isOfKind), gpus, unit))];
  });
}

function showLimits() {
  const [cards, heading] = [charts(summary), element("h2", "", "Against the limits")];
  const legend = "Each dot is an amount that a shader asks for; choose one to see which. The shaded bar ends at the GPU's limit. The scale is logarithmic.";
  if (cards.length === 0) return;
  byId("limits").append(heading, element("p", "quiet", legend), ...cards);
  byId("filters").append(button("Go to the limits", () => {
    moveFocus(heading);
    heading.scrollIntoView();
  }));
}
