/* SPDX-License-Identifier: MIT */
#ifndef CLI_H
#define CLI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

/* Scripts rely on these; Documentation/cli.rst lists them. */
enum status {
	STATUS_OK,
	STATUS_ERROR,
	STATUS_USAGE,
	STATUS_NO_MODULE,
	STATUS_DENIED,
	STATUS_UNHEALTHY,
};

/* The command line, once the command's name is taken off. */
struct invocation {
	char **operands;
	int operand_count;
	uint64_t reports;	/* --count, or UINT64_MAX */
	uint64_t clock;		/* --clock, as a flag of kt4_options */
	bool json;
};

extern struct invocation cli;

static inline int compare(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

enum status run_sleep(void);
enum status run_after(void);
enum status run_tick(void);
enum status run_stat(void);
enum status run_list(void);
enum status run_doctor(void);

#endif /* CLI_H */
