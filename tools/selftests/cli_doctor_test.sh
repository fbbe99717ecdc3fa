#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016 # the quoted programs are awk's
#
# ktimer4 doctor.  What cannot be undone in a running kernel, such as lockdown,
# is played by files of the case's own in place of /sys.

# shellcheck source=lib/cases.sh
. "${0%/*}/lib/cases.sh"

PARAMETERS=/sys/module/ktimer4/parameters

# Boot with highres=off to see the other side of the resolution check.
if grep -qw highres=off /proc/cmdline; then
	resolution=fail well=5
else
	resolution=ok well=0
fi

# finds CHECK VERDICT DETAIL [FIX]
finds() {
	local all="$output"

	output=$(printf '%s\n' "$all" | awk -v check="$1" '/^[a-z]/ { on = $2 == check } on' |
		tr -s '\n ' ' ')
	has_line "$2 +$1 .*"
	mentions "$3"
	if [ $# = 4 ]; then mentions "$4"; else omits "fix:"; fi
	output=$all
}

# put FILE TEXT
put() {
	mkdir -p "${1%/*}"
	printf '%b\n' "$2" >"$1"
}

fake_loaded_module() {
	hide /sys
	mkdir -p /sys/kernel/ktimer4
	put $PARAMETERS/max_timers 16777216
	put $PARAMETERS/max_user_timers 33554432
}

test_a_sound_installation_passes() {
	device_is 660 1000
	exits $well as_user 1000 ktimer4 doctor
	finds module ok loaded
	finds permissions ok "you may open"
	finds signing ok "no sign"
	finds limits ok "you hold 0 of your $(cat $PARAMETERS/max_user_timers) slots"
	exits $well ktimer4 doctor --json
	has_line '\{"check":"module","verdict":"ok","detail":"loaded"\}'
	satisfies '/^\{"check":.*\}$/ { checks++ } END { ok = checks == 5 && NR == 5 }'
}

test_resolution() {
	exits $well ktimer4 doctor
	if [ $resolution = ok ]; then
		finds resolution ok "is on"
	else
		finds resolution fail "ms late" "remove highres=off"
	fi
}

test_missing_module() {
	hide /dev /sys
	exits 5 ktimer4 doctor
	finds module fail "not loaded" "modprobe ktimer4"
	finds permissions skip "needs the module"
	finds limits skip "needs the module"
}

test_kernels_from_5_10_are_accepted() {
	hide /dev /sys /proc/sys/kernel
	for release in 4.19.0-27-amd64 5.4.0-200-generic 5.9.16; do
		put /proc/sys/kernel/osrelease $release
		exits 5 ktimer4 doctor
		finds module fail "Linux $release is too old" "boot Linux 5.10 or later"
	done
	for release in 5.10.0-33-amd64 5.14.0-503.el9.x86_64 6.1.0 10.0.1; do
		put /proc/sys/kernel/osrelease $release
		exits 5 ktimer4 doctor
		finds module fail "not loaded" "modprobe ktimer4"
	done
}

test_stale_module() {
	fake_loaded_module
	put /sys/module/ktimer4/version 0.0.1
	exits $well ktimer4 doctor
	finds module warn "version 0.0.1" "modprobe -r ktimer4"
}

test_missing_device() {
	hide /dev
	exits 5 ktimer4 doctor
	finds permissions fail "No such file" "--device /dev/ktimer4"
}

test_missing_udev_rule() {
	exits $well ktimer4 doctor
	finds permissions warn "only root" 'GROUP="ktimer4", MODE="0660"'
	exits 5 as_user 1000 ktimer4 doctor --json
	has_line '.*"permissions","verdict":"fail",.*"fix":".*MODE=\\"0660\\".*"\}'
}

test_user_outside_the_group() {
	device_is 660 1001
	exits 5 as_user 1000 ktimer4 doctor
	finds permissions fail "group 1001 and mode 0660" "usermod -aG ktimer4"
}

test_signing() {
	secure_boot=/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c

	fake_loaded_module
	put /sys/module/ktimer4/taint OE
	put $secure_boot '\06\0\0\0\0'
	put /sys/module/module/parameters/sig_enforce N
	exits $well ktimer4 doctor
	finds signing ok "no sign"

	put /sys/module/module/parameters/sig_enforce Y
	exits $well ktimer4 doctor
	finds signing warn "module.sig_enforce will refuse it" "mokutil --import"

	put /sys/kernel/security/lockdown 'none [integrity] confidentiality'
	put /sys/module/ktimer4/taint O
	exits $well ktimer4 doctor
	finds signing ok "lockdown has accepted"

	put $secure_boot '\06\0\0\0\01'
	rmdir /sys/kernel/ktimer4
	exits 5 ktimer4 doctor
	finds signing warn "Secure Boot admits only" "mokutil --import"
}

# enrols CERTIFICATE
enrols() {
	exits $well ktimer4 doctor
	finds signing warn "will refuse it" "'sudo mokutil --import $1'"
}

test_signing_names_the_key_that_dkms_uses() {
	conf=/etc/dkms/framework.conf

	fake_loaded_module
	hide /etc
	put /sys/module/ktimer4/taint OE
	put /sys/module/module/parameters/sig_enforce Y
	enrols /var/lib/dkms/mok.pub
	put $conf '# mok_certificate=/commented\nmok_certificate_old=/other'
	enrols /var/lib/dkms/mok.pub
	put $conf 'mok_certificate=/first\n  mok_certificate=/keys/a.der # ours'
	enrols /keys/a.der

	put /etc/os-release 'ID=ubuntu\nID_LIKE=debian'
	enrols /var/lib/shim-signed/mok/MOK.der
	put /etc/os-release 'ID=linuxmint\nID_LIKE="ubuntu debian"'
	enrols /var/lib/shim-signed/mok/MOK.der
	put $conf.d/1.conf 'export mok_signing_key=/keys/a.key'
	enrols /keys/a.der

	put $conf.d/2.conf 'mok_certificate="/keys/${kernelver}/$kernelver.der"'
	enrols "/keys/$(uname -r)/$(uname -r).der"
	put $conf.d/3.conf "mok_certificate='/keys/\\033[J'"
	enrols '/keys/\x1b[J'
	exits $well ktimer4 doctor --json
	mentions '--import /keys/\u001b[J'
}

# limit NAME VALUE: change a real parameter until the case ends.
limit() {
	[ -e /tmp/parameters ] || cp -r $PARAMETERS /tmp/parameters
	trap 'for name in max_timers max_user_timers; do
		cat /tmp/parameters/$name >$PARAMETERS/$name
	done' EXIT
	echo "$2" >"$PARAMETERS/$1"
}

test_queue_limit() {
	limit max_timers 1000
	exits $well ktimer4 doctor
	finds limits warn "max_timers is 1000" "raise $PARAMETERS/max_timers"
	pid=$(queue_holder plain 950 950)
	exits $well ktimer4 doctor
	finds limits warn "process $pid (queue_holder) holds 950 of its 1000" "larger max_timers"
}

test_a_queue_full_of_stopped_timers_is_named() {
	queue_holder -m 1 mapped 1 0 >/dev/null
	queue_holder -m 1000 mapped 800 0 >/dev/null
	exits $well ktimer4 doctor
	finds limits ok "you hold"
	pid=$(queue_holder -n "$(printf 'leak\033')" -m 1000 mapped 1000 3)
	exits $well ktimer4 doctor
	finds limits warn "process $pid (leak\\x1b) holds 1000 of its 1000 timers, with 3 armed" \
		"until kt4_delete()"
	exits $well ktimer4 doctor --json
	mentions "process $pid (leak\\u001b)"
}

test_user_limit() {
	device_is 666 0
	pid=$(as_user 1000 queue_holder mapped 20000 20000)
	slots=$(sed -n 's/^ktimer4-slots:.//p' "/proc/$pid/fdinfo/3")

	limit max_user_timers $((slots + slots / 10))
	exits $well as_user 1000 ktimer4 doctor
	finds limits warn "you hold $slots of" "raise $PARAMETERS/max_user_timers"
	limit max_user_timers "$slots"
	exits 5 as_user 1000 ktimer4 doctor
	finds limits fail "you are at max_user_timers" "raise $PARAMETERS/max_user_timers"
	mentions "process $pid (queue_holder) holds 20000"
	exits $well as_user 1001 ktimer4 doctor
	finds limits ok "you hold 0 of"
}

run_cases "$@"
