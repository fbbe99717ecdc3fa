/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The protocol between those who arm timers (tools/lib) and a visitor (ktimer4/schedule).
 * model_test.sh checks it as it is, and then with each mistake below.
 *
 *	TOP		node 3		Three slots lie in two leaves, which are one group.
 *	 |				The tree is cut off at level `top`, and grows. Keys
 *	MID		node 2		are plain times here, not negated, and have no stamps.
 *	/   \
 *   leaf 0  leaf 1	nodes 0, 1
 *    /  \     |
 *   0    1    2	slots
 *
 * Memory is sequentially consistent. To show that a barrier is needed, a mistake
 * swaps the two accesses that it keeps in order.
 *
 * A visitor may take any step at any time, which takes in all that pops, sweeps and
 * mends of the first key do. What must hold:
 *
 *  - Between visits, the alarm and each key above a slot cover the last arming of it
 *    that has returned, whatever other threads have yet to finish, until it fires.
 *  - With several threads, the board's `due` covers it even during a visit.
 *  - With one thread, kt4_due() returns the first deadline unless an event waits.
 */

/* Scenes, as bits */
#define TALL			0	/* the tree has its full height from the start */
#define SOLO			1
#define GROWS			2
#define FIRES			4
#define TWO_TIMES		8	/* else all deadlines are equal */
#define LOW			16	/* the leaves are the top group */
#define THIRD_CALL		32	/* one of the two threads makes a second call */

/* Mistakes with several threads. The first ten each take a barrier away. */
#define KEY_READ_BEFORE_STORE		1
#define COUNT_READ_BEFORE_KEY		2
#define LOWERED_BEFORE_COUNTED		3
#define TOP_READ_BEFORE_LOWERING	4
#define ALARM_READ_BEFORE_LOWERING	5
#define SCANNED_BEFORE_WITHDRAWAL	6
#define GROUP_READ_BEFORE_COUNT		7
#define COUNT_READ_BEFORE_STORES	8
#define LOOKED_BEFORE_ALARM_RAISED	9
#define MENDED_BEFORE_TOP_STORED	10
#define TRUSTS_A_LATER_DEADLINE		11
#define TRUSTS_THE_LEAF			12
#define CLIMB_STOPS_EARLY		13
#define COUNTS_ONLY_AT_THE_LEAF		14
#define UNCOUNTED_BEFORE_ALARM		15
#define IGNORES_CLIMBS_IN_FLIGHT	16
#define IGNORES_NEW_CLIMBS		17
#define FIRES_WITHOUT_A_SWAP		18
#define VISIT_IS_NOT_SHOWN		19

/* Mistakes with one thread */
#define SOLO_IGNORES_THE_FLOOR		20
#define SOLO_FLOOR_READ_BEFORE_STORE	21
#define SOLO_WITHDRAWS_KEYS		22
#define SOLO_IGNORES_THE_BATCH		23
#define SOLO_FORGETS_ONLY_AT_THE_TOP	24

#define EARLIEST	0
#define NEVER		3	/* as a slot's word, it is idle */
#define FIRED		4
#define MID		2
#define TOP		3
#define MIN(a, b)	((a) < (b) -> (a) : (b))
#define LEAF(slot)	((slot) / 2)
#define NODE(slot, level)	((level) == 0 -> LEAF(slot) : (level) + 1)
#define GROUP(level)	((level) == 0 -> MIN(key[0], key[1]) : key[(level) + 1])
#define DEADLINE(slot)	MIN(when[slot], NEVER)
#define SLOTS_OF(leaf)	((leaf) == 0 -> MIN(DEADLINE(0), DEADLINE(1)) : DEADLINE(2))

byte scene, mistake;

byte when[3] = NEVER, key[4] = NEVER, top;
byte alarm = NEVER, due = NEVER;
byte climbing;		/* the low half of the board's count */
bit begun = 1;		/* its high half has changed since the visitor read it */
bit visiting;		/* the queue's lock */

