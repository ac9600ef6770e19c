#!/bin/bash
# What a start-up script does: background jobs, traps, waits, timeouts and a final exec.

same() {
    [ "$1" = "$2" ] || echo "FAILED: '$1' is not '$2'"
    echo "$1"
}

(
    trap 'exit 3' TERM
    touch ready
    while true; do sleep 0.01; done
) &
server=$!
until [ -e ready ]; do sleep 0.01; done
kill "$server"
wait "$server"
same $? 3

timeout 0.02 sleep 100
same $? 124
./missing 2>/dev/null
same $? 127
read -r line < <(echo substituted)
same "$line" substituted
cmp -s <(echo one) <(echo two)
same $? 1
exec env echo 'done'
