/* SPDX-License-Identifier: GPL-2.0-only */
/* Use the crypto library's C code, whatever the kernel was configured with. */

#undef CONFIG_CRYPTO_ARCH_HAVE_LIB_CHACHA
#undef CONFIG_CRYPTO_ARCH_HAVE_LIB_CURVE25519
#undef CONFIG_CRYPTO_ARCH_HAVE_LIB_POLY1305
#define CONFIG_CRYPTO_MANAGER_DISABLE_TESTS 1
