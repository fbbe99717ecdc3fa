/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
#ifndef _UAPI_LINUX_KTIMER4_H
#define _UAPI_LINUX_KTIMER4_H

#include <linux/ioctl.h>
#include <linux/types.h>

/**
 * DOC: Queues
 *
 * Each open() of /dev/ktimer4 is a private queue of timers. It is plain
 * unless KTIMER4_IOC_SETUP makes it mapped before its first timer.
 *
 * Times are signed nanoseconds of CLOCK_MONOTONIC in the opener's time
 * namespace, unless KTIMER4_IOC_SETUP chooses another clock. A past deadline is
 * due now, one below 1 is reported as 1, and KTIMER4_NEVER is pending but never
 * fires. Arithmetic saturates.
 *
 * Structures have one layout for 32- and 64-bit programs. Any call can fail
 * with EFAULT (bad pointer), EINVAL (unknown flag, or a non-zero field that
 * the call does not read or fill), ENOTTY (unknown command), EOPNOTSUPP (a
 * call for the other kind of queue), EPERM (another process owns the queue)
 * or ESHUTDOWN. The first call on a queue allocates it, and can fail with ENOMEM,
 * or for poll() with POLLERR. A failed call changes nothing and loses no event,
 * unless it is SYNC_MANY or TRIM.
 */

#define KTIMER4_DEVICE		"/dev/ktimer4"
#define KTIMER4_NEVER		0x7fffffffffffffffLL
#define KTIMER4_DEFAULT_TIMERS	(1U << 20)
#define KTIMER4_BATCH_MAX	4096

/* ktimer4_info.features */
#define KTIMER4_FEATURE_PLAIN	(1U << 0)
#define KTIMER4_FEATURE_MAPPED	(1U << 1)
#define KTIMER4_FEATURE_SLACK	(1U << 2)
#define KTIMER4_FEATURE_OWNED	(1U << 4)	/* and KTIMER4_IOC_WATCHDOG */
#define KTIMER4_FEATURE_TAGS	(1U << 5)	/* and KTIMER4_IOC_WAIT_FD */
#define KTIMER4_FEATURE_OPEN	(1U << 6)
#define KTIMER4_FEATURE_LIST	(1U << 7)
#define KTIMER4_FEATURE_TREE	(1U << 8)	/* and ONE_THREAD, DUE_BY, KTIMER4_IOC_TRIM */
#define KTIMER4_FEATURE_SOCKETS	(1U << 9)	/* KTIMER4_IOC_BIND, KTIMER4_IOC_BOUND */
#define KTIMER4_FEATURE_CLOCKS	(1U << 10)	/* and KTIMER4_IOC_BLOCKED */

/* ktimer4_setup.flags and ktimer4_info.flags */
#define KTIMER4_MAPPED		(1U << 0)
#define KTIMER4_OWNED		(1U << 2)
#define KTIMER4_TAGS		(1U << 3)
#define KTIMER4_TREE		(1U << 4)
#define KTIMER4_ONE_THREAD	(1U << 5)
#define KTIMER4_BOOTTIME	(1U << 6)
#define KTIMER4_REALTIME	(1U << 7)

/* ktimer4_request.flags */
#define KTIMER4_RELATIVE	(1U << 0)

/* ktimer4_wait.flags and ktimer4_fetch.flags */
#define KTIMER4_BLOCK		(1U << 0)
#define KTIMER4_DUE_BY		(1U << 1)	/* FETCH only */

/**
 * struct ktimer4_info - what KTIMER4_IOC_INFO reports
 * @features: the KTIMER4_FEATURE_* bits that this module has
 * @slack_ns: the queue's slack
 * @flags: those that KTIMER4_IOC_SETUP was given
 * @max_timers: the most timers that the queue may hold
 * @slots: how many timers it has memory for
 * @limit: the largest @max_timers that KTIMER4_IOC_SETUP accepts
 *
 * The call also works after shutdown.
 */
struct ktimer4_info {
	__u64 features;
	__s64 slack_ns;
	__u32 flags;
	__u32 max_timers;
	__u32 slots;
	__u32 limit;
};

