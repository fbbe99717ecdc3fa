/* SPDX-License-Identifier: MIT */
/*
 * After mlockall(MCL_FUTURE), mmap() counts all of a mapping against the limit on locked
 * memory, even if it is only address space. mremap() does not, if it stretches a mapping
 * that is not locked. So these calls start from one page.
 */
#ifndef KT4_RESERVE_H
#define KT4_RESERVE_H

#include <sys/mman.h>
#include <unistd.h>

/* Get address space that is not locked. Both calls return as mmap() does. */
static inline void *reserve_unlocked(size_t size)
{
	size_t page = getpagesize();
	void *seed = mmap(NULL, page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *space;

	if (seed == MAP_FAILED)
		return seed;
	munlock(seed, page);
	space = mremap(seed, page, size, MREMAP_MAYMOVE);
	if (space == MAP_FAILED)
		munmap(seed, page);
	return space;
}

/* Map a queue of the module, which never counts as locked, and cannot stretch in place. */
static inline void *map_unlocked(int fd, size_t size)
{
	void *space = reserve_unlocked(size), *seed;
	size_t page = getpagesize();

	if (space == MAP_FAILED)
		return space;
	seed = mmap(NULL, page, PROT_NONE, MAP_SHARED, fd, 0);
	if (seed != MAP_FAILED) {
		if (!mprotect(seed, page, PROT_READ | PROT_WRITE) &&
		    mremap(seed, page, size, MREMAP_MAYMOVE | MREMAP_FIXED, space) == space)
			return space;
		munmap(seed, page);
	}
	munmap(space, size);
	return MAP_FAILED;
}

#endif /* KT4_RESERVE_H */
