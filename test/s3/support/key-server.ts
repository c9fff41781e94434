import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

/**
 * Answers HEAD, PUT, DELETE and listings of one page for plain ASCII keys, each an object of one byte. It is for what
 * AWS stores and MinIO does not show: an object that has a directory's name.
 */
export async function startKeyServer(firstKeys: string[]) {
  const keys = new Set(firstKeys);
  const modified = new Date(1e12);
  const server = createServer((request, reply) => {
    const { method, url } = request.resume();
    const { pathname, searchParams: query } = new URL(url!, "http://127.0.0.1");
    const named = pathname.split("/").slice(2).join("/");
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
      const headers = { "content-length": 1, "last-modified": modified.toUTCString(), etag: '"e"' };
      return void reply.writeHead(status, headers).end();
    }
    const prefix = query.get("prefix") ?? "";
    const entries = [...keys]
      .filter((key) => key.startsWith(prefix) && key > (query.get("start-after") ?? ""))
      .sort()
      .map((key) => {
        const inner = query.has("delimiter") && key.slice(0, key.indexOf("/", prefix.length) + 1);
        return inner
          ? `<CommonPrefixes><Prefix>${inner}</Prefix></CommonPrefixes>`
          : `<Contents><Key>${key}</Key><ETag>"e"</ETag><Size>1</Size><LastModified>${modified.toISOString()}</LastModified></Contents>`;
      });
    const page = [...new Set(entries)].join("");
    reply.end(`<ListBucketResult><IsTruncated>false</IsTruncated>${page}</ListBucketResult>`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { keys, port: (server.address() as AddressInfo).port, close: () => void server.close() };
}
