// SPDX-License-Identifier: MIT
/*
 * Finding the key that DKMS signs with.  Its settings are shell scripts, which
 * a check should not run, so only their plain assignments are read.
 */
#include <glob.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dkms.h"

#define SETTINGS		"/etc/dkms/framework.conf{,.d/*.conf}"
#define DEFAULT_CERTIFICATE	"/var/lib/dkms/mok.pub"
#define UBUNTU_CERTIFICATE	"/var/lib/shim-signed/mok/MOK.der"

struct value {
	char text[PATH_MAX];
};

/* Step over @word if *@text starts with it. */
static bool take(const char **text, const char *word)
{
	if (strncmp(*text, word, strlen(word)))
		return false;
	*text += strlen(word);
	return true;
}

/* Read one word of shell: drop its quotes, and put @release for $kernelver as DKMS does. */
static void read_word(const char *text, const char *release, struct value *value)
{
	char *next = value->text, quote = 0;
	const char *end = value->text + sizeof(value->text) - strlen(release) - 1;

	while (*text && next < end && (quote || !strchr(" \t\n;", *text))) {
		if (quote ? *text == quote : *text == '"' || *text == '\'')
			quote ^= *text++;
		else if (quote != '\'' &&
			 (take(&text, "$kernelver") || take(&text, "${kernelver}")))
			next = stpcpy(next, release);
		else
			*next++ = *text++;
	}
	*next = '\0';
}

/* The last assignment in the files that match @pattern wins; with none, the value is empty. */
static struct value look_up(const char *pattern, const char *name, const char *release)
{
	struct value value = { "" };
	char *line = NULL;
	size_t size = 0;
	glob_t paths;

	if (glob(pattern, GLOB_BRACE, NULL, &paths))
		return value;
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		FILE *file = fopen(paths.gl_pathv[i], "re");

		if (!file)
			continue;
		while (getline(&line, &size, file) > 0) {
			const char *text = line + strspn(line, " \t");

			take(&text, "export ");
			if (take(&text, name) && take(&text, "="))
				read_word(text, release, &value);
		}
		fclose(file);
	}
	free(line);
	globfree(&paths);
	return value;
}

static bool is_like_ubuntu(void)
{
	return !strcmp(look_up("/etc/os-release", "ID", "").text, "ubuntu") ||
	       !strncmp(look_up("/etc/os-release", "ID_LIKE", "").text, "ubuntu", strlen("ubuntu"));
}

const char *dkms_certificate(const char *release)
{
	static struct value certificate;

	/* There, DKMS ignores a certificate that is set without its key. */
	if (is_like_ubuntu() && !look_up(SETTINGS, "mok_signing_key", release).text[0])
		return UBUNTU_CERTIFICATE;
	certificate = look_up(SETTINGS, "mok_certificate", release);
	return certificate.text[0] ? certificate.text : DEFAULT_CERTIFICATE;
}
