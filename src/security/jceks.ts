// Reads the secrets in a Java key store of the type JCEKS, which is what Hadoop's credential stores are.
import { createDecipheriv, createHash, hash } from "node:crypto";
import { SplitwrightError } from "../core/support/errors.js";

const MAGIC = 0xcececece;
const SECRET_KEY_ENTRY = 3;
const DIGEST_BYTES = 20;
/** Java hashes these words between the password and the contents. */
const DIGEST_WORDS = "Mighty Aphrodite";
/** Java's own limit. */
const MAX_ITERATIONS = 5_000_000;

/** Gives the secret of a name. Each takes a fraction of a second to decrypt, so that is done when it is asked for. */
export function openKeyStore(
  bytes: Buffer,
  password: string,
  uri: string,
): (name: string) => string | undefined {
  const refusal = (problem: string, cure: string): Error =>
    new SplitwrightError("NO_CREDENTIALS", `the credential store ${uri} ${problem}.`, { cure });
  const understood = <T>(read: () => T): T => {
    try {
      return read();
    } catch {
      throw refusal("is damaged, or holds more than passwords", "Make it with hadoop credential create.");
    }
  };
  if (bytes.length < DIGEST_BYTES || bytes.readUInt32BE(0) !== MAGIC) {
    throw refusal("is no JCEKS file", "Make it with hadoop credential create.");
  }
  const contents = bytes.subarray(0, -DIGEST_BYTES);
  const digest = createHash("sha1").update(Buffer.from(password, "utf16le").swap16()).update(DIGEST_WORDS);
  if (!digest.update(contents).digest().equals(bytes.subarray(-DIGEST_BYTES))) {
    throw refusal("has another password, or is damaged", "Give its password in HADOOP_CREDSTORE_PASSWORD.");
  }
  const sealed = understood(() => entriesOf(new JavaInput(contents)));
  const opened = new Map<Buffer[], string>();
  return (name) => {
    const entry = sealed.get(name.toLowerCase());
    if (entry && !opened.has(entry))
      opened.set(
        entry,
        understood(() => unseal(entry, password)),
      );
    return entry && opened.get(entry);
  };
}

/** By name: the cipher's parameters, and the encrypted secret. */
function entriesOf(input: JavaInput): Map<string, Buffer[]> {
  const entries = new Map<string, Buffer[]>();
  // The magic number and the version.
  input.take(8);
  for (let count = input.number(4); count > 0; count--) {
    if (input.number(4) !== SECRET_KEY_ENTRY) throw new RangeError();
    const name = input.text();
    // When it was made.
    input.take(8);
    entries.set(name, input.byteArraysOfObject());
  }
  return entries;
}

/** Undoes Java's PBEWithMD5AndTripleDES. The parameters are DER: a salt of 8 bytes, and a count of iterations. */
function unseal([parameters, encrypted]: Buffer[], password: string): string {
  const iterations = parameters.readUIntBE(14, parameters[13]);
  if (iterations > MAX_ITERATIONS) throw new RangeError();
  const secret = Buffer.from(password, "latin1");
  const halves = [parameters.subarray(4, 8), parameters.subarray(8, 12)].map((salt) => {
    let digest = salt;
    for (let round = 0; round < iterations; round++) {
      digest = hash("md5", Buffer.concat([digest, secret]), "buffer");
    }
    return digest;
  });
  const keyAndVector = Buffer.concat(halves);
  const cipher = createDecipheriv("des-ede3-cbc", keyAndVector.subarray(0, 24), keyAndVector.subarray(24));
  const plain = Buffer.concat([cipher.update(encrypted), cipher.final()]);
  return new JavaInput(plain).byteArraysOfObject()[0].toString();
}

/** The tags of Java's object serialization. */
const Tag = { null: 0x70, reference: 0x71, class: 0x72, object: 0x73, string: 0x74, array: 0x75 } as const;

/** Reads as much of Java's serialization as these objects need: their fields are all strings and arrays of bytes. */
class JavaInput {
  private at = 0;

  constructor(private readonly bytes: Buffer) {}

  take(length: number): Buffer {
    if (this.at + length > this.bytes.length) throw new RangeError();
    return this.bytes.subarray(this.at, (this.at += length));
  }

  number(length: number): number {
    return this.take(length).readUIntBE(0, length);
  }

  text(): string {
    return this.take(this.number(2)).toString();
  }

  /** Reads a stream of one object, and gives those of its fields that are arrays. */
  byteArraysOfObject(): Buffer[] {
    // The stream's magic number and version.
    this.take(4);
    if (this.number(1) !== Tag.object) throw new RangeError();
    const fields = Array.from({ length: this.fieldsOfClass() }, () => this.value());
    return fields.filter((field) => field !== undefined);
  }

  private value(): Buffer | undefined {
    const tag = this.number(1);
    if (tag === Tag.array) {
      this.fieldsOfClass();
      return this.take(this.number(4));
    }
    if (tag === Tag.string) this.text();
    else if (tag === Tag.reference) this.take(4);
    else if (tag !== Tag.null) throw new RangeError();
    return undefined;
  }

  /** Reads the description of a class and of those that it extends, and counts their fields. */
  private fieldsOfClass(): number {
    let total = 0;
    let tag: number;
    while ((tag = this.number(1)) === Tag.class) {
      this.text();
      // Its version and its flags.
      this.take(9);
      for (let count = this.number(2); count > 0; count--, total++) {
        // The kind of the field, its name and its type.
        this.take(1);
        this.text();
        this.value();
      }
      // The end of its annotations.
      this.take(1);
    }
    if (tag === Tag.reference) this.take(4);
    return total;
  }
}
