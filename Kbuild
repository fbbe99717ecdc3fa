# SPDX-License-Identifier: GPL-2.0-only

# Out of tree there is no Kconfig: options come from make's command line.
ifdef KBUILD_EXTMOD
CONFIG_KTIMER4 := m
ifeq ($(CONFIG_KTIMER4_KUNIT_TEST),y)
override CONFIG_KTIMER4_DEBUG := y
endif
ccflags-$(CONFIG_KTIMER4_DEBUG) += -DCONFIG_KTIMER4_DEBUG=1
endif

ccflags-y += -I$(src)/ktimer4 -I$(src)/ktimer4/include
# Linux 5.10 would compile as C89.
ccflags-y += -std=gnu11

obj-$(CONFIG_KTIMER4) += ktimer4.o

ktimer4-y := $(addprefix ktimer4/, \
	$(addprefix heap/, heap.o pool.o table.o) \
	$(addprefix engine/, jiffies.o overflow.o store.o adjust.o timer.o run.o) \
	$(addprefix tick/, tick.o cpus.o) \
	$(addprefix api/, api.o callback.o job.o work.o chan.o sleep.o) \
	$(addprefix schedule/, tree.o census.o schedule.o) \
	$(addprefix queue/, waiters.o quota.o clock.o entry.o visit.o wait.o plain_heap.o \
		keyed.o mapped_tree.o life.o trim.o mapped.o plain.o read.o inspect.o) \
	$(addprefix guard/, guard.o exec.o watchdog.o) \
	$(addprefix device/, request.o ioctl.o mmap.o device.o) \
	sysfs.o main.o)

ktimer4-$(CONFIG_NET) += $(addprefix ktimer4/guard/, abort.o socket.o)
ktimer4-$(CONFIG_PREEMPT_RT) += ktimer4/engine/calling.o
ktimer4-$(CONFIG_KTIMER4_DEBUG) += ktimer4/engine/verify.o

ktimer4-$(CONFIG_KTIMER4_KUNIT_TEST) += $(addprefix kunit/, \
	fake.o fake_queue.o heap_test.o timer_test.o adjust_test.o mapped_test.o \
	queue_test.o model_test.o verify_test.o api_test.o rare_test.o)

include $(src)/ktimer4/probes/Kbuild.probes
