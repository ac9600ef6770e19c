# Our own sharded store, with mistakes that can be switched on. See docs/shardkv.md.
version: 1
name: shardkv

parameters:
  bug:
    default: none
    choices:
      - none
      - torn-read
      - double-commit
      - old-owner
      - return-trip
  log_records: {default: 24, min: 1, explore: {from: 8, to: 128}}   # A log this long is checkpointed.
  duration: 1500ms
  rate: 20

lists:
  peers: {each: "${address}", join: ","}

nodes:
  server:
    count: 3
    ports: {peer: 9000, client: 9001}
    command: ${bin}/shardkv ${index} ${peers} ${port.peer} ${port.client} ${log_records} ${bug}

# The offsets are those of `struct message` in peers.h.
messages:
  client: line
  peer:
    framing: binary
    length: 64
    types:
      - name: prepare
        when: u32le(0) == 1
        fields: &transaction {shard: u32le(8), id: u64le(16)}
      - {name: commit, when: u32le(0) == 2, fields: *transaction}
      - {name: abort, when: u32le(0) == 3, fields: *transaction}
      - {name: vote-yes, when: u32le(0) == 4, fields: *transaction}
      - {name: vote-no, when: u32le(0) == 5, fields: *transaction}
      - name: not-owner
        when: u32le(0) == 6
        fields: {epoch: u32le(12), shard: u32le(8), owner: u32le(24)}
      - {name: committed, when: u32le(0) == 7, fields: *transaction}
      - {name: inquire, when: u32le(0) == 8, fields: *transaction}
      - name: clone
        when: u32le(0) == 9
        fields: &move {epoch: u32le(12), shard: u32le(8), id: u64le(16)}
      - {name: cloned, when: u32le(0) == 10, fields: *move}
      - {name: hand-over, when: u32le(0) == 11, fields: *move}
      - {name: adopted, when: u32le(0) == 12, fields: *move}

events:
  patterns:
    serving: 'serving as node \d+, incarnation (?<incarnation>\d+)'
    checkpoint: wrote a checkpoint
    adopted: 'adopted shard (?<shard>\d+) in epoch (?<epoch>\d+)'
    abandoned: 'abandoned the move of shard (?<shard>\d+)'

# It stays safe however many nodes are down. It does not survive the loss of a synced write.
faults:
  allow: [network, udp, process, admin, disk]
  at_once: all

workload:
  kind: bank
  duration: ${duration}
  rate: ${rate}
  mix: {transfer: 4, read: 1}
  vary: {rate: 100, clients: 6, requests: 50}

client:
  protocol: line
  port: client
  timeout: 250ms
  operations:
    read: {send: read, ok: '^ok (?<value>.*)'}
    transfer: {send: 'transfer ${value.from} ${value.to} ${value.amount}', ok: ^ok$}
    move-0: {send: 'move 0 ${subject.index}', ok: ^ok$}
    move-1: {send: 'move 1 ${subject.index}', ok: ^ok$}
    move-2: {send: 'move 2 ${subject.index}', ok: ^ok$}
    move-3: {send: 'move 3 ${subject.index}', ok: ^ok$}
  redirect: '^fail not-owner (?<node>\S+)'
  fail: ^fail

# Each moves that shard to its subject.
admin:
  move-0: {subject: true}
  move-1: {subject: true}
  move-2: {subject: true}
  move-3: {subject: true}

oracles:
  history: {initial: [100, 100, 100, 100, 100, 100, 100, 100]}
  recovery: {settle: 300ms, within: 10s}
  allowed_exits:
    - {after: [disk-error, disk-full], status: 1, log: '^disk failure', restart: never}
  invariants:
    epochs-increase: {event: 'log:adopted', per: shard, increases: epoch, optional: true}
