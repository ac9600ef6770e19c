# RedisRaft, a module that replicates Redis through Raft. Debian does not package it, so set
# `module` and `binary` to your own builds.
version: 1
name: redisraft

parameters:
  module: {path: true, help: "the redisraft.so of your own build of RedisLabs/redisraft"}
  binary: {path: true, help: "a redis-server of version 7.2; Debian's 7.0 cannot load the module"}
  nodes: {default: 3, min: 1, max: 25}
  log_bytes: {default: 2000, min: 0}   # A longer log is compacted into a snapshot.
  # Without a quorum, a deposed leader answers reads from its own state.
  reads: {default: quorum, choices: [quorum, local]}
  follower_proxy: {default: "no", choices: ["no", "yes"]}   # Followers forward, and do not redirect.
  duration: {default: 10s}
  rate: {default: 10, min: 1}
  conformance: {default: off, choices: [off, count, check]}   # To raftkv's model/RaftWire.tla.
  abstraction: {default: Outline, choices: [Outline, Abstraction, vars]}   # For `--guide model`.
  file_system: {default: posix, choices: [posix, journal, ext4]}

lists:
  members: {each: "${address}"}

nodes:
  server:
    count: ${nodes}
    ports: {client: 6379}
    command: ${binary} ${data}/redis.conf --loadmodule ${module}
    files:
      redis.conf:
        - port ${port.client}
        - protected-mode no
        - dir ${data}
        - databases 1
        - save ""
        - enable-debug-command yes
        - crash-log-enabled no
        - raft.addr ${address}:${port.client}
        - raft.log-max-file-size ${log_bytes}
        - raft.follower-proxy ${follower_proxy}
        - {if: reads == local, then: raft.quorum-reads no}

simulation: {file_system: "${file_system}"}

workload:
  kind: append
  duration: ${duration}
  rate: ${rate}
  setup: {f: form}
  ready: {f: txn, value: [[append, ready, 0]]}

client:
  command: ${bin}/redisraft-client ${address} ${port.client} ${members}
  protocol: resp
  port: client
  operations:
    form: {timeout: 30s}
    join: {timeout: 3s}
    state: {send: RAFT.DEBUG EXEC DEBUG DIGEST, ok: '^[+$](?<value>[0-9a-f]{40})$'}

admin:
  remove: {via: leader, subject: true, takes_out: true, undo: join}
  join: {via: leader, subject: true}
  transfer: {via: leader, subject: true}

faults:
  allow: [network, process, admin, clock, power-loss, disk-slow, disk-stall]
  at_once: all

# Nodes and clients share one port. Raft's replies are four numbers. Of a vote: whether it is a
# pre-vote, two terms and the answer. Of an append: a term, the answer, an index and an id.
messages:
  client:
    framing: resp
    types:
      - name: heartbeat
        match: '^RAFT\.AE \d+ \d+ \d+:(?<term>\d+):(?<previous>\d+):\d+:(?<commit>\d+):\d+ 0$'
      - name: append
        match: '^RAFT\.AE \d+ \d+ \d+:(?<term>\d+):(?<previous>\d+):\d+:(?<commit>\d+):\d+ (?<entries>\d+)'
      - {name: pre-vote-request, match: '^RAFT\.REQUESTVOTE \d+ \d+ 1:(?<term>\d+)'}
      - name: vote-request
        match: '^RAFT\.REQUESTVOTE \d+ \d+ 0:(?<term>\d+):\d+:(?<last>\d+):(?<last_term>\d+)'
      - {name: snapshot, match: '^RAFT\.SNAPSHOT \d+ \d+ (?<term>\d+):\d+:\d+:(?<last>\d+)'}
      - {name: timeout-now, match: '^RAFT\.TIMEOUT_NOW'}
      - {name: forward, match: '^RAFT\.ENTRY'}
    replies:
      framing: resp
      types:
        - {name: vote-granted, match: '^0 \d+ (?<term>\d+) 1$'}
        - {name: vote-refused, match: '^0 \d+ (?<term>\d+) 0$'}
        - {name: pre-vote-reply, match: '^1 ([2-9]|\d\d+) \d+ [01]$'}
        - {name: append-ok, match: '^(?<term>\d+) 1 (?<index>\d+) \d+$'}
        - {name: append-rejected, match: '^(?<term>\d+) 0 (?<index>\d+) \d+$'}

events:
  patterns:
    leader: 'now a leader, term (?<term>\d+)'
    follower: 'now a follower, term (?<term>\d+)'
    pre-candidate: 'now a pre-candidate, term (?<term>\d+)'
    candidate: 'now a candidate, term (?<term>\d+)'
    snapshot: Snapshot has been completed

roles:
  leader: log:leader
  follower: [log:follower, recv:heartbeat, recv:append]
  none: [log:pre-candidate, log:candidate]

oracles:
  recovery: {undo: true}
  allowed_exits:
    - {status: 0, log: 'NODE REMOVED'}
  errors:
    assertion: '==> (?:\S*/)?(?<place>\S+) .* is not true'
  invariants:
    one-leader-per-term: {event: 'log:leader', per: term, same: node}

model:
  spec: ../raftkv/model/RaftWire.tla
  constants: {Nodes: "${nodes}"}
  abstraction: ${abstraction}
  conformance: ${conformance}
  actions:
    log:follower: Follow(node_number, term)
    log:candidate: Stand(node_number, term)
    log:leader: Win(node_number, term)
    send:vote-request: Ask(node_number, term, last, last_term)
    send:vote-granted: Grant(node_number, term, peer_number)
    send:append: Replicate(node_number, term, previous, entries, commit)
    send:heartbeat: Replicate(node_number, term, previous, 0, commit)
    recv:append: Hear(node_number, term, commit)
    recv:heartbeat: Hear(node_number, term, commit)
    send:append-ok: Confirm(node_number, term, index)
    exit: Stop(node_number)
