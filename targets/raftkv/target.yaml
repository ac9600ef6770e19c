# Our own Raft key-value server, with mistakes that can be switched on. See docs/raftkv.md.
version: 1
name: raftkv

parameters:
  bug:
    default: none
    choices:
      - none
      - stale-vote-counted
      - lease-too-long
      - truncate-without-conflict
      - vote-by-length
      - vote-not-saved
      - install-not-atomic
      - sole-voter-skips-sync
      - truncated-change-revived
      - members-forgotten
      - stale-log-offset
      - change-stays-pending
      - two-changes-at-once
      - early-read
      - second-vote
      - log-goes-back
      - false-match
  nodes: {default: 3, min: 1, max: 9, explore: [1, 2, 5]}
  snapshot_threshold: {default: 8, min: 1, explore: {from: 1, to: 64}}   # Entries between snapshots.
  snapshot_trailing: {default: 3, min: 0, explore: [0, 16]}    # Entries kept behind a snapshot.
  build: {default: plain, choices: [plain, edges]}   # `make raftkv-edges` builds the second.
  delivery: {default: off, choices: [off, on]}       # Schedules deliver the peers' messages.
  duration: 3s
  rate: 20
  oracles: {default: all, choices: [all, history]}   # To see what the history finds alone.
  conformance: {default: off, choices: [off, count, check]}   # To model/Raft.tla.
  abstraction: {default: Outline, choices: [Outline, Abstraction, vars]}   # For `--guide model`.

lists:
  peers: {each: "${address}:${port.raft}", join: ","}

nodes:
  server:
    count: ${nodes}
    ports: {raft: 9000, client: 9001}
    command:
      - {if: build == edges, then: "${bin}/raftkv-edges", else: "${bin}/raftkv"}
      - --id=${index}
      - --nodes=${peers}
      - --port=${port.client}
      - --snapshot-threshold=${snapshot_threshold}
      - --snapshot-trailing=${snapshot_trailing}
      - --bug=${bug}

# The offsets are those of `struct header` in peers.h. An entry has 112 bytes.
messages:
  client: line
  raft:
    framing: binary
    length: 36 + u32le(32)
    types:
      - name: heartbeat
        when: u32le(0) == 3 && u32le(32) == 0
        fields: &append
          term: u32le(8)
          previous: u32le(12)
          previous_term: u32le(16)
          commit: u32le(20)
          entries: u32le(32) / 112
      - {name: append, when: u32le(0) == 3, fields: *append}
      - name: append-ok
        when: u32le(0) == 4 && u32le(28)
        fields: &reply {term: u32le(8), index: u32le(12)}
      - {name: append-rejected, when: u32le(0) == 4, fields: *reply}
      - name: vote-request
        when: u32le(0) == 1
        fields: &last {term: u32le(8), last: u32le(12), last_term: u32le(16)}
      - {name: vote-granted, when: u32le(0) == 2 && u32le(28), fields: {term: u32le(8)}}
      - {name: vote-refused, when: u32le(0) == 2, fields: {term: u32le(8)}}
      - {name: snapshot, when: u32le(0) == 5, fields: *last}

events:
  emitted:
    follower: [term]
    candidate: [term]
    leader: [term, last, last_term, alone]
    voted: [term, candidate]
    proposed: [term, index, members]
    committed: [term, index, index_term, digest]
    truncated: [term, index]
    compacted: [index, index_term]
    installed: [term, index, index_term]
    members: [term, index, set]
    recovered: [term, vote, last, last_term, commit, members]
    torn: [index]

roles:
  leader: event:leader
  follower: [event:follower, event:recovered]
  none: event:candidate

# Raft stays safe however many nodes are down. It does not survive the loss of a synced write.
faults:
  allow: [network, udp, process, admin, clock, disk]
  at_once: all

delivery:
  if: delivery
  then: {ports: raft, steps: 300, batch: 4, crashes: 3}

workload:
  kind: register
  duration: ${duration}
  rate: ${rate}
  keys: 2
  mix: {read: 3, write: 4, cas: 1}
  ready: {f: write, key: ready, value: 0}
  # The store has room for 128 keys, and for 31 bytes in a value.
  vary: {rate: 400, clients: 12, keys: 120, requests: 400, value_size: 31}

client:
  protocol: line
  port: client
  timeout: 120ms
  operations:
    read: {send: 'read ${key}', ok: '^ok (nil|(?<value>\S+))$'}
    write: {send: 'write ${key} ${value}', ok: ^ok$}
    cas: {send: 'cas ${key} ${old} ${new}', ok: ^ok$}
    state: {send: state, ok: '^ok (?<value>.*)'}
    remove: {send: 'remove ${subject.index}', ok: ^ok$}
    add: {send: 'add ${subject.index}', ok: ^ok$}
  redirect: '^fail not-leader (?<node>\d\S+)'
  fail: ^fail
  info: ^unknown

admin:
  remove: {via: leader, subject: true, takes_out: true, undo: add}
  add: {via: leader, subject: true}

oracles:
  recovery: {settle: 300ms, within: 10s}
  suppress:
    if: oracles == history
    then: ['invariant:*', 'assert:*', 'crash:*', 'exit:*', 'recovery:*']
  allowed_exits:
    - {after: [disk-error, disk-full], status: 1, log: '^disk failure', restart: never}
  invariants:
    one-leader-per-term: {event: 'event:leader', per: term, same: node}
    elected-by-votes:
      event: 'event:leader'
      where: {alone: 0}
      per: [node, term]
      preceded_by: 'recv:vote-granted'
      optional: {if: nodes == 1, then: true, else: false}
    one-vote-per-term: {event: 'event:voted', per: [node, term], same: candidate}
    one-entry-per-index: {event: 'event:committed', per: index, same: digest}

model:
  spec: model/RaftKV.tla
  constants: {Nodes: "${nodes}"}
  abstraction: ${abstraction}
  conformance: ${conformance}
  actions:
    event:follower: Follow(node_number, term)
    event:candidate: Campaign(node_number, term)
    send:vote-granted: Vote(node_number, term, peer_number)
    event:leader: Leads(node_number, term, last, last_term)
    event:proposed: Proposes(node_number, term, index, members)
    send:append-ok: Acknowledge(node_number, term, index)
    event:truncated: Truncate(node_number, term, index)
    event:committed: Commits(node_number, index, index_term)
    event:recovered: Recovers(node_number, term, vote, last, last_term, members)
