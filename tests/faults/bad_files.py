"""Spoils the valid input of each parser, at the level of its bytes and of its fields."""

import json

from hypothesis import strategies as st

from fedke.crypto.packing import pack, unpack
from tests.faults import junk

_PACKED, _JSON = ("packing", "record", "payload", "ticket_contents"), ("access_key", "backup")


def parse_badly(parsers, name, examples, seed):
    def check(draw):
        valid = draw(st.sampled_from(parsers.valid[name]))
        options = [junk.mangled(valid), st.binary()]
        if name in _PACKED:
            options.append(junk.spoilt(unpack(valid), junk.packable).map(pack))
        if name in _JSON:
            options.append(junk.spoilt(json.loads(valid), junk.jsonable).map(json.dumps).map(str.encode))
        getattr(parsers, name)(draw(st.one_of(options)))

    junk.for_all(examples, seed, check)
