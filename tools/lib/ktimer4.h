/* SPDX-License-Identifier: MIT */
#ifndef KTIMER4_H
#define KTIMER4_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * DOC: Conventions
 *
 * Calls return a negative errno on failure. Any call on a queue can give
 * -ESHUTDOWN after kt4_shutdown(), and -ECHILD in a forked child. A call that
 * takes an id gives -ENOENT if that timer has been deleted. One that needs a system
 * call gives -ENOSYS if a sandbox refuses that.
 *
 * Deadlines are kt4_clock() times, which are kt4_now() times unless the queue
 * was opened on another clock. A past one is due now, one below 1 is reported as 1,
 * and KT4_NEVER is pending but never fires. A timer is pending from its arming until
 * its event is claimed, which is when a call hands that over. A ticker is a periodic
 * timer, and is pending for as long as it runs. Each of its deadlines is a beat.
 *
 * All calls but the two that close are thread-safe, though a KT4_ONE_THREAD queue
 * refuses most of them to other threads than its owner. What a thread did before it
 * armed a timer is visible to the thread that claims the event. Only
 * kt4_watchdog_lapsed() is async-signal-safe.
 *
 * kt4_sleep(), kt4_next(), kt4_dispatch(), kt4_wait() and kt4_wait_fd() are
 * cancellation points while they block. A cancelled call claims no event and
 * leaks nothing. No other call is a cancellation point.
 */

#define KT4_NEVER INT64_MAX

/* kt4_options.flags */
#define KT4_FALLBACK		(1U << 0)
#define KT4_IN_PROCESS		(1U << 1)
#define KT4_MANUAL_CLOCK	(1U << 2)
#define KT4_ONE_THREAD		(1U << 3)
#define KT4_BOOTTIME		(1U << 4)
#define KT4_REALTIME		(1U << 5)

/* What kt4_backend() returns */
#define KT4_BACKEND_MODULE	0
#define KT4_BACKEND_PROCESS	1

/* kt4_timer.flags */
#define KT4_TIMER_CHAN		(1U << 0)
#define KT4_TIMER_AFTER		(1U << 1)

struct kt4_queue;
struct kt4_watchdog;

/**
 * typedef kt4_id - names a timer within its queue; never 0, and never reused
 */
typedef uint64_t kt4_id;

/**
 * struct kt4_options - how to open a queue; zero means the default
 * @max_timers: the most timers at once; 1,048,576 by default. Memory is spent
 *	only on the timers that exist.
 * @slack_ns: how long the first timer may be overdue before the queue wakes the
 *	program for it; none by default. A call that does not block still sees
 *	every timer that is due, so timers are served on wake-ups that happen anyway.
 * @flags: any of those below; with none, the queue needs the module
 * @reserved: zero
 *
 * KT4_FALLBACK runs the queue in this process whenever the module cannot be used,
 * as when it is not loaded, is too old, or is closed to this user.
 *
 * KT4_IN_PROCESS always runs it in this process.
 *
 * KT4_MANUAL_CLOCK runs it in this process, on a clock that starts at one
 * second and that only kt4_advance() and kt4_advance_next() move.
 *
 * KT4_BOOTTIME puts it on CLOCK_BOOTTIME, which runs on through a suspend, and
 * KT4_REALTIME on the wall clock. Every call on the queue then uses that clock, for
 * durations too. Of these three flags, at most one may be given.
 *
 * KT4_ONE_THREAD gives the queue to the first thread that makes a timer on it, or
 * blocks for an event. That thread's calls take no lock, and timers with equal
 * deadlines come in the order of their arming. Another thread's call on the queue's
 * timers or events gives -EPERM until kt4_disown().
 */
struct kt4_options {
	uint32_t max_timers;
	int64_t slack_ns;
	uint64_t flags;
	uint64_t reserved[3];
};

/**
 * struct kt4_event - one delivery of a timer
 * @id: the timer
 * @cookie: what it was created with
 * @deadline_ns: when it was due; for a ticker, its oldest undelivered beat
 * @count: 1, plus the beats that a ticker has missed since
 */
