// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: ping_via INTERFACE ADDRESS BYTES
 *
 * Send one ping out through an interface, even to a local address, and wait for
 * the reply. ping -I needs SO_BINDTODEVICE, which the debug kernel lacks.
 */

#include <arpa/inet.h>
#include <err.h>
#include <net/ethernet.h>
#include <net/if.h>
#include <netinet/ip_icmp.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/time.h>

int main(int argc, char **argv)
{
	const struct timeval patience = { .tv_sec = 60 };
	struct sockaddr_in to = { .sin_family = AF_INET };
	unsigned char packet[ETH_DATA_LEN] = { ICMP_ECHO };
	uint32_t interface;
	ssize_t bytes;
	int fd;

	if (argc != 4 || !inet_aton(argv[2], &to.sin_addr))
		errx(2, "usage: ping_via INTERFACE ADDRESS BYTES");
	interface = htonl(if_nametoindex(argv[1]));
	bytes = atoi(argv[3]);
	if (!interface || bytes < ICMP_MINLEN || bytes > ETH_DATA_LEN)
		errx(2, "no such interface, or a bad size");

	fd = socket(AF_INET, SOCK_DGRAM, IPPROTO_ICMP);
	if (fd < 0 || setsockopt(fd, IPPROTO_IP, IP_UNICAST_IF, &interface, sizeof(interface)) ||
	    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)))
		err(1, "socket");
	if (sendto(fd, packet, bytes, 0, (struct sockaddr *)&to, sizeof(to)) != bytes)
		err(1, "send");
	if (recv(fd, packet, sizeof(packet), 0) != bytes)
		err(1, "no reply");
	return 0;
}
