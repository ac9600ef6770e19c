# A replicated dictionary (server.py) on Debian's PySyncObj, with a file journal.
version: 1
name: pysyncobj

parameters:
  nodes: {default: 3, min: 2, max: 25}
  snapshot_threshold: {default: 32, min: 2}   # Entries between snapshots.
  module: {default: "${packages}/usr/lib/python3/dist-packages/pysyncobj", path: true}
  python: {default: /usr/bin/python3, path: true}
  duration: {default: 10s}
  rate: {default: 10, min: 1}

lists:
  members: {each: "${address}:${port.raft}", join: ","}

nodes:
  server:
    count: ${nodes}
    ports: {raft: 9000, client: 9001}
    # -S keeps the host's other Python packages out of the run.
    command: >
      ${python} -S -B ${target}/server.py --address ${address}:${port.raft} --members ${members}
      --port ${port.client} --data ${data} --snapshot-threshold ${snapshot_threshold}
    env:
      PYTHONPATH: ${module}/..

# The journal is there to outlast the process. It is never synced, so power loss is not claimed.
faults:
  allow: [network, process, admin, clock, disk-slow, disk-stall]
  at_once: all

workload:
  kind: register
  duration: ${duration}
  rate: ${rate}
  ready: {f: write, key: ready, value: 0}

client:
  protocol: line
  port: client
  operations:
    read: {send: 'read ${key}', ok: '^ok (nil|(?<value>\S+))$'}
    write: {send: 'write ${key} ${value}', ok: ^ok$}
    cas: {send: 'cas ${key} ${old} ${new}', ok: ^ok$}
    state: {send: dump, ok: '^ok ?(?<value>.*)'}
    compact: {send: compact, ok: ^ok$}
    remove: {send: 'remove ${subject.address}:${subject.port.raft}', ok: ^ok$}
    join: {send: 'add ${subject.address}:${subject.port.raft}', ok: ^ok$}
  redirect: '^fail not-leader (?<node>\d\S+)'
  fail: ^fail
  info: ^unknown

admin:
  compact: {}
  remove: {via: leader, subject: true, takes_out: true, undo: join}
  join: {via: leader, subject: true}

# A message is a length and a compressed pickle, in which the type comes first, as a string.
messages:
  client: line
  raft:
    framing: binary
    length: 4 + u32le(0)
    inflate: 4
    types:
      - {name: snapshot, match: 'append_entries.*serialized'}
      - {name: heartbeat, match: 'append_entries.*entries..\]q.X'}
      - {name: append, match: append_entries}
      - {name: append-ok, match: 'next_node_idx.*success..\x88'}
      - {name: append-rejected, match: next_node_idx}
      - {name: vote-request, match: request_vote}
      - {name: vote-granted, match: response_vote}
      - {name: forward-reply, match: apply_command_response}
      - {name: forward, match: apply_command}

events:
  patterns:
    leader: '^now leader in term (?<term>\d+)'
    follower: '^now follower in term (?<term>\d+)'
    candidate: '^now candidate in term (?<term>\d+)'

roles:
  leader: log:leader
  follower: log:follower
  none: log:candidate
