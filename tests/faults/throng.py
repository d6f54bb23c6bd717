"""The command line, two MCP servers and many client threads write to one node at once, while queries run."""

import json
import os
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import trio
from mcp import ClientSession, StdioServerParameters, stdio_client

from tests.faults.ledger import Ledger
from tests.faults.lessons import lesson, question
from tests.nodes import FEDKE


def write_at_once(node, threads, writes_each, seed):
    """No call may fail. Returns how many each kind of caller made."""
    ledger, contested = Ledger(node.client), lesson(f"contested-{seed}")
    ready, over = Barrier(threads + 3, timeout=300), []

    def by_client(number):
        chance = random.Random(f"{seed} {number}")
        ready.wait()
        [same] = node.client.add(contested)["ids"]
        for _ in range(writes_each):
            [write] = chance.choices([add_one, ledger.feedback, ledger.retract], [6, 2, 1])
            write(chance)
        return same

    def add_one(_):
        lessons = ledger.new_lessons(1)
        ledger.note(node.client.add(lessons)["ids"], lessons)

    def by_command():
        ready.wait()
        made = 0
        while not (over and made):
            lessons = ledger.new_lessons(1)
            ledger.note(node.json("add", "-", stdin=json.dumps(lessons[0]))["ids"], lessons)
            made += 1
        return made

    async def by_mcp():
        server = StdioServerParameters(
            command=FEDKE[0], args=[*FEDKE[1:], "mcp"], env=_environment(node), cwd=node.home.parent
        )
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            await session.initialize()
            await trio.to_thread.run_sync(ready.wait)
            made = 0
            while not (over and made):
                lessons = ledger.new_lessons(1)
                answer = await session.call_tool("add_lesson", lessons[0])
                assert not answer.is_error, answer
                ledger.note([answer.structured_content["id"]], lessons)
                made += 1
            return made

    def ask():
        chance, made = random.Random(seed), 0
        while not over:
            node.client.query(question(chance))
            made += 1
        return made

    with ThreadPoolExecutor(threads + 4) as pool:
        others = [("commands", pool.submit(by_command)), ("queries", pool.submit(ask))]
        others += [("MCP calls", pool.submit(trio.run, by_mcp)) for _ in range(2)]
        try:
            assert len(set(pool.map(by_client, range(threads)))) == 1, "one text was signed twice"
        finally:
            over.append(True)
        calls = Counter({"client writes": threads * (writes_each + 1)})
        for name, caller in others:
            calls[name] += caller.result()
    ledger.check_thoroughly()
    return calls


def _environment(node):
    return {**os.environ, "FEDKE_HOME": str(node.home)}
