import type { InventoryBuilder } from "../../inventory/builder.js";
import { DEFAULT_RACK } from "../../inventory/nodes.js";
import { ListingDecoder, type DecodedPage, type PageNames } from "../../kernel/hdfs-listing.js";
import { DELIMITED, MalformedProto, ProtoMessage, ProtoReader } from "../../support/protobuf.js";

export const FileType = { directory: 1, file: 2, link: 3 } as const;

const NODE_ID_TAG = (1 << 3) | DELIMITED;

/** Decodes getListing replies into one inventory. */
export class PageDecoder implements PageNames {
  private readonly nodes = new Map<string, number>();
  private decoder?: ListingDecoder;

  constructor(private readonly inventory: InventoryBuilder) {}

  /** `listing` is a DirectoryListing, and `directory` the path that was listed. A link is given by its row. */
  decode(listing: Buffer, directory: Buffer): DecodedPage {
    const first = this.inventory.fileCount;
    const writer = this.inventory.makeRoom();
    if (this.decoder?.writer !== writer) {
      this.decoder?.release();
      this.decoder = new ListingDecoder(writer, this);
    }
    const page = this.decoder.decode(listing, directory);
    return page.link < 0 ? page : { ...page, link: first + page.link };
  }

  nodeOf(info: Buffer): { node: number; id: Uint8Array } {
    const reader = new ProtoReader(info);
    for (let tag = reader.tag(); tag !== NODE_ID_TAG; tag = reader.tag()) reader.skip(tag);
    const idEnd = reader.span();
    const id = info.subarray(reader.position, idEnd);
    if (id.length === 0) throw new MalformedProto();
    const key = id.toString("latin1");
    let node = this.nodes.get(key);
    if (node === undefined) {
      const fields = new ProtoMessage(id);
      const rack = new ProtoMessage(info).text(8) || DEFAULT_RACK;
      node = this.inventory.nodes.intern(fields.text(2), rack, `${fields.text(1)}:${fields.number(4)}`);
      this.nodes.set(key, node);
    }
    return { node, id };
  }

  ownerId(name: string): number {
    return this.inventory.ownerId(name);
  }
}
