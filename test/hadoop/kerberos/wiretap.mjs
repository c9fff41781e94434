// Preloaded into a command. Each TCP connection that it opens passes through a relay, which appends the bytes of each
// direction, as they are on the wire, to a file in the directory WIRETAP.
import { appendFileSync } from "node:fs";
import net from "node:net";

const { connect } = net.Socket.prototype;
let connections = 0;

net.Socket.prototype.connect = function (...given) {
  const [target, listener] = given.flat();
  const name = `${process.env.WIRETAP}/${process.pid}-${connections++}-${target.port}`;
  const relay = net.createServer((client) => {
    const server = connect.call(new net.Socket(), { host: target.host, port: target.port });
    for (const [from, to, direction] of [
      [client, server, "sent"],
      [server, client, "received"],
    ]) {
      from.on("data", (bytes) => appendFileSync(`${name}-${direction}`, bytes)).pipe(to);
      from.on("error", () => to.destroy()).unref();
    }
    relay.close();
  });
  this.connecting = true;
  relay.listen(0, "127.0.0.1", () =>
    connect.call(this, { ...target, host: "127.0.0.1", port: relay.address().port }, listener),
  );
  return this;
};
