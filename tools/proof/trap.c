// SPDX-License-Identifier: GPL-2.0-only

#include <signal.h>
#include <stddef.h>

#include "trap.h"

#ifdef __x86_64__

#include <x86intrin.h>

#define TRAP_FLAG	0x100ULL

static bool (*hook)(void);

static void on_trap(int signo __attribute__((unused)), siginfo_t *info __attribute__((unused)),
		    void *context)
{
	if (!hook())
		((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
}

bool trap_install(bool (*after_each)(void))
{
	const struct sigaction action = { .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO };

	hook = after_each;
	return !sigaction(SIGTRAP, &action, NULL);
}

bool trap_set(bool on)
{
	unsigned long long flags = __readeflags();

	__writeeflags(on ? flags | TRAP_FLAG : flags & ~TRAP_FLAG);
	return flags & TRAP_FLAG;
}

#else

bool trap_install(bool (*after_each)(void) __attribute__((unused)))
{
	return false;
}

bool trap_set(bool on __attribute__((unused)))
{
	return false;
}

#endif
