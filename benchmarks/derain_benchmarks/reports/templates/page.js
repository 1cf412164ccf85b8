const byId = (id) => document.getElementById(id);

function showMetric() {
  const metric = byId("metric").value;
  for (const heading of document.querySelectorAll(".metric")) heading.textContent = metric;
  for (const row of document.querySelectorAll("[data-scores]")) {
    const [rank, score] = JSON.parse(row.dataset.scores)[metric];
    row.querySelector(".rank").textContent = rank;
    row.querySelector(".score").textContent = score;
  }
  for (const heading of document.querySelectorAll(".board [aria-sort]")) sortBy(heading);
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.ariaSort === "ascending" ? 1 : -1;
  const text = (row) => row.cells[heading.cellIndex].textContent;
  const number = (row) => parseFloat(text(row).replace("∞", "Infinity"));
  const blanksLast = (a, b) => (text(a) === "") - (text(b) === "");
  const order = (a, b) => number(a) - number(b) || text(a).localeCompare(text(b));
  body.append(...[...body.rows].sort((a, b) => blanksLast(a, b) || sign * order(a, b)));
}

for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => {
    const direction = heading.ariaSort === "descending" ? "ascending" : "descending";
    for (const other of heading.parentNode.cells) other.ariaSort = null;
    heading.ariaSort = direction;
    sortBy(heading);
  });
}
byId("metric").addEventListener("change", showMetric);
showMetric();

const cases = JSON.parse(byId("cases").textContent);
const pictures = () => cases[byId("case").selectedIndex].pictures;

function showPictures() {
  byId("before").src = pictures()[byId("left").selectedIndex][1];
  byId("after").src = pictures()[byId("right").selectedIndex][1];
}

function showCase() {
  ["left", "right"].forEach((side, first) => {
    const chosen = byId(side).selectedIndex;
    byId(side).replaceChildren(...pictures().map(([label]) => new Option(label)));
    byId(side).selectedIndex = Math.min(chosen < 0 ? first : chosen, pictures().length - 1);
  });
  showPictures();
}

function showView() {
  const split = byId("split").value;
  byId("clip").style.clipPath = `inset(0 ${100 - split}% 0 0)`;
  byId("line").style.left = `${split}%`;
  for (const id of ["before", "after"]) byId(id).style.transform = `scale(${byId("zoom").value})`;
}

function point(event) {
  const box = byId("viewer").getBoundingClientRect();
  const [x, y] = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
  if (event.buttons) byId("split").value = 100 * x;
  else for (const id of ["before", "after"]) byId(id).style.transformOrigin = `${100 * x}% ${100 * y}%`;
  showView();
}

if (cases.length) {
  byId("case").addEventListener("change", showCase);
  for (const id of ["left", "right"]) byId(id).addEventListener("change", showPictures);
  for (const id of ["split", "zoom"]) byId(id).addEventListener("input", showView);
  for (const kind of ["pointerdown", "pointermove"]) byId("viewer").addEventListener(kind, point);
  showCase();
  showView();
}
