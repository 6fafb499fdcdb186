#!/bin/bash
# Runs a three-node MariaDB Galera cluster on loopback for the tests.
#
#   LVL_TEST_GALERA=$(.ci/galera.sh DIR start)    three addresses, separated by spaces
#   .ci/galera.sh DIR stop
#
# On a running cluster, start brings back the nodes that are down. DIR must be
# a short path, as it holds sockets. The ports are the 33 above $PORT.
set -euo pipefail
. "$(dirname "$0")/mariadb-common.sh"
base=${PORT:-23400}

stop_all() {
  for n in 3 2 1; do stop_node "node$n"; done
}

start_member() { # NUMBER [FLAG...]
  local n=$1 peers=127.0.0.1:$((base + 11)),127.0.0.1:$((base + 12)),127.0.0.1:$((base + 13))
  shift
  local provider="gmcast.listen_addr=tcp://127.0.0.1:$((base + 10 + n));ist.recv_addr=127.0.0.1:$((base + 20 + n))"
  start_node "node$n" $((base + n)) --innodb-log-file-size=32M --binlog-format=ROW --innodb-autoinc-lock-mode=2 \
    --wsrep-on --wsrep-provider=/usr/lib/galera/libgalera_smm.so --wsrep-provider-options="$provider;gcache.size=64M" \
    --wsrep-cluster-name="lvl-$base" --wsrep-cluster-address="gcomm://$peers" --wsrep-node-name="node$n" \
    --wsrep-node-address=127.0.0.1:$((base + 10 + n)) --wsrep-sst-receive-address=127.0.0.1:$((base + 30 + n)) "$@"
}

if [ "$action" = stop ]; then
  stop_all
  exit
fi

if [ ! -d "$dir/node1" ]; then
  # Copies of a node that has been in the cluster join it without a full state transfer.
  install_node node1
  start_member 1 --wsrep-new-cluster
  add_test_user node1
  stop_node node1
  for n in 2 3; do cp -a "$dir/node1" "$dir/node$n"; done
fi
if ! running node1 && ! running node2 && ! running node3; then
  start_member 1 --wsrep-new-cluster
fi
for n in 1 2 3; do start_member $n; done
echo "$(address $((base + 1))) $(address $((base + 2))) $(address $((base + 3)))"
