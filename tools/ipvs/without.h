/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of IPVS that need modules which the guests do not have. */
#undef CONFIG_IP_VS_IPV6
#undef CONFIG_IP_VS_NFCT
#undef CONFIG_IP_VS_PROTO_SCTP