/* Not in the program: the deadline that a slot has been promised, and who stored it last. */
byte owed[3] = NEVER, writer[3];

/*
 * Each process is one atomic block, which this breaks before each access to shared
 * memory: it waits until all are waiting, and then any one goes on. That leaves far
 * fewer states than a switch after each statement.
 */
#define SWITCH		timeout

/* The value of @word, or under mistake @early the one that was read too soon. */
#define READ(word, early)	(mistake == early -> seen : word)

#define COVERED(slot)	(alarm <= owed[slot] && key[LEAF(slot)] <= owed[slot] &&	\
			 (top < 1 || key[MID] <= owed[slot]) &&				\
			 (top < 2 || key[TOP] <= owed[slot]))
#define OWED		MIN(owed[0], MIN(owed[1], owed[2]))

active proctype monitor()
{
	atomic {
		(!visiting && !(COVERED(0) && COVERED(1) && COVERED(2))) ||
		(!(scene & SOLO) && due > OWED) -> assert(false)
	}
}

inline read_early(word, early)
{
	if :: mistake == early -> SWITCH; seen = word :: else fi
}

/* Unless it is @free, a thread only arms slot 0. */
inline choose_call(free)
{
	if :: slot = 0 :: free -> slot = 1 :: free -> slot = 2 fi;
	if :: time = 1 :: scene & TWO_TIMES -> time = 2 :: free -> time = NEVER fi
}

inline store_when()
{
	when[slot] = time;
	owed[slot] = NEVER;
	writer[slot] = _pid
}

inline call_returns()
{
	if :: writer[slot] == _pid -> owed[slot] = time; writer[slot] = 0 :: else fi;
	slot = 0; time = 0; old = 0; seen = 0; level = 0
}

/* lower_alarm(). The sync takes the lock. */
inline lower_alarm()
{
	SWITCH;
	if
	:: READ(alarm, ALARM_READ_BEFORE_LOWERING) > time ->
		SWITCH && !visiting;
		alarm = MIN(alarm, GROUP(top));
		due = (scene & SOLO -> due : alarm)
	:: else
	fi
}

/* leaf_scan(): one load for each slot. */
inline scan(leaf)
{
	SWITCH; first = DEADLINE(2 * leaf);
	if :: leaf == 0 -> SWITCH; first = MIN(first, DEADLINE(1)) :: else fi
}

/* group_first(): one load for each key. */
inline read_group(height)
{
	SWITCH; first = key[(height == 0 -> 0 : height + 1)];
	if :: height == 0 -> SWITCH; first = MIN(first, key[1]) :: else fi
}

inline step_begin()
{
	SWITCH; met = climbing > 0 && mistake != IGNORES_CLIMBS_IN_FLIGHT; begun = 0
}

inline ascend(height)
{
	do
	:: level >= height -> break
	:: else ->
		read_group(level);
		if :: mistake == GROUP_READ_BEFORE_COUNT && level == 0 -> step_begin() :: else fi;
		SWITCH;
		if
		:: key[level + 2] == first -> break
		:: else -> SWITCH; key[level + 2] = first; first = 0; level++
		fi
	od;
	first = 0
}

/* Several threads */

inline count_climb()
{
	if :: !counted -> SWITCH; counted = 1; climbing++; begun = 1 :: else fi
}

inline uncount_climb()
{
	if :: counted -> SWITCH; climbing--; counted = 0 :: else fi
}

inline lower_key()
{
	SWITCH; key[NODE(slot, level)] = MIN(key[NODE(slot, level)], time)
}

