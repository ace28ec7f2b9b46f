// The filters live in the URL's fragment, as in `#text=word&kind=value&state=failed`.
const form = document.getElementById("filters");
// A section draws this many items until it is asked for all, which keeps a long report quick.
const LIMIT = 200;

const sections = [...document.querySelectorAll("section")].map((section) => ({
  limit: LIMIT,
  output: section.querySelector("output"),
  button: section.querySelector("button"),
  items: [...section.querySelectorAll("[data-state]")].map((node) => {
    const words = node.matches("tr") ? node.querySelectorAll("th, .notes") : [node.firstChild];
    const text = [node.dataset.text, ...[...words].map((part) => part.textContent)].join(" ");
    return { node, text: text.toLowerCase(), kinds: node.dataset.kinds.split(" ") };
  }),
}));

function filter() {
  const { text, kind, state } = Object.fromEntries(new FormData(form));
  const words = text.toLowerCase().split(/\s+/);
  for (const { items, limit, output, button } of sections) {
    let matches = 0;
    for (const item of items) {
      const fits =
        (!state || item.node.dataset.state == state) &&
        (!kind || item.kinds.includes(kind)) &&
        words.every((word) => item.text.includes(word));
      item.node.hidden = !fits || ++matches > limit;
    }
    output.value = `Showing ${Math.min(matches, limit)} of ${items.length}.`;
    button.hidden = matches <= limit;
  }
}

function reveal(card) {
  Object.assign(card, { hidden: false, open: true }).scrollIntoView();
}

function readFragment() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  for (const field of form.elements) field.value = wanted.get(field.name) ?? "";
  filter();
}

form.oninput = () => {
  history.replaceState(null, "", `#${new URLSearchParams([...new FormData(form)].filter(([, value]) => value))}`);
  filter();
};
form.onsubmit = () => false;
for (const section of sections) {
  section.button.onclick = () => {
    section.limit = Infinity;
    filter();
  };
}
// A subject's link must not replace the filters in the fragment.
document.querySelector("tbody").onclick = (event) => {
  const link = event.target.closest("a");
  if (!link) return;
  event.preventDefault();
  reveal(document.getElementById(link.hash.slice(1)));
};
const fillCopy = ({ target }) => {
  const copy = target.querySelector(":scope > [data-copy]");
  if (copy) copy.textContent = document.getElementById(copy.dataset.copy).textContent;
};
document.addEventListener("toggle", fillCopy, true);
addEventListener("hashchange", readFragment);
readFragment();
document.body.className = "";