/**
 * struct ktimer4_setup - argument of KTIMER4_IOC_SETUP
 * @slack_ns: 0 for none. A plain queue's timers fire at the next multiple of
 *	this. A mapped queue's are due on time, but it may let the first be this
 *	much overdue before it wakes its program.
 * @flags: one of the two clocks, if any; and for a mapped queue, KTIMER4_MAPPED with
 *	any of the other flags below
 * @max_timers: 0 for KTIMER4_DEFAULT_TIMERS, or the limit if that is lower
 * @reserved: zero
 *
 * KTIMER4_BOOTTIME or KTIMER4_REALTIME puts all of the queue's times, delays
 * included, on CLOCK_BOOTTIME or CLOCK_REALTIME in the caller's time namespace. A
 * deadline that the clock jumps over is due at once. If the clock steps back before a
 * deadline whose event is still pending, the timer waits for that deadline again.
 *
 * KTIMER4_TAGS lets the kernel read each slot's tag; see &struct ktimer4_slot.
 *
 * KTIMER4_TREE, which needs KTIMER4_TAGS, puts the queue's order in the mapping
 * too; see &struct ktimer4_board.
 *
 * KTIMER4_ONE_THREAD, which needs KTIMER4_TREE, promises that one thread at a
 * time uses the mapping. The kernel then changes slots and keys only within that
 * thread's calls, and ties come in the order of their stamps. The thread is the
 * last to have called GROW, SYNC, SYNC_MANY or FETCH, until KTIMER4_IOC_DISOWN.
 * Any other thread polls as another process does.
 *
 * KTIMER4_OWNED ties the queue to the calling process. If that process enters
 * another time namespace, the queue takes up its clock at its next ioctl, poll
 * or mmap(). When the last of its mappings goes, as on exit or exec, the queue
 * is shut down and its memory is freed. Another process that holds the
 * descriptor may poll it and call INFO, OPEN, LIST and BOUND; anything else
 * gives EPERM. Its poll does none of the queue's work, so it reports POLLIN whenever
 * the owner should fetch, even if no event comes of that.
 *
 * Fails with EBUSY after a first setup or a first timer, or if it would change the
 * clock of a blocked call; E2BIG if @max_timers is above the limit; and EINVAL if
 * @slack_ns is negative, or @flags names both clocks or lacks one that another needs.
 */
struct ktimer4_setup {
	__s64 slack_ns;
	__u32 flags;
	__u32 max_timers;
	__u64 reserved[2];
};

/**
 * struct ktimer4_sleep - argument of KTIMER4_IOC_SLEEP
 * @deadline_ns: when to wake; slack and O_NONBLOCK do not apply
 * @flags: zero
 * @pad: zero
 *
 * Fails with EINTR after a signal handler has run.
 */
struct ktimer4_sleep {
	__s64 deadline_ns;
	__u32 flags;
	__u32 pad;
};

/**
 * struct ktimer4_request - argument of the calls on one timer of a plain queue
 * @id: the timer; never 0
 * @cookie: comes back in the timer's events
 * @time_ns: a deadline, or with KTIMER4_RELATIVE a delay from now
 * @period_ns: a ticker's period
 * @flags: KTIMER4_RELATIVE, for RESET and PERIODIC only
 * @pad: zero
 *
 * ======== ======================== ============================ ===========
 * Call     Reads                    Fills                        Returns
 * ======== ======================== ============================ ===========
 * CREATE   cookie                   id                           0
 * AFTER    cookie, time_ns (delay)  id                           0
 * RESET    id, time_ns                                           was pending
 * PERIODIC id, time_ns, period_ns                                was pending
 * STOP     id                                                    was pending
 * DELETE   id                                                    was pending
 * QUERY    id                       cookie, time_ns, period_ns   is pending
 * ======== ======================== ============================ ===========
 *
 * CREATE makes an unarmed timer. AFTER makes an armed one that is deleted when
 * its event is delivered. RESET makes a timer one-shot. A timer is pending
 * from its arming until its event is read; QUERY gives times of 0 otherwise.
 *
 * Errors: ENOENT (no such timer), EINVAL (a period below 1), and from CREATE
 * and AFTER, ENOSPC (the queue is at max_timers), EDQUOT (the user is at
 * max_user_timers) and ENOMEM.
 */
struct ktimer4_request {
	__u64 id;
	__u64 cookie;
	__s64 time_ns;
	__s64 period_ns;
	__u32 flags;
	__u32 pad;
};

/**
 * struct ktimer4_change - one call within KTIMER4_IOC_BATCH
 * @command: the ioctl number of a call that takes a &struct ktimer4_request
 * @result: filled with what that call returns, or its negative errno
 * @request: its argument
 */
