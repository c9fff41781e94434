import { once } from "node:events";
import { Agent, createServer, request, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";

/** Is awaited before a request goes on, and again before its reply does. True has the exchange cut off there. */
export type OnStep = (step: string, canBeCut: boolean) => Promise<boolean>;

/** Stands around the exchange with the server. Giving no reply fails the request's condition. */
type Around = (
  asked: IncomingMessage,
  send: () => Promise<IncomingMessage>,
) => Promise<IncomingMessage | undefined>;

export type Relay = Awaited<ReturnType<typeof startRelay>>;

/** Passes whole HTTP exchanges to the loopback server that `serverFor` names, and turns redirects back to itself. */
export async function startRelay(serverFor: (url: string) => string, around: Around = (_, send) => send()) {
  const agent = new Agent({ keepAlive: true });
  const exchanges = new Set<Promise<unknown>>();
  let cuts = 0;
  const server = createServer((asked, answer) => {
    const exchange = (async () => {
      const { method, headers, url = "" } = asked;
      const body = Buffer.concat(await asked.toArray());
      if (await relay.onStep(`${method} ${url}`, true)) throw new Error("cut");
      const [host, port] = serverFor(url).split(":");
      const send = async () =>
        (await once(request({ host, port, path: url, method, headers, agent }).end(body), "response"))[0];
      const reply = await around(asked, send);
      if (!reply) return answer.writeHead(412).end("<Error><Code>PreconditionFailed</Code></Error>");
      const data = Buffer.concat(await reply.toArray());
      reply.headers.location &&= reply.headers.location.replace(/\/\/[^/]+/, `//${relay.address}`);
      if (!(await relay.onStep(`reply to ${method} ${url}`, true)))
        return answer.writeHead(reply.statusCode!, reply.headers).end(data);
      if (data.length < 2 || ++cuts % 3 === 0) throw new Error("cut");
      // Half of the body, and then either a broken connection or an end that looks proper.
      const half = data.subarray(0, data.length >> 1);
      if (cuts % 3 === 1)
        return answer.writeHead(reply.statusCode!, reply.headers).write(half, () => answer.destroy());
      delete reply.headers["content-length"];
      answer.writeHead(reply.statusCode!, reply.headers).end(half);
    })().catch(() => answer.destroy());
    exchanges.add(exchange);
    void exchange.then(() => exchanges.delete(exchange));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const relay = {
    port,
    address: `127.0.0.1:${port}`,
    onStep: (async () => false) as OnStep,
    /** A request still has its effect after its client has gone. */
    settled: () => Promise.all(exchanges),
    close() {
      server.close().closeAllConnections();
      agent.destroy();
    },
  };
  return relay;
}
