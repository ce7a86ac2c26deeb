// The address holds the state: "#q=...&relation=..." for a search, and "#card-..." for a card.
const form = document.querySelector("#filter");
if (form) {
  const list = document.querySelector("#cards");
  const controls = ["q", "trust", "relation"].map((name) => form.elements[name]);
  const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
  const wordsOf = (text) => {
    const folded = text.normalize("NFKD").replace(/\p{M}/gu, "").replace(/['’_.:]/g, " ").toLowerCase();
    return [...segmenter.segment(folded)].filter((each) => each.isWordLike).map((each) => each.segment);
  };
  const textOf = (element) => {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    const parts = [];
    while (walker.nextNode()) parts.push(walker.currentNode.data);
    return parts.join(" ");
  };
  const cards = [...list.children].map((element) => ({ element }));

  const matching = (query) => {
    const wanted = wordsOf(query);
    if (!wanted.length) return cards;
    for (const card of cards) {
      card.heading ??= wordsOf(textOf(card.element.querySelector("h2")));
      card.body ??= wordsOf(textOf(card.element));
    }
    const find = (fits) => {
      const has = (part) => (card) => wanted.every((word) => card[part].some((own) => fits(own, word)));
      return [...new Set([...cards.filter(has("heading")), ...cards.filter(has("body"))])];
    };
    const whole = find((own, word) => own === word);
    return whole.length ? whole : find((own, word) => own.startsWith(word));
  };

  const show = () => {
    const [query, trust, relation] = controls.map((each) => each.value);
    const shown = matching(query)
      .map((card) => card.element)
      .filter(({ dataset }) => ["", dataset.trust].includes(trust) && ["", dataset.relation].includes(relation));
    cards.forEach(({ element }) => (element.hidden = true));
    shown.forEach((element) => (element.hidden = false));
    list.prepend(...shown);
    form.querySelector("output").value = `${shown.length} of ${cards.length} shown`;
  };

  let typing = false; // a run of keystrokes is one step back
  const record = (event) => {
    const state = new URLSearchParams(controls.filter((each) => each.value).map((each) => [each.name, each.value]));
    const isKeystroke = event.target === controls[0];
    history[typing && isKeystroke ? "replaceState" : "pushState"](null, "", `#${state}`);
    typing = isKeystroke;
    show();
  };
  const restore = () => {
    const state = new URLSearchParams(location.hash.slice(1));
    controls.forEach((each) => (each.value = state.get(each.name) ?? ""));
    typing = false;
    show();
    document.getElementById(location.hash.slice(1))?.scrollIntoView();
  };

  form.addEventListener("input", record);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.elements.clear.addEventListener("click", (event) => {
    controls.forEach((each) => (each.value = ""));
    record(event);
    controls[0].focus();
  });
  form.autocomplete = "off";
  form.hidden = false;
  addEventListener("popstate", restore);
  addEventListener("pageshow", restore);
}