struct ktimer4_change {
	__u32 command;
	__s32 result;
	struct ktimer4_request request;
};

/**
 * struct ktimer4_array - argument of KTIMER4_IOC_BATCH and KTIMER4_IOC_SYNC_MANY
 * @items: address of an array of &struct ktimer4_change for BATCH, or of
 *	32-bit slot numbers for SYNC_MANY
 * @count: its length; E2BIG above KTIMER4_BATCH_MAX
 * @flags: zero
 *
 * BATCH makes the changes in order, goes on past those that fail, and returns
 * how many results it filled. That is less than @count only if the array runs
 * into memory that it cannot read and write; later changes are not made, and if
 * none was, the call fails with EFAULT. Any other command gets -ENOTTY.
 *
 * SYNC_MANY returns 0, or stops with ENOENT at a slot that does not exist. It
 * has then looked at the slots before that one.
 */
struct ktimer4_array {
	__u64 items;
	__u32 count;
	__u32 flags;
};

/**
 * struct ktimer4_event - the record that read() returns on a plain queue
 * @id: the timer
 * @cookie: its cookie
 * @deadline_ns: when it was due; for a ticker, its oldest undelivered beat
 * @count: 1, plus the beats that a ticker has missed since
 *
 * read() returns whole records. It fails with EINVAL if the buffer is too
 * short for one, and with EAGAIN if it would block under O_NONBLOCK. An event
 * that could not be copied stays pending.
 */
struct ktimer4_event {
	__u64 id;
	__u64 cookie;
	__s64 deadline_ns;
	__u64 count;
};

/**
 * struct ktimer4_wait - argument of KTIMER4_IOC_WAIT
 * @id: the timer, or on a mapped queue the slot number
 * @until_ns: when to give up; 0 does not block
 * @flags: KTIMER4_BLOCK to wait even under O_NONBLOCK
 * @pad: zero
 * @event: filled on a plain queue; not read
 *
 * Returns 1 once it has claimed the timer's event, or on a mapped queue once the
 * slot is fired, dead or due; it fires one that is due, but for a channel or
 * under KTIMER4_TREE. Returns 0 if @until_ns comes first. Fails with ENOENT (no
 * such timer, or deleted meanwhile), EAGAIN, or EINTR after a signal handler has
 * run.
 */
struct ktimer4_wait {
	__u64 id;
	__s64 until_ns;
	__u32 flags;
	__u32 pad;
	struct ktimer4_event event;
};

/* ktimer4_slot.when */
#define KTIMER4_IDLE		0ULL
#define KTIMER4_FIRED		(1ULL << 63)
#define KTIMER4_DEAD		KTIMER4_FIRED

/* ktimer4_slot.tag, under KTIMER4_TAGS */
#define KTIMER4_TAG_FREE	0x04ULL
#define KTIMER4_TAG_CHAN	0x40ULL
#define KTIMER4_TAG_LATE	0x80ULL	/* under KTIMER4_TREE */
#define KTIMER4_TAG_FLAGS	0xffULL

/**
 * struct ktimer4_slot - one timer in the mapping of a mapped queue
 * @when: KTIMER4_IDLE, a deadline, KTIMER4_FIRED with the deadline that
 *	passed, or KTIMER4_DEAD to release the slot's waiters
 * @tag: the program's own; beside @when so that one atomic can cover both
 * @key: the kernel will look at @when by this time, or KTIMER4_NEVER. Under
 *	KTIMER4_TREE it is instead a stamp, which the program writes.
 * @data: the program's own
 *
 * Map max_timers slots, rounded up to a page, with MAP_SHARED at offset 0. Under
 * KTIMER4_TREE the length also takes in the board and the tree. Anything else
 * gives EINVAL. A child does not inherit the mapping.
 *
 * KTIMER4_IOC_GROW takes by value the number of slots wanted, and returns how
 * many there are, which is fewer if memory or the user's limit ran out on the
 * way. It fails with ENOSPC (above max_timers), EDQUOT or ENOMEM if it could
 * add none. It fills in the caller's mapping, so that touching the new slots
 * needs no memory. Touching a page that holds no slot raises SIGBUS.
 *
 * To arm a slot without KTIMER4_TREE, exchange @when and then load @key, both
 * sequentially consistent. If the deadline is below @key, call KTIMER4_IOC_SYNC,
 * which takes the slot number by value and fails with ENOENT if there is no
 * such slot. Call it also after storing KTIMER4_DEAD.
 *
 * Under KTIMER4_TAGS, a slot holds a timer if its tag has a bit set above
 * KTIMER4_TAG_FLAGS and lacks KTIMER4_TAG_FREE. Those upper bits with the
 * slot's number are then the timer's id, and @data is its cookie.
 *
 * With KTIMER4_TAG_CHAN, set before it is armed, the slot is a channel. The
 * kernel does not fire it or fetch it, and @key means nothing. Only WAIT and
 * WAIT_FD see its deadline. While a thread may be in one of those, call SYNC
 * after arming the slot from idle or moving its deadline earlier.
 */
