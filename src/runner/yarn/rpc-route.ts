// The ResourceManager's own protocol, which Hadoop's client speaks. Field numbers are those of Hadoop's
// yarn_protos.proto and yarn_service_protos.proto; its enumerations count from 1, but for the final status.
import type { Configuration } from "../../config/configuration.js";
import { Key } from "../../config/keys.js";
import type { Path } from "../../fs/path.js";
import type { Address } from "../../remote/address.js";
import { message, type DecodedOf } from "../../remote/proto-schema.js";
import { badReply } from "../../remote/remote-errors.js";
import { RpcClient, rpcMethod, type RpcProtocol } from "../../remote/rpc-client.js";
import { writeCredentials } from "../../security/tokens.js";
import { codeOf, SplitwrightError } from "../../support/errors.js";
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

const FINAL_STATUSES = ["UNDEFINED", "SUCCEEDED", "FAILED", "KILLED", "ENDED"];
const FILE_TYPES = { ARCHIVE: 1, FILE: 2, PATTERN: 3 };
const VISIBILITIES = { PUBLIC: 1, PRIVATE: 2, APPLICATION: 3 };
const ACCESS_TYPES = { VIEW_APP: 1, MODIFY_APP: 2 };

const Empty = message({});
const Id = message({ id: [1, "int32"], clusterTimestamp: [2, "int64"] });
const ReservationId = message({ id: [1, "int64"], clusterTimestamp: [2, "int64"] });
const HoldsId = message({ applicationId: [1, Id, "required"] });
const Priority = message({ priority: [1, "int32"] });
const Resource = message({
  memory: [1, "int64"],
  vCores: [2, "int32"],
  others: [3, message({ name: [1, "string"], value: [2, "int64"], units: [3, "string"] }), "repeated"],
});
const Url = message({ scheme: [1, "string"], host: [2, "string"], port: [3, "int32"], file: [4, "string"] });
const LocalResource = message({
  resource: [1, Url],
  size: [2, "int64"],
  timestamp: [3, "int64"],
  type: [4, "int32"],
  visibility: [5, "int32"],
  pattern: [6, "string"],
});
const LaunchContext = message({
  localResources: [1, message({ key: [1, "string"], value: [2, LocalResource] }), "repeated"],
  credentials: [2, "bytes"],
  environment: [4, message({ key: [1, "string"], value: [2, "string"] }), "repeated"],
  command: [5, "string", "repeated"],
  acls: [6, message({ accessType: [1, "int32"], acl: [2, "string"] }), "repeated"],
  renewalSettings: [8, "bytes"],
});
const ResourceRequest = message({
  priority: [1, Priority],
  name: [2, "string"],
  capability: [3, Resource],
  containers: [4, "int32"],
  relaxLocality: [5, "bool"],
  nodeLabel: [6, "string"],
});
const SubmissionContext = message({
  applicationId: [1, Id],
  name: [2, "string"],
  queue: [3, "string"],
  priority: [4, Priority],
  launch: [5, LaunchContext],
  cancelTokensWhenComplete: [6, "bool"],
  maxAttempts: [8, "int32"],
  applicationType: [10, "string"],
  tags: [12, "string", "repeated"],
  reservation: [15, ReservationId],
  nodeLabel: [16, "string"],
  masterRequests: [17, ResourceRequest, "repeated"],
});
const Report = message({
  applicationId: [1, Id, "required"],
  user: [2, "string"],
  queue: [3, "string"],
  name: [4, "string"],
  state: [8, "int32", "required"],
  trackingUrl: [9, "string"],
  diagnostics: [10, "string"],
  startTime: [11, "int64"],
  finishTime: [12, "int64"],
  finalStatus: [13, "int32"],
  usage: [14, message({ containers: [1, "int32"], memorySeconds: [6, "int64"] })],
  progress: [17, "float"],
  applicationType: [18, "string"],
  launchTime: [27, "int64"],
});

const GET_NEW = rpcMethod("getNewApplication", Empty, HoldsId);
const SUBMIT = rpcMethod("submitApplication", message({ context: [1, SubmissionContext] }), Empty);
const GET_REPORT = rpcMethod("getApplicationReport", HoldsId, message({ report: [1, Report, "required"] }));
const KILL = rpcMethod("forceKillApplication", HoldsId, Empty);
const LIST = rpcMethod(
  "getApplications",
  message({
    types: [1, "string", "repeated"],
    states: [2, "int32", "repeated"],
    users: [3, "string", "repeated"],
  }),
  message({ reports: [1, Report, "repeated"] }),
);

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

function contextOf({ master, ...submission }: Submission): Parameters<typeof SubmissionContext.encode>[0] {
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

function urlOf({ scheme, authority, pathname }: Path): Parameters<typeof Url.encode>[0] {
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
