import { asBuffer } from "../../support/bytes.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { plural } from "../../core/support/format.js";
import { quoted, type Listing } from "./listing.js";

// Signs that names did not survive the trip from the store to the listing.

const SPACE = 0x20;

/** Java and Python print a question mark for each character that its locale lacks. */
export function noteLostCharacters(listing: Listing, program: string): void {
  const texts = listing.inventory.segments.flatMap(({ prefixBytes, fileNames }) => [prefixBytes, fileNames]);
  if (!texts.some((text) => asBuffer(text.view()).includes("??"))) return;
  listing.note(
    "NAMES_MAY_BE_GARBLED",
    `names in ${listing.name} hold "??", which is how ${program} prints characters that its locale lacks. ` +
      "If so, export the listing again with LC_ALL=C.UTF-8.",
  );
}

/** For a format whose lines end in a name, so that nothing but the line end shows where the name stops. */
export function checkUnquotedNames(listing: Listing): void {
  const { inventory, name } = listing;
  let padded = 0;
  let example = 0;
  let file = 0;
  for (const { fileNames, fileNameStart } of inventory.segments) {
    const starts = fileNameStart.view();
    for (let row = 1; row < starts.length; row++, file++) {
      if (starts[row] > starts[row - 1] && fileNames.array[starts[row] - 1] <= SPACE && padded++ === 0)
        example = file;
    }
  }
  if (padded > 0) {
    const finding = `${name} has white space at the end of ${plural(padded, "name")}, such as ${quoted(inventory.path(example))}`;
    const how = "with sed 's/[[:space:]]*$//'.";
    if (padded > 1 && padded === inventory.fileCount) {
      throw new SplitwrightError(
        "BAD_INVENTORY",
        `${finding}. Every line has it, as after a copy from a terminal.`,
        { cure: `Remove it, ${how}` },
      );
    }
    listing.note(
      "NAMES_END_IN_SPACE",
      `${finding}. It is kept; if it is not part of the name, remove it, ${how}`,
    );
  }
  if (listing.endsInLineFeed) return;
  listing.note(
    "LISTING_MAY_BE_CUT",
    `${name} does not end in a line feed, so its last name, and the listing, may be cut short.`,
  );
}
