"use strict";

const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

// Children that are strings become text, never markup.
function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value || value === 0) made.setAttribute(name, value);
  }
  made.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return made;
}

function download(title, suffix, type, content) {
  const words = `${document.querySelector("h1").textContent} ${title}`.toLowerCase().match(/[\p{L}\d]+/gu);
  const href = URL.createObjectURL(new Blob([content], { type }));
  element("a", { href, download: `${words.join("-")}.${suffix}` }).click();
}
