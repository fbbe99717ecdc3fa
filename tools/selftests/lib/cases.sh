# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
#
# Sourced by the shell tests, whose cases are the functions named test_*.  Each
# runs in mount and PID namespaces of its own, with an empty /tmp, so it sees
# only its own processes and leaves nothing behind.

# shellcheck source=tap.sh
. /tools/selftests/lib/tap.sh

SKIPPED=4
PATIENCE=200
output=''

fail() {
	printf '%s\n' "$*" "the last output was:" "$output" | sed 's/^/# /'
	exit 1
}

skip() {
	echo "$*"
	exit $SKIPPED
}

# exits STATUS COMMAND...: run COMMAND, and keep what it prints in $output.
exits() {
	local expected="$1" status=0

	shift
	output=$("$@" 2>&1) || status=$?
	[ $status = "$expected" ] || fail "'$*' gave status $status, not $expected"
}

prints() {
	[ "$output" = "$1" ] || fail "expected exactly: $1"
}

mentions() {
	case $output in
	*"$1"*) ;;
	*) fail "expected: $1" ;;
	esac
}

omits() {
	case $output in
	*"$1"*) fail "did not expect: $1" ;;
	esac
}

has_line() {
	printf '%s\n' "$output" | grep -Eqx "$1" || fail "expected a line like: $1"
}

# satisfies AWK-PROGRAM: the program, fed the output, ends with "ok" set.
satisfies() {
	printf '%s\n' "$output" | awk "$1; END { exit !ok }" || fail "expected: $1"
}

# as_user UID COMMAND...
as_user() {
	local id="$1"

	shift
	nsenter -S "$id" -G "$id" -- "$@"
}

# device_is MODE GROUP: swap in a device node that only this case sees.
device_is() {
	[ -e /tmp/node ] || { cp -a /dev/ktimer4 /tmp/node && mount --bind /tmp/node /dev/ktimer4; }
	chmod "$1" /tmp/node
	chgrp "$2" /tmp/node
}

# hide DIR...: cover directories with empty ones, for this case only.
hide() {
	for dir; do
		mount -t tmpfs hidden "$dir"
	done
}

# As PID 1 of the case's namespace, which is all that the kill can reach.
run_case() {
	set -e
	hide /tmp
	(sleep $PATIENCE && echo "# timed out" && kill -KILL -1) &
	"test_$1"
}

# run_cases [NAME...]: run those cases, or all, and report in TAP.
run_cases() {
	local names="$*" name log

	if [ $$ = 1 ]; then
		run_case "$1"
		return
	fi
	for name in ${names:-$(sed -n 's/^test_\([a-z0-9_]*\)() {$/\1/p' "$0")}; do
		log=$(unshare -mpf --mount-proc "$0" "$name" 2>&1)
		case $? in
		0) tap_report "$name" pass ;;
		"$SKIPPED") tap_report "$name" skip "$log" ;;
		*)
			printf '%s\n' "$log"
			tap_report "$name" fail
			;;
		esac
	done
	tap_finish
}
