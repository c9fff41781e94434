import type { Inventory } from "../../inventory/inventory.js";
import { DEFAULT_RACK } from "../../inventory/nodes.js";
import { decodeListing, type DecodedPage, type KnownNodes } from "../../kernel/hdfs-listing.js";
import { Interner } from "../../kernel/interner.js";
import type { EngineName } from "../../kernel/wasm.js";
import { DELIMITED, MalformedProto, ProtoMessage, ProtoReader } from "../../support/protobuf.js";
import { decodeListingPlainly } from "./plain-page.js";

const NODE_ID_TAG = (1 << 3) | DELIMITED;

/** Decodes getListing replies into one inventory, and remembers its DataNodes from page to page. */
export class PageDecoder implements KnownNodes {
  readonly interner: Interner;
  private readonly nodes = new Map<string, number>();

  constructor(private readonly inventory: Inventory) {
    this.interner = new Interner(inventory.columns.arena);
  }

  /** `listing` is a DirectoryListing, and `directory` the path that was listed. */
  decode(listing: Buffer, directory: Buffer, engine: EngineName = "wasm"): DecodedPage {
    return engine === "wasm"
      ? decodeListing(this.inventory.columns, listing, directory, this)
      : decodeListingPlainly(this.inventory, listing, directory, this);
  }

  nodeOf(info: Buffer): number {
    const reader = new ProtoReader(info);
    for (let tag = reader.tag(); tag !== NODE_ID_TAG; tag = reader.tag()) reader.skip(tag);
    const idEnd = reader.span();
    const key = info.toString("latin1", reader.position, idEnd);
    if (key === "") throw new MalformedProto();
    let node = this.nodes.get(key);
    if (node === undefined) {
      const idBytes = info.subarray(reader.position, idEnd);
      const id = new ProtoMessage(idBytes);
      const rack = new ProtoMessage(info).text(8) || DEFAULT_RACK;
      node = this.inventory.nodes.intern(id.text(2), rack, `${id.text(1)}:${id.number(4)}`);
      this.nodes.set(key, node);
      this.interner.add(idBytes, node);
    }
    return node;
  }
}
