/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests use of glibc, and musl lacks. The library is built without this. */
#ifndef SELFTESTS_MUSL_H
#define SELFTESTS_MUSL_H

#include <errno.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#ifndef RWF_NOWAIT
#define RWF_NOWAIT 0x8
#define preadv2(fd, iov, count, offset, flags) \
	syscall(SYS_preadv2, fd, iov, count, (long)(offset), 0L, flags)
#endif

#define TEMP_FAILURE_RETRY(call)				\
({								\
	long __result;						\
								\
	while ((__result = (call)) == -1 && errno == EINTR)	\
		;						\
	__result;						\
})

#endif /* SELFTESTS_MUSL_H */