struct ktimer4_slot {
	__u64 when;
	__u64 tag;
	__s64 key;
	__u64 data;
};

/**
 * struct ktimer4_candidate - a slot that KTIMER4_IOC_FETCH found fired
 * @when: what the slot's word held
 * @slot: its number
 * @pad: zero
 */
struct ktimer4_candidate {
	__u64 when;
	__u32 slot;
	__u32 pad;
};

#define KTIMER4_FETCH_MAX	64

#define KTIMER4_LEAF_SLOTS	16
#define KTIMER4_FANOUT		8
#define KTIMER4_BATCH_COUNT	0xffULL		/* in ktimer4_board.batch */
#define KTIMER4_CLIMBING	0xffffffffULL	/* in ktimer4_board.climbs */

/**
 * struct ktimer4_board - what the two sides tell each other under KTIMER4_TREE
 * @floor: the time at which events last entered @ready; 1 at least. A slot with
 *	an earlier deadline is armed with KTIMER4_TAG_LATE and this as its stamp.
 * @alarm: call KTIMER4_IOC_SYNC after lowering the tree to an earlier time
 * @due: no timer that has yet to fire is due before this. It and @call are in the
 *	past while the kernel is at work on the queue, which never reads them.
 * @call: KTIMER4_IOC_FETCH has nothing to do before this time
 * @batch: its low byte is how many slots @ready holds; the rest changes with @ready
 * @top: the position of the first node on the tree's highest level
 * @trim: the kernel sets this when many pages have held only free slots for a while.
 *	Until the program clears it, the queue is readable and FETCH does not block.
 * @surplus: how many slots the program would give back if they were free; 0 if it
 *	never calls KTIMER4_IOC_TRIM
 * @climbs: in its high half, how many of the program's armings have begun to lower
 *	keys; in its low half, how many of those have yet to reach the alarm
 * @reserved: unused
 * @ready: the slots that have fired, oldest first; some may be claimed already
 * @spare: a word for each slot, which is the program's own
 *
 * The board starts at the first page after the slots, and the tree's nodes at
 * the first page after the board's max_timers spare words. Both exist once a slot
 * does. The kernel writes the fields up to @top, and @ready. The manual's page on
 * the mapping gives the tree's shape and the protocol.
 */
struct ktimer4_board {
	__s64 floor;
	__s64 alarm;
	__s64 due;
	__s64 call;
	__u64 batch;
	__s64 top;
	__u64 trim;
	__u64 surplus;
	__u64 climbs;
	__u64 reserved[7];
	struct ktimer4_candidate ready[KTIMER4_FETCH_MAX];
	__u64 spare[];
};

/**
 * struct ktimer4_fetch - argument of KTIMER4_IOC_FETCH
 * @candidates: address of an array of &struct ktimer4_candidate; under
 *	KTIMER4_TREE it may be 0, since the board shows them too
 * @until_ns: when to give up; 0 does not block
 * @count: the array's length, at least 1
 * @flags: KTIMER4_BLOCK to wait even under O_NONBLOCK. KTIMER4_DUE_BY never to
 *	wait, and to take @until_ns for the time if the clock is further on.
 *
 * Returns how many candidates it stored, oldest first and KTIMER4_FETCH_MAX at
 * most, or 0 if @until_ns came first. A slot is a candidate until the program
 * claims its event by changing the word. Fails with EAGAIN, or EINTR after a
 * signal handler has run.
 */
struct ktimer4_fetch {
	__u64 candidates;
	__s64 until_ns;
	__u32 count;
	__u32 flags;
};

/* ktimer4_trim.flags */
#define KTIMER4_REFILL		(1U << 0)

