import { DELIMITED, VARINT } from "../../src/support/protobuf.js";

// Writes Protocol Buffers by field number, apart from the declarations that are under test.

/** A number is a varint, and an object a nested message. */
export type ProtoValue = number | string | Uint8Array | ProtoFields;
export interface ProtoFields {
  readonly [field: number]: ProtoValue | readonly ProtoValue[] | undefined;
}

export function encodeProto(fields: ProtoFields): Buffer {
  const parts: Uint8Array[] = [];
  for (const [field, values] of Object.entries(fields)) {
    for (const value of [values ?? []].flat() as ProtoValue[]) {
      if (typeof value === "number") parts.push(varint(Number(field) * 8 + VARINT), varint(value));
      else parts.push(varint(Number(field) * 8 + DELIMITED), delimited(value));
    }
  }
  return Buffer.concat(parts);
}

/** The value after its length. */
export function delimited(value: string | Uint8Array | ProtoFields): Buffer {
  const bytes =
    typeof value === "string" ? Buffer.from(value) : value instanceof Uint8Array ? value : encodeProto(value);
  return Buffer.concat([varint(bytes.length), bytes]);
}

function varint(value: number): Uint8Array {
  const bytes: number[] = [];
  for (; value >= 128; value = Math.floor(value / 128)) bytes.push((value % 128) + 128);
  return Uint8Array.of(...bytes, value);
}
