# Debian's NATS server, with one JetStream stream on three replicas.
version: 1
name: nats

parameters:
  binary: {default: "${packages}/usr/sbin/nats-server", path: true}
  # Elections take 4 to 9 s, so runs are long.
  duration: {default: 30s}
  rate: {default: 3, min: 1}
  power_loss: {default: on, choices: [off, on]}
  # JetStream acknowledges a message at once and syncs every 2 minutes. `always` needs version 2.10.
  sync: {default: periodic, choices: [periodic, always]}
  file_system: {default: posix, choices: [posix, journal, ext4]}

lists:
  routes: {self: false, each: "nats://${address}:${port.route}", join: ", "}

nodes:
  server:
    count: 3
    ports: {client: 4222, route: 6222, monitor: 8222}
    command: ${binary} --config ${data}/nats.conf
    files:
      nats.conf:
        - "server_name: ${name}"
        - "listen: ${address}:${port.client}"
        - "http: ${address}:${port.monitor}"
        - if: sync == always
          then: 'jetstream { store_dir: "${data}", sync_interval: always }'
          else: 'jetstream { store_dir: "${data}" }'
        - "cluster {"
        - "  name: faultline"
        - "  listen: ${address}:${port.route}"
        - "  routes: [${routes}]"
        - "}"

# A long run needs 50,000 calls.
simulation:
  file_system: ${file_system}
  limits: {calls: 300000}

workload:
  kind: log
  duration: ${duration}
  rate: ${rate}
  # A deposed leader may answer with an old log, so the log is read only at the end.
  mix: {add: 1}
  setup: {f: create}
  ready: {f: add, key: ready, value: 0}

client:
  command: ${bin}/nats-client ${address} ${port.client}
  protocol: http
  port: monitor
  operations:
    read: {timeout: 5s}
    state: {send: GET /jsz, ok: '^200 .*(?<value>"messages": \d+,\s+"bytes": \d+)'}

admin:
  step-down: {}
  purge: {}

faults:
  allow:
    - {if: power_loss, then: power-loss}
    - network
    - process
    - admin
    - clock
    - disk-slow
    - disk-stall
  at_once: all

# A message is a line that ends with the size of its payload. Raft's subjects start with $NRG, and
# name the group: the stream's, or _meta_ for the cluster's own. Since 2.10 no account comes first.
messages:
  monitor: http
  client:
    framing: line
    types:
      - {name: publish, match: '^H?PUB .* (?<bytes>\d+)$', payload: bytes + 2}
      - {name: deliver, match: '^H?MSG .* (?<bytes>\d+)$', payload: bytes + 2}
  route:
    framing: line
    types:
      - {name: meta-append, match: '^RMSG (\S+ )?\$NRG\.AE\._meta_ .*?(?<bytes>\d+)$', payload: bytes + 2}
      - {name: meta-vote-request, match: '^RMSG (\S+ )?\$NRG\.V\._meta_ .*?(?<bytes>\d+)$', payload: bytes + 2}
      - {name: append, match: '^RMSG (\S+ )?\$NRG\.AE\..* (?<bytes>\d+)$', payload: bytes + 2}
      - {name: vote-request, match: '^RMSG (\S+ )?\$NRG\.V\..* (?<bytes>\d+)$', payload: bytes + 2}
      - {name: raft-reply, match: '^RMSG (\S+ )?\$NRG\..* (?<bytes>\d+)$', payload: bytes + 2}
      - {name: system, match: '^[RH]MSG \$SYS .* (?<bytes>\d+)$', payload: bytes + 2}
      - {name: forward, match: '^[RH]MSG .* (?<bytes>\d+)$', payload: bytes + 2}
      - {name: interest, match: '^RS[+-] '}

events:
  patterns:
    stream-leader: new stream leader
    meta-leader: Self is new JetStream cluster metadata leader

# A follower of version 2.9.10 can ask to catch up without end. A sound run has some hundred replies.
oracles:
  invariants:
    no-flood: {event: 'recv:raft-reply', per: node, at_most: 10000, reset: start}

# These are the roles in the stream's group.
roles:
  leader: send:append
  follower: recv:append
  none: send:vote-request
