import { message } from "./proto-schema.js";

// The envelope of Hadoop's RPC, with the names of RpcHeader.proto, IpcConnectionContext.proto and Security.proto.

export const RpcKind = { protocolBuffer: 2 } as const;
export const RpcOp = { finalPacket: 0 } as const;
export const ReplyStatus = { success: 0, error: 1, fatal: 2 } as const;
export const SaslState = {
  success: 0,
  negotiate: 1,
  initiate: 2,
  challenge: 3,
  response: 4,
  wrap: 5,
} as const;

export const RequestHeader = message({
  rpcKind: [1, "int32"],
  rpcOp: [2, "int32"],
  callId: [3, "sint32"],
  clientId: [4, "bytes"],
  stateId: [8, "int64"],
});

export const ResponseHeader = message({
  callId: [1, "uint32", "required"],
  status: [2, "uint32", "required"],
  exceptionClassName: [4, "string"],
  errorMsg: [5, "string"],
  stateId: [9, "int64"],
});

export const MethodHeader = message({
  methodName: [1, "string"],
  declaringClassProtocolName: [2, "string"],
  clientProtocolVersion: [3, "uint64"],
});

export const ConnectionContext = message({
  userInfo: [2, message({ effectiveUser: [1, "string"], realUser: [2, "string"] })],
  protocol: [3, "string"],
});

export const SaslAuth = message({
  method: [1, "string"],
  mechanism: [2, "string"],
  protocol: [3, "string"],
  serverId: [4, "string"],
  challenge: [5, "bytes"],
});

export const SaslMessage = message({
  state: [2, "int32", "required"],
  token: [3, "bytes"],
  auths: [4, SaslAuth, "repeated"],
});

export const TokenMessage = message({
  identifier: [1, "bytes"],
  password: [2, "bytes"],
  kind: [3, "string"],
  service: [4, "string"],
});
