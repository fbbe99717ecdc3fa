// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <stddef.h>

#include "step.h"

#define TRAP_FLAG 0x100

static volatile struct {
	int steps;
	bool intruded;
	void (*intruder)(void *arg);
	void *arg;
} plan;

static void set_stepping(ucontext_t *context __attribute__((unused)),
			 bool on __attribute__((unused)))
{
#if defined(__x86_64__) || defined(__i386__)
	greg_t *flags = &context->uc_mcontext.gregs[REG_EFL];

	*flags = on ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
#endif
}

static void on_trap(int signo __attribute__((unused)), siginfo_t *info __attribute__((unused)),
		    void *context)
{
	set_stepping(context, plan.intruder && plan.steps);
	if (plan.intruder && !plan.steps--) {
		plan.intruded = true;
		plan.intruder(plan.arg);
	}
}

bool interrupt_after(int steps, void (*fn)(void *arg), void (*intruder)(void *arg), void *arg)
{
	const struct sigaction action = { .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO };

	sigaction(SIGTRAP, &action, NULL);
	plan.steps = steps;
	plan.intruded = false;
	plan.intruder = intruder;
	plan.arg = arg;
#if defined(__x86_64__) || defined(__i386__)
	/* raise() would add instructions of its own. */
	asm volatile("int3" ::: "memory");
#endif
	fn(arg);
	plan.intruder = NULL;
	return plan.intruded;
}

static void nothing(void *arg __attribute__((unused)))
{
}

static void count_to_ten(void *arg __attribute__((unused)))
{
	for (volatile int i = 0; i < 10; i++)
		;
}

bool can_step(void)
{
	return interrupt_after(10, count_to_ten, nothing, NULL);
}
