// The reader's choices. They are kept in the address, so that a reload or a link restores them.
const inAddress = () => new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : "");
let chosen = inAddress();
const option = (name, value) => make("option", { value }, name);

function choose(name, value) {
  if (value) chosen.set(name, value); else chosen.delete(name);
  try {
    history.replaceState(null, "", `#${chosen}`);
  } catch { /* A preview without an address of its own keeps the choices until it closes. */ }
}

// New options for a menu. A choice that is not on offer here comes back where it is.
function offer(id, options, fallback = 0) {
  const select = byId(id);
  select.replaceChildren(...options);
  select.value = [...select.options].find((each) => each.textContent === chosen.get(id))?.value ?? fallback;
}

function whenChosen(id, draw) {
  byId(id)?.addEventListener("input", ({ target }) => {
    choose(id, target.selectedOptions?.[0].textContent ?? target.value);
    draw();
  });
}

// A link that is opened in this tab changes the address, and does not load the page again.
function whenAddressChanges(draw) {
  addEventListener("hashchange", () => {
    chosen = inAddress();
    draw();
  });
}

// Following a link to a section would take the choices out of the address.
for (const link of document.querySelectorAll("nav a")) {
  link.addEventListener("click", (event) => {
    if (!chosen.size) return;
    event.preventDefault();
    byId(link.hash.slice(1)).scrollIntoView();
  });
}
