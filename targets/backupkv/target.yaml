# Our own primary-and-backup store, with mistakes that can be switched on. See docs/backupkv.md.
version: 1
name: backupkv

parameters:
  bug:
    default: none
    choices:
      - none
      - read-ignores-joiner
      - version-unchecked
      - join-at-commit
      - grant-before-sync
  duration: 2s
  rate: 20

lists:
  peers: {each: "${address}:${port.peer}", join: ","}

nodes:
  replica:
    count: 3
    ports: {peer: 9000, client: 9001}
    command: ${bin}/backupkv ${index} ${peers} 9001 ${bug}
  viewserver:
    ports: {peer: 9000}
    command: ${bin}/backupkv 4 ${peers} 9001 ${bug}

# The offsets are those of `struct header` in raftkv's peers.h, and from 36 on those of view.h.
messages:
  client: line
  peer:
    framing: binary
    length: 36 + u32le(32)
    types:
      - name: proposal
        when: u32le(0) == 1 && u32le(44)
        fields: {epoch: u32le(8), version: u32le(36), set: u32le(44)}
      - {name: ping, when: u32le(0) == 1, fields: {epoch: u32le(8), version: u32le(36)}}
      - name: view
        when: u32le(0) == 2
        fields: {epoch: u32le(8), version: u32le(40), primary: u32le(44), in_sync: u32le(48)}
      - name: heartbeat
        when: u32le(0) == 3 && u32le(32) == 0
        fields: &append
          epoch: u32le(8)
          previous: u32le(12)
          previous_epoch: u32le(16)
          commit: u32le(20)
          entries: u32le(32) / 112
      - {name: append, when: u32le(0) == 3, fields: *append}
      - name: append-ok
        when: u32le(0) == 4 && u32le(28)
        fields: &reply {epoch: u32le(8), index: u32le(12)}
      - {name: append-rejected, when: u32le(0) == 4, fields: *reply}
      - {name: snapshot, when: u32le(0) == 5, fields: *reply}

events:
  emitted:
    view: [epoch, version, primary, in_sync]
    primary: [epoch, last, in_sync]
    backup: [epoch]
    proposed: [epoch, set]
    in-sync: [epoch, set]
    committed: [epoch, index, digest]
    truncated: [epoch, index]
    compacted: [index]
    installed: [epoch, index]
    recovered: [epoch, last, commit]
    torn: [index]

roles:
  primary: event:primary
  backup: [event:backup, event:recovered]

# It stays safe however many nodes are down. It does not survive the loss of a synced write.
faults:
  allow: [network, udp, process, disk]
  at_once: all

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
  redirect: '^fail not-primary (?<node>\d\S+)'
  fail: ^fail
  info: ^unknown

oracles:
  recovery: {settle: 300ms, within: 10s}
  allowed_exits:
    - {after: [disk-error, disk-full], status: 1, log: '^disk failure', restart: never}
  invariants:
    one-primary-per-epoch: {event: 'event:primary', per: epoch, same: node}
    one-entry-per-index: {event: 'event:committed', per: index, same: digest}
