#include "merge/worker.h"

#include <malloc.h>
#include <signal.h>
#include <unistd.h>

enum { RANKS_A_REPORT = 16, KEPT_BYTES = 32 << 20 };

struct packet *worker_begin(struct worker *self, enum message message)
{
    packet_clear(&self->packet);
    packet_put(&self->packet, message);
    return &self->packet;
}

bool worker_send(struct worker *self)
{
    return self->link->send(self->link, &self->packet);
}

bool worker_receive(struct worker *self)
{
    packet_clear(&self->packet);
    return self->link->receive(self->link, &self->packet) && self->packet.size;
}

bool worker_fail(struct worker *self)
{
    packet_put_string(worker_begin(self, MESSAGE_FAILED), string_id(instr_last_error()));
    worker_send(self);
    return false;
}

bool worker_progress(struct worker *self)
{
    if (++self->unreported < RANKS_A_REPORT)
        return true;
    self->unreported = 0;
    packet_put(worker_begin(self, MESSAGE_PROGRESS), RANKS_A_REPORT);
    return worker_send(self);
}

bool worker_finish_pass(struct worker *self)
{
    self->unreported = 0;
    worker_begin(self, MESSAGE_READY);
    return worker_send(self) && worker_receive(self);
}

void merge_work(struct link *link)
{
    signal(SIGXFSZ, SIG_IGN);
#ifdef M_TRIM_THRESHOLD
    /* Keeps one rank's memory for the next: faulting it in anew took a fifth of the time. */
    mallopt(M_MMAP_THRESHOLD, KEPT_BYTES / 2);
    mallopt(M_TRIM_THRESHOLD, KEPT_BYTES);
#endif
    struct worker self = {link, .spool = -1};
    if (worker_receive(&self) && worker_survey(&self) && worker_receive(&self))
        worker_emit(&self);
    if (self.spool >= 0)
        close(self.spool);
    /* To the coordinator, a worker that leaves before it is dismissed is lost. */
    while (self.packet.size && worker_receive(&self))
        continue;
    packet_clear(&self.packet);
}