/**
 * struct ktimer4_trim - argument of KTIMER4_IOC_TRIM
 * @offset: where the pages start in the mapping of a queue with KTIMER4_TREE
 * @length: their size in bytes
 * @flags: KTIMER4_REFILL to get zeroed memory for them again
 * @pad: zero
 *
 * Gives back pages that hold nothing but slots, or nothing but spare words, and
 * most of the quota that they took. They then read as zeroes, unless the program
 * writes to them, and all share one page. Fails with EINVAL for any other range,
 * or with ENOMEM or EDQUOT, after it has dealt with the pages before.
 */
struct ktimer4_trim {
	__u64 offset;
	__u64 length;
	__u32 flags;
	__u32 pad;
};

/**
 * struct ktimer4_wait_fd - argument of KTIMER4_IOC_WAIT_FD
 * @slot: the slot number
 * @fd: a descriptor; a negative one is ignored, as by poll()
 * @events: what to wait for on @fd, as for poll()
 * @flags: zero
 *
 * Returns 0 when KTIMER4_IOC_WAIT would return 1, and otherwise waits for @fd
 * and returns what poll() would report for it. O_NONBLOCK does not apply. Fails
 * with ENOENT (no such slot), ENOMEM, or EINTR after a signal handler has run.
 */
struct ktimer4_wait_fd {
	__u32 slot;
	__s32 fd;
	__u32 events;
	__u32 flags;
};

/**
 * struct ktimer4_watchdog - argument of KTIMER4_IOC_WATCHDOG
 * @signo: a signal that is not a real-time one
 * @tid: the thread to signal, or 0 for the caller
 * @reserved: zero
 *
 * On a monotonic queue with KTIMER4_OWNED, a max_timers of 1 and no KTIMER4_TREE,
 * sends @signo each time the slot fires. For a thread of another process, it is sent
 * like a kill() with the credentials that the owner has at that moment. While
 * the thread is inside exec, the slot waits for up to a second before it fires.
 * No signal is sent once the thread has run exec.
 *
 * Fails with EINVAL on any other queue, EBUSY after a first such call or after
 * KTIMER4_IOC_GROW, ESRCH (no such thread), EPERM (the caller may not signal
 * it) or ENOMEM.
 */
struct ktimer4_watchdog {
	__s32 signo;
	__s32 tid;
	__u64 reserved;
};

/**
 * struct ktimer4_bind - argument of KTIMER4_IOC_BIND
 * @slot: the slot number of a channel
 * @fd: a socket, in place of any that the slot has; or negative for none
 * @reserved: zero
 *
 * When a bound slot comes due, the kernel swaps its word for KTIMER4_IDLE and
 * times the socket out. So change the word only by an atomic exchange, even under
 * KTIMER4_ONE_THREAD, and do not wait on the slot. The kernel keeps its key, which
 * is above 0: arm it as a slot without KTIMER4_TREE is armed. Unbinding sets the
 * key to KTIMER4_NEVER. Unbind a slot before using it for another timer.
 *
 * Fails with ENOENT (no such slot), EINVAL (not a channel, or a watchdog's),
 * EBADF, ENOTSOCK, EOPNOTSUPP (the kernel cannot time out such a socket), EDQUOT
 * (a binding counts as 12 timers) or ENOMEM.
 */
struct ktimer4_bind {
	__u32 slot;
	__s32 fd;
	__u64 reserved;
};

/**
 * struct ktimer4_bound - argument of KTIMER4_IOC_BOUND
 * @id: filled with the id of a timer that is bound to a socket
 * @inode: filled with that socket's inode number
 * @next: 0 at first; updated to where the next call should go on
 * @pad: zero
 *
 * Returns 1 with a binding, in the order of KTIMER4_IOC_LIST, or 0 at the end.
 * Whoever may call LIST may call this.
 */
struct ktimer4_bound {
	__u64 id;
	__u64 inode;
	__u32 next;
	__u32 pad;
};

/**
 * struct ktimer4_timer - a timer that KTIMER4_IOC_LIST found
 * @id: its id; on a mapped queue without KTIMER4_TAGS, the slot number
 * @cookie: its cookie, or the slot's data
 * @deadline_ns: when it is or was due, or 0 if it is not pending
 */
struct ktimer4_timer {
	__u64 id;
	__u64 cookie;
	__s64 deadline_ns;
};

