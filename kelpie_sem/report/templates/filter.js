const form = document.querySelector("form");
if (form) {
  const cards = [...document.querySelectorAll("article")];
  const texts = cards.map((card) => card.textContent.toLowerCase());
  const apply = () => {
    const { search, verdict, relation } = form.elements;
    const words = search.value.toLowerCase().split(/\s+/);
    cards.forEach((card, i) => {
      card.hidden = !(
        words.every((word) => texts[i].includes(word)) &&
        ["", card.dataset.verdict].includes(verdict.value) &&
        ["", card.dataset.relation].includes(relation.value)
      );
    });
    form.querySelector("output").value = `${cards.filter((card) => !card.hidden).length} of ${cards.length} shown`;
  };
  form.addEventListener("input", apply);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.hidden = false;
  apply();
}
