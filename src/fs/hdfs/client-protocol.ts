import { message, rpcMethod } from "../../remote/proto-schema.js";
import type { RpcProtocol } from "../../remote/rpc-client.js";
import { TokenMessage } from "../../remote/rpc-messages.js";

// The part of HDFS's ClientProtocol that we call, with the names of ClientNamenodeProtocol.proto and hdfs.proto.

/** A site may give each name service, and each of its NameNodes, a principal of its own. */
export function clientProtocol(keySuffixes: readonly string[]): RpcProtocol {
  const key = "dfs.namenode.kerberos.principal";
  return {
    name: "org.apache.hadoop.hdfs.protocol.ClientProtocol",
    server: "NameNode",
    principalKeys: [
      key,
      ...keySuffixes.map((suffix) => key + suffix),
      "dfs.federation.router.kerberos.principal",
    ],
    addressCure: "Check the address, and that the NameNode is running. A name service needs HADOOP_CONF_DIR.",
  };
}

export const OBSERVER_STATE = 3;

const Nothing = message({});

export const HdfsFileStatus = message({
  fileType: [1, "int32", "required"],
  path: [2, "bytes"],
  length: [3, "uint64", "required"],
  permission: [4, message({ perm: [1, "uint32"] })],
  owner: [5, "string"],
  group: [6, "string"],
  modificationTime: [7, "uint64"],
  accessTime: [8, "uint64"],
  blockReplication: [10, "uint32"],
  blocksize: [11, "uint64"],
  fileId: [13, "uint64"],
  flags: [18, "uint32"],
});

export const getFileInfo = rpcMethod(
  "getFileInfo",
  message({ src: [1, "string"] }),
  message({ fs: [1, HdfsFileStatus] }),
);

const ListingRequest = message({ src: [1, "string"], startAfter: [2, "bytes"], needLocation: [3, "bool"] });

export const getListing = rpcMethod(
  "getListing",
  ListingRequest,
  message({
    dirList: [
      1,
      message({ partialListing: [1, HdfsFileStatus, "repeated"], remainingEntries: [2, "uint32"] }),
    ],
  }),
);

/** Leaves the listing as bytes, for the kernel to decode. */
export const getRawListing = rpcMethod("getListing", ListingRequest, message({ dirList: [1, "bytes"] }));

export const getBlockLocations = rpcMethod(
  "getBlockLocations",
  message({ src: [1, "string"], offset: [2, "uint64"], length: [3, "uint64"] }),
  message({
    locations: [
      1,
      message({ blocks: [2, message({ locs: [3, "bytes", "repeated"], corrupt: [4, "bool"] }), "repeated"] }),
    ],
  }),
);

export const getServerDefaults = rpcMethod(
  "getServerDefaults",
  Nothing,
  message({
    serverDefaults: [
      1,
      message({
        encryptDataTransfer: [6, "bool"],
        trashInterval: [7, "uint64"],
        keyProviderUri: [9, "string"],
      }),
      "required",
    ],
  }),
);

export const getDelegationToken = rpcMethod(
  "getDelegationToken",
  message({ renewer: [1, "string"] }),
  message({ token: [1, TokenMessage] }),
);

export const cancelDelegationToken = rpcMethod(
  "cancelDelegationToken",
  message({ token: [1, TokenMessage] }),
  Nothing,
);

export const getHAServiceState = rpcMethod("getHAServiceState", Nothing, message({ state: [1, "int32"] }));

/** Does nothing but tell, in its reply's header, the active NameNode's last transaction. */
export const msync = rpcMethod("msync", Nothing, Nothing);
