import { createRequire } from "node:module";
import type Protobuf from "protobufjs";
import { MalformedProto } from "../support/protobuf.js";

// Protocol Buffers messages with named, typed fields. Importing this file loads protobufjs.

// The library's build in one file loads in a quarter of the time of its thirty sources.
const protobuf = createRequire(import.meta.url)("protobufjs/dist/light/protobuf.min.js") as typeof Protobuf;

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
type Fields = Readonly<Record<string, Field>>;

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
  readonly type: () => Protobuf.Type;
  readonly encode: (value: In) => Uint8Array;
  /** With its length before it. */
  readonly encodeDelimited: (value: In) => Uint8Array;
  /** Fields of bytes are views of `bytes`. Throws MalformedProto. */
  readonly decode: (bytes: Uint8Array) => Out;
}

/** What a message decodes to. */
export type DecodedOf<M> = M extends Message<infer Value, never> ? Value : never;

const root = new protobuf.Root();
let messageCount = 0;

/** Declares a proto2 message, such as `message({ id: [1, "int32"], parts: [2, Part, "repeated"] })`. */
export function message<const F extends Fields>(fields: F): Message<Decoded<F>, Encodable<F>> {
  let made: Protobuf.Type | undefined;
  // Most commands use few of the messages that they load.
  const type = (): Protobuf.Type => (made ??= typeOf(fields));
  return {
    type,
    encode: (value) => type().encode(value).finish(),
    encodeDelimited: (value) => type().encodeDelimited(value).finish(),
    decode(bytes) {
      const known = type();
      try {
        return settled(known, known.decode(bytes)) as Decoded<F>;
      } catch {
        throw new MalformedProto();
      }
    },
  };
}

function typeOf(fields: Fields): Protobuf.Type {
  const type = new protobuf.Type(`Message${messageCount++}`);
  for (const [name, [number, kind, rule]] of Object.entries(fields)) {
    type.add(new protobuf.Field(name, number, typeof kind === "string" ? kind : kind.type().name, rule));
  }
  root.add(type);
  generateOnlyWhatIsUsed(type);
  return type;
}

/**
 * On a type's first use the library generates five functions for it, where a request needs only the encoder and a reply
 * the decoder. What a generator must be given is not among the library's promises, so package.json names one version.
 */
function generateOnlyWhatIsUsed(type: Protobuf.Type): void {
  const generated = <T>(generator: typeof protobuf.encoder, scope: object): T => {
    root.resolveAll();
    const types = type.fieldsArray.map((field) => field.resolvedType);
    return generator(type)({ ...scope, types, util: protobuf.util }) as T;
  };
  type.encode = (...args) => {
    type.encode = generated(protobuf.encoder, { Writer: protobuf.Writer });
    return type.encode(...args);
  };
  type.decode = (...args) => {
    type.decode = generated(protobuf.decoder, { Reader: protobuf.Reader, C: type.ctor });
    return type.decode(...args);
  };
}

/** Turns the library's stand-ins (Long objects, null, an empty array for absent bytes) into the declared types. */
function settled(type: Protobuf.Type, decoded: object): object {
  const entries = type.fieldsArray.map((field) => {
    const settle = (value: unknown): unknown => {
      if (field.resolvedType instanceof protobuf.Type) {
        return value ? settled(field.resolvedType, value) : undefined;
      }
      if (field.long) return Number(String(value));
      if (!field.bytes) return value;
      return value instanceof Uint8Array
        ? Buffer.from(value.buffer, value.byteOffset, value.length)
        : Buffer.alloc(0);
    };
    const value = (decoded as Record<string, unknown>)[field.name];
    return [field.name, field.repeated ? (value as unknown[]).map(settle) : settle(value)];
  });
  return Object.fromEntries(entries);
}