struct kt4_event {
	kt4_id id;
	uint64_t cookie;
	int64_t deadline_ns;
	uint64_t count;
};

/**
 * struct kt4_arm - one timer for kt4_arm_batch()
 * @id: the timer, or 0 to create one and have its id stored here
 * @cookie: for a timer that is created
 * @deadline_ns: when it fires, or a ticker's first beat
 * @period_ns: 0 for a one-shot, or a ticker's period
 * @result: filled with 1 if it was pending, 0 if not, or a negative errno
 */
struct kt4_arm {
	kt4_id id;
	uint64_t cookie;
	int64_t deadline_ns;
	int64_t period_ns;
	int result;
};

/**
 * struct kt4_timer - the state of a timer
 * @cookie: what it was created with
 * @deadline_ns: when it is or was due, or 0 if it is not pending; for a ticker,
 *	its oldest undelivered beat
 * @period_ns: a running ticker's period, or 0
 * @id: the timer
 * @flags: KT4_TIMER_CHAN if kt4_create_chan() made it, KT4_TIMER_AFTER if
 *	kt4_after() did
 * @reserved: zero
 */
struct kt4_timer {
	uint64_t cookie;
	int64_t deadline_ns;
	int64_t period_ns;
	kt4_id id;
	uint64_t flags;
	uint64_t reserved[3];
};

/**
 * struct kt4_usage - what a queue holds
 * @timers: the timers that have been created and not deleted
 * @pending: those of @timers that are pending
 * @due: those of @pending whose deadline has passed
 * @slots: how many timers the queue has memory for
 * @max_timers: the most timers that it may hold
 * @blocked: the calls that are blocked on it and have yet to be woken; a poll of its
 *	descriptor is not one
 * @reserved: zero
 */
struct kt4_usage {
	uint32_t timers;
	uint32_t pending;
	uint32_t due;
	uint32_t slots;
	uint32_t max_timers;
	uint32_t blocked;
	uint32_t reserved[2];
};

/**
 * typedef kt4_handler - what kt4_dispatch() calls for each event
 * @arg: as given to kt4_dispatch()
 * @event: valid until the handler returns
 */
typedef void kt4_handler(void *arg, const struct kt4_event *event);

/**
 * typedef kt4_visitor - what kt4_for_each() calls for each timer
 * @arg: as given to kt4_for_each()
 * @timer: valid until the visitor returns
 *
 * Return: 0 to go on, or another value to end the walk.
 */
typedef int kt4_visitor(void *arg, const struct kt4_timer *timer);

/**
 * kt4_open() - open a queue of timers
 * @q: receives the queue
 * @options: NULL for the defaults
 *
 * The queue belongs to the calling process, and ends when that exits or calls
 * exec.
 *
 * Return: 0, -ENODEV (the module is not loaded), -EPROTO (it is older than the
 * library), -EACCES, -E2BIG (max_timers is above the limit), -EAGAIN
 * (after mlockall(), not one more page may be locked), -EINVAL,
 * -EMFILE, -ENFILE or -ENOMEM.
 */
int kt4_open(struct kt4_queue **q, const struct kt4_options *options);

/**
 * kt4_open_via() - open a queue without access to the device
 * @fd: the descriptor of any of the module's queues, or of /dev/ktimer4
 * @q: receives the queue
 * @options: NULL for the defaults
 *
 * This works after setuid(), chroot() or fork(). The new queue shares nothing
 * with the other, and counts against the limits of the caller's present user.
 * A child cannot call kt4_fd() on its parent's queue, so do that before fork().
 *
 * Return: as kt4_open(), or -EBADF. A descriptor that is not the module's gives
 * -ENODEV, or with KT4_FALLBACK a queue in this process.
 */
int kt4_open_via(int fd, struct kt4_queue **q, const struct kt4_options *options);

/**
 * kt4_close() - discard a queue's timers and free it
 * @q: the queue, which no other thread may be using, or NULL
 *
 * In a forked child it frees the child's copy and leaves the timers alone.
 */
void kt4_close(struct kt4_queue *q);

