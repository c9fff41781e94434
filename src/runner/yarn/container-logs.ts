import type { Configuration } from "../../config/configuration.js";
import { maskText } from "../../core/config/secrets.js";
import { historyServerUrl, nodeUrl } from "./yarn-addresses.js";
import type { Container } from "./application.js";
import { ifAvailable, listOf, member, type Reply, type WebServices } from "./web-services.js";

/** A container's logs are on its node until they are aggregated, and behind the history server afterwards. */
export class ContainerLogs {
  constructor(
    private readonly conf: Configuration,
    private readonly web: WebServices,
  ) {}

  /** The last `bytes` of a log, with secrets masked. Undefined if neither server has it. */
  tail(container: Container, file: string, bytes: number): Promise<string | undefined> {
    return this.part(container, file, -bytes);
  }

  /** Likewise its first `bytes`. */
  head(container: Container, file: string, bytes: number): Promise<string | undefined> {
    return this.part(container, file, bytes);
  }

  private async part(
    { containerId, nodeHttpAddress }: Container,
    file: string,
    size: number,
  ): Promise<string | undefined> {
    const container = encodeURIComponent(containerId);
    const places = [
      [nodeUrl(this.conf, nodeHttpAddress), `/ws/v1/node/containers/${container}/logs`],
      [historyServerUrl(this.conf), `/ws/v1/history/containerlogs/${container}`],
    ] as const;
    for (const [origin, path] of places) {
      if (origin === undefined) continue;
      const ask = async (): Promise<Reply> => {
        this.web.requireProtection(origin, "logs");
        return this.web.send(origin, `${path}/${file}?size=${size}`, { accept: "text/plain" });
      };
      const reply = await ifAvailable(ask());
      const text = reply?.status === 200 ? logContents(reply.text) : undefined;
      if (text !== undefined) return maskText(text);
    }
    return undefined;
  }

  /** The containers whose logs were aggregated. A killed job leaves no other record of its tasks. */
  async aggregated(applicationId: string): Promise<Container[]> {
    const path = `/ws/v1/history/aggregatedlogs?appid=${applicationId}`;
    const reply = await ifAvailable(this.web.send(historyServerUrl(this.conf), path));
    const found = listOf(member<{ containerId: string }>(reply?.text ?? "", "containerLogsInfo"));
    return found.map(({ containerId }) => ({ containerId, nodeHttpAddress: "" }));
  }
}

/** Takes off the banner that YARN puts around a log. */
function logContents(reply: string): string | undefined {
  const header = "\nLogContents:\n";
  const start = reply.indexOf(header);
  const end = reply.lastIndexOf("End of LogType:");
  if (start < 0 || end < start) return undefined;
  const text = reply.slice(start + header.length, end);
  return reply.slice(0, start).includes("LogAggregationType: AGGREGATED") ? text.replace(/\n$/, "") : text;
}
