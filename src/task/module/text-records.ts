import { SplitwrightError } from "../../core/support/errors.js";
import type { BufferedFile } from "../buffered-file.js";
import { BUILT_IN_SERIALIZERS, jsonText, lostPart, type Serializer } from "../serializers.js";
import type { AnyJobModule } from "../job-module.js";
import type { Write } from "./shuffle.js";

/** How a line reaches the module's map. */
export function lineDecoder(job: AnyJobModule): Serializer["read"] {
  return BUILT_IN_SERIALIZERS[job.lines ?? "text"].read;
}

/** Hadoop's TextOutputFormat: a missing key or value takes the separator with it. */
export function textWriter(file: BufferedFile, separator: string): Write {
  const between = Buffer.from(separator);
  const field = (data: NonNullable<unknown>): void => {
    if (typeof data === "string") file.text(data);
    else if (typeof data !== "object") file.text(String(data));
    else if (data instanceof Uint8Array) file.append(data);
    else file.text(jsonText(data) ?? refuse(lostPart(data) ?? data));
  };
  return (key, value) => {
    const hasKey = key !== null && key !== undefined;
    const hasValue = value !== null && value !== undefined;
    if (hasKey) field(key);
    if (hasKey && hasValue) file.append(between);
    if (hasValue) field(value);
    if (hasKey || hasValue) file.byte(0x0a);
    file.flushIfFull();
  };
}

function refuse(data: object): never {
  const kind = Object.prototype.toString.call(data).slice("[object ".length, -1);
  const cure = data instanceof Promise ? "Await it" : "Make it an array or a plain object";
  throw new SplitwrightError("BAD_RECORD", `the module wrote a ${kind}, of which JSON keeps nothing.`, {
    cure: `${cure}.`,
  });
}
