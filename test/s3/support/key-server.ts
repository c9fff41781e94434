import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

/**
 * Answers HEAD, PUT, DELETE, listings of one page, and ranges of made-up text. It is for what AWS stores and MinIO does not
 * show, an object that has a directory's name, and for objects too large to make.
 */
export async function startKeyServer(firstKeys: string[], sizeOf = (_key: string): number | undefined => 1) {
  const keys = new Set(firstKeys);
  const modified = new Date(1e12);
  const server = createServer((request, reply) => {
    const { method, url } = request.resume();
    const { pathname, searchParams: query } = new URL(url!, "http://127.0.0.1");
    const named = decodeURIComponent(pathname).split("/").slice(2).join("/");
    if (method === "DELETE") {
      keys.delete(named);
      return void reply.writeHead(204).end();
    }
    if (method === "PUT") {
      keys.add(named);
      const isCopy = "x-amz-copy-source" in request.headers;
      return void reply.end(isCopy ? "<CopyObjectResult><ETag>e</ETag></CopyObjectResult>" : "");
    }
    if (method === "HEAD") {
      const status = keys.has(named) ? 200 : 404;
      const headers = {
        "content-length": sizeOf(named) ?? 0,
        "last-modified": modified.toUTCString(),
        etag: '"e"',
      };
      return void reply.writeHead(status, headers).end();
    }
    if (named !== "") {
      const [first, last] = request.headers.range!.match(/\d+/g)!.map(Number);
      reply.writeHead(206, { "content-range": `bytes ${first}-${last}/${sizeOf(named)}` });
      return void reply.end(Buffer.alloc(last + 1 - first, "text\n"));
    }
    const prefix = query.get("prefix") ?? "";
    const entries = [...keys]
      .filter((key) => key.startsWith(prefix) && key > (query.get("start-after") ?? ""))
      .sort()
      .map((key) => {
        const inner = query.has("delimiter") && key.slice(0, key.indexOf("/", prefix.length) + 1);
        return inner
          ? `<CommonPrefixes><Prefix>${inner}</Prefix></CommonPrefixes>`
          : `<Contents><Key>${key}</Key><ETag>"e"</ETag><Size>${sizeOf(key)}</Size><LastModified>${modified.toISOString()}</LastModified></Contents>`;
      });
    const page = [...new Set(entries)].join("");
    reply.end(`<ListBucketResult><IsTruncated>false</IsTruncated>${page}</ListBucketResult>`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { keys, port: (server.address() as AddressInfo).port, close: () => void server.close() };
}