/* kt4__climb_shared() */
inline climb_shared()
{
	read_early(top, TOP_READ_BEFORE_LOWERING);
	read_early(alarm, ALARM_READ_BEFORE_LOWERING);
	do
	:: SWITCH;
	   if
	   :: key[NODE(slot, level)] > time ->
		if
		:: mistake == LOWERED_BEFORE_COUNTED -> lower_key(); count_climb()
		:: mistake == COUNTS_ONLY_AT_THE_LEAF && level > 0 -> lower_key()
		:: else -> count_climb(); lower_key()
		fi
	   :: key[NODE(slot, level)] <= time && mistake == CLIMB_STOPS_EARLY && level > 0 -> break
	   :: else
	   fi;
	   if :: scene & GROWS -> SWITCH :: else fi;
	   if :: level < READ(top, TOP_READ_BEFORE_LOWERING) -> level++ :: else -> break fi
	od;
	level = 0;
	if :: mistake == UNCOUNTED_BEFORE_ALARM -> uncount_climb() :: else fi;
	lower_alarm();
	uncount_climb()
}

inline cover_shared()
{
	read_early(climbing, COUNT_READ_BEFORE_KEY);
	SWITCH;
	if
	:: READ(key[LEAF(slot)], KEY_READ_BEFORE_STORE) <= time ->
		SWITCH;
		old = READ(climbing, COUNT_READ_BEFORE_KEY) && mistake != TRUSTS_THE_LEAF
	:: else -> old = 1
	fi;
	if :: old -> climb_shared() :: else fi
}

/* kt4_reset() and kt4_stop() */
proctype thread(byte calls; bit free)
{
	byte slot, time, old, seen, level;
	bit counted;

	atomic {
		do
		:: calls == 0 -> break
		:: calls > 0 ->
			SWITCH;
			calls--;
			choose_call(free);
			if :: mistake == KEY_READ_BEFORE_STORE -> seen = key[LEAF(slot)]; SWITCH :: else fi;
			old = (mistake == TRUSTS_A_LATER_DEADLINE && when[slot] <= time);
			store_when();
			if :: time == NEVER || old :: else -> cover_shared() fi;
			call_returns()
		od
	}
}

/* slot_fire(), of a slot that the scan found to hold @target. */
inline fire(slot)
{
	SWITCH;
	if
	:: when[slot] == target -> when[slot] = NEVER; owed[slot] = NEVER; writer[slot] = 0
	:: when[slot] != target && mistake == FIRES_WITHOUT_A_SWAP -> when[slot] = NEVER
	:: else -> first = MIN(first, target)
	fi;
	target = 0
}

inline withdraw(leaf)
{
	if
	:: leaves & (1 << leaf) ->
		if :: mistake == SCANNED_BEFORE_WITHDRAWAL -> scan(leaf) :: else fi;
		SWITCH; key[leaf] = NEVER
	:: else
	fi
}

/* leaf_fire(), or one leaf of leaves_mend(). Slots 0 and 1 are alike, so only 0 fires. */
inline renew(leaf)
{
	if
	:: leaves & (1 << leaf) ->
		if
		:: mistake == SCANNED_BEFORE_WITHDRAWAL
		:: mistake != SCANNED_BEFORE_WITHDRAWAL -> scan(leaf)
		:: scene & FIRES ->
			SWITCH; target = when[2 * leaf];
			SWITCH; first = (leaf == 0 -> DEADLINE(1) : NEVER);
			if :: target != NEVER -> fire(2 * leaf) :: else -> target = 0 fi
		fi;
		SWITCH; key[leaf] = first; first = 0
	:: else
	fi
}

inline read_count()
{
	SWITCH; met = met || (begun && mistake != IGNORES_NEW_CLIMBS); begun = 1
}

inline cover(node)
{
	SWITCH;
	if :: key[node] > first -> first = 0; SWITCH; key[node] = EARLIEST :: else -> first = 0 fi
}

inline look_again()
{
	if :: leaves & 1 -> scan(0); cover(0) :: else fi;
	if :: leaves & 2 -> scan(1); cover(1) :: else fi;
	leaves = 0;
	do
	:: level >= height -> break
	:: else -> read_group(level); cover(level + 2); level++
	od
}

