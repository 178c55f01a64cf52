// A shader's disassembly, with every finding of it marked.

let currentMark = 0;

async function unpack(listing) {
  const packed = Uint8Array.from(atob(listing), letter => letter.charCodeAt(0));
  return new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
}

// By line. A finding with no line of its own is about the header.
function notesOf(shader) {
  const notes = new Map();
  for (const { severity, message, marks } of findings.filter(it => it.shader === shader && !it.isShort)) {
    (marks.length > 0 ? marks : [[1]]).forEach(([line, label], rank) => {
      const note = element("span", `toned ${severity}`, rank === 0 || !label ? `${severity}: ${message}` : label);
      notes.set(line, [...notes.get(line) ?? [], note]);
    });
  }
  return notes;
}

function goToMark(rank) {
  const marks = [...byId("listing").querySelectorAll("mark")];
  currentMark = (rank + marks.length) % marks.length;
  marks.forEach((mark, at) => mark.classList.toggle("current", at === currentMark));
  marks[currentMark]?.scrollIntoView({ block: "center" });
  byId("place").textContent = `${currentMark + 1} of ${number(marks.length)}`;
  byId("steps").hidden = marks.length < 2;
}

// `isWanted` is asked once the text is unpacked, since the reader may have gone Back meanwhile.
async function showListing(finding, wantedLine, isWanted) {
  const [text, notes, listing] = [await unpack(listings[finding.shader]), notesOf(finding.shader), byId("listing")];
  if (!isWanted()) return;
  wantedLine ||= finding.marks[0]?.[0] ?? 1;
  let [plain, earlier] = ["", 0];
  listing.replaceChildren();
  text.trimEnd().split("\n").forEach((code, index) => {
    const line = `${String(index + 1).padStart(6)}  ${code}\n`;
    if (!notes.has(index + 1)) return plain += line;
    listing.append(plain, element("mark", "", line, ...notes.get(index + 1)));
    plain = "";
    if (index + 1 < wantedLine) earlier++;
  });
  listing.append(plain);
  byId("viewer-title").textContent = finding.subject;
  byId("viewer").showModal();
  // The keys that scroll go to what has the focus.
  listing.focus();
  goToMark(earlier);
}

byId("previous").onclick = () => goToMark(currentMark - 1);
byId("next").onclick = () => goToMark(currentMark + 1);
