# Debian's dqlite-demo: a table of keys and values in Dqlite, behind HTTP.
version: 1
name: dqlite

parameters:
  binary: {default: "${packages}/usr/bin/dqlite-demo", path: true}
  nodes: {default: 3, min: 1, max: 25}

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
