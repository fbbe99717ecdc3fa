# SPDX-License-Identifier: GPL-2.0-only
#
# Tests of the schedule that run on the host.  ./run builds and runs them.

programs := random_test schedule_test threads_test
shared := reference.c rig.c trap.c
cflags := -I../../ktimer4/schedule -isystem $(LINUX_SOURCE)/tools/testing/selftests

include ../rules.mk

$(out)/verifier: protocol.pml Makefile
	@mkdir -p $(@D)
	$(call step,SPIN) cd $(@D) && spin -a $(CURDIR)/$< && \
		$(CC) -O1 -w -DSAFETY -DNOFAIR -DNOREDUCE -DNOBOUNDCHECK -o $@ pan.c
