# Functions for the scripts of every job. It is read inside the timed run, so it starts no program.
shopt -s inherit_errexit
# Small sizes only try the jobs out, so they skip the long waits.
earnest=$((N >= 1000))
url=http://127.0.0.1:$PORT

# Each server has start_NAME and ready_NAME. The memory of one that is served counts as its side's.
serve() { echo $$ >server.pid && exec "$@"; }
start_redis() {
  serve redis-server --bind 127.0.0.1 --port "$PORT" --save '' --appendonly yes --appendfsync always \
    --auto-aof-rewrite-percentage 0
}
ready_redis() { redis ping; }
start_etcd() {
  local peer=http://127.0.0.1:$PEER_PORT
  serve etcd --data-dir etcd --listen-client-urls "$url" --advertise-client-urls "$url" --listen-peer-urls "$peer" \
    --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer" --max-txn-ops 1000 \
    --heartbeat-interval 10 --election-timeout 100
}
ready_etcd() { etcdctl get none; }
start_receiver() { exec probe receive "127.0.0.1:$PORT" out; }
ready_receiver() { curl -sf "$url"; }

# These two run already, so a job only gets a database of its own.
database=lvl_bench_${PORT}
start_mysql() { :; }
ready_mysql() { mysql_sql "CREATE DATABASE $database"; }
start_couchdb() { :; }
ready_couchdb() { curl -sf -X PUT "$LVL_TEST_COUCHDB/$database"; }
after() {
  case $1 in
    mysql) mysql_sql "DROP DATABASE IF EXISTS $database" ;;
    couchdb) curl -s -X DELETE "$LVL_TEST_COUCHDB/$database" ;;
  esac
}

note_server_memory() {
  if [ -f server.pid ]; then awk '/^VmHWM/ { print $2 }' "/proc/$(<server.pid)/status" >>kibibytes; fi
}

export ETCDCTL_API=3 ETCDCTL_ENDPOINTS=$url
redis() { redis-cli -h 127.0.0.1 -p "$PORT" "$@"; }
sqlite() { sqlite3 -bail -cmd 'PRAGMA synchronous=FULL' -cmd 'PRAGMA cache_size=-1000000' -cmd 'PRAGMA temp_store=MEMORY' db.sqlite "$@"; }
sqlite_create() { sqlite 'PRAGMA journal_mode=WAL' 'CREATE TABLE kv (k TEXT PRIMARY KEY, v TEXT) WITHOUT ROWID' 'CREATE TABLE q (d TEXT)'; }
sqlite_import() { sqlite '.mode ascii' '.separator "\t" "\n"' "$@"; }
sqlite_import_sorting() { # FILE
  sqlite_import 'CREATE TEMP TABLE t (k, v)' ".import $1 t" 'INSERT INTO kv SELECT * FROM t ORDER BY k'
}
sqlite_list() { sqlite "SELECT '{\"type\":\"put\",\"key\":' || json_quote(k) || ',\"value\":' || v || '}' FROM kv"; }
mysql_sql() {
  [[ $LVL_TEST_MYSQL =~ ^mysql://([^:]+):([^@]*)@([^:/]+):([0-9]+)/ ]]
  MYSQL_PWD=${BASH_REMATCH[2]} mariadb --no-defaults -u "${BASH_REMATCH[1]}" -h "${BASH_REMATCH[3]}" -P "${BASH_REMATCH[4]}" -e "$1"
}
use_mysql() { LVL_DB=${LVL_TEST_MYSQL%/*}/$database; }
post_lines() { # FILE URL
  split --lines=1 --filter="curl -sSf -o /dev/null -H 'Content-Type: application/json' --data-binary @- '$2'" "$1"
}

await() { # COMMAND...
  local deadline=$((SECONDS + 120))
  until "$@" >/dev/null 2>&1; do
    [ $SECONDS -lt $deadline ] || return 1
    sleep 0.02
  done
}
# What the set-up left unwritten must not slow the syncs that are timed.
settle() { ((!earnest)) || sync --file-system .; }
wait_all() { # PID...
  local pid
  for pid; do wait "$pid"; done
}

# Checks. Each compares stdin with something expected.
same_ids() { grep -oP 'id\\?":\K\d+' | cmp - <(grep -oP '"id":\K\d+' "$1"); } # FILE
same_set() { sort | cmp - <(sort "$1"); }                                     # FILE
prints() { [ "$(cat)" = "$1" ]; }
lines() { wc -l | prints "$1"; }

# The mean time of a command, in milliseconds. It runs often enough for lvl's occasional folds to count.
calls=$((earnest ? 2000 : 3))
one_shot() {
  hyperfine --shell=none --runs $calls --output ./out --export-json times.json "$1"
  jq '.results[0].mean * 1000' times.json >figure
}

# The CPU time of a follower that has caught up, in milliseconds a second.
idle() { # READY COMMAND...
  local seconds=$((earnest ? 10 : 0)).1 before
  "${@:2}" >out &
  await eval "$1"
  sleep $earnest
  before=$(cpu_nanoseconds $!)
  sleep "$seconds"
  awk "BEGIN { print ($(cpu_nanoseconds $!) - $before) / 1e6 / $seconds }" >figure
  kill $!
  wait $! || true
}
cpu_nanoseconds() { awk '{ sum += $1 } END { printf "%.0f", sum }' /proc/"$1"/task/*/schedstat; }