/* pop() and mend(): renew some leaves, or none, and the keys above the group on level @from. */
inline step()
{
	step_begin();
	withdraw(0);
	withdraw(1);
	renew(0);
	renew(1);
	if :: mistake == COUNT_READ_BEFORE_STORES -> read_count() :: else fi;
	level = from;
	ascend(height);
	level = from; from = 0;
	if :: mistake != COUNT_READ_BEFORE_STORES -> read_count() :: else fi;
	if :: met -> met = 0; look_again() :: else fi;
	level = 0; leaves = 0
}

/* kt4_schedule_publish(), which may raise the alarm with alarm_reset(). */
inline publish()
{
	read_group(height);
	if
	:: first > alarm ->
		target = first;
		if
		:: mistake == LOOKED_BEFORE_ALARM_RAISED -> read_group(height); SWITCH; alarm = target
		:: else -> SWITCH; alarm = target; read_group(height)
		fi;
		first = MIN(first, target); target = 0
	:: first = MIN(alarm, first)
	fi;
	SWITCH; alarm = first; first = 0;
	SWITCH; due = alarm; visiting = 0
}

/* kt4_tree_grow() */
inline grow()
{
	from = height;
	if :: height++ :: height = 2 fi;
	if
	:: mistake == MENDED_BEFORE_TOP_STORED -> step(); SWITCH; top = height
	:: else -> top = height; step()
	fi
}

proctype visitor()
{
	byte first, target, leaves, from, level, height = top;
	bit met;

	atomic {
		do
		:: SWITCH;
		   visiting = 1;
		   due = (mistake == VISIT_IS_NOT_SHOWN -> due : EARLIEST);
		   do
		   :: if
		      :: leaves = 1
		      :: leaves = 2
		      :: scene & LOW -> leaves = 3
		      :: !(scene & GROWS) && height > 0 -> if :: from = 0 :: from = 1 fi
		      fi;
		      step()
		   :: height < 2 && scene & GROWS -> SWITCH; grow()
		   :: break
		   od;
		   publish()
		od
	}
}

/* One thread, which a whole visit may interrupt anywhere */

byte floor = EARLIEST;
bit new_batch = 1;	/* since kt4_due() read the board's */

/* What kt4_due() remembers: while this slot holds this time, no timer is earlier. */
#define NO_SLOT		3
#define FORGOTTEN	4
byte first_slot = FORGOTTEN, first_time = NEVER;

inline forget()
{
	first_slot = FORGOTTEN; first_time = NEVER
}

/* A visit mends any leaf, and may fire a timer that has the first key. */
proctype interrupt()
{
	byte slot, level;

	do
	:: atomic {
		SWITCH;
		if :: slot = 0 :: slot = 1 :: slot = 2 fi;
		if
		:: when[slot] < NEVER && when[slot] == GROUP(top) ->
			floor = (when[slot] > floor -> when[slot] : floor);
			when[slot] = FIRED; owed[slot] = NEVER; writer[slot] = 0;
			new_batch = 1
		:: slot != 1
		:: else -> slot = 0
		fi;
		key[LEAF(slot)] = SLOTS_OF(LEAF(slot));
		do
		:: level < top && key[level + 2] != GROUP(level) -> key[level + 2] = GROUP(level); level++
		:: else -> break
		od;
		level = 0; slot = 0;
		if :: alarm < GROUP(top) :: alarm = GROUP(top) fi
	   }
	od
}

/* cover() and kt4__climb_solo() */
inline cover_solo()
{
	if
	:: time < first_time && mistake != SOLO_FORGETS_ONLY_AT_THE_TOP -> forget()
	:: else
	fi;
	read_early(alarm, ALARM_READ_BEFORE_LOWERING);
	do
	:: level <= top ->
		SWITCH;
		if
		:: level == 0 && READ(key[LEAF(slot)], KEY_READ_BEFORE_STORE) <= time -> break
		:: level > 0 && key[level + 1] <= time -> break
		:: else -> SWITCH; key[NODE(slot, level)] = time; level++
		fi
	:: else ->
		if :: mistake == SOLO_FORGETS_ONLY_AT_THE_TOP -> forget() :: else fi;
		lower_alarm();
		break
	od
}

