import { createRequire } from "node:module";
import { packageFile } from "../support/package-file.js";
import { MalformedProto } from "../support/protobuf.js";

// Protocol Buffers messages with named, typed fields. generate-protobuf.ts turns the declarations into code when the
// package is built, and that code is loaded on first use.

export const GENERATED_FILE = "dist/protobuf.cjs";

interface Scalars {
  bool: boolean;
  bytes: Buffer;
  float: number;
  int32: number;
  sint32: number;
  uint32: number;
  /** Inexact past 2^53, where only identifiers lie. */
  int64: number;
  uint64: number;
  string: string;
}

type FieldType = keyof Scalars | Message<unknown, never>;
/** A reply that lacks a `required` field is malformed. */
type Field = readonly [number: number, type: FieldType, rule?: "repeated" | "required"];
export type Fields = Readonly<Record<string, Field>>;

type Read<T> = T extends keyof Scalars ? Scalars[T] : T extends Message<infer Value, never> ? Value : never;
type Written<T> = T extends "bytes"
  ? Uint8Array
  : T extends keyof Scalars
    ? Scalars[T]
    : T extends Message<unknown, infer Value>
      ? Value
      : never;

/** An absent scalar is zero, false or empty, and an absent message undefined. */
type Decoded<F extends Fields> = {
  readonly [Name in keyof F]: F[Name][2] extends "repeated"
    ? Read<F[Name][1]>[]
    : F[Name] extends readonly [number, keyof Scalars] | readonly [number, FieldType, "required"]
      ? Read<F[Name][1]>
      : Read<F[Name][1]> | undefined;
};

type Encodable<F extends Fields> = {
  readonly [Name in keyof F]?: F[Name][2] extends "repeated"
    ? readonly Written<F[Name][1]>[]
    : Written<F[Name][1]>;
};

export interface Message<Out, In> {
  readonly fields: Fields;
  /** With its length before it. */
  readonly encodeDelimited: (value: In) => Uint8Array;
  /** Fields of bytes are views of `bytes`. Throws MalformedProto. */
  readonly decode: (bytes: Uint8Array) => Out;
}

/** What a message decodes to. */
export type DecodedOf<M> = M extends Message<infer Value, never> ? Value : never;

export interface RpcMethod<Argument, Result> {
  readonly name: string;
  readonly argument: Message<unknown, Argument>;
  readonly result: Message<Result, never>;
}

export function rpcMethod<Argument, Result>(
  name: string,
  argument: Message<unknown, Argument>,
  result: Message<Result, never>,
): RpcMethod<Argument, Result> {
  return { name, argument, result };
}

/** What protobufjs generates for a message. */
interface Generated {
  encodeDelimited(value: unknown): { finish(): Uint8Array };
  decode(bytes: Uint8Array): object;
}

/** Declares a proto2 message, such as `message({ id: [1, "int32"], parts: [2, Part, "repeated"] })`. */
export function message<const F extends Fields>(fields: F): Message<Decoded<F>, Encodable<F>> {
  let found: Generated | undefined;
  const generated = (): Generated =>
    (found ??= createRequire(import.meta.url)(packageFile(GENERATED_FILE)).bySignature[signatureOf(fields)]);
  return {
    fields,
    encodeDelimited: (value) => generated().encodeDelimited(value).finish(),
    decode(bytes) {
      const type = generated();
      try {
        return settled(fields, type.decode(bytes)) as Decoded<F>;
      } catch {
        throw new MalformedProto();
      }
    },
  };
}

/** Messages have no names, so the generated code is found by their fields. */
export function signatureOf(fields: Fields): string {
  return JSON.stringify(fields);
}

/** Turns the library's stand-ins (Long objects, null, an empty array for absent bytes) into the declared types. */
function settled(fields: Fields, decoded: object): object {
  const entries = Object.entries(fields).map(([name, [, type, rule]]) => {
    const settle = (value: unknown): unknown => {
      if (typeof type === "object") return value ? settled(type.fields, value) : undefined;
      if (type === "int64" || type === "uint64") return Number(String(value));
      if (type !== "bytes") return value;
      return value instanceof Uint8Array
        ? Buffer.from(value.buffer, value.byteOffset, value.length)
        : Buffer.alloc(0);
    };
    const value = (decoded as Record<string, unknown>)[name];
    return [name, rule === "repeated" ? (value as unknown[]).map(settle) : settle(value)];
  });
  return Object.fromEntries(entries);
}
