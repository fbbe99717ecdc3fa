/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A virtual service that IPVS translates to one real server. Clients, service and server
 * all have addresses in 10.0.0.0/8, which must be on the loopback interface. Any failure
 * ends the program.
 */
#ifndef BALANCER_H
#define BALANCER_H

#include <err.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

#define MS	1000000LL
#define SEC	(1000 * MS)

#define SYS(call)				\
({						\
	long __ret = (call);			\
						\
	if (__ret < 0)				\
		err(1, "%s", #call);		\
	__ret;					\
})

struct service {
	int protocol;
	struct sockaddr_in address;	/* the virtual one */
	int server;			/* the real server's socket */
	int client;			/* for UDP, one socket that sends as any client */
};

int64_t now(void);
void sleep_until(int64_t time);

/* For UDP flows. */
void set_timeout(int seconds);

/* @flags are IP_VS_SVC_F_*; persistence lasts a second. */
struct service service_add(int protocol, uint16_t port, unsigned int flags);
void service_remove_server(const struct service *service);
void service_remove(const struct service *service);

/* The connections that IPVS holds for the service. */
unsigned int service_connections(const struct service *service);

/* Pass a message from client number @client to the real server, and with @reply one back. */
void service_send(const struct service *service, uint32_t client, bool reply);

#endif /* BALANCER_H */
