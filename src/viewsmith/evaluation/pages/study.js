// `study` holds the pictures of each group in slots. Only the key file knows which model is in which slot.
const study = JSON.parse(document.getElementById("study").textContent);
const element = (id) => document.getElementById(id);
const storageKey = `viewsmith study ${study.id}`;

function shuffledRange(count) {
  const order = [...Array(count).keys()];
  for (let last = count - 1; last > 0; last--) {
    const other = Math.floor(Math.random() * (last + 1));
    [order[last], order[other]] = [order[other], order[last]];
  }
  return order;
}

function newSitting() {
  const questions = Object.keys(study.parts).flatMap((part) =>
    shuffledRange(study.groups.length).map((group) => ({
      part,
      group,
      slots: shuffledRange(study.groups[group].pictures.length),
    })),
  );
  return { participant: crypto.getRandomValues(new Uint32Array(2)).join("-"), questions, picks: [] };
}

// A browser may refuse storage to a local file; the study then works, but not across a reload.
function storedSitting() {
  try {
    return JSON.parse(localStorage.getItem(storageKey));
  } catch {
    return null;
  }
}

function store() {
  try {
    localStorage.setItem(storageKey, JSON.stringify(sitting));
  } catch {
    element("unsaved").hidden = false;
  }
}

function choice(source, place, slot) {
  const button = document.createElement("button");
  button.append(Object.assign(new Image(), { src: source, alt: `Picture ${place + 1}` }));
  button.onclick = (event) => {
    if (event.detail > 1) return; // a double click's second half would answer the next question unseen
    sitting.picks.push(slot);
    show();
  };
  return button;
}

function show() {
  store();
  const done = sitting.picks.length;
  const question = sitting.questions[done];
  const group = question && study.groups[question.group];
  element("progress").textContent = `${done} of ${sitting.questions.length} answered`;
  element("prompt").textContent = question ? study.parts[question.part].prompt : "That was all. Save your answers.";
  element("truth").hidden = !(question && study.parts[question.part].showsTruth);
  if (group) element("truth").querySelector("img").src = group.truth;
  const slots = question ? question.slots : [];
  element("choices").replaceChildren(...slots.map((slot, place) => choice(group.pictures[slot], place, slot)));
  element("back").disabled = element("save").disabled = done === 0;
}

element("back").onclick = () => {
  sitting.picks.pop();
  show();
};

element("save").onclick = () => {
  const picks = Object.fromEntries(Object.keys(study.parts).map((part) => [part, {}]));
  sitting.picks.forEach((slot, number) => {
    const { part, group } = sitting.questions[number];
    picks[part][group] = slot;
  });
  const text = JSON.stringify({ study: study.id, participant: sitting.participant, picks });
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: `answers-${sitting.participant}.json` }).click();
};

element("restart").onclick = () => {
  if (sitting.picks.length && !confirm("Answers that you have not saved will be lost. Start again?")) return;
  sitting = newSitting();
  show();
};

let sitting = storedSitting() ?? newSitting();
show();
