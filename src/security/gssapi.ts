import { createRequire } from "node:module";
import { promisify } from "node:util";
import { messageOf, SplitwrightError } from "../core/support/errors.js";
import { kerberosFailure, type GssStatus } from "./kerberos-failures.js";

// The system's GSSAPI library (RFC 2744), called through koffi. Both are loaded on first use. The library finds
// the ticket cache, the keytab and the KDC by itself, from KRB5CCNAME, KRB5_CLIENT_KTNAME and KRB5_CONFIG.

type Koffi = typeof import("koffi");
type Library = ReturnType<typeof bind>;
/** An output parameter. */
type Slot<T> = [T];
type Handle = bigint | null;
interface OutputBuffer {
  length?: number;
  value?: Handle;
}

const LIBRARY_FILE = "libgssapi_krb5.so.2";
const [SLOW_MS, REMEMBER_MS] = [5000, 60_000];
const CONTINUE_NEEDED = 1;
const FOR_INITIATING = 1;
const MECHANISM_STATUS = 2;
const Flag = { mutual: 2, sequence: 8, confidentiality: 16, integrity: 32 } as const;

/** Object identifiers, in DER. */
const Oid = {
  kerberos: oid("2a864886f712010202"),
  spnego: oid("2b0601050502"),
  principalName: oid("2a864886f71201020201"),
  serviceAtHost: oid("2a864886f71201020104"),
};

function oid(hex: string): { length: number; elements: Buffer } {
  return { length: hex.length / 2, elements: Buffer.from(hex, "hex") };
}

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- Library is inferred from it.
function bind(koffi: Koffi) {
  const library = koffi.load(LIBRARY_FILE);
  const buffer = koffi.pointer(koffi.struct({ length: "size_t", value: "void *" }));
  const id = koffi.pointer(koffi.struct({ length: "uint32_t", elements: "void *" }));
  const [handle, number] = ["void *", "uint32_t"];
  const [newHandle, newNumber, newBuffer] = ["void **", "uint32_t *", buffer].map((type) => koffi.out(type));
  const [ownHandle, newText] = [koffi.inout("void **"), koffi.out("void **")];
  // Every call's first parameter receives the minor status, and its result is the major one.
  const gss = (
    name: string,
    ...parameters: Parameters<typeof koffi.out>[0][]
  ): ReturnType<typeof library.func> =>
    library.func(`gss_${name}`, number, [koffi.out("int32_t *"), ...parameters]);
  return {
    koffi,
    importName: gss("import_name", buffer, id, newHandle),
    displayName: gss("display_name", handle, newBuffer, handle),
    releaseName: gss("release_name", ownHandle),
    releaseBuffer: gss("release_buffer", buffer),
    displayStatus: gss("display_status", "int32_t", "int", id, koffi.inout("uint32_t *"), newBuffer),
    acquireCredential: gss("acquire_cred", handle, number, handle, "int", newHandle, handle, handle),
    inquireCredential: gss("inquire_cred", handle, newHandle, handle, handle, handle),
    releaseCredential: gss("release_cred", ownHandle),
    initContext: gss(
      "init_sec_context",
      ...[
        handle,
        ownHandle,
        handle,
        id,
        number,
        number,
        handle,
        buffer,
        handle,
        newBuffer,
        newNumber,
        handle,
      ],
    ),
    deleteContext: gss("delete_sec_context", ownHandle, handle),
    wrap: gss("wrap", handle, "int", number, buffer, newNumber, newBuffer),
    unwrap: gss("unwrap", handle, buffer, newBuffer, newNumber, handle),
    wrapSizeLimit: gss("wrap_size_limit", handle, "int", number, number, newNumber),
    // GSSAPI has no notion of a realm. These come from the Kerberos library that it is linked with.
    openKerberos: library.func("krb5_init_context", "int32_t", [newHandle]),
    closeKerberos: library.func("krb5_free_context", "void", [handle]),
    defaultRealm: library.func("krb5_get_default_realm", "int32_t", [handle, newText]),
    freeRealm: library.func("krb5_free_default_realm", "void", [handle, handle]),
    hostRealms: library.func("krb5_get_host_realm", "int32_t", [handle, "const char *", newHandle]),
    freeRealms: library.func("krb5_free_host_realm", "int32_t", [handle, handle]),
  };
}

