# Nodes that print what happens to them (probe.c). Tests append a `faults` section.
version: 1
name: probe

parameters:
  nodes: {default: 3, min: 1, max: 9}
  spares: {default: 0, min: 0, max: 9}

lists:
  peers: {each: "${address}", join: " "}

nodes:
  voter:
    count: ${nodes}
    ports: {beat: 7000}
    command: ${target}/probe ${address} ${peers}
  spare:
    count: ${spares}
    ports: {beat: 7000}
    command: ${target}/probe ${address} ${peers}

# The workload only sets the length of the run, so one program says yes to everything.
workload:
  kind: custom
  duration: 3s
  rate: 1
  ready: {f: nothing}
  generator: &agree
    [sed, -uE, 's/.*"id":([0-9]+).*/{"id":\1,"type":"ok","value":{"f":"nothing"}}/']

client:
  command: *agree
  beside: n1

admin:
  remove: {subject: true, takes_out: true, undo: join}
  join: {subject: true}

events:
  patterns:
    leading: ^leading
    following: ^following

roles:
  leader: log:leading
  follower: log:following

