# A key-value server (server.c) on Debian's libraft, with its libuv backend.
version: 1
name: libraft

parameters:
  nodes: {default: 3, min: 1, max: 25}
  snapshot_threshold: {default: 4, min: 1}   # Entries between snapshots.
  snapshot_trailing: {default: 2, min: 1}    # Entries kept behind a snapshot.
  reads: {default: log, choices: [log, local]}   # `local` skips the log, and so can be stale.

lists:
  members: {each: "${address}:${port.raft}", join: ","}

nodes:
  server:
    count: ${nodes}
    ports: {raft: 9000, client: 9001}
    command: >
      ${bin}/libraft-kv --id ${index} --members ${members} --port ${port.client} --data ${data}
      --snapshot-threshold ${snapshot_threshold} --snapshot-trailing ${snapshot_trailing}
      --reads ${reads}
    env:
      LIBRAFT_TRACE: 1
