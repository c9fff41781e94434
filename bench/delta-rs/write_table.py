"""Writes the log of a Delta table whose files are made up: write_table.py DIRECTORY FILES."""

import json
import random
import sys
import uuid
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

log, count = Path(sys.argv[1], "_delta_log"), int(sys.argv[2])
log.mkdir(parents=True)
random.seed(1)
PARTITIONS = 1000
COLUMNS = {"id": "long", "ts": "timestamp", "user": "string", "amount": "double", "items": "integer", "shard": "integer"}


def added(index):
    shard, rows = index % PARTITIONS, random.randrange(1000, 2_000_000)
    name = uuid.UUID(int=random.getrandbits(128), version=4)

    def bounds(letter, end):
        return {
            "id": (index + end) * 2_000_000 - end * random.randrange(1, 1000),
            "ts": f"2026-{1 + index * 12 // count:02}-{1 + index % 28:02}T{23 * end:02}:{random.randrange(60):02}:00.000Z",
            "user": f"{letter}{random.getrandbits(32):08x}",
            "amount": round(random.random() * 10 + 900 * end, 2),
            "items": random.randrange(5) + 50 * end,
        }

    nulls = {"id": 0, "ts": 0, "user": random.randrange(9), "amount": 0, "items": 0}
    stats = {"numRecords": rows, "minValues": bounds("a", 0), "maxValues": bounds("z", 1), "nullCount": nulls}
    return {
        "path": f"shard={shard}/part-{index % 200:05}-{name}.c000.snappy.parquet",
        "partitionValues": {"shard": str(shard)},
        "size": rows * 60 + random.randrange(60),
        "modificationTime": 1_767_225_600_000 + index,
        "dataChange": False,
        "stats": json.dumps(stats, separators=(",", ":")),
    }


texts = pa.map_(pa.string(), pa.string())
schema = pa.schema({
    "add": pa.struct({"path": pa.string(), "partitionValues": texts, "size": pa.int64(),
                      "modificationTime": pa.int64(), "dataChange": pa.bool_(), "stats": pa.string()}),
    "metaData": pa.struct({"id": pa.string(), "format": pa.struct({"provider": pa.string(), "options": texts}),
                           "schemaString": pa.string(), "partitionColumns": pa.list_(pa.string()), "configuration": texts}),
    "protocol": pa.struct({"minReaderVersion": pa.int32(), "minWriterVersion": pa.int32()}),
})
fields = [{"name": name, "type": kind, "nullable": True, "metadata": {}} for name, kind in COLUMNS.items()]
head = [
    {"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}},
    {"metaData": {"id": str(uuid.UUID(int=1)), "format": {"provider": "parquet", "options": {}}, "configuration": {},
                  "schemaString": json.dumps({"type": "struct", "fields": fields}), "partitionColumns": ["shard"]}},
]

# One row group in a checkpoint, as Spark and delta-rs write it at this size, and then a few commits.
in_checkpoint = count - 1000
batches = [pa.RecordBatch.from_pylist(head, schema)] + [
    pa.RecordBatch.from_pylist([{"add": added(index)} for index in range(start, min(start + 50_000, in_checkpoint))], schema)
    for start in range(0, in_checkpoint, 50_000)
]
pq.write_table(pa.Table.from_batches(batches), log / f"{10:020}.checkpoint.parquet", row_group_size=1 << 20, compression="snappy")
(log / f"{10:020}.json").write_text('{"commitInfo":{}}\n')
(log / "_last_checkpoint").write_text(json.dumps({"version": 10, "size": in_checkpoint + 2}))
for commit in range(5):
    start = in_checkpoint + 200 * commit
    lines = [json.dumps({"add": added(index)}) + "\n" for index in range(start, start + 200)]
    (log / f"{11 + commit:020}.json").write_text("".join(lines))
