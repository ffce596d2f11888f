/* A call's part in an exchange. Tables hold the names, which analysis/diagnose reads back. */
#ifndef INSTR_WAITS_ROLES_H
#define INSTR_WAITS_ROLES_H

enum role {
    ROLE_SEND,
    ROLE_RECEIVE,
    ROLE_WAIT,
    ROLE_POST,
    ROLE_ALL,
    ROLE_SOURCE,
    ROLE_SINK,
    ROLE_MEMBER,
    ROLE_COUNT
};

static inline const char *role_name(enum role role)
{
    static const char *const names[ROLE_COUNT] = {"send", "receive", "wait", "post",
                                                  "all",  "source",  "sink", "member"};
    return names[role];
}

#endif
