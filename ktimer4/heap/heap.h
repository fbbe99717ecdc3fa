/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A 4-ary min-heap. It takes no locks, reads no clock and allocates nothing, and
 * the library compiles it too.
 *
 * An entry is a key and a pointer to a word in its timer, where the heap keeps
 * the entry's position. The root is at position 3, which makes each group of
 * four siblings one aligned cache line. Unused entries of the last group have
 * the key KT4_NO_KEY, as does the root of an empty heap.
 *
 * Entries live in chunks, so that growing copies none. The heap's user supplies
 * the chunks, and has one for position kt4_heap_end() before each push.
 */
#ifndef KT4_HEAP_H
#define KT4_HEAP_H

#include <linux/types.h>

#ifdef __KERNEL__
#include <linux/mm.h>
#define KT4_CHUNK_SIZE		PAGE_SIZE
#else
#include <linux/stddef.h>
#include <stdbool.h>
#define KT4_CHUNK_SIZE		4096
#define WRITE_ONCE(word, value)	((word) = (value))
#endif

struct kt4_entry {
	__s64 key;
	__u32 *pos;
};

#define KT4_NO_KEY		0x7fffffffffffffffLL
#define KT4_ROOT		3
#define KT4_CHUNK_ENTRIES	(KT4_CHUNK_SIZE / 16)
#define KT4_DIR_CHUNKS		(KT4_CHUNK_SIZE / 8)
#define KT4_DIR_ENTRIES		(KT4_DIR_CHUNKS * KT4_CHUNK_ENTRIES)

/**
 * struct kt4_heap - a heap, and where its chunks are
 * @len: entries in use; may be read without the heap's lock
 * @flat_end: positions below this are found through @chunks, which by default
 *	is all of them
 * @root: the first entry
 * @chunks: an array of chunks
 * @dirs: for the other positions, arrays of KT4_DIR_CHUNKS chunks each
 */
struct kt4_heap {
	__u32 len;
	__u32 flat_end;
	struct kt4_entry *root;
	struct kt4_entry **chunks;
	struct kt4_entry ***dirs;
};

static inline __u32 kt4_heap_parent(__u32 pos)
{
	return pos / 4 + 2;
}

static inline __u32 kt4_heap_first_child(__u32 pos)
{
	return pos * 4 - 8;
}

/* One past the last position in use. */
static inline __u32 kt4_heap_end(const struct kt4_heap *heap)
{
	return KT4_ROOT + heap->len;
}

static inline struct kt4_entry *kt4_heap_at(const struct kt4_heap *heap, __u32 pos)
{
	__u32 chunk = pos / KT4_CHUNK_ENTRIES, index = pos % KT4_CHUNK_ENTRIES;

	if (__builtin_expect(pos < heap->flat_end, 1))
		return &heap->chunks[chunk][index];
	return &heap->dirs[chunk / KT4_DIR_CHUNKS][chunk % KT4_DIR_CHUNKS][index];
}

static inline __s64 kt4_heap_min(const struct kt4_heap *heap)
{
	return heap->root->key;
}

void kt4_heap_init(struct kt4_heap *heap);
void kt4_heap_set_chunks(struct kt4_heap *heap, struct kt4_entry **chunks);
void kt4_heap_push(struct kt4_heap *heap, __u32 *pos, __s64 key);
void kt4_heap_lower(struct kt4_heap *heap, struct kt4_entry *entry, __u32 pos, __s64 key);
void kt4_heap_raise(struct kt4_heap *heap, struct kt4_entry *entry, __u32 pos, __s64 key);
void kt4_heap_remove(struct kt4_heap *heap, __u32 pos);
void kt4_heap_pop(struct kt4_heap *heap);
__u32 kt4_heap_walk_first(const struct kt4_heap *heap, __s64 horizon);
__u32 kt4_heap_walk_next(const struct kt4_heap *heap, __u32 pos, __s64 horizon);

/* Give the entry at @pos a new key. */
static inline void kt4_heap_update(struct kt4_heap *heap, __u32 pos, __s64 key)
{
	struct kt4_entry *entry = kt4_heap_at(heap, pos);

	if (key < entry->key)
		kt4_heap_lower(heap, entry, pos, key);
	else
		kt4_heap_raise(heap, entry, pos, key);
}

#endif /* KT4_HEAP_H */
