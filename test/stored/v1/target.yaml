# The sample store. With `folder=/tmp` it loses its keys at a power loss.
version: 1
name: store

parameters:
  binary: {default: "${bin}/sample-store", path: true}
  nodes: {default: 3, min: 1}
  folder: {default: /data, choices: [/data, /tmp]}

lists:
  members: {each: "${address}", join: ","}

nodes:
  server:
    count: ${nodes}
    ports: {client: 7000}
    command: [sh, -c, 'cd ${folder} && exec "$0" "$@"', "${binary}", "${address}", "${port.client}", "${members}"]

faults: {allow: [isolate, kill, power-loss], at_once: all}
simulation: {file_system: journal}
messages: {client: line}
events:
  patterns: {ready: '^serving (?<keys>\d+) keys'}
roles: {newest: 'log:ready'}

workload:
  kind: register
  mix: {read: 1, write: 1}
  duration: 2s
  ready: {f: write, key: ready, value: 0}

client:
  protocol: line
  port: client
  operations:
    read: {send: 'get ${key}', ok: '^(none|value (?<value>\S+))$'}
    write: {send: 'set ${key} ${value}', ok: '^stored$'}
  redirect: '^moved (?<node>\S+)'
  fail: ^refused

oracles:
  recovery: {within: 10s}
  suppress: ['history:stale-read']
  invariants:
    few-starts: {event: 'log:ready', per: node, at_most: 1000}
