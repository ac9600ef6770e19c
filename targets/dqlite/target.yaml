# Debian's dqlite-demo: a table of keys and values in Dqlite, behind HTTP.
version: 1
name: dqlite

parameters:
  binary: {default: "${packages}/usr/bin/dqlite-demo", path: true}
  nodes: {default: 3, min: 1, max: 25}
  # Elections take 3 to 6 s, so runs are long.
  duration: {default: 25s}
  rate: {default: 4, min: 1}

nodes:
  server:
    count: ${nodes}
    ports: {client: 8001, db: 9001}
    command:
      - ${binary}
      - --api=${address}:${port.client}
      - --db=${address}:${port.db}
      - --dir=${data}
      - --verbose
      - {if: index != 1, then: "--join=${n1.address}:${n1.port.db}"}
    env:
      LD_LIBRARY_PATH:
        if: binary == ${packages}/usr/bin/dqlite-demo
        then: ${packages}/usr/lib/x86_64-linux-gnu

workload:
  kind: register
  duration: ${duration}
  rate: ${rate}
  mix: {read: 1, write: 1}
  ready: {f: write, key: ready, value: 0}

# Every request goes on to the leader, so no replica shows a state of its own.
client:
  protocol: http
  port: client
  operations:
    read:
      send: GET /${key}
      ok: ['^200 (?<value>\d+)$', '^200 Error: sql: no rows in result set$']
    write: {send: 'PUT /${key}', body: '${value}', ok: ^200 done$}
  # Errors come with status 200, and none of them says whether the write was done.
  info: '^200 Error:'

faults:
  allow: [network, process, clock, power-loss, disk-slow, disk-stall]
  at_once: all

# A request is its size in 8-byte words and its type. After `connect`, the stream is libraft's.
messages:
  client: http
  db:
    framing: binary
    handshake: 8
    length: 8 + 8 * u32le(0)
    types:
      - {name: find-leader, when: u8(4) == 0}
      - {name: exec, when: u8(4) == 5 || u8(4) == 8}
      - {name: query, when: u8(4) == 6 || u8(4) == 9}
      - {name: assign-role, when: u8(4) == 13}
      - name: connect
        when: u8(4) == 11
        next:
          framing: binary
          length: 16 + u64le(8)
          check: u64le(0) >= 1 && u64le(0) <= 6
          types:
            - {name: heartbeat, when: u64le(0) == 1 && u64le(48) == 0}
            - {name: append, when: u64le(0) == 1, payload: 'sum(u64le(48), u32le(68 + 16 * i))'}
            - {name: append-ok, when: u64le(0) == 2 && u64le(24) == 0}
            - {name: append-rejected, when: u64le(0) == 2}
            - {name: vote-request, when: u64le(0) == 3, fields: {term: u64le(16)}}
            - {name: vote-granted, when: u64le(0) == 4 && u64le(24) == 1}
            - {name: vote-refused, when: u64le(0) == 4}
            - {name: snapshot, when: u64le(0) == 5, payload: u64le(56 + u64le(48))}
            - {name: timeout-now, when: u64le(0) == 6}
      - {name: request}
    replies:
      framing: binary
      length: 8 + 8 * u32le(0)
      types:
        - {name: failure, when: u8(4) == 0}
        - {name: result, when: u8(4) == 6 || u8(4) == 7}
        - {name: reply}

# dqlite-demo does not log its role, but its messages show it.
roles:
  leader: [send:heartbeat, send:append]
  follower: send:append-ok
  none: send:vote-request
