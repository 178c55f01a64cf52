// What the shaders ask of a workgroup, beside each GPU's limit.

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  node.append(...children);
  return node;
}

// A row for each GPU, and on it a dot for each amount. The scale doubles with each step.
function chart(demands, gpus, unit) {
  const [left, right, width, rowHeight] = [250, 850, 1100, 30];
  const amounts = [...demands.map(it => it.wanted), ...gpus.map(it => it.limit)].map(it => Math.log2(Math.max(it, 1)));
  const low = Math.max(0, Math.floor(Math.min(...amounts)) - 1);
  const high = Math.floor(Math.max(...amounts)) + 1;
  const x = amount => left + (right - left) * (Math.log2(Math.max(amount, 1)) - low) / (high - low);
  const bottom = gpus.length * rowHeight;
  const svg = shape("svg", { viewBox: `0 0 ${width} ${bottom + 22}`, role: "img" });

  for (let power = low; power <= high; power += Math.ceil((high - low) / 8)) {
    const at = x(2 ** power);
    svg.append(
      shape("line", { class: "grid", x1: at, x2: at, y1: 0, y2: bottom + 4 }),
      shape("text", { class: "quiet", x: at, y: bottom + 18, "text-anchor": "middle" }, power > 30 ? `2^${power}` : number(2 ** power)));
  }
  gpus.forEach(({ name, limit, tone }, row) => {
    const y = (row + 0.5) * rowHeight;
    const most = Math.max(...demands.map(it => it.wanted));
    const verdict = { class: most > limit ? `toned ${tone}` : "quiet", x: right + 16, y: y + 4 };
    svg.append(
      shape("text", { x: 0, y: y + 4 }, name.length > 34 ? `${name.slice(0, 33)}…` : name, shape("title", {}, name)),
      shape("rect", { class: "room", x: left, y: y - 9, width: x(limit) - left, height: 18 }),
      shape("line", { class: "limit", x1: x(limit), x2: x(limit), y1: y - 12, y2: y + 12 }),
      shape("text", verdict, `${most > limit ? "over: " : ""}${number(most)} of ${number(limit)}`));
    for (const { wanted, shader } of demands) {
      const title = shape("title", {}, `${counted(wanted, unit)}, shader ${shader}`);
      svg.append(shape("circle", { class: wanted > limit ? tone : "good", cx: x(wanted), cy: y, r: 5 }, title));
    }
  });
  return svg;
}

function charts({ demands, devices, targets }) {
  const kinds = new Map(demands.map(it => [`${it.what} ${it.stage}`, it]));
  return [...kinds.values()].flatMap(({ what, stage }) => {
    const isOfKind = it => it.what === what && it.stage === stage;
    const rows = (list, tone) => list.flatMap(({ name, margins }) => margins.filter(isOfKind).map(({ limit }) => ({ name, limit, tone })));
    const gpus = [...rows(devices, "error"), ...rows(targets, "warning")];
    const [title, unit] = what === "workgroup" ? ["Workgroup size", "invocation"] : ["Shared memory", "byte"];
    if (gpus.length === 0) return [];
    return [element("div", "card", element("h3", "", `${title} of ${stage} shaders, in ${unit}s`), chart(demands.filter(isOfKind), gpus, unit))];
  });
}
