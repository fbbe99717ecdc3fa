/* SPDX-License-Identifier: MIT */
#ifndef DKMS_H
#define DKMS_H

/* The file with the certificate of the key that DKMS signs modules for Linux @release with. */
const char *dkms_certificate(const char *release);

#endif /* DKMS_H */