/**
 * struct ktimer4_list - argument of KTIMER4_IOC_LIST
 * @timers: address of an array of &struct ktimer4_timer
 * @count: its length, at least 1
 * @next: 0 at first; updated to where the next call should go on
 *
 * Returns how many timers it stored, which is 0 only at the end. On a mapped
 * queue without KTIMER4_TAGS, it lists the slots that are pending. Timers that
 * change meanwhile may be missed. An owned queue gives EPERM unless the caller
 * may inspect the process that owns it, by the ids and capabilities that
 * /proc/PID/mem asks for.
 */
struct ktimer4_list {
	__u64 timers;
	__u32 count;
	__u32 next;
};

#define KTIMER4_IOC		0xd4

/*
 * Any queue. SHUTDOWN takes 0, discards all timers and wakes all callers. OPEN
 * takes 0 and returns a close-on-exec descriptor of a new queue, as if the
 * caller had opened the device. It also works after shutdown, and can fail with
 * EMFILE or ENFILE. BLOCKED takes 0 and returns how many calls are blocked on the
 * queue, polls aside.
 */
#define KTIMER4_IOC_INFO	_IOR(KTIMER4_IOC, 0x00, struct ktimer4_info)
#define KTIMER4_IOC_SETUP	_IOW(KTIMER4_IOC, 0x01, struct ktimer4_setup)
#define KTIMER4_IOC_SLEEP	_IOW(KTIMER4_IOC, 0x02, struct ktimer4_sleep)
#define KTIMER4_IOC_WAIT	_IOWR(KTIMER4_IOC, 0x03, struct ktimer4_wait)
#define KTIMER4_IOC_SHUTDOWN	_IO(KTIMER4_IOC, 0x04)
#define KTIMER4_IOC_OPEN	_IO(KTIMER4_IOC, 0x05)
#define KTIMER4_IOC_LIST	_IOWR(KTIMER4_IOC, 0x06, struct ktimer4_list)
#define KTIMER4_IOC_BLOCKED	_IO(KTIMER4_IOC, 0x07)

/* Plain queues */
#define KTIMER4_IOC_CREATE	_IOWR(KTIMER4_IOC, 0x10, struct ktimer4_request)
#define KTIMER4_IOC_AFTER	_IOWR(KTIMER4_IOC, 0x11, struct ktimer4_request)
#define KTIMER4_IOC_RESET	_IOW(KTIMER4_IOC, 0x12, struct ktimer4_request)
#define KTIMER4_IOC_PERIODIC	_IOW(KTIMER4_IOC, 0x13, struct ktimer4_request)
#define KTIMER4_IOC_STOP	_IOW(KTIMER4_IOC, 0x14, struct ktimer4_request)
#define KTIMER4_IOC_DELETE	_IOW(KTIMER4_IOC, 0x15, struct ktimer4_request)
#define KTIMER4_IOC_QUERY	_IOWR(KTIMER4_IOC, 0x16, struct ktimer4_request)
#define KTIMER4_IOC_BATCH	_IOW(KTIMER4_IOC, 0x17, struct ktimer4_array)

/*
 * Mapped queues. DISOWN takes 0 and ends the tie to a thread, or without
 * KTIMER4_ONE_THREAD fails with EINVAL.
 */
#define KTIMER4_IOC_GROW	_IO(KTIMER4_IOC, 0x20)
#define KTIMER4_IOC_SYNC	_IO(KTIMER4_IOC, 0x21)
#define KTIMER4_IOC_SYNC_MANY	_IOW(KTIMER4_IOC, 0x22, struct ktimer4_array)
#define KTIMER4_IOC_FETCH	_IOW(KTIMER4_IOC, 0x23, struct ktimer4_fetch)
#define KTIMER4_IOC_WAIT_FD	_IOW(KTIMER4_IOC, 0x24, struct ktimer4_wait_fd)
#define KTIMER4_IOC_WATCHDOG	_IOW(KTIMER4_IOC, 0x25, struct ktimer4_watchdog)
#define KTIMER4_IOC_DISOWN	_IO(KTIMER4_IOC, 0x26)
#define KTIMER4_IOC_BIND	_IOW(KTIMER4_IOC, 0x27, struct ktimer4_bind)
#define KTIMER4_IOC_BOUND	_IOWR(KTIMER4_IOC, 0x28, struct ktimer4_bound)
#define KTIMER4_IOC_TRIM	_IOW(KTIMER4_IOC, 0x29, struct ktimer4_trim)

#endif /* _UAPI_LINUX_KTIMER4_H */
