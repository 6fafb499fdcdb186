#!/bin/bash
# Measures the MySQL engine: its commit rate, and a bulk load beside the
# mariadb client loading the same rows from a dump.
#
#   bench/mysql.sh [RECORDS [ROUNDS]]
#
# It uses the server in $LVL_TEST_MYSQL (see .ci/mariadb.sh), and for the
# commit rate also the cluster in $LVL_TEST_GALERA if that is set. It exits 1 if
# the median load takes more than twice the client's time.
set -euo pipefail
cd "$(dirname "$0")/.."
records=${1:-1000000} rounds=${2:-3}

[[ ${LVL_TEST_MYSQL:?start a server with .ci/mariadb.sh} =~ ^(mysql://([^:]+):([^@]*)@([^:/]+):([0-9]+))/ ]]
database=lvl_bench_$$
export LVL_DB=${BASH_REMATCH[1]}/$database MYSQL_PWD=${BASH_REMATCH[3]}
login=(--no-defaults --user="${BASH_REMATCH[2]}" --host="${BASH_REMATCH[4]}" --port="${BASH_REMATCH[5]}")
sql() { mariadb "${login[@]}" --batch --skip-column-names "$@"; }
empty() { sql --execute="DROP DATABASE IF EXISTS $database; CREATE DATABASE $database"; }

work=$(mktemp -d)
trap 'rm -rf "$work"; sql --execute="DROP DATABASE IF EXISTS $database"' EXIT
CGO_ENABLED=0 go build -o "$work/lvl" .

go test ./pkg/kv/mysqltables -run '^$' -bench Commits -benchtime 3s | awk '/commits\/s/ { print $1, $(NF-1), $NF }'

# Distinct keys in scattered order, and about 100 bytes a record.
awk -v n="$records" 'BEGIN {
  for (i = 0; i < n; i++)
    printf "{\"key\":\"user:%010d\",\"value\":{\"n\":%d,\"name\":\"name of user %d\",\"tags\":[\"one\",\"two\"],\"active\":true}}\n", i * 48271 % 2147483647, i, i
}' >"$work/records"

# Prints the seconds that a command takes to fill an empty database.
load() {
  empty
  TIMEFORMAT=%R
  { time "$@" 2>&3; } 3>&2 2>&1
  [ "$(sql "$database" --execute='SELECT COUNT(*) FROM users')" = "$records" ]
}

for round in $(seq "$rounds"); do
  ours=$(load "$work/lvl" batch -s users "$work/records")
  # The dump has the sublevel's table alone, sorted, and no feed.
  [ -f "$work/dump" ] || mariadb-dump "${login[@]}" "$database" users >"$work/dump"
  theirs=$(load sql "$database" <"$work/dump")
  ratio=$(awk "BEGIN { printf \"%.2f\", $ours / $theirs }")
  echo "round $round, $records records: lvl batch $ours s, mariadb $theirs s, ratio $ratio"
  echo "$ratio" >>"$work/ratios"
done
sort -n "$work/ratios" | awk '{ ratio[NR] = $1 } END { median = ratio[int((NR + 1) / 2)]; print "median ratio", median; exit median > 2 }'
