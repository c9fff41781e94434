import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";

export interface Fault {
  /**
   * `drop` resets the connection, `cut` closes it cleanly, `stall` leaves it open and silent.
   * `pause` holds the rest of the reply back until `during` is done.
   */
  readonly kind: "drop" | "cut" | "stall" | "pause";
  readonly during?: () => Promise<unknown>;
  /** How many reply bytes pass first, counted over all connections since the last strike. */
  readonly afterBytes?: number;
  /** How often it strikes; once by default. `Infinity` never heals. */
  readonly times?: number;
}

export type FaultProxy = Awaited<ReturnType<typeof startFaultProxy>>;

/** A TCP proxy from a free loopback port to another loopback port, which damages replies on request. */
export async function startFaultProxy(targetPort: number) {
  const sockets = new Set<Socket>();
  let fault: Fault | undefined;
  let passed = 0;
  const requests: Buffer[] = [];
  const counts = { strikes: 0, connections: 0, replyBytes: 0 };

  const server = createServer((client) => {
    counts.connections++;
    const upstream = connect(targetPort, "127.0.0.1");
    let struck = false;
    for (const socket of [client, upstream]) {
      sockets.add(socket.setNoDelay());
      socket.on("error", () => {}).on("close", () => sockets.delete(socket));
    }
    client.on("data", (data) => struck || upstream.write(data)).on("close", () => upstream.destroy());
    client.on("data", (data) => requests.push(data));
    upstream.on("close", () => struck || client.end());
    upstream.on("data", (data) => {
      if (struck) return;
      const armed = fault !== undefined && counts.strikes < (fault.times ?? 1) ? fault : undefined;
      const allowed = armed ? Math.min(data.length, (armed.afterBytes ?? 0) - passed) : data.length;
      client.write(data.subarray(0, allowed));
      counts.replyBytes += allowed;
      passed += allowed;
      if (allowed === data.length) return;
      struck = true;
      passed = 0;
      counts.strikes++;
      if (armed?.kind === "drop") client.resetAndDestroy();
      if (armed?.kind === "cut") client.end();
      if (armed?.kind !== "pause") return;
      struck = false;
      client.pause();
      upstream.pause().unshift(data.subarray(allowed));
      void armed.during?.().finally(() => [client, upstream].forEach((socket) => socket.resume()));
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    port: (server.address() as AddressInfo).port,
    /** Since the last `inject`. Assert on `strikes`, so that a fault that never struck fails the test. */
    counts,
    /** All that clients have sent. */
    requests,
    /** Replaces the fault; without one, heals the proxy. */
    inject(next?: Fault) {
      fault = next;
      passed = counts.strikes = counts.connections = counts.replyBytes = 0;
    },
    async close() {
      for (const socket of sockets) socket.destroy();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}

/** A loopback port that nothing listens on. */
export async function closedPort(): Promise<number> {
  const proxy = await startFaultProxy(0);
  await proxy.close();
  return proxy.port;
}