/**
 * kt4_shutdown() - stop a queue's timers for good and release its blocked threads
 * @q: the queue, which must still be closed
 *
 * Blocked and later calls give -ESHUTDOWN. The descriptor polls POLLHUP, or for
 * a queue in this process, POLLIN. kt4_for_each() and kt4_counts() still work, and
 * show the timers as they were left.
 *
 * Return: 0 or a negative errno.
 */
int kt4_shutdown(struct kt4_queue *q);

/**
 * kt4_disown() - let another thread have a KT4_ONE_THREAD queue
 * @q: the queue
 *
 * Its timers keep running. The next thread to make a call on its timers or events
 * becomes its owner, and sees all that the last one did. A thread that exits
 * without this call leaves the queue fit only to be shut down and closed.
 *
 * Return: 0, -EPERM (another thread owns it), -EBUSY (called from one of its
 * handlers) or -EINVAL (the queue is for any thread).
 */
int kt4_disown(struct kt4_queue *q);

/**
 * kt4_fd() - get the descriptor to poll
 * @q: the queue
 *
 * It is readable while kt4_next() has an event. Do not read or close it. It is also
 * readable, with no event, while the queue has memory to give back, and in this process
 * while it has other chores for the next call that claims events.
 *
 * Return: the descriptor, also after shutdown; -ECHILD; or -ENOSYS if a sandbox
 * keeps a queue in this process from setting it.
 */
int kt4_fd(const struct kt4_queue *q);

/**
 * kt4_backend() - ask what runs a queue
 * @q: the queue
 *
 * Return: KT4_BACKEND_MODULE or KT4_BACKEND_PROCESS.
 */
int kt4_backend(const struct kt4_queue *q);

/**
 * kt4_now() - read the clock
 *
 * Return: CLOCK_MONOTONIC in nanoseconds.
 */
int64_t kt4_now(void);

/**
 * kt4_deadline() - turn a duration into a deadline
 * @duration_ns: time from now; a negative one counts as 0
 *
 * Return: the deadline, or KT4_NEVER if it is too far off to hold.
 */
int64_t kt4_deadline(int64_t duration_ns);

/**
 * kt4_clock() - read a queue's clock
 * @q: the queue
 *
 * Return: the time in nanoseconds on the clock that the queue was opened with, which
 * by default is kt4_now().
 */
int64_t kt4_clock(const struct kt4_queue *q);

/**
 * kt4_deadline_in() - turn a duration into a deadline on a queue's clock
 * @q: the queue
 * @duration_ns: time from now; a negative one counts as 0
 *
 * Return: the deadline, or KT4_NEVER if it is too far off to hold.
 */
int64_t kt4_deadline_in(const struct kt4_queue *q, int64_t duration_ns);

/**
 * kt4_round() - choose a deadline within a range, to share a wake-up with others
 * @earliest_ns: the start of the range
 * @latest_ns: its end
 *
 * This gives one timer slack of its own: timers whose ranges overlap tend to get
 * the same deadline.
 *
 * Return: the time in the range that is a multiple of the greatest power of two,
 * or @earliest_ns if the range is empty or starts below 1.
 */
int64_t kt4_round(int64_t earliest_ns, int64_t latest_ns);

/**
 * kt4_advance() - move a manual clock forward
 * @q: a queue that was opened with KT4_MANUAL_CLOCK
 * @duration_ns: how far; the clock stops just short of KT4_NEVER
 *
 * The timers that it passes become due, in the order of their deadlines, and
 * the sleeps and waits that it passes end. It runs no handler. A blocked call
 * that finds an event due returns it, even if its own time limit was earlier.
 *
 * Return: 0, -EINVAL (a negative duration) or -EOPNOTSUPP (the clock is real).
 */
int kt4_advance(struct kt4_queue *q, int64_t duration_ns);

/**
 * kt4_advance_next() - move a manual clock to the next deadline
 * @q: a queue that was opened with KT4_MANUAL_CLOCK
 * @limit_ns: the time at which to stop if no deadline comes by then
 *
 * The next deadline is the first that lies ahead, among the queue's timers, its sleeps
 * and the time limits of its blocked calls. Timers that are due already do not hold the
 * clock, so claim their events first. Otherwise this acts as kt4_advance() does. With no
 * deadline ahead, a limit of KT4_NEVER leaves the clock where it is, as a past one does.
 *
 * It takes time in proportion to the most timers that the queue has held.
 *
 * Return: 1 at a deadline, 0 at the limit, or -EOPNOTSUPP (the clock is real).
 */
