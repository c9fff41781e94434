// The ResourceManager's RPC, which Hadoop's client speaks. Its enumerations count from 1, but for the final status.
import type { Configuration } from "../../config/configuration.js";
import { Key } from "../../core/config/keys.js";
import type { Path } from "../../core/fs/path.js";
import type { Address } from "../../remote/address.js";
import type { DecodedOf } from "../../remote/proto-schema.js";
import { badReply } from "../../remote/remote-errors.js";
import { RpcClient, type RpcProtocol } from "../../remote/rpc-client.js";
import { writeCredentials } from "../../security/tokens.js";
import { codeOf, SplitwrightError } from "../../core/support/errors.js";
import {
  APPLICATION_STATES,
  MAPREDUCE,
  PROTOCOL_KEY,
  type Application,
  type ApplicationFilter,
  type Route,
  type Submission,
} from "./application.js";
import { resourceManagerAddresses } from "./yarn-addresses.js";
import {
  GET_NEW,
  GET_REPORT,
  KILL,
  LIST,
  SUBMIT,
  type Id,
  type Report,
  type SubmissionContext,
  type Url,
} from "./yarn-protocol.js";

const FINAL_STATUSES = ["UNDEFINED", "SUCCEEDED", "FAILED", "KILLED", "ENDED"];
const FILE_TYPES = { ARCHIVE: 1, FILE: 2, PATTERN: 3 };
const VISIBILITIES = { PUBLIC: 1, PRIVATE: 2, APPLICATION: 3 };
const ACCESS_TYPES = { VIEW_APP: 1, MODIFY_APP: 2 };

/** One for each ResourceManager. */
export function rpcRoutes(conf: Configuration): Route[] {
  const protocol: RpcProtocol = {
    name: "org.apache.hadoop.yarn.api.ApplicationClientProtocolPB",
    server: "ResourceManager",
    principalKeys: [Key.resourceManagerPrincipal],
    addressCure: `Check yarn.resourcemanager.address, and that this machine may reach it. If it can reach only the web address, set ${PROTOCOL_KEY}=rest.`,
    translate: (server, exception) =>
      exception === "ApplicationNotFoundException"
        ? new SplitwrightError("JOB_NOT_FOUND", `${server} does not know the job.`)
        : undefined,
  };
  const client = new RpcClient(protocol, conf);
  return resourceManagerAddresses(conf).map((address) => new RpcRoute(client, address));
}

class RpcRoute implements Route {
  constructor(
    private readonly client: RpcClient,
    private readonly server: Address,
  ) {}

  async newApplicationId(signal?: AbortSignal): Promise<string> {
    return textOf((await this.client.call(this.server, GET_NEW, {}, signal)).applicationId);
  }

  async submit(submission: Submission, signal?: AbortSignal): Promise<void> {
    await this.client.call(this.server, SUBMIT, { context: contextOf(submission) }, signal);
  }

  async application(id: string, signal?: AbortSignal): Promise<Application | null> {
    const argument = { applicationId: idOf(id) };
    const reply = await unlessUnknown(this.client.call(this.server, GET_REPORT, argument, signal));
    return reply && this.applicationOf(reply.report);
  }

  async applications({ states, user }: ApplicationFilter, signal?: AbortSignal): Promise<Application[]> {
    const argument = {
      types: [MAPREDUCE],
      states: states.map((state) => APPLICATION_STATES.indexOf(state) + 1),
      users: user ? [user] : [],
    };
    const { reports } = await this.client.call(this.server, LIST, argument, signal);
    return reports.map((report) => this.applicationOf(report));
  }

  async kill(id: string, signal?: AbortSignal): Promise<void> {
    await unlessUnknown(this.client.call(this.server, KILL, { applicationId: idOf(id) }, signal));
  }

  private applicationOf(report: DecodedOf<typeof Report>): Application {
    const { user, name, queue, applicationType, progress, startTime, finishTime, launchTime, usage } = report;
    const state = APPLICATION_STATES[report.state - 1];
    if (state === undefined) throw badReply(this.server.name, "a job in no known state", "ResourceManager");
    const stated = (text: string): string | undefined => (text === "" || text === "N/A" ? undefined : text);
    return {
      id: textOf(report.applicationId),
      ...{ user, name, queue, applicationType, state, progress },
      finalStatus: FINAL_STATUSES[report.finalStatus],
      diagnostics: stated(report.diagnostics),
      trackingUrl: stated(report.trackingUrl),
      startedTime: startTime,
      elapsedTime: Math.max(0, (finishTime || Date.now()) - startTime),
      // Releases before 3.1 have no launch time.
      hadContainer: Math.max(launchTime, usage?.containers ?? 0, usage?.memorySeconds ?? 0) > 0,
    };
  }
}

function contextOf({
  master,
  ...submission
}: Submission): Parameters<typeof SubmissionContext.encodeDelimited>[0] {
  const localResources = Array.from(master.files, ([key, { path, type, visibility, ...rest }]) => {
    const value = {
      ...rest,
      resource: urlOf(path),
      type: FILE_TYPES[type],
      visibility: VISIBILITIES[visibility],
    };
    return { key, value };
  });
  return {
    applicationId: idOf(submission.id),
    name: submission.name,
    queue: submission.queue,
    priority: { priority: submission.priority },
    launch: {
      localResources,
      credentials: writeCredentials(submission.tokens, submission.secrets),
      environment: Array.from(master.environment, ([key, value]) => ({ key, value })),
      command: [master.command],
      acls: (["VIEW_APP", "MODIFY_APP"] as const).map((access) => ({
        accessType: ACCESS_TYPES[access],
        acl: submission.acls[access],
      })),
      renewalSettings: submission.renewalSettings,
    },
    cancelTokensWhenComplete: submission.cancelTokensWhenComplete,
    maxAttempts: submission.maxAttempts,
    applicationType: MAPREDUCE,
    tags: submission.tags,
    reservation: submission.reservation === undefined ? undefined : idOf(submission.reservation),
    nodeLabel: submission.nodeLabel,
    masterRequests: master.places.map((place) => ({
      ...place,
      priority: { priority: 0 },
      capability: { ...master.resources, others: master.customResources },
      containers: 1,
      nodeLabel: master.nodeLabel,
    })),
  };
}

function urlOf({ scheme, authority, pathname }: Path): Parameters<typeof Url.encodeDelimited>[0] {
  const [, host, port = -1] = /^(.*?)(?::(\d+))?$/s.exec(authority) as RegExpExecArray;
  return { scheme, host: host || undefined, port: Number(port), file: pathname };
}

/** Of an application or a reservation. */
function idOf(text: string): DecodedOf<typeof Id> {
  const [, clusterTimestamp, id] = text.split("_").map(Number);
  return { id, clusterTimestamp };
}

function textOf({ id, clusterTimestamp }: DecodedOf<typeof Id>): string {
  return `application_${clusterTimestamp}_${String(id).padStart(4, "0")}`;
}

function unlessUnknown<T>(reply: Promise<T>): Promise<T | null> {
  return reply.catch((error: unknown) => {
    if (codeOf(error) === "JOB_NOT_FOUND") return null;
    throw error;
  });
}
