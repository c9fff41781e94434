import { expect, test } from "vitest";
import { fixture, pathsOf, readListing } from "../support.js";

// ../image/saved-images.ts holds the XML of each release against its image.

const XML = fixture("../images/3.4.2/plain.xml");

test("escapes in a name are undone", async () => {
  const inventory = await readListing(XML.replace("<name>slop<", "<name> s&amp;\\005c;\\0007;<"));
  expect(pathsOf(inventory)).toContain("/data/plain/ s&\\\x07");
});

test("nothing after the directories is read", async () => {
  const cut = `${XML.slice(0, XML.indexOf("<SnapshotDiffSection>"))}</wrong>`;
  expect(pathsOf(await readListing(cut))).toEqual(pathsOf(await readListing(XML)));
});

test.each([
  [
    "a cut",
    XML.slice(0, XML.indexOf("</INodeDirectorySection>")),
    /cut short.*before <\/INodeDirectorySection>/,
  ],
  ["a missing inode", XML.replace(/<inode><id>16412<.*\n/, ""), /holds \d+ of its \d+ inodes/],
  ["an unknown child", XML.replace("<child>16412<", "<child>99<"), /unknown inode/],
  ["a circle", XML.replace("<child>16412<", "<child>16385<"), /in two places/],
  ["a bad size", XML.replace(/<numBytes>\d+/, "<numBytes>1.5"), /line \d+: <numBytes> is '1.5'/],
  ["a slash in a name", XML.replace("<name>slop<", "<name>a/b<"), /no usable name/],
  ["bad XML", XML.replace("</name>", "</nom>"), /line \d+: the XML is damaged/],
])("%s is refused", (_, text, message) => expect(readListing(text)).rejects.toThrow(message));