int kt4_advance_next(struct kt4_queue *q, int64_t limit_ns);

/**
 * kt4_strerror() - explain an error, and what to do about it
 * @error: a negative errno from this library
 *
 * Return: a message that the caller must not change or free.
 */
const char *kt4_strerror(int error);

/**
 * kt4_sleep() - sleep for the whole of a duration, signals or not
 * @q: the queue
 * @duration_ns: how long
 *
 * Return: 0 or a negative errno.
 */
int kt4_sleep(struct kt4_queue *q, int64_t duration_ns);

/**
 * kt4_after() - get one event after a duration
 * @q: the queue
 * @duration_ns: how long
 * @cookie: comes back in the event, whose delivery frees the timer
 *
 * Return: 0, or an error of kt4_create().
 */
int kt4_after(struct kt4_queue *q, int64_t duration_ns, uint64_t cookie);

/**
 * kt4_create() - make an unarmed timer
 * @q: the queue
 * @cookie: comes back in the timer's events
 * @id: receives the timer's id
 *
 * A deleted timer counts towards max_timers until the calls that were waiting on
 * it have returned.
 *
 * Return: 0, -ENOSPC (the queue is at max_timers), -EDQUOT (the user is at the
 * module's limit), -EAGAIN (after mlockall(), a queue in this process may lock no
 * more) or -ENOMEM. No later call on the timer can fail for memory.
 */
int kt4_create(struct kt4_queue *q, uint64_t cookie, kt4_id *id);

/**
 * kt4_start() - make a timer and arm it to fire once
 * @q: the queue
 * @cookie: comes back in the timer's events
 * @deadline_ns: when
 * @id: receives the timer's id, before any thread can claim its event
 *
 * Return: as kt4_create().
 */
int kt4_start(struct kt4_queue *q, uint64_t cookie, int64_t deadline_ns, kt4_id *id);

/**
 * kt4_set_cookie() - change what comes back in a timer's events
 * @q: the queue
 * @id: the timer
 * @cookie: for each event that is claimed from now on, even if it is due already
 *
 * Return: 0 or a negative errno.
 */
int kt4_set_cookie(struct kt4_queue *q, kt4_id id, uint64_t cookie);

/**
 * kt4_reserve() - get the memory for timers ahead of need
 * @q: the queue
 * @timers: how many it should be able to hold in all
 *
 * So many can then exist, and be armed, with no allocation and no page fault.
 *
 * Return: 0, or an error of kt4_create(). Memory that was got before the error stays.
 */
int kt4_reserve(struct kt4_queue *q, uint32_t timers);

/**
 * kt4_create_chan() - make an unarmed timer for threads to wait on
 * @q: the queue
 * @cookie: comes back in the timer's events
 * @id: receives the timer's id
 *
 * Only kt4_wait() and kt4_wait_fd() see a channel timer. It never makes the
 * descriptor readable, and kt4_next() and kt4_dispatch() never get its events.
 * While no thread waits on it, arming it makes no system call and its deadline
 * causes no interrupt.
 *
 * Return: as kt4_create().
 */
int kt4_create_chan(struct kt4_queue *q, uint64_t cookie, kt4_id *id);

/**
 * kt4_reset() - arm a timer to fire once
 * @q: the queue
 * @id: the timer
 * @deadline_ns: when
 *
 * An event that was not yet claimed is dropped. This makes a system call only if
 * the deadline comes before all others in the queue, or a waiting thread would miss it.
 *
 * Return: 1 if the timer was pending, 0 if not, or a negative errno.
 */
int kt4_reset(struct kt4_queue *q, kt4_id id, int64_t deadline_ns);

