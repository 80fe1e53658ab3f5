"use strict";

const byId = (id) => document.getElementById(id);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
let latest = 0;

function showIteration(sentences, iteration) {
  byId("pictures").replaceChildren(...sentences.map((pictures) => {
    const figure = make("figure");
    const svg = new DOMParser().parseFromString(pictures[iteration].svg, "image/svg+xml");
    figure.append(svg.documentElement);
    return figure;
  }));
  [...byId("steps").children].forEach((button, step) => {
    button.setAttribute("aria-pressed", step === iteration);
  });
  const changed = sentences.reduce((sum, pictures) => sum + pictures[iteration].changed, 0);
  byId("summary").textContent = iteration ? `${changed} edge${changed === 1 ? "" : "s"} changed` : "";
}

function showAnswer({ sentences, downloads }) {
  if (!sentences.length) throw new Error("Type some text to parse.");
  byId("steps").replaceChildren(...sentences[0].map((_, step) => make("button", {
    textContent: step ? `Iteration ${step}` : "Base",
    onclick: () => showIteration(sentences, step),
  })));
  for (const link of byId("downloads").children) URL.revokeObjectURL(link.href);
  byId("downloads").replaceChildren(...Object.entries(downloads).map(([name, text]) => make("a", {
    textContent: name,
    download: name,
    href: URL.createObjectURL(new Blob([text], { type: "application/octet-stream" })),
  })));
  showIteration(sentences, sentences[0].length - 1);
}

async function parse() {
  const request = ++latest;
  let problem = "";
  try {
    const response = await fetch("draw", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ text: byId("text").value }),
    });
    const answer = await response.json();
    if (request !== latest) return;
    if (!response.ok) throw new Error(answer.detail);
    showAnswer(answer);
  } catch (error) {
    problem = error.message;
    byId("pictures").replaceChildren();
  }
  byId("error").textContent = problem;
  byId("error").hidden = !problem;
  byId("controls").hidden = Boolean(problem);
}

byId("form").onsubmit = (event) => {
  event.preventDefault();
  parse();
};
byId("text").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) parse();
};
parse();
