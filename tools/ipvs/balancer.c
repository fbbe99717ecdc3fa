// SPDX-License-Identifier: GPL-2.0-only
#include <linux/ip_vs.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "balancer.h"

#define VIRTUAL_ADDRESS	0x0a000001
#define REAL_ADDRESS	0x0a000002
#define FIRST_CLIENT	0x0a010000
/* The real server has another port, so nothing reaches it unless IPVS has translated it. */
#define REAL_PORT(port)	htons(ntohs(port) + 1000)

struct service_and_server {
	struct ip_vs_service_user service;
	struct ip_vs_dest_user server;
};

int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * SEC + time.tv_nsec;
}

void sleep_until(int64_t time)
{
	const struct timespec until = { time / SEC, time % SEC };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

static int control(void)
{
	static int fd = -1;

	if (fd < 0)
		fd = SYS(socket(AF_INET, SOCK_RAW, IPPROTO_RAW));
	return fd;
}

static void command(int option, const void *argument, size_t size)
{
	SYS(setsockopt(control(), IPPROTO_IP, option, argument, size));
}

void set_timeout(int seconds)
{
	struct ip_vs_timeout_user timeouts = { .udp_timeout = seconds };

	command(IP_VS_SO_SET_TIMEOUT, &timeouts, sizeof(timeouts));
}

static struct service_and_server describe(const struct service *service)
{
	return (struct service_and_server){
		.service = {
			.protocol = service->protocol,
			.addr = service->address.sin_addr.s_addr,
			.port = service->address.sin_port,
			.sched_name = "rr",
			.timeout = 1,
			.netmask = ~0U,
		},
		.server = {
			.addr = htonl(REAL_ADDRESS),
			.port = REAL_PORT(service->address.sin_port),
			.conn_flags = IP_VS_CONN_F_MASQ,
			.weight = 1,
		},
	};
}

/* A lost packet ends in an error rather than a hang. */
static int patient_socket(int protocol)
{
	int fd = SYS(socket(AF_INET, protocol == IPPROTO_TCP ? SOCK_STREAM : SOCK_DGRAM, 0));
	const struct timeval patience = { .tv_sec = 60 };

	SYS(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)));
	SYS(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)));
	return fd;
}

static void bind_to(int fd, uint32_t address, uint16_t port)
{
	const struct sockaddr_in name = { AF_INET, port, { htonl(address) }, {} };

	SYS(bind(fd, &name, sizeof(name)));
}

struct service service_add(int protocol, uint16_t port, unsigned int flags)
{
	struct service service = {
		.protocol = protocol,
		.address = { AF_INET, htons(port), { htonl(VIRTUAL_ADDRESS) }, {} },
		.server = patient_socket(protocol),
		.client = patient_socket(IPPROTO_UDP),
	};
	struct service_and_server both = describe(&service);

	bind_to(service.server, REAL_ADDRESS, both.server.port);
	if (protocol == IPPROTO_TCP)
		SYS(listen(service.server, 1));
	both.service.flags = flags;
	command(IP_VS_SO_SET_ADD, &both.service, sizeof(both.service));
	command(IP_VS_SO_SET_ADDDEST, &both, sizeof(both));
	return service;
}

void service_remove_server(const struct service *service)
{
	struct service_and_server both = describe(service);

	command(IP_VS_SO_SET_DELDEST, &both, sizeof(both));
}

void service_remove(const struct service *service)
{
	struct service_and_server both = describe(service);

	command(IP_VS_SO_SET_DEL, &both.service, sizeof(both.service));
	close(service->server);
	close(service->client);
}

unsigned int service_connections(const struct service *service)
{
	socklen_t size = sizeof(struct ip_vs_get_dests) + sizeof(struct ip_vs_dest_entry);
	struct ip_vs_get_dests *get = calloc(1, size);
	unsigned int count;

	if (!get)
		err(1, "calloc");
	get->protocol = service->protocol;
	get->addr = service->address.sin_addr.s_addr;
	get->port = service->address.sin_port;
	get->num_dests = 1;
	SYS(getsockopt(control(), IPPROTO_IP, IP_VS_SO_GET_DESTS, get, &size));
	count = get->entrytable->activeconns + get->entrytable->inactconns +
		get->entrytable->persistconns;
	free(get);
	return count;
}

/* Returns who sent it. */
static struct sockaddr_in receive(int fd, uint32_t expected)
{
	struct sockaddr_in from = {};
	socklen_t size = sizeof(from);
	uint32_t message = ~expected;

	SYS(recvfrom(fd, &message, sizeof(message), 0, &from, &size));
	if (message != expected)
		errx(1, "got message %u in place of %u", message, expected);
	return from;
}

static void send_datagram(const struct service *service, uint32_t client, bool reply)
{
	const struct in_pktinfo source = { .ipi_spec_dst = { htonl(FIRST_CLIENT + client) } };
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(sizeof(source))];
	} ancillary = { .header = { CMSG_LEN(sizeof(source)), IPPROTO_IP, IP_PKTINFO } };
	const struct msghdr message = {
		.msg_name = (void *)&service->address,
		.msg_namelen = sizeof(service->address),
		.msg_iov = &(struct iovec){ &client, sizeof(client) },
		.msg_iovlen = 1,
		.msg_control = &ancillary,
		.msg_controllen = sizeof(ancillary),
	};
	struct sockaddr_in from;

	memcpy(CMSG_DATA(&ancillary.header), &source, sizeof(source));
	SYS(sendmsg(service->client, &message, 0));
	from = receive(service->server, client);
	if (!reply)
		return;
	SYS(sendto(service->server, &client, sizeof(client), 0, &from, sizeof(from)));
	if (receive(service->client, client).sin_port != service->address.sin_port)
		errx(1, "the reply to client %u was not translated", client);
}

static void send_on_connection(const struct service *service, uint32_t client, bool reply)
{
	const struct linger reset = { .l_onoff = 1 };
	int near = patient_socket(IPPROTO_TCP), far;

	bind_to(near, FIRST_CLIENT + client, 0);
	SYS(connect(near, &service->address, sizeof(service->address)));
	far = SYS(accept(service->server, NULL, NULL));
	SYS(write(near, &client, sizeof(client)));
	receive(far, client);
	if (reply) {
		SYS(write(far, &client, sizeof(client)));
		receive(near, client);
	}
	/* A reset, after which IPVS keeps the connection for ten seconds rather than minutes. */
	SYS(setsockopt(near, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset)));
	close(near);
	close(far);
}

void service_send(const struct service *service, uint32_t client, bool reply)
{
	if (service->protocol == IPPROTO_TCP)
		send_on_connection(service, client, reply);
	else
		send_datagram(service, client, reply);
}
