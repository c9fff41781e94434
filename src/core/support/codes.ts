/** An error stops a job; a warning costs time or risks the result; info explains. */
export type Severity = "error" | "warning" | "info";

/** What the manual says of a code, in Markdown. */
interface CodeEntry {
  /** What it means on a `SplitwrightError`. */
  readonly error?: string;
  /** What it means as a warning, or as a note of a saved listing. */
  readonly warning?: string;
  /** What it means as a finding, if that is not said above. */
  readonly finding?: string;
  /** Those that its findings can have. Only a code that has this may be a finding's. */
  readonly severity?: readonly Severity[];
  readonly cure?: string;
  /** The names in `Finding.figures`. */
  readonly figures?: readonly string[];
}

/**
 * Every code, once, under the table of docs/codes.md that `npm run docs` puts it in. A released code keeps its name.
 * The core imports only types from this file, so that its bundle does not carry the text.
 */
export const CODES = {
  errors: {
    ALREADY_EXISTS: { error: "A file or directory is already where a new one should go." },
    AMBIGUOUS_TABLE: {
      error: "The input names several tables, or it is not clear which metadata file is current.",
    },
    BAD_ADDRESS: { error: "A server's address in the configuration is not a host and port." },
    BAD_ARCHIVE: { error: "An archive in the job's cache cannot be unpacked." },
    BAD_BLOCK_SIZE: { error: "A configured block size is not positive." },
    BAD_COMBINER: { error: "A module's `combine` broke its contract, for example by changing the key." },
    BAD_CONF_XML: { error: "A configuration file is not well-formed XML." },
    BAD_COUNTER: { error: "A module called `count` with the wrong arguments." },
    BAD_FILTER: {
      error: "The `--where` filter is not valid, is not modelled, or names no column of the input.",
    },
    BAD_GLOB: { error: "A path is not a valid glob." },
    BAD_INVENTORY: { error: "A saved listing cannot be understood." },
    BAD_JOB_ID: { error: "The text given is not a job's id." },
    BAD_MODULE: { error: "A job module cannot be bundled or loaded, or has the wrong exports." },
    BAD_OPTION: { error: "An option is missing, has a wrong value, or conflicts with another." },
    BAD_PARTITION: { error: "A module's `partition` returned a number that no reducer has." },
    BAD_PARTITIONS: {
      error: "The input's `name=value` directories are not one table, so Spark would refuse them.",
    },
    BAD_PATH: { error: "A path is empty or not valid for its store." },
    BAD_RECORD: { error: "A module emitted a key or value that cannot be encoded." },
    BAD_REPLY: { error: "A server sent something that its protocol does not allow." },
    BAD_USER_NAME: { error: "WebHDFS does not accept the user's name." },
    CANNOT_SPLIT: { error: "The planner would cut a file that no task can start in the middle of." },
    CANNOT_WRITE_SNAPSHOT: { error: "The snapshot's file cannot be written." },
    CLASS_MISMATCH: {
      error: "A step of a local Streaming job gets keys or values of a class that it does not take.",
    },
    CLOSED: { error: "A store was used after it was closed." },
    COMMAND_FAILED: { error: "A Streaming command ended with a status other than 0." },
    COMMITTER_FAILED: { error: "A module's output committer threw an error." },
    CONF_TOO_LARGE: { error: "A configuration file, with its includes and entities, passes the size limit." },
    CONF_UNREADABLE: { error: "A configuration file cannot be read." },
    CONNECTION_LOST: { error: "The connection to a server broke, and trying again did not help." },
    CONNECTION_REFUSED: { error: "Nothing listens at a server's address." },
    DAMAGED_DATA: { error: "A binary file, such as `job.split`, is damaged or cut short." },
    DAMAGED_IMAGE: { error: "A NameNode image is damaged or cut short." },
    DAMAGED_INPUT: { error: "An input file cannot be decompressed or decoded." },
    DAMAGED_SNAPSHOT: { error: "A snapshot is damaged or cut short." },
    DAMAGED_TABLE: { error: "A file of a table's log is missing, damaged or cut short." },
    DISK_FULL: { error: "A local disk has no space left." },
    FILE_TOO_LARGE: { error: "A file passes a size limit." },
    ILLEGAL_STATE: { error: "A job was changed after its submission, or followed before it." },
    INCOMPLETE_INVENTORY: { error: "A saved listing is cut short, or a part of it is missing." },
    INPUT_CHANGED: { error: "The input changed while it was listed, or after it was planned." },
    INPUT_NOT_FOUND: { error: "An input path does not exist, or a glob matches nothing." },
    INPUT_NOT_READ: {
      error: "A Streaming command ended before it had read its input, which fails its task.",
    },
    INPUT_TOO_LARGE: { error: "The input has more bytes than the planner can pack." },
    INSECURE_REDIRECT: { error: "A server reached over TLS redirected to one without it." },
    IO_ERROR: { error: "Reading or writing failed, for the cause that the message gives." },
    JOB_NOT_FOUND: { error: "The cluster does not know the job." },
    JOB_REJECTED: { error: "The ResourceManager refused the job." },
    KEY_NOT_SET: { error: "The configuration does not have the key that was asked for." },
    NEEDS_DATA: { error: "The work needs the files' contents, and there is only a saved listing." },
    NOT_A_DIRECTORY: { error: "A file is where a directory is needed." },
    NOT_A_FILE: { error: "A directory, link, pipe or device is where a file is needed." },
    NOT_EMPTY: { error: "A directory that is not empty was to be removed without its contents." },
    NOT_FOUND: { error: "A file or directory does not exist." },
    NO_CREDENTIALS: { error: "No usable credentials for S3 were found." },
    NO_INPUT: { error: "No input path was given." },
    NO_SUCH_BUCKET: { error: "The S3 server has no bucket of that name." },
    NO_SUCH_VERSION: {
      error: "The table has no such version, snapshot, branch or tag, or none at that time.",
    },
    OBJECT_ARCHIVED: { error: "An S3 object must be restored before it can be read." },
    OUTPUT_CLASH: { error: "Two tasks wrote an output file of the same name." },
    OUT_OF_MEMORY: { error: "The listing and its plan do not fit in memory." },
    PAST_THE_END: { error: "A read began past the end of a file." },
    PERMISSION_DENIED: { error: "The store or the cluster refused this user." },
    PLANNING_ONLY: {
      error: "The planner only shows what its engine would do: it has no split files and runs no job.",
    },
    PREFLIGHT_FAILED: { error: "The job's checks found errors, so it was not submitted." },
    QUOTA_EXCEEDED: { error: "An HDFS quota is used up." },
    READ_ONLY: { error: "The place cannot be written to." },
    RECORD_TOO_LONG: { error: "A record passes the limit on its length." },
    REMOTE_ERROR: { error: "A Hadoop server reported an error that has no code of its own." },
    S3_ERROR: { error: "An S3 server reported an error that has no code of its own." },
    SERVER_BUSY: { error: "A server kept asking to be tried again later." },
    SERVER_ERROR: { error: "A server kept answering with an error of its own." },
    STANDBY: { error: "Only standby servers answered." },
    SYMLINK_LOOP: { error: "A symbolic link leads back to a directory above it." },
    SYSTEM_LIMIT: {
      error: "A local job reached the system's limit on open files, processes, memory or environment.",
    },
    TABLE_LOG_NEEDED: { error: "A saved listing holds a table, whose live files only its log can tell." },
    TASK_CRASHED: { error: "A local task's process ended before its work was done." },
    TASK_FAILED: { error: "A task failed on every attempt." },
    TASK_TIMED_OUT: { error: "A local task showed no progress within `mapreduce.task.timeout`." },
    TIMEOUT: { error: "A server was silent for too long." },
    TOO_MANY_SPLITS: { error: "The plan would pass the limit on splits." },
    UNKNOWN_HOST: { error: "A server's host name cannot be resolved." },
    UNKNOWN_SCHEME: { error: "No store handles the path's scheme." },
    UNKNOWN_SNAPSHOT_VERSION: { error: "A snapshot was written by a later release." },
    UNSPLITTABLE_INPUT: {
      error: "A split begins inside a compressed file that can only be read from its start.",
    },
    UNSUPPORTED: { error: "The server does not offer the operation." },
    UNSUPPORTED_OPTION: {
      error: "An option or verb of Hadoop's is not supported, or a setting of Spark or Hive is not modelled.",
    },
    UNSUPPORTED_TABLE: { error: "The table has a format version or a reader feature that is not modelled." },
    UNTRUSTED_CERTIFICATE: { error: "A server's TLS certificate is not trusted." },
    WRONG_CLUSTER: { error: "The web address found for a NameNode belongs to another cluster." },
    WRONG_REGION: { error: "The S3 bucket is in another region." },
  },
  kerberos: {
    KERBEROS_REQUIRED: {
      error:
        "A server demands Kerberos, and you have no ticket or token for it, or the configuration does not ask for Kerberos.",
      severity: ["error"],
      cure: "Run `kinit`, and check `HADOOP_CONF_DIR`",
    },
    TICKET_EXPIRED: { error: "The ticket is too old.", severity: ["error"], cure: "Run `kinit` again" },
    CLOCK_SKEW: {
      error: "This machine's clock is too far from the cluster's, usually by over five minutes.",
      severity: ["error"],
      cure: "Set the clock",
    },
    UNKNOWN_PRINCIPAL: {
      error: "The KDC does not know you, or the server by the name that you gave.",
      severity: ["error"],
      cure: "Get a current keytab, or use the server's full host name",
    },
    KDC_UNREACHABLE: {
      error: "No KDC answers.",
      severity: ["error"],
      cure: "Check the network, and the realm in `krb5.conf`",
    },
    KERBEROS_FAILED: {
      error:
        "A server did not prove who it is, or refused the ticket. Over RPC it gives no reason, and the usual one is the clock.",
      severity: ["error"],
      cure: "See the server's log",
    },
    KERBEROS_UNAVAILABLE: {
      error: "The package `koffi` or the system's GSSAPI library is not installed.",
      severity: ["error"],
      cure: "The message says which to install",
    },
    WRONG_SERVER_PRINCIPAL: {
      error: "The server's principal is not the configured one.",
      cure: "Check the address and the key",
    },
    PROTECTION_MISMATCH: {
      error: "The server offers nothing in `hadoop.rpc.protection`.",
      cure: "Use the cluster's `core-site.xml`",
    },
    INSECURE_SERVER: {
      error: "A server does not use Kerberos, although the configuration asks for it.",
      cure: "Check the address",
    },
    PLAIN_HTTP_REFUSED: {
      error:
        "The cluster [protects what plain HTTP would show](stores.md#what-is-protected), and no other way to it is known.",
      cure: "Use site files that name its HTTPS ports",
    },
    NO_SHORT_NAME: {
      error: "No rule in `hadoop.security.auth_to_local` fits your principal.",
      cure: "Use the cluster's `core-site.xml`",
    },
    BAD_TOKEN: {
      error: "A delegation token is unreadable, expired, cancelled or refused.",
      cure: "Fetch another",
    },
    RPC_PROTECTED: {
      error: "RPC must be signed or encrypted, which needs a Kerberos ticket and not a token.",
      warning: "RPC needs a ticket and there is only a token, so the listing goes over WebHDFS.",
      cure: "Run `kinit`",
    },
  },
  configuration: {
    BAD_BOOLEAN: { warning: "A switch is neither `true` nor `false`, so its default counts." },
    DEPRECATED_KEY: {
      warning: "A key was set by its old name. It works, and the message gives the new name.",
    },
    FINAL_KEY: { warning: "A file sets a key that an earlier file made final, so it is ignored." },
    IGNORED_PROPERTY: { warning: "A property in a file has no effect, for the reason given." },
    NO_SITE_FILES: { warning: "The configuration directory holds no site file." },
    SIZE_SUFFIX: {
      warning: "A size has a suffix, such as `128m`, where Hadoop's own client takes only a number.",
    },
    SUBSTITUTION_TOO_DEEP: {
      error: "The `${…}` references in a configuration value do not end.",
      warning: "`conf` shows such a value as it was written.",
      severity: ["error"],
    },
  },
  planning: {
    COLUMN_ASSUMED: {
      warning: "A filter names a column that cannot be checked, since no file's schema can be read.",
    },
    CORES_ASSUMED: {
      warning: "Spark's number of cores is not set, and another number would change the plan.",
    },
    FILE_AND_DIRECTORY: {
      warning: "A file and a directory [have one name](inventories.md#a-file-and-a-directory-of-one-name).",
    },
    HIVE_ESTIMATED: {
      warning: "Hive's splits depend on something that is not known here, so the plan is an estimate.",
    },
    KEY_NOT_READ: { warning: "A setting has no effect on this planner; the message says why." },
    LINES_OF_COMPRESSED_DATA: {
      warning: "`nline` counted line endings in compressed bytes, as Hadoop does.",
    },
    LOCATIONS_UNAVAILABLE: {
      warning: "The server, such as a gateway, does not say where blocks are, so the splits have no hosts.",
    },
    MAX_SIZE_NOT_POSITIVE: { warning: "A maximum split size of 0 or less gives one split for each byte." },
    METADATA_ASSUMED: {
      warning: "Nothing names an Iceberg table's current metadata file, so the newest was taken.",
    },
    MOUNTS_NOT_READ: {
      warning:
        "An input path lies above the mount points of a [mount table](stores.md), where Hadoop reads nothing.",
    },
    NOTHING_TO_COMPARE: {
      warning: "A survey's earlier listing has none of today's tables, so each counts as new.",
    },
    PRUNING_ESTIMATED: {
      warning: "Spark may prune this table by means that are not modelled, and read fewer files.",
    },
    RELEASE_ASSUMED: {
      warning: "No release of Spark or Hive was chosen, and another would give another count.",
    },
    RETRYING: { warning: "A call to a server has failed three times, and is still being tried." },
    S3_KEY_SKIPPED: {
      warning:
        "A key with an empty, `.` or `..` component, such as `a//b`, has no path and is not planned. A copy or a job fails for it.",
    },
    SLOTS_ASSUMED: {
      warning:
        "The room in Tez's queue, `splitwright.tez.slots`, is not set, and a fuller queue would give fewer tasks.",
    },
    SUFFIX_NOT_LOWER_CASE: {
      warning: "Spark 3 and Hive 3 see no codec in a name like `X.GZ`, and read the file as text.",
    },
    TIME_ZONE_ASSUMED: {
      warning:
        "Spark's time zone is not set, and in another zone than this machine's, a time in a filter or an option may choose other files.",
    },
  },
  notes: {
    BLOCK_SIZE_FROM_BLOCKS: {
      warning: "A file's [block size](inventories.md#block-sizes) was taken from its largest block.",
    },
    BLOCK_SIZE_FROM_SETTING: { warning: "The block size was taken from the store's key, which you set." },
    BLOCK_SIZE_ASSUMED: {
      warning: "The block size is the commonest on that store, or else the store's default.",
    },
    BLOCK_SIZE_CONTRADICTED: { warning: "The blocks disagree with the setting, and the blocks were used." },
    PATHS_OF_NAMESPACES: {
      warning: "A Router's fsck prints each NameNode's own paths, not those of the mount table.",
    },
    NO_LOCATIONS: { warning: "Some splits will name no hosts." },
    HOSTS_ARE_ADDRESSES: { warning: "fsck gives IP addresses, where Hadoop's own plan has host names." },
    NO_BUCKET: { warning: "Neither the listing, the input path nor `fs.defaultFS` names the S3 bucket." },
    NO_STORE: { warning: "Neither the listing, the input path nor `fs.defaultFS` names the store." },
    SIZES_ROUNDED: { warning: "A survey was made from rounded sizes." },
    OPEN_FILES_OMITTED: { warning: "fsck was run without `-openforwrite`." },
    SYMLINKS_OMITTED: { warning: "Symbolic links were left out." },
    KEYS_OMITTED: { warning: "S3 keys with an empty, `.` or `..` part were left out." },
    INVENTORY_PART: { warning: "One part of an S3 Inventory report was read without its manifest." },
    LISTING_NOT_RECURSIVE: { warning: "The files in sub-directories were not listed." },
    LISTING_MAY_BE_CUT: {
      warning: "An `ls` or `aws s3 ls` listing does not end in a line feed, or one of `gsutil` in its total.",
    },
    LISTING_LINES_SKIPPED: { warning: "Text above the data was skipped." },
    LISTING_KEY_IGNORED: {
      warning: "JSON Lines has an unknown key, or a time or owner that cannot be used.",
    },
    LISTING_EMPTY: { warning: "A JSON listing or an S3 Inventory report has no rows." },
    NAMES_MAY_BE_GARBLED: { warning: "Names look changed by a locale." },
    NAMES_END_IN_SPACE: { warning: "Names end in a space, as after a copy from a terminal." },
  },
  reading: {
    HADOOP_CANNOT_READ: {
      warning:
        "Hadoop fails on this file: a `.gz`, `.deflate` or `.zst` of no bytes, or a Snappy or LZ4 piece larger than its buffer.",
      severity: ["error", "warning"],
    },
    HADOOP_LOSES_RECORDS: {
      warning:
        "Hadoop drops records without an error: all after an empty Snappy or LZ4 block, which joining part files leaves, or an XML mark that follows a part of itself.",
      severity: ["error", "warning"],
    },
    NESTED_RECORDS: {
      warning:
        "An XML record holds its own begin mark, so a split that starts in it reads a part of it again.",
      severity: ["warning"],
    },
    STRAY_BYTES: {
      warning: "Bytes follow the end of bzip2, Snappy or LZ4 data, such as the zeros that a crash leaves.",
      severity: ["warning"],
    },
    UNENDED_RECORD: {
      warning: "The last XML record has no `end` mark, and is left out.",
      severity: ["warning"],
    },
  },
  running: {
    CLEANUP_FAILED: {
      warning: "A local job's temporary file, or its output after a failure, could not be removed.",
    },
    COMBINER_CHANGES_CLASS: {
      warning:
        "A command combines keys that are numbers, and writes them as text. Hadoop would fail the task.",
    },
    COMPARATOR_IGNORED: {
      warning:
        "`KeyFieldBasedComparator` is given keys that are numbers. They are sorted as numbers here, and by their bytes on Hadoop.",
    },
    NO_COUNTERS: {
      warning: "Neither the application master nor the history server gave the job's counters.",
    },
    NO_LOGS: {
      warning:
        "Some logs have expired or are not written yet. Before Hadoop 3.3, read an ended job's logs with `yarn logs`.",
    },
    OWN_TOKEN_CANCELLED: {
      warning:
        "A token of your own will be cancelled when the job ends, with those that were fetched for it.",
    },
    RESOURCE_MANAGER_AWAY: {
      warning: "No ResourceManager has been active for about ten seconds, and the call goes on waiting.",
    },
    STAGING_LEFT_BEHIND: {
      warning:
        "The directory of a failed submission, or a job's staging directory or uncommitted output, could not be removed.",
    },
    TASK_RETRIED: {
      warning:
        "An attempt of a local task failed, and the task is tried again. Each cause is told once; `--verbose` shows every retry.",
    },
    TOKEN_NOT_CANCELLED: {
      warning: "A token was fetched for a job that did not start, and stays valid until it expires.",
    },
    TOKEN_NOT_SENT: {
      warning: "The delegation token in the settings names another service than the path does.",
    },
    TOO_MANY_COUNTERS: {
      warning:
        "A local job passed `mapreduce.job.counters.max` (120) or `mapreduce.job.counters.groups.max` (50), which fails it on Hadoop.",
    },
  },
  limits: {
    TOO_MANY_MAPS: {
      finding: "The splits outnumber `mapreduce.job.max.map`.",
      severity: ["error"],
      cure: "`tune --maps`, or raise the limit",
      figures: ["tasks", "limit"],
    },
    METAINFO_TOO_LARGE: {
      finding:
        "`job.splitmetainfo` would pass `mapreduce.job.split.metainfo.maxsize`. Far past it, the size is an estimate.",
      severity: ["error"],
      cure: "Fewer splits, or a limit of -1",
      figures: ["tasks", "bytes", "limit"],
    },
    HOSTS_CAPPED: {
      finding: "Host lists are cut to `mapreduce.job.max.split.locations`.",
      severity: ["warning"],
      cure: "Raise it",
      figures: ["tasks", "mostHosts", "limit"],
    },
    UNREAD_SETTING: {
      finding:
        "A sizing key, or a setting of Spark, Tez or Hive, is set for this job, and has no effect on this plan. A site file counts only if it is another engine's, which you passed by hand.",
      severity: ["warning"],
      cure: "The keys that it does read, or the planner that reads this one",
    },
    MISSPELT_SETTING: {
      finding: "A key differs from a planning key only in case, punctuation, its prefix or one letter.",
      severity: ["warning"],
      cure: "The right key",
    },
    OVERRULED_SETTING: {
      finding:
        "The maximum split size or `mapreduce.job.maps` loses to the block size or to the minimum split size.",
      severity: ["warning"],
      cure: "Settings that give the size asked for",
      figures: ["askedBytes", "actualBytes", "tasks"],
    },
    NO_SIZE_CAP: {
      finding: "`combine` runs without `mapreduce.input.fileinputformat.split.maxsize`.",
      severity: ["warning"],
      cure: "Set it",
      figures: ["largestBytes", "bytes"],
    },
    AMBIGUOUS_DELIMITER: {
      finding:
        "The record delimiter's first byte recurs in it, so Hadoop may double or join records. `verify` reports it too.",
      severity: ["warning"],
      cure: "Another delimiter, or whole files",
    },
    ESCAPED_DELIMITER: {
      finding: "The record delimiter holds an escape such as `\\n`, which Hadoop takes as two characters.",
      severity: ["warning"],
      cure: "Give the character itself",
    },
  },
  tasks: {
    TINY_TASKS: {
      finding:
        "At least 32 tasks, and a quarter of all, read under 8 MiB. Those of `EMPTY_TASKS` do not count, nor those that `balanced` has filled with opens.",
      severity: ["warning"],
      cure: "Pack or compact the files, or make splits larger",
      figures: ["tinyTasks", "tasks"],
    },
    BYTE_SKEW: {
      finding:
        "The largest task reads over 3 times the mean. Info if it is within 128 MiB of the mean and no single row group or stripe is to blame. It has `largestRows` only if the rows are known.",
      severity: ["warning", "info"],
      cure: "`balanced`, or rewrite the file",
      figures: ["largestBytes", "meanBytes", "skew", "largestRows"],
    },
    FILE_SKEW: {
      finding:
        "A task opens 20 files or more, and over twice the mean. Info for `balanced`, which allows for it.",
      severity: ["warning", "info"],
      cure: "`balanced`, or compact the files",
      figures: ["mostFiles", "meanFiles", "skew"],
    },
    LOW_LOCALITY: {
      finding: "Under 75% of the bytes can be read locally.",
      severity: ["warning"],
      cure: "Cut at blocks, or `balanced`",
      figures: ["localShare", "remoteBytes"],
    },
    HOT_HOSTS: {
      finding: "A host has 4 tasks or more, and over twice the mean bytes of the others.",
      severity: ["warning"],
      cure: "More replicas, or the HDFS balancer",
      figures: ["hotHosts", "hosts", "largestShare"],
    },
    COMBINE_OVERSHOOT: {
      finding: "Combined splits pass the maximum split size.",
      severity: ["info"],
      cure: "`balanced` has a true cap",
      figures: ["tasks", "largestBytes", "limit"],
    },
    NO_LOCALITY: {
      finding: "No split names a host other than `localhost`. Only JSON and the library give it.",
      severity: ["info"],
      cure: "None for local files and S3",
    },
  },
  files: {
    MISSING_BLOCKS: {
      finding: "The listing marks blocks as missing or corrupt.",
      severity: ["error"],
      cure: "Restore the files, or leave them out",
    },
    DEAD_FILES: {
      finding:
        "The input holds, or lies in, a Delta, Iceberg, Hudi or transactional Hive table, or a Spark stream's output. The plan counts files that its engine does not read. In a survey: tables hold files that their logs no longer name; the figure `bytes` adds them up. Info if they are under a quarter of those tables' live bytes.",
      severity: ["warning", "info"],
      cure: "Plan the table [from its log](tables.md). In a survey, the engine's own clean-up, such as `VACUUM`",
    },
    SUBDIRECTORY_SKIPPED: {
      warning:
        "`combine`, Spark or Hive leaves out files in directories inside the input, as its engine does.",
      severity: ["warning"],
      cure: "`--recursive`",
    },
    UNSPLITTABLE_FILES: {
      finding:
        "A codec, or an option such as `multiLine`, keeps whole a file that would otherwise be cut. Info for files up to 128 MiB, unless a sizing key is set.",
      severity: ["warning", "info"],
      cure: "bzip2, no compression, or smaller files",
    },
    UNKNOWN_COMPRESSION: {
      finding: "A suffix such as `.zip`, `.xz` or `.lzo` has no codec, so the file would be read as text.",
      severity: ["warning"],
      cure: "Recompress, or add the codec",
    },
    LZO_INDEXES: {
      finding:
        "The input holds `.lzo.index` files. hadoop-lzo's input format skips them and cuts the indexed files; the plan does neither.",
      severity: ["warning"],
      cure: "Leave them out, unless that format reads the job's input",
    },
    EMPTY_COMPRESSED_FILE: {
      finding: "A `.gz` or `.deflate` file has 0 bytes, which fails its task on Hadoop.",
      severity: ["warning"],
      cure: "Delete it",
    },
    FILES_IN_FLIGHT: {
      finding:
        "A name ends in `._COPYING_`, `.tmp`, `.inprogress`, `.in-progress`, `.pending`, `.partial` or `.filepart`.",
      severity: ["warning"],
      cure: "Wait for the writer, or leave the file out",
    },
    OPEN_FILES: {
      finding: "The listing marks files as still being written.",
      severity: ["warning"],
      cure: "Wait for the writers",
    },
    COLON_IN_NAME: {
      finding: "Hadoop fails on such a name under a wildcard, and on a local disk.",
      severity: ["warning"],
      cure: "Rename the file",
    },
    SMALL_FILES: {
      finding:
        "32 files or more lie in directories of at least 8 files whose mean size is under 8 MiB. Info if they are under a quarter of all files. `paths` names the fullest, and the figure `directories` counts them. Not from `check`.",
      severity: ["warning", "info"],
      cure: "Compact those directories",
    },
    EMPTY_FILES: { finding: "Empty files get a task each.", severity: ["info"], cure: "Delete them" },
    HIDDEN_INPUT: {
      finding:
        "Hidden names were skipped, other than `_SUCCESS` and its like. The figure `entries` counts them.",
      severity: ["info"],
      cure: "Rename those that are data",
    },
    ERASURE_CODED: {
      finding: "Striped files are less local than is reported.",
      severity: ["info"],
      cure: "None",
    },
    LISTING_NOTE: {
      finding: "A saved listing lacked something, and a value was assumed.",
      severity: ["info"],
      cure: "Plan from the live store or a snapshot",
    },
  },
  layouts: {
    EMPTY_TASKS: {
      finding:
        "Tasks are given bytes and get no rows. Info if they are under a tenth of the tasks whose rows are known.",
      severity: ["warning", "info"],
      cure: "Rewrite the files with smaller row groups, or make splits larger",
      figures: ["emptyTasks", "tasks", "largestUnitBytes"],
    },
    ROW_SKEW: {
      finding:
        "One task gets over 3 times the mean number of rows, and `BYTE_SKEW` does not name it already.",
      severity: ["warning"],
      cure: "Rewrite the file",
      figures: ["largestRows", "meanRows", "rows", "skew"],
    },
    DAMAGED_LAYOUT: {
      finding: "A footer or a sync block is damaged or cut short. `paths` holds every such file.",
      severity: ["warning"],
      cure: "Write it again, or leave it out",
      figures: ["files"],
    },
    UNREAD_LAYOUT: {
      finding:
        "A footer is encrypted, has over 32 MiB or uses an unsupported codec, or the file cannot be opened. `paths` holds every such file.",
      severity: ["warning"],
      cure: "In the message",
      figures: ["files"],
    },
    TABLE_KEPT_WHOLE: {
      finding:
        "A table file with a name like `a.parquet.gz` was planned as compressed text, though its reader cuts it.",
      severity: ["warning"],
      cure: "Rename it, or under Hadoop's planners add `--rows`",
      figures: ["files", "bytes"],
    },
    LAYOUTS_SAMPLED: {
      finding: "Only a sample of the layouts was read.",
      severity: ["info"],
      cure: "`--rows`",
      figures: ["sampledFiles", "files"],
    },
    LAYOUTS_UNKNOWN: {
      finding: "Table files are cut and no layout was read, or reading the sample failed.",
      severity: ["info"],
      cure: "`--rows`, where the files can be read",
      figures: ["files", "bytes"],
    },
  },
  survey: {
    TABLE_LOG_UNREAD: {
      finding:
        "A table has a log that is damaged or forbidden, or that a saved listing only names, and so no saving is promised. Or it may have a log that the listing does not show, and so gets no statement.",
      severity: ["warning"],
      cure: "Survey it on the live store",
      figures: ["tables"],
    },
    TABLE_NOT_PLANNED: {
      finding: "The planner refuses a table, whose tasks are then not counted.",
      severity: ["warning"],
      cure: "`explain` on that table gives the cure",
      figures: ["tables"],
    },
  },
  tuning: {
    TARGET_UNREACHABLE: {
      finding: "`tune` cannot come within 2% of the count, or files stand in the way of the size.",
      severity: ["warning"],
      cure: "The message names the files or the nearest counts",
    },
    SIZED_BY_OPEN_COST: {
      finding:
        "Spark's cost of opening the files outweighs their bytes. Its figures are `bytes` and `weighedBytes`.",
      severity: ["info"],
      cure: "Compact them, or lower `spark.sql.files.openCostInBytes`",
    },
    RECORDS_DIFFER: {
      finding: "A file's splits and one pass over it give different records.",
      severity: ["error"],
      cure: "See whether it changed during the run",
    },
    UNREADABLE_RECORDS: {
      finding: "A file is damaged, has changed, is forbidden or has a codec that cannot be read here.",
      severity: ["error"],
      cure: "Mend it, or leave it out",
    },
    QUOTED_NEWLINE: {
      finding: "A quoted field of a `.csv` or `.tsv` file spans lines.",
      severity: ["warning"],
      cure: "Escape line breaks, or read files whole",
    },
    NOT_TEXT: {
      finding:
        "A file that is read as lines begins like UTF-16, a compressed file without its suffix, Parquet, Avro or a SequenceFile.",
      severity: ["warning"],
      cure: "Convert or rename it",
    },
    LONG_RECORDS_SKIPPED: {
      finding: "Records reach `mapreduce.input.linerecordreader.line.maxlength`.",
      severity: ["warning"],
      cure: "Raise it",
    },
    FIRST_LINE_DOUBLED: {
      finding: "With `nline`, Hadoop would read a blank first line twice.",
      severity: ["warning"],
      cure: "Remove the line",
    },
  },
  jobSettings: {
    INPUT_UNSET: { finding: "No input path is given.", severity: ["error"], cure: "`-input`" },
    INPUT_MISSING: {
      finding: "A path does not exist, or a glob matches nothing.",
      severity: ["error"],
      cure: "Correct it",
    },
    INPUT_UNREADABLE: {
      finding: "The input cannot be listed, or a file cannot be opened.",
      severity: ["error"],
      cure: "Get access, or narrow the input",
    },
    INPUT_EMPTY: {
      finding: "A path holds no data.",
      severity: ["warning"],
      cure: "Check that it has been written",
    },
    INPUT_REPEATED: {
      finding: "Two paths reach one file, which is then read twice.",
      severity: ["warning"],
      cure: "Leave one out",
    },
    PATH_FILTER_IGNORED: {
      warning: "A Java path filter is not applied, so the plan may hold files that Hadoop or Tez leaves out.",
      finding: "The job names a Java path filter, which cannot run here.",
      severity: ["error"],
      cure: "Choose the files with globs",
    },
    UNKNOWN_CODEC: {
      warning: "A configured codec's suffix is not known, so its files are planned as plain text.",
      finding: "A configured codec is not known. An error if an input file has a suffix that may be its own.",
      severity: ["error", "warning"],
      cure: "Leave the codec out for this job",
    },
    PLAN_FAILED: {
      finding: "The planner refuses the input or its settings.",
      severity: ["error"],
      cure: "In the message",
    },
    PLANNER_MISMATCH: {
      finding: "The planner's splits do not suit the input format, or the planner is `spark` or `tez`.",
      severity: ["error"],
      cure: "Another planner",
    },
    INPUT_FORMAT_UNKNOWN: {
      finding: "Only Java code knows how this input format cuts files.",
      severity: ["error"],
      cure: "Name a planner that cuts alike",
    },
    INPUT_FORMAT_ASSUMED: {
      finding: "An unknown input format will read one of our planners' splits.",
      severity: ["warning"],
      cure: "Make sure that it can start at any byte",
    },
    INPUT_READER_IGNORED: {
      finding: "`-inputreader` stands beside an `-inputformat` that wins over it.",
      severity: ["warning"],
      cure: "Leave one out",
    },
    NOT_SEQUENCE_FILE: {
      finding: "A SequenceFile format is given a file that is none, or that is empty.",
      severity: ["error", "warning"],
      cure: "Leave the file out",
    },
    PACKED_INPUT_FILE: {
      finding:
        "A task reads many files, and the code asks for its input file. Info if not all of the code could be searched.",
      severity: ["warning", "info"],
      cure: "A planner that does not pack",
    },
    HEADER_PER_TASK: {
      finding: "The mapper takes its first line for a header, and tasks are not whole files.",
      severity: ["warning"],
      cure: "Tell a header by its text",
    },
    OUTPUT_UNSET: {
      error: "A task writes a file, but the job has no output directory.",
      finding: "No output directory is given.",
      severity: ["error"],
      cure: "`-output`",
    },
    OUTPUT_EXISTS: {
      error: "The job's output directory exists already.",
      severity: ["error"],
      cure: "Name a new one",
    },
    OUTPUT_NOT_WRITABLE: {
      finding: "The output directory cannot be made.",
      severity: ["error"],
      cure: "Another place",
    },
    OUTPUT_UNCHECKED: {
      finding: "The output is on a store that only the cluster can reach.",
      severity: ["warning"],
      cure: "Make sure that it does not exist",
    },
    JOB_KIND_CONFLICT: {
      finding: "The job names more than one of a module, commands and classes.",
      severity: ["error"],
      cure: "Keep one",
    },
    API_MISMATCH: {
      finding: "A class or key belongs to the other of Hadoop's two APIs.",
      severity: ["error"],
      cure: "Use one API throughout",
    },
    BAD_SETTING: {
      finding: "A key has a value that cannot be used, or on which Hadoop's tasks would fail.",
      severity: ["error", "warning"],
      cure: "In the message",
    },
    BAD_CONF_VALUE: {
      error: "A configuration key has a value that cannot be used, or on which Hadoop's tasks would fail.",
      severity: ["error", "warning"],
      cure: "In the message",
    },
    SETTING_NOT_HONOURED: {
      finding:
        "Hadoop would act on a key that has [no effect here](jobs.md#keys-that-have-no-effect). Info for a site file's key in a local job, and an error for encryption.",
      severity: ["warning", "info", "error"],
      cure: "In the message",
    },
    SETTING_TOO_LONG: {
      finding: "A setting is over 127 KiB, so no Streaming command could start.",
      severity: ["error"],
      cure: "Shorten it, or let it be cut",
    },
    KEY_OPTION_IGNORED: {
      finding: "A sorting or partitioning option is one that Hadoop skips, such as `-K1,2`.",
      severity: ["warning"],
      cure: "Correct it",
    },
    JOB_DIR_IGNORED: { finding: "`mapreduce.job.dir` is set.", severity: ["warning"], cure: "Remove it" },
    HEAP_EXCEEDS_CONTAINER: {
      finding: "`-Xmx` is larger than the container. A warning for the ApplicationMaster.",
      severity: ["error", "warning"],
      cure: "Lower one or raise the other",
    },
    SORT_BUFFER_EXCEEDS_HEAP: {
      finding: "`mapreduce.task.io.sort.mb` does not fit a map's heap.",
      severity: ["error"],
      cure: "Shrink it",
    },
  },
  jobCode: {
    COMMAND_NOT_FOUND: {
      finding: "A streaming command is neither shipped nor a program here. A warning if workers may have it.",
      severity: ["error", "warning"],
      cure: "Correct it, or ship it with `-files`",
    },
    COMMAND_NOT_SHIPPED: {
      finding: "A command uses a file that is not shipped.",
      severity: ["error", "warning"],
      cure: "`-files`",
    },
    COMMAND_NOT_RUNNABLE: {
      finding:
        "A script's `#!` line has a BOM or a CR, names a missing interpreter, or is missing from a file such as a `.py`, which `sh` cannot run.",
      severity: ["error"],
      cure: "Mend that line",
    },
    COMMAND_NEEDS_SHELL: {
      finding: "A command has a pipe or a redirection, and no shell runs it.",
      severity: ["warning"],
      cure: "Wrap it in `sh -c`",
    },
    ENVIRONMENT_CUT: {
      finding: "A `-cmdenv` value has a space, or lacks `=`.",
      severity: ["warning"],
      cure: "Pass it with `-D`",
    },
    IMPORT_NOT_FOUND: {
      finding: "A shipped Python script imports another shipped file, which Python will not find.",
      severity: ["warning"],
      cure: "`-cmdenv PYTHONPATH=.`",
    },
    TYPE_MISMATCH: {
      finding: "A key or value would not have the class that the next stage takes, or that the job declares.",
      severity: ["error", "warning"],
      cure: "Declare the types, or change a class",
    },
    CLASS_WRONG_KIND: {
      finding: "A class is not the mapper, reducer, partitioner or output format that its option wants.",
      severity: ["error"],
      cure: "Name another",
    },
    NO_MAPPER: {
      finding: "A jar is given and no mapper. Its `main` never runs, so maps copy their input.",
      severity: ["warning"],
      cure: "`--mapper-class`",
    },
    MODULE_NOT_FOUND: {
      finding: "The `--job` file does not exist.",
      severity: ["error"],
      cure: "Correct the path",
    },
    MODULE_NOT_LOADED: {
      finding: "The module cannot be bundled, or throws or hangs as it loads.",
      severity: ["error"],
      cure: "Mend the code",
    },
    MODULE_CONSTRUCTOR_THROWS: {
      finding: "The module's class throws when constructed.",
      severity: ["error"],
      cure: "Mend the code",
    },
    MODULE_EXPORT: {
      finding: "An export is missing or has the wrong type.",
      severity: ["error"],
      cure: "Export it by name",
    },
    MODULE_IMPORTS_SPLITWRIGHT: {
      finding: "A module for YARN imports code from this package.",
      severity: ["warning"],
      cure: "`import type` alone",
    },
    CODEC_ROUND_TRIP: {
      finding: "A key or value codec does not give back one of its samples.",
      severity: ["error"],
      cure: "Mend the codec",
    },
    CODEC_UNCHECKED: { finding: "A codec has no `samples`.", severity: ["info"], cure: "List a few" },
    CUSTOM_SPLITS_INVALID: {
      finding: "A custom `getSplits` throws, or gives splits that are malformed or pass a file's end.",
      severity: ["error"],
      cure: "Mend the input format",
    },
    CUSTOM_SPLITS_COVERAGE: {
      finding: "Custom splits do not add up to their file's length.",
      severity: ["warning"],
      cure: "Start each where the last ends",
    },
    CUSTOM_SPLITS_NO_HOSTS: {
      finding: "Custom splits name no hosts.",
      severity: ["warning"],
      cure: 'List them, or `["localhost"]`',
    },
    CACHE_FILE_MISSING: {
      finding: "A file to ship does not exist.",
      severity: ["error"],
      cure: "Correct the path",
    },
    CACHE_FILE_UNREADABLE: {
      finding: "A file to ship cannot be read.",
      severity: ["error"],
      cure: "Get access",
    },
    CACHE_ALIAS_CLASH: {
      finding: "Two shipped files would have one name in a task's directory.",
      severity: ["error"],
      cure: "`file#other`",
    },
    CACHE_ALIAS_INVALID: {
      finding:
        "An alias is not one plain name, or holds a character that a NodeManager's shell would act on. The latter is only a warning for a local job.",
      severity: ["error", "warning"],
      cure: "`file#other`",
    },
    CACHE_NOT_AN_ARCHIVE: {
      finding: "An `-archives` entry has a suffix that is not unpacked.",
      severity: ["warning"],
      cure: "Rename it, or use `-files`",
    },
    CACHE_LIMIT_EXCEEDED: {
      finding:
        "The job ships more than `mapreduce.job.cache.limit.max-resources`, `mapreduce.job.cache.limit.max-resources-mb` or `mapreduce.job.cache.limit.max-single-resource-mb` allows.",
      severity: ["error", "warning"],
      cure: "Ship less",
    },
  },
  localRunner: {
    JAVA_NEEDS_YARN: { finding: "The job runs Java classes.", severity: ["error"], cure: "`--runner yarn`" },
    UNSUPPORTED_CLASS: {
      error: "The job names a Java class that the local runner has no equivalent of.",
      finding: "A Java class that the local runner does not imitate, or that a module cannot use.",
      severity: ["error"],
      cure: "`--runner yarn`, or an export of the module",
    },
    UNSUPPORTED_IO: {
      error: "`-io` names a Streaming protocol that the local runner lacks.",
      severity: ["error"],
      cure: "`--runner yarn`",
    },
    UNSUPPORTED_CODEC: {
      error: "The compression codec cannot be read or written here.",
      finding: "The output codec is not one that the local runner writes.",
      severity: ["error"],
      cure: "gzip",
    },
    OUTPUT_ON_S3: {
      error: "The job's output is on a store without an atomic rename, such as S3.",
      severity: ["error"],
      cure: "Write elsewhere, then copy",
    },
    UNSUPPORTED_PLATFORM: {
      error: "The local runner does not work on this operating system.",
      severity: ["error"],
      cure: "WSL, or `--runner yarn`",
    },
  },
  yarn: {
    CLUSTER_UNAVAILABLE: {
      finding: "The ResourceManager does not answer.",
      severity: ["error"],
      cure: "Check the site files",
    },
    SAFE_MODE: { error: "The NameNode is in safe mode.", severity: ["error"], cure: "Wait" },
    STAGING_NOT_OURS: {
      error: "The staging directory belongs to another user.",
      severity: ["error"],
      cure: "Change its owner, or its place",
    },
    QUEUE_UNKNOWN: {
      finding: "The queue does not exist, or is no leaf. Info if the fair scheduler may make it.",
      severity: ["warning", "info"],
      cure: "Name another, or rely on placement rules",
    },
    QUEUE_STOPPED: {
      finding: "The queue takes no new jobs.",
      severity: ["warning"],
      cure: "Name another, or rely on placement rules",
    },
    CONTAINER_TOO_LARGE: {
      finding: "A container is larger than the cluster grants. A warning if another queue would grant it.",
      severity: ["error", "warning"],
      cure: "Ask for less",
    },
    VARIABLE_LEFT_TO_WORKERS: {
      finding: "The application master's environment uses a variable that this machine lacks.",
      severity: ["info"],
      cure: "Export it here if the workers lack it too",
    },
    NO_NODES: {
      finding: "No NodeManager is healthy.",
      severity: ["warning"],
      cure: "See `yarn node -list -all`",
    },
    PATH_NOT_SHARED: {
      finding: "A path is on this machine alone.",
      severity: ["warning"],
      cure: "Use HDFS paths",
    },
    JAR_UNREADABLE: {
      finding: "A jar cannot be read.",
      severity: ["error"],
      cure: "Check it with `jar -tf`",
    },
    CLASS_NOT_FOUND: {
      finding:
        "A class or codec is neither Hadoop's nor in the job's jars. A warning if the cluster may have it.",
      severity: ["error", "warning"],
      cure: "Correct it, or `-libjars`",
    },
    CLASS_NOT_CONSTRUCTIBLE: {
      finding: "A class is abstract, or has no constructor without arguments.",
      severity: ["error"],
      cure: "Change the class",
    },
    CLASS_UNCHECKED: {
      finding: "The classes cannot be looked for from here.",
      severity: ["warning"],
      cure: "Make sure that the workers have them",
    },
    MODULE_PART_NEEDS_LOCAL: {
      finding: "A module has its own input format, output format or committer.",
      severity: ["error"],
      cure: "`--runner local`",
    },
    STREAMING_JAR_MISSING: {
      finding: "The configured Hadoop Streaming jar is no file.",
      severity: ["error"],
      cure: "Correct the setting",
    },
    STREAMING_JAR_ASSUMED: {
      finding: "This machine has no Streaming jar, so the workers' own is used.",
      severity: ["info"],
      cure: "Name a copy if theirs is elsewhere",
    },
  },
} satisfies Record<string, Record<string, CodeEntry>>;

type Tables = typeof CODES;

type CodeWith<Key extends keyof CodeEntry> = {
  [Name in keyof Tables]: {
    [Code in keyof Tables[Name]]: Key extends keyof Tables[Name][Code] ? Code : never;
  }[keyof Tables[Name]];
}[keyof Tables];

/** Every code that a SplitwrightError can carry. docs/codes.md has the meanings. */
export type ErrorCode = CodeWith<"error">;

export type FindingCode = CodeWith<"severity">;

/** A call that returns no findings gives them as warnings. */
export type WarningCode = CodeWith<"warning"> | FindingCode;

interface OwnSource {
  /** @internal */
  readonly isOwn: true;
}

/**
 * Our own source may use only the listed codes, but a user's store may have codes of its own. The published types
 * leave out the member of `OwnSource`, which opens this type to any string.
 */
export type Listed<Code> = OwnSource extends { isOwn: true } ? Code : Code | (string & {});

/** The codes whose entries have `key`. */
export function codesWith(key: keyof CodeEntry): string[] {
  return Object.values<Record<string, CodeEntry>>(CODES).flatMap((table) =>
    Object.keys(table).filter((code) => key in table[code]),
  );
}
