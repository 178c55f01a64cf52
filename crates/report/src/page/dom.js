// The data, and what every part builds with.

const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { summary, groups, listings } = data;
// A short row has no excerpt, and shares the rest with the first finding of its group.
function inFull(row, lead) {
  if (!Array.isArray(row)) return row;
  const [stage, shader, size, message, subject, file, also] = row;
  const lines = [subject, file].filter(Boolean).map(it => `  ${it}`);
  return { ...lead, stage, shader, size, message, subject, file, also, lines, marks: [], generator: null, isShort: true };
}

groups.forEach((group, at) => {
  const lead = group.findings.find(it => !Array.isArray(it));
  group.findings = group.findings.map((it, rank) => ({ ...inFull(it, lead), key: `${at}.${rank}` }));
});
const findings = groups.flatMap(group => group.findings);

const sum = numbers => numbers.reduce((total, it) => total + it, 0);
const number = count => count.toLocaleString("en-US");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

// Strings become text nodes, so nothing from a shader is ever read as markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function button(text, onclick) {
  return Object.assign(element("button", "link", text), { onclick });
}

// Where the browser refuses, `fallback` shows the text for the reader to copy.
function copyButton(label, text, fallback) {
  const node = button(label, async () => {
    const isCopied = await navigator.clipboard?.writeText(text()).then(() => true, () => false);
    if (!isCopied) getSelection().selectAllChildren(fallback());
    node.textContent = isCopied ? "Copied" : "Press Ctrl+C";
  });
  return node;
}

// The next Tab goes on from there.
function moveFocus(node) {
  node.tabIndex = -1;
  node.focus();
}

// Only what is looked at is built, which keeps a page of many findings quick. Gives the first item's node.
function paged(parent, items, size, build) {
  const nodes = items.slice(0, size).map(build);
  parent.append(...nodes);
  if (items.length > size) {
    const more = element("p", "more", button(`Show more (${number(items.length - size)} left)`, () => {
      more.remove();
      moveFocus(paged(parent, items.slice(size), size * 2, build));
    }));
    parent.append(more);
  }
  return nodes[0];
}

function folded(className, title, fill) {
  const details = element("details", className, element("summary", "", ...[title].flat()));
  details.addEventListener("toggle", () => fill(details), { once: true });
  return details;
}

// The text, with each of the words in a mark.
function marked(text, words) {
  if (words.length === 0) return [text];
  const escaped = words.toSorted((a, b) => b.length - a.length).map(word => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return text.split(new RegExp(`(${escaped.join("|")})`, "i")).map((part, at) => at % 2 ? element("mark", "", part) : part);
}

// A button to its disassembly, where the page has that.
function shaderLink(shader, text) {
  const finding = findings.find(it => it.shader === shader);
  text ??= finding?.subject ?? `shader ${shader}`;
  return finding && listings[shader] ? button(text, () => openViewer(finding)) : text;
}

const joined = (parts, between) => parts.flatMap((part, rank) => rank ? [between, part] : [part]);
