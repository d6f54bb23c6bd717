"""Faults between real nodes. Each trial asserts that they recover, and returns the seconds that it took."""

import itertools
import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor

from fedke.node.home.settings import DEFAULT_PORT
from tests.nodes import FEDKE, eventually

_numbers = itertools.count()


def write(machine):
    number = next(_numbers)
    lesson = {"task": f"Restart worker {number}", "workflow": [f"Run systemctl restart worker-{number}"]}
    [unit] = machine.call("add", lessons=[lesson])["ids"]
    return unit


def seconds_until(condition):
    began = time.monotonic()
    eventually(condition, 120)
    return time.monotonic() - began


def states(machines):
    return {(status["digest"], status["units"]) for status in (each.call("status") for each in machines)}


def agree(machines, units):
    """Stops at the first that lags, because asking costs the nodes time."""
    return all(each.call("status")["units"] == units for each in machines) and len(states(machines)) == 1


def meshed(machines):
    return all(each.call("status")["peers"] == len(machines) - 1 for each in machines)


def settle(machines):
    """Waits for a full mesh that agrees, and returns its number of units."""
    eventually(lambda: meshed(machines) and len(states(machines)) == 1, 120)
    return machines[0].call("status")["units"]


def network(machines):
    first, *others = machines
    first.start()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda each: each.join(first), others))
    settle(machines)
    return machines


def keep_writing(machines, seconds):
    """Each adds a unit a second. Returns how many that made."""
    end, count = time.monotonic() + seconds, 0
    while (now := time.monotonic()) < end:
        count += len([write(each) for each in machines])
        time.sleep(max(0, min(now + 1, end) - time.monotonic()))
    return count


def partition(machines, seconds, loss=20, loss_after=0):
    units, middle = settle(machines), len(machines) // 2
    for side, other in itertools.permutations([machines[:middle], machines[middle:]]):
        for each in side:
            each.drop(other, loss)
    units += keep_writing(machines, seconds)
    assert all(count < units for _, count in states(machines)), "the partition leaked"
    began = time.monotonic()
    for each in machines:
        each.drop(percent=loss_after)
    eventually(lambda: agree(machines, units), 120)
    taken = time.monotonic() - began
    for each in machines:
        each.drop()
    return taken


def suspension(machines, seconds):
    """As a laptop whose lid is closed: the process stands still, and its machine answers nothing."""
    units, (*awake, sleeper) = settle(machines), machines
    sleeper.drop(awake)
    write(sleeper)
    sleeper.node.send_signal(signal.SIGSTOP)
    units += 1 + keep_writing(awake, seconds)
    eventually(lambda: meshed(awake))  # They have given it up for dead.
    sleeper.drop()
    sleeper.node.send_signal(signal.SIGCONT)
    return seconds_until(lambda: agree(machines, units))


def through_a_third(middle, left, right):
    """Starts the three. Seconds to converge, to connect by relay, and to go direct once that is possible."""
    left.drop([right])
    right.drop([left])
    machines = [middle.start(), left.join(middle), right.join(middle)]
    write(left), write(right)
    converged = seconds_until(lambda: agree(machines, 2))
    relayed = converged + seconds_until(lambda: meshed(machines))
    assert left.connected_to() == right.connected_to() == {middle.ip}
    left.drop()
    right.drop()
    direct = seconds_until(lambda: right.ip in left.connected_to())
    settle(machines)
    return converged, relayed, direct


def behind_nats(public, left, right):
    """Starts the three. Seconds to converge, to connect by relay, and to recover from a new address."""
    machines = [public.start(), left.join(public), right.join(public)]
    write(left), write(right)
    converged = seconds_until(lambda: agree(machines, 2))
    relayed = converged + seconds_until(lambda: meshed(machines))
    assert left.connected_to() == right.connected_to() == {public.ip}
    assert public.connected_to() == {left.router.ip, right.router.ip}
    left.router.change_address()
    write(left), write(right)
    return converged, relayed, seconds_until(lambda: agree(machines, 4))


def over_ipv6(first, second):
    """Starts both: one on IPv6 alone, and one on both families at the same port."""
    six, four = f"/ip6/::/tcp/{DEFAULT_PORT}", f"/ip4/0.0.0.0/tcp/{DEFAULT_PORT}"
    first.start("--listen", six)
    second.join(first, "--listen", four, "--listen", six)
    write(first), write(second)
    taken = seconds_until(lambda: agree([first, second], 2))
    assert hosts_of(first) == [first.ip6, "::1"]
    assert hosts_of(second) == [second.ip, second.ip6, "127.0.0.1", "::1"]
    return taken


def hosts_of(machine):
    return [address.split("/")[2] for address in machine.call("status")["addresses"]]


def contacts(machine, peers, seconds=0):
    """Starts a node that joins, adds and queries by the command line. Returns where it sent packets."""
    machine.record_destinations()
    machine.join(peers[0])
    lessons = machine.home.with_suffix(".jsonl")
    lessons.write_text(json.dumps({"task": "Free disk space", "workflow": ["Run docker system prune"]}))
    for words in (["add", str(lessons)], ["query", "no space left on the disk"]):
        command = machine.spawn(*FEDKE, *words, "--json")
        assert command.communicate()[0] and command.returncode == 0
    settle([*peers, machine])
    time.sleep(seconds)
    api = int(json.loads((machine.home / "api.json").read_text())["url"].rpartition(":")[2])
    # The kernel's own neighbour discovery goes to link-local multicast groups.
    found = {each for each in machine.destinations() if not each[0].startswith("ff02:")}
    assert {(peers[0].ip, "tcp", DEFAULT_PORT), ("127.0.0.1", "tcp", api)} <= found, "the record is blind"
    assert found <= {("127.0.0.1", "tcp", api), *((each.ip, "tcp", DEFAULT_PORT) for each in peers)}
    return found
