import { pipeline } from "node:stream";
import { createGunzip, createInflate } from "node:zlib";
import { codeOf, messageOf } from "../../support/errors.js";
import type { InputFile } from "../split-data.js";
import { CUT_SHORT, damaged } from "./damage.js";

/** Every member of a gzip or deflate file. Node stops quietly before bytes it has no use for; this does not. */
async function* members(file: InputFile, codec: "gzip" | "deflate"): AsyncGenerator<Uint8Array> {
  for (let position = 0; position < file.length;) {
    const inflater = (codec === "gzip" ? createGunzip : createInflate)({ chunkSize: 1 << 18 });
    try {
      // A failure of the source destroys the inflater, and so surfaces below.
      yield* pipeline(file.read(position, file.length), inflater, () => {});
    } catch (error) {
      const code = codeOf(error);
      if (!code?.startsWith("Z_")) throw error;
      throw damaged(file, codec, code === "Z_BUF_ERROR" ? CUT_SHORT : messageOf(error));
    }
    position += inflater.bytesWritten;
  }
}

export function gunzip(file: InputFile): AsyncIterable<Uint8Array> {
  return members(file, "gzip");
}

export function inflate(file: InputFile): AsyncIterable<Uint8Array> {
  return members(file, "deflate");
}