/**
 * kt4_reset_periodic() - arm a timer as a ticker
 * @q: the queue
 * @id: the timer
 * @first_ns: the first beat
 * @period_ns: the time between beats, which keep their phase however late the
 *	reader is
 *
 * Return: 1 if the timer was pending, 0 if not, or a negative errno: -EINVAL,
 * with nothing changed, if @period_ns is below 1.
 */
int kt4_reset_periodic(struct kt4_queue *q, kt4_id id, int64_t first_ns, int64_t period_ns);

/**
 * kt4_arm_batch() - create or reset many timers
 * @q: the queue
 * @arms: the timers; one that fails does not hold up the others
 * @count: how many
 *
 * Return: 0 if all were armed, or else the first error.
 */
int kt4_arm_batch(struct kt4_queue *q, struct kt4_arm *arms, size_t count);

/**
 * kt4_stop() - disarm a timer, without a system call
 * @q: the queue
 * @id: the timer
 *
 * Return: 1 if the timer was pending, and its event will never be delivered;
 * 0 if not; or a negative errno.
 */
int kt4_stop(struct kt4_queue *q, kt4_id id);

/**
 * kt4_delete() - disarm and free a timer
 * @q: the queue
 * @id: the timer
 *
 * Another thread may still be handling an event that it claimed earlier. To free
 * what the handler uses, call kt4_delete_sync() instead.
 *
 * Return: 1 if the timer was pending, 0 if not, or a negative errno.
 */
int kt4_delete(struct kt4_queue *q, kt4_id id);

/**
 * kt4_delete_sync() - free a timer, and wait for its handler to return
 * @q: the queue
 * @id: the timer
 *
 * Does what kt4_delete() does, and then waits until no kt4_dispatch() is running
 * a handler for the timer, even if the result is -ENOENT or -ESHUTDOWN. Do not
 * hold a lock that the handler takes.
 *
 * It waits inside a handler too, lending its priority to the thread that it waits for.
 * A handler may delete its own timer, and does not wait for itself.
 *
 * Return: as kt4_delete(), or -EDEADLK if the handler is waiting for the caller: it is
 * further up this thread's stack, or in a kt4_delete_sync() that leads back here. The
 * timer is then deleted, but what its handler uses must not be freed yet.
 */
int kt4_delete_sync(struct kt4_queue *q, kt4_id id);

/**
 * kt4_query() - ask for the state of a timer
 * @q: the queue
 * @id: the timer
 * @timer: receives the state
 *
 * Return: 1 if the timer is pending, 0 if not, or a negative errno.
 */
int kt4_query(struct kt4_queue *q, kt4_id id, struct kt4_timer *timer);

/**
 * kt4_for_each() - visit every timer of a queue
 * @q: the queue
 * @visitor: called for each timer, in no particular order; it may make any call
 *	on the queue but kt4_close()
 * @arg: passed to @visitor
 *
 * A timer that exists throughout is visited once. One that is created or deleted
 * meanwhile may or may not be.
 *
 * A walk that begins after kt4_shutdown() shows as pending exactly the timers whose
 * arming succeeded, and that were not stopped or delivered, even if other threads are
 * still in their calls. Any thread may then walk a KT4_ONE_THREAD queue, once the
 * owner has returned from its call.
 *
 * Return: 0, the value with which @visitor ended the walk, or a negative errno.
 */
int kt4_for_each(struct kt4_queue *q, kt4_visitor *visitor, void *arg);

/**
 * kt4_counts() - count a queue's timers
 * @q: the queue
 * @usage: receives the counts
 *
 * It walks the queue as kt4_for_each() does, so it takes time in proportion to
 * the most timers that the queue has held.
 *
 * Return: 0 or a negative errno.
 */
int kt4_counts(struct kt4_queue *q, struct kt4_usage *usage);

/**
 * kt4_next() - claim the next event of any timer
 * @q: the queue
 * @event: receives it
 * @until_ns: when to give up: 0 does not block, KT4_NEVER waits for ever
 *
 * Return: 1 with an event, 0 if @until_ns came first, or a negative errno:
 * -EINTR after a signal handler has run.
 */
int kt4_next(struct kt4_queue *q, struct kt4_event *event, int64_t until_ns);

