#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash source-path=SCRIPTDIR/../selftests/lib
# shellcheck disable=SC2317 # tap_check calls the cases
#
# Put WireGuard through the same cases as it is and as ported to ktimer4.  Two
# interfaces, wg1 and wg2, are each other's peers over loopback.
#
# The debug kernel has no network namespaces, so both addresses are local.  A ping
# can be sent out through the tunnel all the same, but its reply then takes the
# short way.  So pings go both ways, and the far end must have counted their bytes.

here=$(dirname "$0")
# shellcheck source=tap.sh
. "$here/tap.sh"

PING_BYTES=1000
KEEPALIVE_BYTES=32
INITIATION_BYTES=148

wg() {
	"$here/host/ld-linux-x86-64.so.2" --library-path "$here/host" "$here/host/wg" "$@"
}

# peer_field END TOPIC COLUMN: what interface END knows of the other.
peer_field() {
	local key

	read -r key <"/tmp/public$((3 - $1))"
	wg show "wg$1" "$2" | awk -v key="$key" -v column="$3" '$1 == key { print $column }'
}

received() {
	peer_field "$1" transfer 2
}

sent() {
	peer_field "$1" transfer 3
}

# grows_by AMOUNT COMMAND...: wait until the number that COMMAND prints has done so.
grows_by() {
	local amount=$1 goal
	shift
	goal=$(($("$@") + amount))
	for _ in $(seq 60); do
		[ "$("$@")" -lt "$goal" ] || return 0
		sleep 1
	done
	return 1
}

# set_peer END OPTION...
set_peer() {
	local end=$1
	shift
	wg set "wg$end" peer "$(cat "/tmp/public$((3 - end))")" "$@"
}

# introduce END: make the other interface a new peer of END, with no session.
introduce() {
	local other=$((3 - $1))

	set_peer "$1" remove &&
		set_peer "$1" endpoint "127.0.0.1:5182$other" allowed-ips "10.0.0.$other/32"
}

link_up() {
	ip link set "wg$1" up && ip route replace "10.0.0.$((3 - $1))" dev "wg$1"
}

# create KIND
create() {
	for end in 1 2; do
		ip link add "wg$end" type "$1" &&
			echo 1 >"/proc/sys/net/ipv4/conf/wg$end/accept_local" &&
			wg set "wg$end" listen-port "5182$end" private-key "/tmp/private$end" &&
			ip address add "10.0.0.$end/32" dev "wg$end" &&
			introduce $end && link_up $end || return
	done
}

# ping_from END
ping_from() {
	local other=$((3 - $1)) before

	before=$(received "$other")
	ping_via "wg$1" "10.0.0.$other" "$PING_BYTES" &&
		[ "$(received "$other")" -ge $((before + PING_BYTES)) ]
}

pings() {
	ping_from 1 && ping_from 2
}

handshake() {
	[ "$(peer_field 1 latest-handshakes 2)" = 0 ] && pings &&
		[ "$(peer_field 1 latest-handshakes 2)" != 0 ] &&
		[ "$(peer_field 2 latest-handshakes 2)" != 0 ]
}

# An end that has received data and has nothing to send says so after ten seconds.
passive_keepalive() {
	ping_from 1 && grows_by "$KEEPALIVE_BYTES" received 1
}

# More than a handshake and a passive keepalive could account for.
keepalives_arrive() {
	grows_by $((INITIATION_BYTES + 5 * KEEPALIVE_BYTES)) received 2
}

persistent_keepalives() {
	set_peer 1 persistent-keepalive 1 && keepalives_arrive
}

silent_while_down() {
	local before

	ip link set wg1 down || return
	before=$(sent 1)
	sleep 3
	[ "$(sent 1)" = "$before" ]
}

keepalives_after_link_up() {
	link_up 1 && keepalives_arrive && pings
}

# The first initiation finds nobody listening, so only its timer can send another.
handshake_is_retried() {
	ip link set wg2 down && introduce 1 && introduce 2 &&
		set_peer 1 persistent-keepalive 3600 &&
		grows_by "$INITIATION_BYTES" sent 1 &&
		link_up 2 && grows_by "$KEEPALIVE_BYTES" received 2 && pings
}

# Peers that nobody answers for, each removed about when its keepalive is due.
# shellcheck disable=SC2046,SC2086 # one word per argument
strangers_come_and_go() {
	for _ in 1 2 3 4 5; do
		wg set wg1 $(printf 'peer %s endpoint 127.0.0.1:51822 persistent-keepalive 1 ' $strangers) &&
			sleep 1 && wg set wg1 $(printf 'peer %s remove ' $strangers) || return
	done
}

peers_come_and_go() {
	local strangers_pid

	set_peer 1 persistent-keepalive 1 || return
	strangers_come_and_go &
	strangers_pid=$!
	keepalives_arrive && pings && wait "$strangers_pid" &&
		introduce 1 && introduce 2 && handshake
}

destroy() {
	ip link delete wg1 && ip link delete wg2 && rmmod "$1"
}

# run_cases MODULE
run_cases() {
	insmod "/modules/$1.ko" && create "$1" || exit
	for case in handshake pings passive_keepalive persistent_keepalives silent_while_down \
		keepalives_after_link_up handshake_is_retried peers_come_and_go; do
		tap_check "$1: $case" $case
	done
	tap_check "$1: unloads" destroy "$1"
}

umask 077
for end in 1 2; do
	wg genkey | tee "/tmp/private$end" | wg pubkey >"/tmp/public$end"
done
strangers=$(for _ in $(seq 10); do wg genkey; done)
echo 0 0 >/proc/sys/net/ipv4/ping_group_range
insmod /modules/wg_support.ko || exit

compare_port wg_stock wg_ported
tap_finish
