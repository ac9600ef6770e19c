# braft's `atomic` example: registers of integers, through the HTTP side of its RPC service. Debian
# does not package it, so set `binary` to your own build.
version: 1
name: braft

parameters:
  binary: {path: true, help: "the atomic_server of your own build of baidu/braft's example/atomic"}
  nodes: {default: 3, min: 1, max: 25}
  election_ms: {default: 1000, min: 10}
  snapshot_s: {default: 2, min: 0}       # Seconds between snapshots.
  segment_bytes: {default: 1000, min: 1}   # Of one file of the log.
  power_loss: {default: on, choices: [off, on]}
  duration: {default: 10s}
  rate: {default: 10, min: 1}
  file_system: {default: posix, choices: [posix, journal, ext4]}

lists:
  members: {each: "${address}:${port.rpc}:0", join: ","}

nodes:
  server:
    count: ${nodes}
    ports: {rpc: 8300}
    command: >
      ${binary} -port=${port.rpc} -conf=${members} -data_path=${data} -crash_on_fatal_log
      -election_timeout_ms=${election_ms} -snapshot_interval=${snapshot_s}
      -raft_max_segment_size=${segment_bytes} -raft_sync -raft_sync_segments -bthread_concurrency=4

simulation: {file_system: "${file_system}"}

workload:
  kind: register
  duration: ${duration}
  rate: ${rate}
  ready: {f: write, key: k1000, value: 1}

# A node that does not lead and one that has lost the lead with the request in its log give the same
# answer. So the client asks for the leader first, and that answer leaves a write's outcome unknown.
client:
  protocol: http
  port: rpc
  headers: {Content-Type: application/json}
  discover:
    port: rpc
    send: POST /CliService/get_leader
    body: '{"group_id": "Atomic"}'
    ok: '^200 .*"leader_id":"(?<node>[\d.]+)'
  operations:
    read:
      send: POST /AtomicService/get
      body: '{"id": ${key|digits}}'
      ok: '^200 .*"success":true.*"new_value":(?<value>\d+)'
      redirect: '^200 .*"success":false'
    write:
      send: POST /AtomicService/exchange
      body: '{"id": ${key|digits}, "value": ${value}}'
      ok: '^200 .*"success":true'
    cas:
      send: POST /AtomicService/compare_exchange
      body: '{"id": ${key|digits}, "expected_value": ${old}, "new_value": ${new}}'
      ok: '^200 .*"success":true'
      fail: '^200 .*"old_value"'
    # Reads go through the log, so a replica can show only how far it has got.
    state: {send: GET /raft_stat, ok: '^200 .*known_applied_index: (?<value>\d+)'}
    remove:
      send: POST /CliService/remove_peer
      body: &subject >
        {"group_id": "Atomic", "leader_id": "", "peer_id": "${subject.address}:${subject.port.rpc}:0"}
      ok: ^200
    add: {send: POST /CliService/add_peer, body: *subject, ok: ^200, timeout: 3s}
    transfer: {send: POST /CliService/transfer_leader, body: *subject, ok: ^200}

admin:
  remove: {via: leader, subject: true, takes_out: true, undo: add}
  add: {via: leader, subject: true}
  transfer: {via: leader, subject: true}

faults:
  allow: [network, process, admin, clock, disk-slow, disk-stall, {if: power_loss, then: power-loss}]
  at_once: all

# Clients' HTTP and the nodes' own protocol share the port, so each write counts as a message. One of
# the nodes' has 12 bytes with two sizes, then metadata that names the method, then the arguments.
messages:
  rpc:
    framing: write
    types:
      - name: heartbeat
        match: ^PRPC.*append_entries
        when: protobuf(12 + u32be(8), 7) == 0
      - {name: append, match: ^PRPC.*append_entries}
      - {name: pre-vote-request, match: ^PRPC.*pre_vote}
      - {name: vote-request, match: ^PRPC.*request_vote}
      - {name: snapshot, match: ^PRPC.*install_snapshot}
      - {name: get-file, match: ^PRPC.*get_file}
      - {name: timeout-now, match: ^PRPC.*timeout_now}
      - {name: reply, match: ^PRPC}

events:
  patterns:
    leader: 'term (?<term>\d+) become leader'
    candidate: 'term (?<term>\d+) start vote'
    follower: Node start following
    deposed: Node stepped down

roles:
  leader: log:leader
  follower: log:follower
  none: [log:candidate, log:deposed]

oracles:
  history: {initial: 0}
  invariants:
    one-leader-per-term: {event: 'log:leader', per: term, same: node}
