// The script of the survey's page. `npm run build:page` bundles it, and each page holds a copy.
/*! Includes d3-hierarchy. Copyright 2010-2026 Mike Bostock. Permission to use, copy, modify, and/or distribute this
software for any purpose with or without fee is hereby granted, provided that the above copyright notice and this
permission notice appear in all copies. */
import type { PageData } from "../survey-list.js";
import { copyButton, findElement } from "./elements.js";
import { startList } from "./list.js";
import { startPicture } from "./picture.js";

async function unpacked(base64: string): Promise<string[]> {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const data = JSON.parse(findElement("#data").textContent) as PageData;
for (const shown of document.querySelectorAll<HTMLElement>(".sql")) shown.after(copyButton(shown));
void unpacked(data.statements).then((statements) => {
  startPicture(data, statements);
  startList(data, statements);
});
