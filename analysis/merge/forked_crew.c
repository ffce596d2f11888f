#include "merge/child.h"
#include "merge/crew.h"
#include "store/memory.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

struct forked_crew {
    struct crew crew;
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

static bool crew_send(struct crew *crew, size_t worker, const struct packet *packet)
{
    return packet_write(packet, ((struct forked_crew *)crew)->children[worker].socket);
}

bool forked_crew_wait(struct crew *crew, int milliseconds)
{
    int ready;
    do
        ready = poll(((struct forked_crew *)crew)->sockets, crew->size, milliseconds);
    while (ready < 0 && errno == EINTR);
    return ready > 0;
}

static bool crew_receive(struct crew *crew, struct packet *packet)
{
    struct forked_crew *self = (struct forked_crew *)crew;
    if (!forked_crew_wait(crew, -1))
        return false;
    do
        self->turn = (self->turn + 1) % crew->size;
    while (!self->sockets[self->turn].revents);
    return packet_read(packet, self->sockets[self->turn].fd);
}

int forked_crew_create(size_t size, struct crew **crew)
{
    struct forked_crew *self = memory_array(1, sizeof *self);
    *self = (struct forked_crew){{0, crew_send, crew_receive},
                                 memory_array(size, sizeof *self->children),
                                 memory_array(size, sizeof *self->sockets)};
    *crew = NULL;
    for (struct child *child = self->children; self->crew.size < size; child++) {
        int status = child_start(child);
        if (status < 0) {
            forked_crew_destroy(&self->crew);
            return status;
        }
        if (child->pid == 0) {
            for (size_t i = 0; i < self->crew.size; i++)
                close(self->children[i].socket);
            struct socket_link link = {{link_send, link_receive}, child->socket};
            merge_work(&link.link);
            _exit(0);
        }
        self->sockets[self->crew.size++] = (struct pollfd){child->socket, POLLIN};
    }
    *crew = &self->crew;
    return 0;
}

void forked_crew_destroy(struct crew *crew)
{
    struct forked_crew *self = (struct forked_crew *)crew;
    if (!self)
        return;
    for (size_t i = 0; i < crew->size; i++)
        child_finish(&self->children[i], true);
    free(self->children);
    free(self->sockets);
    free(self);
}
