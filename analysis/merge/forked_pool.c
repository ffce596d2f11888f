#include "merge/child.h"
#include "merge/pool.h"
#include "store/memory.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

struct forked_pool {
    struct worker_pool pool;
    struct child *children;
    struct pollfd *sockets;
    size_t turn;
};

struct socket_link {
    struct link link;
    int socket;
};

static bool link_send(struct link *link, const struct packet *packet)
{
    return packet_write(packet, ((struct socket_link *)link)->socket);
}

static bool link_receive(struct link *link, struct packet *packet)
{
    return packet_read(packet, ((struct socket_link *)link)->socket);
}

static bool pool_send(struct worker_pool *pool, size_t worker, const struct packet *packet)
{
    return packet_write(packet, ((struct forked_pool *)pool)->children[worker].socket);
}

bool forked_pool_wait(struct worker_pool *pool, int milliseconds)
{
    int ready;
    do
        ready = poll(((struct forked_pool *)pool)->sockets, pool->size, milliseconds);
    while (ready < 0 && errno == EINTR);
    return ready > 0;
}

static bool pool_receive(struct worker_pool *pool, struct packet *packet)
{
    struct forked_pool *self = (struct forked_pool *)pool;
    if (!forked_pool_wait(pool, -1))
        return false;
    do
        self->turn = (self->turn + 1) % pool->size;
    while (!self->sockets[self->turn].revents);
    return packet_read(packet, self->sockets[self->turn].fd);
}

int forked_pool_create(size_t size, struct worker_pool **pool)
{
    struct forked_pool *self = memory_array(1, sizeof *self);
    *self = (struct forked_pool){{0, pool_send, pool_receive},
                                 memory_array(size, sizeof *self->children),
                                 memory_array(size, sizeof *self->sockets)};
    *pool = NULL;
    for (struct child *child = self->children; self->pool.size < size; child++) {
        int status = child_start(child);
        if (status < 0) {
            forked_pool_destroy(&self->pool);
            return status;
        }
        if (child->pid == 0) {
            for (size_t i = 0; i < self->pool.size; i++)
                close(self->children[i].socket);
            struct socket_link link = {{link_send, link_receive}, child->socket};
            merge_work(&link.link);
            _exit(0);
        }
        self->sockets[self->pool.size++] = (struct pollfd){child->socket, POLLIN};
    }
    *pool = &self->pool;
    return 0;
}

void forked_pool_destroy(struct worker_pool *pool)
{
    struct forked_pool *self = (struct forked_pool *)pool;
    if (!self)
        return;
    for (size_t i = 0; i < pool->size; i++)
        child_finish(&self->children[i], true);
    free(self->children);
    free(self->sockets);
    free(self);
}