/**
 * kt4_dispatch() - run a handler on the next events
 * @q: the queue
 * @handler: called in this thread for each event; it may make any call on the
 *	queue but kt4_close(), and must not leave by longjmp()
 * @arg: passed to @handler
 * @until_ns: when to give up: 0 does not block, KT4_NEVER waits for ever
 *
 * Waits as kt4_next() does, and then handles up to 64 events, each timer at most
 * once. The descriptor stays readable if more are due, so call it once for each
 * round of a level-triggered event loop.
 *
 * Each event is claimed just before its handler runs, so a handler may stop or
 * delete any timer. One timer's handlers never overlap, however many threads
 * dispatch: its next event waits until the handler has returned.
 *
 * Return: the number of events handled, 0 if @until_ns came first, or an error
 * of kt4_next().
 */
int kt4_dispatch(struct kt4_queue *q, kt4_handler *handler, void *arg, int64_t until_ns);

/**
 * kt4_dispatch_at() - run a handler on the events that are due at a given time
 * @q: the queue
 * @handler: as for kt4_dispatch()
 * @arg: passed to @handler
 * @now_ns: a reading of the queue's clock
 *
 * This is kt4_dispatch() for a loop that has just read the clock. It never blocks,
 * and handles only deadlines up to @now_ns that have really passed. It is cheap enough
 * to call after every wait: with nothing due, it seldom makes a system call.
 *
 * Return: the number of events handled, 64 at most, or a negative errno.
 */
int kt4_dispatch_at(struct kt4_queue *q, kt4_handler *handler, void *arg, int64_t now_ns);

/**
 * kt4_due() - ask how long a loop may sleep, without a system call
 * @q: the queue
 *
 * On a KT4_ONE_THREAD queue the answer is the first deadline itself. On any other it
 * may be earlier, as when the first timer has been stopped; kt4_dispatch_at() for that
 * time then finds nothing, and corrects it. Channel timers and slack are left out.
 *
 * Return: a time before which no timer is due, which is past while an event waits;
 * KT4_NEVER if there is none; or a negative errno.
 */
int64_t kt4_due(struct kt4_queue *q);

/**
 * kt4_wait() - claim the next event of one timer
 * @q: the queue
 * @id: the timer
 * @event: receives it
 * @until_ns: when to give up: 0 does not block, KT4_NEVER waits for ever
 *
 * The caller keeps waiting if another claims the event first or the timer is
 * stopped, and follows a reset.
 *
 * Return: as kt4_next(), or -ENOENT once the timer is deleted.
 */
int kt4_wait(struct kt4_queue *q, kt4_id id, struct kt4_event *event, int64_t until_ns);

/**
 * kt4_wait_fd() - wait for a descriptor, or until a channel timer is due
 * @q: the queue
 * @id: a timer from kt4_create_chan()
 * @fd: the descriptor; a negative one is ignored, as by poll()
 * @events: what to wait for, as for poll()
 *
 * The caller follows resets, and keeps waiting if the timer is stopped. It claims
 * no event, so a deadline that has passed releases every waiter, now and later,
 * until the timer is reset or stopped, or kt4_wait() claims its event.
 *
 * Return: 0 if the timer is due, even if @fd is ready too; the poll events of
 * @fd; -ENOENT once the timer is deleted; -EINVAL if it is not a channel timer;
 * -EINTR after a signal handler has run; or -ENOMEM.
 */
int kt4_wait_fd(struct kt4_queue *q, kt4_id id, int fd, short events);

/**
 * kt4_bind_socket() - have the kernel time out a socket when a channel timer is due
 * @q: the queue
 * @id: a timer from kt4_create_chan(), armed or not
 * @fd: the socket, in place of any that the timer has; or negative for none
 *
 * At the deadline the first call on the socket, whoever made it and even if it is
 * blocked, fails with ETIMEDOUT, or accept() with EINVAL. Other calls find it closed.
 * Data that has arrived may still be read. No thread of the program needs to run.
 *
 * That claims the timer's event, so a stop, reset or delete that returns 1 has saved
 * the socket. A bound timer fires once for each arming, whatever its period, and
 * waiting on it gives -EINVAL. Stopping it or moving it later makes no system call.
 * It follows the socket, not the number, and does not keep the socket open. It stays
 * bound until it is deleted or bound again, or its queue ends.
 *
 * Return: 0; -EOPNOTSUPP if the queue runs in this process, or the socket is not
 * TCP, UDP, or a connected or listening unix socket; -EINVAL if the timer is not a
 * channel; -EBUSY if a thread waits on it; -EBADF, -ENOTSOCK, -EDQUOT or -ENOMEM.
 */
