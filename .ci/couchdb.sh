#!/usr/bin/env bash
# Runs a single CouchDB node on loopback for the tests.
#
#   couchdb.sh DIR start   prints the URL for $LVL_TEST_COUCHDB once it answers
#   couchdb.sh DIR stop
#
# DIR holds the data, so a start after a stop serves the same databases on the
# same port, which $PORT chooses at the first start. CouchDB is taken from
# $LVL_COUCHDB_PREFIX, or else from $PATH.
set -euo pipefail

[[ $# == 2 ]] || { echo "usage: $0 DIR start|stop" >&2; exit 2; }
mkdir -p "$1"
dir=$(cd "$1" && pwd)

fail() { echo "couchdb.sh: $*" >&2; exit 1; }

# A process that has exited may linger as a zombie where nothing reaps orphans.
running() {
	[[ -f $dir/pid ]] || return 1
	local state
	state=$(ps -o stat= -o args= -p "$(<"$dir/pid")") || return 1
	[[ $state != Z* && $state == *"$dir/"* ]]
}

find_home() {
	local program home
	program=$(PATH=${LVL_COUCHDB_PREFIX:+$LVL_COUCHDB_PREFIX/bin:}$PATH command -v couchdb) ||
		fail "no couchdb on \$PATH or under \$LVL_COUCHDB_PREFIX"
	for home in "${program%/*}/../lib/couchdb" "$(dirname "$(readlink -f "$program")")/.."; do
		[[ -f $home/etc/default.ini ]] && echo "$home" && return
	done
	fail "no etc/default.ini near $program"
}

configure() {
	echo '+Bd -noinput +sbwt none +sbwtdcpu none +sbwtdio none' >"$dir/vm.args"
	cat >"$dir/local.ini" <<-INI
		[couchdb]
		single_node = true
		database_dir = $dir/data
		view_index_dir = $dir/data
		[chttpd]
		bind_address = 127.0.0.1
		port = ${PORT:-25984}
		[log]
		level = warning
		[admins]
		lvl = p@ss-for-tests
	INI
}

launch() {
	local home
	home=$(find_home)
	[[ -f $dir/local.ini ]] || configure
	COUCHDB_ARGS_FILE=$dir/vm.args ERL_FLAGS="-couch_ini $home/etc/default.ini $dir/local.ini" \
		"$home/bin/couchdb" </dev/null >>"$dir/log" 2>&1 &
	echo $! >"$dir/pid"
}

start() {
	running || launch
	local url
	url=http://lvl:p%40ss-for-tests@127.0.0.1:$(sed -n 's/^port = //p' "$dir/local.ini")
	for _ in $(seq 1200); do
		curl -fs --noproxy '*' -o /dev/null "$url/_users" && echo "$url" && return
		sleep 0.1
		kill -0 "$(<"$dir/pid")" 2>/dev/null || break
	done
	tail -20 "$dir/log" >&2
	stop
	fail "CouchDB did not start"
}

stop() {
	running || return 0
	kill "$(<"$dir/pid")"
	for _ in $(seq 100); do
		running || return 0
		sleep 0.1
	done
	kill -KILL "$(<"$dir/pid")"
}

case $2 in
start | stop) "$2" ;;
*) fail "unknown action $2" ;;
esac