let loaded: Library | SplitwrightError | undefined;

function load(): Library | SplitwrightError {
  const missing = (what: string, error: unknown, cure: string): SplitwrightError =>
    new SplitwrightError(
      "KERBEROS_UNAVAILABLE",
      `Kerberos needs ${what}, which cannot be loaded (${messageOf(error).split("\n")[0]}).`,
      { cure: `${cure} A delegation token in HADOOP_TOKEN_FILE_LOCATION works without it.` },
    );
  let koffi: Koffi;
  try {
    koffi = createRequire(import.meta.url)("koffi");
  } catch (error) {
    return missing("the package koffi", error, "Install splitwright again, without --omit=optional.");
  }
  try {
    return bind(koffi);
  } catch (error) {
    const cure = "Install libgssapi-krb5-2 (Debian, Ubuntu) or krb5-libs (Red Hat, Alpine).";
    return missing(`MIT's library ${LIBRARY_FILE}`, error, cure);
  }
}

function libraryIfAny(): Library | undefined {
  loaded ??= load();
  return loaded instanceof SplitwrightError ? undefined : loaded;
}

function requireLibrary(): Library {
  const gss = libraryIfAny();
  if (gss === undefined) throw loaded;
  return gss;
}

function inputOf(bytes: Uint8Array): object {
  return { length: bytes.length, value: bytes };
}

/** Copies what the library allocated, and frees it. */
function take(gss: Library, output: OutputBuffer): Buffer {
  const bytes = Buffer.allocUnsafe(Number(output.length ?? 0));
  if (bytes.length > 0) bytes.set(new Uint8Array(gss.koffi.view(output.value, bytes.length)));
  if (output.value) gss.releaseBuffer([0], output);
  return bytes;
}

function statusOf(gss: Library, major: number, minor: number): GssStatus {
  const text: OutputBuffer = {};
  if (minor !== 0) gss.displayStatus([0], minor, MECHANISM_STATUS, null, [0], text);
  else gss.displayStatus([0], major | 0, 1, null, [0], text);
  return { major, minor, text: take(gss, text).toString() };
}

/** With a keytab, the question goes to the KDC. One that is slow or silent is not asked again at once. */
let slowAnswer: { readonly principal: string | undefined; readonly until: number } | undefined;

/** Whom the ticket cache or the keytab speaks for; undefined if neither does, or if Kerberos is not installed. */
export function ticketPrincipal(): string | undefined {
  const start = performance.now();
  if (slowAnswer !== undefined && start < slowAnswer.until) return slowAnswer.principal;
  const principal = askForPrincipal();
  const end = performance.now();
  if (end - start > SLOW_MS) slowAnswer = { principal, until: end + REMEMBER_MS };
  return principal;
}

function askForPrincipal(): string | undefined {
  const gss = libraryIfAny();
  const [credential, name]: Slot<Handle>[] = [[null], [null]];
  if (gss?.acquireCredential([0], null, 0, null, FOR_INITIATING, credential, null, null) !== 0)
    return undefined;
  const text: OutputBuffer = {};
  if (gss.inquireCredential([0], credential[0], name, null, null, null) === 0) {
    gss.displayName([0], name[0], text, null);
    gss.releaseName([0], name);
  }
  gss.releaseCredential([0], credential);
  return take(gss, text).toString() || undefined;
}

/** The `default_realm` of krb5.conf. */
export function defaultRealm(): string | undefined {
  return withKerberos((gss, context) => {
    const text: Slot<Handle> = [null];
    if (gss.defaultRealm(context, text) !== 0) return undefined;
    const realm = gss.koffi.decode(text[0], "char", -1) as string;
    gss.freeRealm(context, text[0]);
    return realm;
  });
}

/** A host's realm by the `domain_realm` section of krb5.conf, or else the default realm. */
export function realmOfHost(host: string): string {
  requireLibrary();
  const mapped = withKerberos((gss, context) => {
    const list: Slot<Handle> = [null];
    if (gss.hostRealms(context, host, list) !== 0) return undefined;
    const first = gss.koffi.decode(list[0], "const char *") as string | null;
    gss.freeRealms(context, list[0]);
    return first;
  });
  return mapped || defaultRealm() || "";
}

