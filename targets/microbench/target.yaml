# A master and its workers, with a bug that needs one order of messages in very many.
# See docs/delivery.md. MicroBench.tla is its model.
version: 1
name: microbench

parameters:
  workers: {default: 6, min: 1, max: 61}
  tasks: {default: 40, min: 1, max: 1000}
  bug: {default: on, choices: [on, off]}
  build: {default: plain, choices: [plain, edges]}   # `make microbench-edges` builds the second.
  # Each task takes one of the steps that fall to its link: `tasks` times `workers` + 6, or more.
  steps: 600
  conformance: {default: off, choices: [off, count, check]}
  abstraction: {default: Anonymous, choices: [Anonymous, vars]}   # For `--guide model`.

nodes:
  master: &node
    ports: {inbox: 7000}
    command:
      - {if: build == edges, then: "${bin}/microbench-edges", else: "${bin}/microbench"}
      - ${group}
      - ${index}
      - ${workers}
      - ${tasks}
      - ${bug}
      - ${n1.address}
      - ${n2.address}
      - ${n4.address}
  terminator: *node
  client: *node
  worker:
    <<: *node
    count: ${workers}

messages:
  inbox:
    framing: write
    types:
      - {name: RegisterWorker, match: '^RegisterWorker (?<w>\d+)'}
      - {name: RegisterTerminator, match: ^RegisterTerminator}
      - {name: Request, match: ^Request}
      - {name: Execute, match: '^Execute (?<r>\d+)'}
      - {name: Terminate, match: '^Terminate (?<w>\d+)'}
      - {name: Flush, match: ^Flush}

events:
  emitted:
    WorkerRegister: [w]
    TerminatorRegister:
    ClientRequest:
    MasterRegisterWorker: [w]
    MasterRegisterTerminator:
    MasterDropRequest:
    MasterRcvRequest: [w]
    WorkerRcvExecute: [w, r]
    TerminatorRcvTerminate: [w]
    WorkerRcvFlush: [w]

faults:
  allow: []

delivery:
  links:
    - {from: [terminator, client, worker], to: master}
    - {from: master, to: [terminator, n4]}
    - {from: terminator, to: n4}
    - {from: n4, to: n4}
  steps: ${steps}
  interval: 1ms
  batch: 1

oracles:
  invariants:
    registers-once: {event: 'event:MasterRegisterWorker', per: w, at_most: 1}
    tasks-in-order: {event: 'event:WorkerRcvExecute', per: w, increases: r, optional: true}

# The events are named like the actions.
model:
  spec: MicroBench.tla
  constants: {Workers: "${workers}", Tasks: "${tasks}"}
  abstraction: ${abstraction}
  conformance: ${conformance}
