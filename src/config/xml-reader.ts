import { closeSync, existsSync, openSync, readSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { SaxesParser } from "saxes";
import { messageOf, SplitwrightError, systemCause } from "../core/support/errors.js";
import { formatBytes } from "../core/support/format.js";
import type { Property } from "./property.js";
import { maskText } from "../core/config/secrets.js";
import { isSparkProperties, readSparkProperties } from "./spark-properties.js";
import { javaTrim } from "../core/config/values.js";

/** For one resource with all that it includes and all that its entities expand to. */
const MAX_BYTES = 64 * 1024 * 1024;
const MAX_INCLUDES = 256;
const MAX_DEPTH = 64;
/** Hadoop's parser has the same limit. */
const MAX_EXPANSIONS = 100_000;
const ENTITY = /<!ENTITY\s+(%\s+)?([^\s%<]+)\s+(SYSTEM\s+|PUBLIC\s+(?:"[^"]*"|'[^']*')\s+)?(["'])(.*?)\4/gs;

/** A file, or XML that was fetched by other means and is known by `name`. */
export interface Resource {
  readonly name: string;
  readonly xml?: string | Uint8Array;
}

/** No-break spaces and their like come along from web pages, and Java takes them for part of a key. */
const UNSEEN_CHARACTER = /(?! )[\p{Zs}\p{Cf}]/u;

interface Loading {
  readonly resource: Resource;
  readonly properties: Property[];
  readonly warn: (message: string) => void;
  bytesLeft: number;
  includesLeft: number;
  expansionsLeft: number;
}

/** Gives the properties of a resource in document order, with includes spliced in. */
export function readResource(resource: Resource, warn: (message: string) => void): Property[] {
  const loading: Loading = {
    resource,
    properties: [],
    warn,
    bytesLeft: MAX_BYTES,
    includesLeft: MAX_INCLUDES,
    expansionsLeft: MAX_EXPANSIONS,
  };
  new Document(resource.name, [], loading).read(resource.xml);
  for (const { key } of loading.properties) {
    const unseen = UNSEEN_CHARACTER.exec(key)?.[0].codePointAt(0);
    if (unseen === undefined) continue;
    const character = `U+${unseen.toString(16).toUpperCase().padStart(4, "0")}`;
    // In a properties file such a key runs on into its value, which may be a secret.
    const [shown] = key.split(UNSEEN_CHARACTER).filter(Boolean);
    warn(
      `${resource.name}: the key ${shown ?? ""} holds the invisible ${character}, so nothing reads it. Type it again.`,
    );
  }
  return loading.properties;
}

class Document {
  private readonly parser: SaxesParser;
  private readonly open: string[] = [];
  /** The includes being read, innermost last, and whether each has been satisfied. */
  private readonly includes: { href: string; found: boolean; hasFallback: boolean }[] = [];
  private draft: { key?: string; value?: string; final: boolean; sources: string[] } | undefined;
  private text = "";
  private blankLines = 0;
  /** The entities being expanded, innermost last. */
  private readonly expanding: string[] = [];

  constructor(
    private readonly file: string,
    private readonly includedFrom: readonly string[],
    private readonly loading: Loading,
  ) {
    this.parser = this.newParser(false);
  }

  read(content: string | Uint8Array = this.readFile(this.file)): void {
    const whole = typeof content === "string" ? content : decode(content, this.file);
    const xml = whole.trimStart();
    this.blankLines = whole.slice(0, whole.length - xml.length).split("\n").length - 1;
    if (!xml.startsWith("<") && this.includedFrom.length === 0 && isSparkProperties(this.file, xml)) {
      const { properties, warn } = this.loading;
      for (const property of readSparkProperties(this.file, whole.replace(/^\ufeff/, ""), warn))
        properties.push(property);
      return;
    }
    if (!xml.startsWith("<")) {
      throw this.error(
        `${xml === "" ? "it is empty" : "it does not start as XML"}`,
        `Write <configuration><property><name>KEY</name><value>VALUE</value></property></configuration>`,
      );
    }
    this.parser.write(xml).close();
  }

  private newParser(fragment: boolean): SaxesParser {
    // Loaded here because most runs read no XML, and start-up time counts.
    const saxes = createRequire(import.meta.url)("saxes") as typeof import("saxes");
    const parser: SaxesParser = new saxes.SaxesParser({ fragment });
    parser.on("error", (error) => {
      const cause = error.message.replace(/^\d+:\d+: |\.$/g, "").slice(0, 200);
      throw this.error(`the XML is broken (${cause})`, `Close every tag, and write & as &amp; and < as &lt;`);
    });
    parser.on("doctype", (doctype) => this.declareEntities(doctype));
    parser.on("opentag", (tag) => this.start(tag.name, tag.attributes as Record<string, string>));
    parser.on("text", (text) => (this.text += text));
    parser.on("cdata", (text) => (this.text += text));
    parser.on("closetag", () => this.end());
    return parser;
  }

  /** Reads in pieces, since a pipe has no size to check beforehand. */
  private readFile(file: string): Buffer {
    const pieces: Buffer[] = [];
    let descriptor: number | undefined;
    try {
      descriptor = openSync(file, "r");
      const buffer = Buffer.allocUnsafe(65536);
      for (let length; (length = readSync(descriptor, buffer)) > 0;) {
        this.spend(length);
        pieces.push(Buffer.from(buffer.subarray(0, length)));
      }
      return Buffer.concat(pieces);
    } catch (error) {
      if (error instanceof SplitwrightError) throw error;
      throw new SplitwrightError(
        "CONF_UNREADABLE",
        `cannot read the configuration file ${file}: ${systemCause(error)}.`,
        { cure: "Name a readable XML file.", cause: error },
      );
    } finally {
      if (descriptor !== undefined) closeSync(descriptor);
    }
  }

  private spend(bytes: number): void {
    if ((this.loading.bytesLeft -= bytes) >= 0) return;
    throw new SplitwrightError(
      "CONF_TOO_LARGE",
      `${this.loading.resource.name} passes the limit of ${formatBytes(MAX_BYTES)}, counting includes and entities.`,
      { cure: "Check that it is a configuration file." },
    );
  }

  /** A file that an entity names is read only if the entity is used. */
  private declareEntities(doctype: string, depth: number = 0): void {
    const declarations = doctype.replace(/<!--.*?-->/gs, "");
    for (const [, isParameter, name, isFile, , text] of declarations.matchAll(ENTITY)) {
      const content = (): string => (isFile ? this.entityFile(text) : text);
      if (isParameter) {
        if (depth < 4 && declarations.includes(`%${name};`)) this.declareEntities(content(), depth + 1);
      } else if (!(name in this.parser.ENTITIES)) {
        Object.defineProperty(this.parser.ENTITIES, name, { get: () => this.expand(name, content()) });
      }
    }
  }

  private entityFile(href: string): string {
    const file = this.locate(href);
    return decode(this.readFile(file), file).replace(/^<\?xml\s.*?\?>/s, "");
  }

  /** Reads any elements in an entity where it stands, and gives its text. */
  private expand(name: string, content: string): string {
    this.spend(content.length);
    if (!/[<&]/.test(content)) return content;
    if (this.expanding.includes(name))
      throw this.error(`the entity &${name}; refers to itself`, `Break the loop`);
    if (--this.loading.expansionsLeft < 0 || this.expanding.length > MAX_DEPTH) {
      throw this.error(`entities within entities expand too far at &${name};`, `Use \${key} instead`);
    }
    const before = this.text;
    this.text = "";
    this.expanding.push(name);
    const parser = this.newParser(true);
    parser.ENTITIES = this.parser.ENTITIES;
    parser.write(content).close();
    this.expanding.pop();
    const { text } = this;
    this.text = before;
    return text;
  }

  private get inUnusedFallback(): boolean {
    return this.includes.some((include) => include.found);
  }

  private start(qualifiedName: string, attributes: Record<string, string>): void {
    const name = qualifiedName.slice(qualifiedName.indexOf(":") + 1);
    if (this.open.at(-1) === "value") {
      throw this.error(`<value> holds the element <${name}>`, `Write < as &lt; or use CDATA`);
    }
    if (this.open.push(name) > MAX_DEPTH)
      throw this.error(`elements nest over ${MAX_DEPTH} deep`, `Flatten them`);
    this.text = "";
    if (name === "property") {
      if (this.draft) throw this.error("a <property> starts inside another", "Close the first one");
      const { name: key, value, final, source } = attributes;
      this.draft = { key, value, final: final === "true", sources: source === undefined ? [] : [source] };
    } else if (name === "include") {
      const href = attributes.href ?? "";
      this.includes.push({ href, found: this.inUnusedFallback || this.include(href), hasFallback: false });
    } else if (name === "fallback" && this.includes.length > 0) {
      this.includes[this.includes.length - 1].hasFallback = true;
    } else if (!this.draft && /^(?:property|name|value)$/i.test(name)) {
      this.loading.warn(`${this.place}: <${name}> is ignored. Keys belong in <property>, in lower case.`);
    }
  }

  private end(): void {
    const name = this.open.pop();
    const { draft, text } = this;
    if (name === "include") {
      const { href, found, hasFallback } = this.includes.pop()!;
      if (!found && !hasFallback) {
        throw this.error(
          `the included file "${href}" does not exist`,
          `Correct href or add an <xi:fallback/>`,
        );
      }
    }
    if (!draft) return;
    if (name === "name" && text !== "") draft.key = javaTrim(text);
    else if (name === "value" && text !== "") draft.value = text;
    else if (name === "final") draft.final = text === "true";
    else if (name === "source") draft.sources.push(text);
    else if (name === "property") {
      this.draft = undefined;
      if (this.inUnusedFallback) return;
      const { key, value, final, sources } = draft;
      if (!key) return this.loading.warn(`${this.place}: a <property> is ignored. Give it a <name>.`);
      this.loading.properties.push({ key, value, final, sources: [...sources, this.loading.resource.name] });
    }
  }

  /** Gives false if there is no such file. */
  private include(href: string): boolean {
    const file = this.locate(href);
    if (!existsSync(file)) return false;
    const chain = [...this.includedFrom, this.file];
    if (chain.includes(file)) throw this.error(`including "${href}" makes a loop`, `Remove the include`);
    if (--this.loading.includesLeft < 0)
      throw this.error(`over ${MAX_INCLUDES} files are included`, `Merge some`);
    new Document(file, chain, this.loading).read();
    return true;
  }

  private locate(href: string): string {
    if (href === "") throw this.error("an include names no file", 'Add href="FILE"');
    if (this.loading.resource.xml !== undefined) {
      throw this.error(`only a local file can include "${href}"`, `Put the properties in its place`);
    }
    if (!/^[a-z][\w+.-]+:/i.test(href)) return resolve(dirname(this.file), href);
    try {
      return fileURLToPath(href);
    } catch (error) {
      throw this.error(`cannot include "${href}" (${messageOf(error)})`, `Copy it to a local file`);
    }
  }

  private get place(): string {
    return `${this.file}, line ${this.parser.line + this.blankLines}`;
  }

  private error(problem: string, cure: string): SplitwrightError {
    return new SplitwrightError("BAD_CONF_XML", `${this.place}: ${maskText(problem)}.`, { cure: `${cure}.` });
  }
}

/** XML says its own encoding, by a byte-order mark or in its declaration. */
function decode(bytes: Uint8Array, file: string): string {
  const start = Buffer.from(bytes.subarray(0, 200)).toString("latin1");
  const declared = /^\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w.-]+)/.exec(start)?.[1];
  const encoding = /^(\xff\xfe|<\0)/.test(start)
    ? "UTF-16LE"
    : /^(\xfe\xff|\0<)/.test(start)
      ? "UTF-16BE"
      : (declared ?? "UTF-8");
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new SplitwrightError("BAD_CONF_XML", `${file} cannot be read as ${encoding} text.`, {
      cure: 'Save it as UTF-8, or name its encoding in its first line, as in <?xml version="1.0" encoding="ISO-8859-1"?>.',
    });
  }
}
