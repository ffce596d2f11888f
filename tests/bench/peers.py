"""Other tools to measure beside instr: PEERS="name=library ...", and for the variables that they
need, PEER_SETTINGS="NAME=value ..."."""
import os
import shlex


def assignments(variable):
    return dict(word.split("=", 1) for word in shlex.split(os.environ.get(variable, "")))


PEERS, PEER_SETTINGS = assignments("PEERS"), assignments("PEER_SETTINGS")
