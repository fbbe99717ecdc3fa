// SPDX-License-Identifier: GPL-2.0-only
/* Loading the shared library, whose path is in $LIBRARY, into a running program. */
#include <dlfcn.h>
#include <kselftest_harness.h>
#include <ktimer4.h>
#include <pthread.h>

#define FUNCTION(library, name) ((typeof(name) *)dlsym(library, #name))

static void *load_and_use(void *result)
{
	const struct kt4_options options = { .flags = KT4_IN_PROCESS };
	void *library = dlopen(getenv("LIBRARY"), RTLD_NOW);
	struct kt4_event event;
	struct kt4_queue *q;

	if (!library)
		return strdup(dlerror());
	if (!FUNCTION(library, kt4_open)(&q, &options)) {
		*(int *)result = FUNCTION(library, kt4_after)(q, 1000, 0) ?:
				 FUNCTION(library, kt4_next)(q, &event, KT4_NEVER);
		FUNCTION(library, kt4_close)(q);
	}
	dlclose(library);
	return NULL;
}

TEST(can_be_loaded_by_a_thread_and_unloaded)
{
	pthread_t thread;
	int events = 0;
	void *error;
	pid_t child;

	ASSERT_EQ(0, pthread_create(&thread, NULL, load_and_use, &events));
	ASSERT_EQ(0, pthread_join(thread, &error));
	ASSERT_EQ(NULL, error)
		TH_LOG("%s", (char *)error);
	ASSERT_EQ(1, events);

	/* Its handlers for fork() must not outlive it. */
	child = fork();
	if (!child)
		_exit(0);
	ASSERT_EQ(child, waitpid(child, &events, 0));
	ASSERT_EQ(0, events);
}

TEST_HARNESS_MAIN