int kt4_bind_socket(struct kt4_queue *q, kt4_id id, int fd);

/**
 * kt4_watchdog_open() - make a watchdog that signals a thread
 * @dog: receives the watchdog, which starts at its first kick
 * @timeout_ns: how long it may go without a kick
 * @signo: the signal; not a real-time one, whose queue could overflow
 * @tid: the thread to signal, or 0 for the caller
 *
 * The kernel sends the signal itself, once for each lapse, so a watchdog needs
 * the module. For a thread of another process, it does what this process's kill()
 * would do at that moment. No thread gets the signal once it has finished an exec.
 *
 * Return: 0, -EINVAL, -ESRCH (no such thread), -EPERM (the caller may not
 * signal it), or an error of kt4_open() or kt4_create().
 */
int kt4_watchdog_open(struct kt4_watchdog **dog, int64_t timeout_ns, int signo, pid_t tid);

/**
 * kt4_watchdog_open_via() - make a watchdog without access to the device
 * @fd: as for kt4_open_via()
 * @dog: receives the watchdog, which starts at its first kick
 * @timeout_ns: how long it may go without a kick
 * @signo: the signal; not a real-time one
 * @tid: the thread to signal, or 0 for the caller
 *
 * Return: as kt4_watchdog_open(), or -EBADF.
 */
int kt4_watchdog_open_via(int fd, struct kt4_watchdog **dog, int64_t timeout_ns, int signo,
			  pid_t tid);

/**
 * kt4_watchdog_kick() - start a watchdog's timeout afresh
 * @dog: the watchdog
 *
 * While the watchdog is running this makes no system call.
 *
 * Return: 0 or a negative errno.
 */
int kt4_watchdog_kick(struct kt4_watchdog *dog);

/**
 * kt4_watchdog_kick_until() - give a watchdog a deadline in place of its timeout
 * @dog: the watchdog
 * @deadline_ns: the kt4_now() time at which it lapses, earlier or later than before
 *
 * The next kt4_watchdog_kick() goes back to the timeout.
 *
 * Return: 0 or a negative errno.
 */
int kt4_watchdog_kick_until(struct kt4_watchdog *dog, int64_t deadline_ns);

/**
 * kt4_watchdog_set_timeout() - change a watchdog's timeout, from its next kick on
 * @dog: the watchdog
 * @timeout_ns: how long it may go without a kick
 *
 * Return: 0, -EINVAL if @timeout_ns is below 1, or -ECHILD.
 */
int kt4_watchdog_set_timeout(struct kt4_watchdog *dog, int64_t timeout_ns);

/**
 * kt4_watchdog_lapsed() - ask whether a watchdog has run out
 * @dog: the watchdog
 *
 * A signal handler may call this, to tell the watchdog's signal from another.
 *
 * Return: 1 if it has lapsed and has not been kicked or stopped since, 0 if not,
 * or -ECHILD.
 */
int kt4_watchdog_lapsed(const struct kt4_watchdog *dog);

/**
 * kt4_watchdog_stop() - pause a watchdog until its next kick
 * @dog: the watchdog
 *
 * The signal for a lapse just before the call may still arrive.
 *
 * Return: 0 or a negative errno.
 */
int kt4_watchdog_stop(struct kt4_watchdog *dog);

/**
 * kt4_watchdog_close() - free a watchdog; it sends no signal afterwards
 * @dog: the watchdog, which no other thread may be using, or NULL
 */
void kt4_watchdog_close(struct kt4_watchdog *dog);

#ifdef __cplusplus
}
#endif

#endif /* KTIMER4_H */
