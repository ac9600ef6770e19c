# Debian's NATS server, with one JetStream stream on three replicas.
version: 1
name: nats

parameters:
  binary: {default: "${packages}/usr/sbin/nats-server", path: true}

lists:
  routes: {self: false, each: "nats://${address}:${port.route}", join: ", "}

nodes:
  server:
    count: 3
    ports: {client: 4222, route: 6222, monitor: 8222}
    command: ${binary} --config ${data}/nats.conf
    files:
      nats.conf: |
        server_name: ${name}
        listen: ${address}:${port.client}
        http: ${address}:${port.monitor}
        jetstream { store_dir: "${data}" }
        cluster {
          name: faultline
          listen: ${address}:${port.route}
          routes: [${routes}]
        }

workload:
  kind: log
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
