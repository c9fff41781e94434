// The messages of the ResourceManager's own protocol, with the field numbers of Hadoop's yarn_protos.proto and
// yarn_service_protos.proto.
import { message, rpcMethod } from "../../remote/proto-schema.js";

const Empty = message({});
export const Id = message({ id: [1, "int32"], clusterTimestamp: [2, "int64"] });
const ReservationId = message({ id: [1, "int64"], clusterTimestamp: [2, "int64"] });
const HoldsId = message({ applicationId: [1, Id, "required"] });
const Priority = message({ priority: [1, "int32"] });
const Resource = message({
  memory: [1, "int64"],
  vCores: [2, "int32"],
  others: [3, message({ name: [1, "string"], value: [2, "int64"], units: [3, "string"] }), "repeated"],
});
export const Url = message({
  scheme: [1, "string"],
  host: [2, "string"],
  port: [3, "int32"],
  file: [4, "string"],
});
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
export const SubmissionContext = message({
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
export const Report = message({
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

export const GET_NEW = rpcMethod("getNewApplication", Empty, HoldsId);
export const SUBMIT = rpcMethod("submitApplication", message({ context: [1, SubmissionContext] }), Empty);
export const GET_REPORT = rpcMethod(
  "getApplicationReport",
  HoldsId,
  message({ report: [1, Report, "required"] }),
);
export const KILL = rpcMethod("forceKillApplication", HoldsId, Empty);
export const LIST = rpcMethod(
  "getApplications",
  message({
    types: [1, "string", "repeated"],
    states: [2, "int32", "repeated"],
    users: [3, "string", "repeated"],
  }),
  message({ reports: [1, Report, "repeated"] }),
);
