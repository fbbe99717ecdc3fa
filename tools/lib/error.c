// SPDX-License-Identifier: MIT

#include <errno.h>
#include <linux/ktimer4.h>
#include <string.h>

#include "ktimer4.h"

#define PARAMETERS	"/sys/module/ktimer4/parameters/"

const char *kt4_strerror(int error)
{
	switch (error) {
	case -ENODEV:
		return "the module is not loaded, or there is no " KTIMER4_DEVICE
		       ": run 'modprobe ktimer4' or 'insmod ktimer4.ko'";
	case -EPROTO:
		return "the loaded module is older than the library: upgrade it, and load it again";
	case -EACCES:
		return "no permission for " KTIMER4_DEVICE
		       ": join the ktimer4 group and log in again, or run as root";
	case -E2BIG:
		return "max_timers is above the limit: ask for fewer, or with the module raise "
		       PARAMETERS "max_timers";
	case -EAGAIN:
		return "after mlockall(), no more memory may be locked: raise 'ulimit -l'";
	case -EMFILE:
		return "the process has too many open files: close some, or raise 'ulimit -n'";
	case -ENFILE:
		return "the system has too many open files: raise /proc/sys/fs/file-max";
	case -EBADF:
		return "the descriptor is not open: if it is a queue's, get it from kt4_fd() "
		       "before fork(), and do not close it";
	case -ENOTSOCK:
		return "only a socket can be bound to a timer: wait for any other descriptor with "
		       "kt4_wait_fd()";
	case -ENOMEM:
		return "out of memory: delete timers, or raise the cgroup's or process's limit";
	case -ENOSPC:
		return "the queue is full: delete timers, or open it with a larger max_timers";
	case -EDQUOT:
		return "this user has too many timers: see 'ktimer4 list', or raise " PARAMETERS
		       "max_user_timers";
	case -ENOENT:
		return "no such timer: it has been deleted, or belongs to another queue";
	case -EINVAL:
		return "an option, time or signal is out of range, or the call is for another "
		       "kind of timer or queue";
	case -EOPNOTSUPP:
		return "only a queue with KT4_MANUAL_CLOCK can be advanced; and only one of the "
		       "module's can time out a socket, which must be TCP, UDP or connected unix";
	case -EINTR:
		return "a signal handler interrupted the wait: call again to go on waiting";
	case -ESRCH:
		return "the watchdog's thread does not exist: name it by its gettid()";
	case -EPERM:
		return "another thread owns this one-thread queue, and must call kt4_disown(); or "
		       "no permission to signal the watchdog's thread: open it as that user";
	case -EBUSY:
		return "a handler of this queue is running: call after kt4_dispatch() has "
		       "returned; or a thread waits on the timer that is to be bound";
	case -ENOSYS:
		return "a sandbox refuses a system call that the queue needs: allow clock_gettime, "
		       "mmap and futex; with the module openat and ioctl; and without it "
		       "mprotect, ppoll, timerfd_create and timerfd_settime";
	case -EDEADLK:
		return "the timer is deleted, but its handler is waiting for this one: call again "
		       "after kt4_dispatch() has returned, and only then free what it uses";
	case -ESHUTDOWN:
		return "the queue has been shut down: close it, and open another";
	case -ECHILD:
		return "the queue belongs to the parent process: open a new one after fork()";
	default:
		return strerror(-(unsigned int)error);
	}
}