function withKerberos<T>(use: (gss: Library, context: Handle) => T): T | undefined {
  const gss = libraryIfAny();
  const context: Slot<Handle> = [null];
  if (gss?.openKerberos(context) !== 0) return undefined;
  try {
    return use(gss, context[0]);
  } finally {
    gss.closeKerberos(context[0]);
  }
}

/** Our side of one authenticated conversation with a server. It must be disposed of. */
export class GssContext {
  /** Whether the server has proved who it is. */
  isEstablished = false;
  private readonly gss = requireLibrary();
  private readonly context: Slot<Handle> = [null];
  private readonly name: Slot<Handle> = [null];
  private stepping?: Promise<unknown>;

  /** With Kerberos, `target` is a whole principal. With SPNEGO it is `service@host`. */
  constructor(
    private readonly target: string,
    private readonly mechanism: "kerberos" | "spnego",
  ) {
    const type = mechanism === "kerberos" ? Oid.principalName : Oid.serviceAtHost;
    this.call(this.gss.importName, inputOf(Buffer.from(target)), type, this.name);
  }

  /** Takes the server's last token, if there is one yet, and gives our next. The first step may ask the KDC. */
  async step(input?: Uint8Array): Promise<Buffer> {
    const { gss } = this;
    const flags = Flag.mutual | Flag.sequence | Flag.confidentiality | Flag.integrity;
    const [minor, granted]: Slot<number>[] = [[0], [0]];
    const output: OutputBuffer = {};
    const parameters = [minor, null, this.context, this.name[0], Oid[this.mechanism], flags, 0, null];
    const stepping = promisify(gss.initContext.async)(
      ...[...parameters, inputOf(input ?? Buffer.alloc(0)), null, output, granted, null],
    );
    const major = (await (this.stepping = stepping)) as number;
    this.stepping = undefined;
    const token = take(gss, output);
    if (major > CONTINUE_NEEDED) throw this.failure(major, minor[0]);
    this.isEstablished = major === 0 && (granted[0] & Flag.mutual) !== 0;
    return token;
  }

  /** Signs, and encrypts too if `sealed`. */
  wrap(bytes: Uint8Array, sealed: boolean): Buffer {
    const output: OutputBuffer = {};
    this.call(this.gss.wrap, this.context[0], Number(sealed), 0, inputOf(bytes), [0], output);
    return take(this.gss, output);
  }

  /** Undefined for a message that is changed, repeated, out of order, or not encrypted although it must be. */
  unwrap(bytes: Uint8Array, mustBeSealed: boolean): Buffer | undefined {
    const output: OutputBuffer = {};
    const sealed: Slot<number> = [0];
    const major = this.gss.unwrap([0], this.context[0], inputOf(bytes), output, sealed, null);
    const plain = take(this.gss, output);
    return major === 0 && (sealed[0] !== 0 || !mustBeSealed) ? plain : undefined;
  }

  /** The most bytes that wrap to no more than `wrappedBytes`. */
  wrapLimit(wrappedBytes: number, sealed: boolean): number {
    const limit: Slot<number> = [0];
    this.call(this.gss.wrapSizeLimit, this.context[0], Number(sealed), 0, wrappedBytes, limit);
    return limit[0];
  }

  dispose(): void {
    // A step on another thread still uses both handles.
    if (this.stepping !== undefined)
      return void this.stepping.finally(() => setImmediate(() => this.dispose()));
    if (this.context[0]) this.gss.deleteContext([0], this.context, null);
    if (this.name[0]) this.gss.releaseName([0], this.name);
  }

  private call(procedure: Library["wrap"], ...parameters: unknown[]): void {
    const minor: Slot<number> = [0];
    const major = procedure(minor, ...parameters);
    if (major !== 0) throw this.failure(major, minor[0]);
  }

  private failure(major: number, minor: number): SplitwrightError {
    const principal = this.mechanism === "kerberos" ? this.target : this.target.replace("@", "/");
    return kerberosFailure(statusOf(this.gss, major, minor), principal);
  }
}