/* reset_fast(). A deadline before the floor counts as the floor, so none is chosen here. */
inline reset_solo()
{
	choose_call(1);
	time = (time < floor -> floor : time);
	old = when[slot];
	read_early(key[LEAF(slot)], KEY_READ_BEFORE_STORE);
	read_early(floor, SOLO_FLOOR_READ_BEFORE_STORE);
	SWITCH; store_when();
	SWITCH;
	if
	:: time == NEVER
	:: time != NEVER && old <= time &&
	   (old > READ(floor, SOLO_FLOOR_READ_BEFORE_STORE) || mistake == SOLO_IGNORES_THE_FLOOR)
	:: else -> old = 0; cover_solo()
	fi;
	call_returns()
}

/* kt4_tree_mend_first(), run by the owner itself. Sets @seen if the first key, @time, was true. */
inline mend_first()
{
	level = top;
	do
	:: SWITCH;
	   if
	   :: GROUP(level) != time -> break
	   :: GROUP(level) == time && level > 0 -> level--
	   :: else -> slot = (key[0] == time -> 0 : 2); seen = 1; break
	   fi
	od;
	if
	:: seen ->
		if :: mistake == SOLO_WITHDRAWS_KEYS -> SWITCH; key[LEAF(slot)] = NEVER :: else fi;
		scan(LEAF(slot));
		SWITCH; key[LEAF(slot)] = first; first = 0
	:: else
	fi;
	ascend(top);
	level = 0;
	SWITCH; seen = seen && key[LEAF(slot)] == time
}

inline find_first()
{
	do
	:: forget(); seen = 0; slot = 0; time = 0;
	   SWITCH; new_batch = 0;
	   read_group(top);
	   time = first; first = 0;
	   if :: time == NEVER -> first_slot = NO_SLOT; break :: else -> mend_first() fi;
	   if
	   :: seen ->
		SWITCH;
		first_time = SLOTS_OF(LEAF(slot));
		first_slot = (when[slot] == first_time -> slot : slot / 2 + 1);
		SWITCH;
		if
		:: first_time != NEVER && (!new_batch || mistake == SOLO_IGNORES_THE_BATCH) -> break
		:: else
		fi
	   :: else
	   fi
	od;
	slot = 0; time = 0; seen = 0; new_batch = 1
}

#define KNOWN	(first_slot == NO_SLOT || (first_slot < NO_SLOT && when[first_slot] == first_time))
#define EVENTS	(when[0] == FIRED || when[1] == FIRED || when[2] == FIRED)

proctype owner()
{
	byte slot, time, old, seen, level, first;
	bit met;

	atomic {
		do
		:: SWITCH;
		   if
		   /* An event is claimed as a timer is stopped. */
		   :: reset_solo()
		   /* kt4_due() */
		   :: !KNOWN -> find_first()
		   :: KNOWN -> assert(EVENTS || first_time == OWED)
		   /* Growth is a call of the owner's, which no visit interrupts. */
		   :: top < 2 && scene & GROWS -> key[top + 2] = GROUP(top); top++
		   fi
		od
	}
}

init
{
	atomic {
		/* One verifier serves all the runs. */
		c_code { now.scene = atoi(getenv("SCENE")); now.mistake = atoi(getenv("MISTAKE")); };
		top = (scene & (GROWS | LOW) -> 0 : 2);
		if
		:: scene & SOLO -> run owner(); run interrupt()
		:: else ->
			/* A timer that has been stopped may have left its keys. */
			if
			:: skip
			:: key[1] = 1; alarm = 1; due = 1;
			   if :: top == 2 -> key[MID] = 1; key[TOP] = 1 :: else fi
			fi;
			run visitor();
			run thread(1, 0);
			run thread((scene & THIRD_CALL -> 2 : 1), 1)
		fi
	}
}
