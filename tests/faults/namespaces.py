"""Machines for real nodes: network namespaces on one bridge, which has no way out."""

import ctypes
import json
import os
import secrets
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from fedke.node.client import Client
from tests.nodes import FEDKE

_NEW_NETWORK = 0x40000000  # CLONE_NEWNET


def obstacle():
    """Why this machine cannot make a lab, or None."""
    if os.geteuid() != 0:
        return "network namespaces need root"
    if missing := [tool for tool in ("ip", "ss", "nft", "unshare") if not shutil.which(tool)]:
        return f"{', '.join(missing)} not found: install iproute2 and nftables"
    probe = subprocess.run(["unshare", "--net", "nft", "list", "ruleset"], capture_output=True, text=True)
    return f"cannot use a network namespace: {probe.stderr.strip()}" if probe.returncode else None


def _run(command, stdin=None):
    done = subprocess.run(command.split(), input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}: {done.stderr}"
    return done.stdout


def _enter(namespace):
    """Moves the calling thread alone."""
    with Path("/run/netns", namespace).open() as handle:
        if ctypes.CDLL(None, use_errno=True).setns(handle.fileno(), _NEW_NETWORK):
            raise OSError(ctypes.get_errno(), f"cannot enter {namespace}")


class Lab(ExitStack):
    """Leaving it ends every process and deletes every namespace."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.machines = []
        self._name = f"fedke-{secrets.token_hex(4)}"

    def machine(self):
        hub, number = f"{self._name}-hub", len(self.machines) + 2
        if not self.machines:
            self._namespace(hub, "link add name lan type bridge", "link set lan up")
        machine = Machine(self, f"{self._name}-{number}", number)
        self._namespace(
            machine.namespace,
            # Without the last option, loss would fall on bundles of 64 KiB and not on packets.
            f"link add name eth0 gso_max_segs 1 type veth peer name port{number} netns {hub}",
            f"address add {machine.ip}/24 dev eth0",
            f"address add {machine.ip6}/64 dev eth0 nodad",
            "link set eth0 up",
            "link set lo up",
            # Nothing is there. Without a route, an attempt on the outside would leave no packet to record.
            "route add default via 10.77.0.1",
            "route add ::/0 via fd77::1",
        )
        _run(f"ip -n {hub} link set port{number} master lan up")
        self.machines.append(machine)
        return machine

    def machine_behind_nat(self):
        """In a home of its own, whose router is a machine on the bridge and lets in only replies."""
        router = self.machine()
        machine = Machine(self, f"{router.namespace}-home", 0)
        # Every home uses the same addresses, as real ones do, so each peer announces the other's own.
        machine.ip, machine.router = "192.168.1.10", router
        self._namespace(
            machine.namespace,
            f"link add name eth0 type veth peer name home netns {router.namespace}",
            f"address add {machine.ip}/24 dev eth0",
            "link set eth0 up",
            "link set lo up",
        )
        router.masquerade("192.168.1.1")
        _run(f"ip -n {machine.namespace} route add default via 192.168.1.1")
        return machine

    def _namespace(self, name, *commands):
        _run(f"ip netns add {name}")
        self.callback(_run, f"ip netns delete {name}")
        _run(f"ip -n {name} -batch -", "\n".join(commands))


class Machine:
    def __init__(self, lab, namespace, number):
        self.namespace, self.ip, self.ip6 = namespace, f"10.77.0.{number}", f"fd77::{number}"
        self.home = lab.folder / namespace
        self._lab = lab
        # The API is on the namespace's own loopback, so the client runs in threads that live there.
        self._inside = lab.enter_context(ThreadPoolExecutor(4, initializer=_enter, initargs=[namespace]))
        self._client = lab.enter_context(Client(self.home, timeout=120))
        self.node = None

    def spawn(self, *command):
        with self.home.with_suffix(".errors").open("a") as errors:
            child = subprocess.Popen(
                ["ip", "netns", "exec", self.namespace, *command],
                env={**os.environ, "FEDKE_HOME": str(self.home)},
                cwd=Path(__file__).parents[2],
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )
        self._lab.enter_context(child)
        self._lab.callback(child.send_signal, signal.SIGKILL)
        return child

    def first_line(self, child):
        line = child.stdout.readline()
        assert line, self.home.with_suffix(".errors").read_text()
        return line

    def start(self, *words):
        """Runs `fedke start`, with the default of every setting that `words` leaves alone."""
        self.node = self.spawn(*FEDKE, "start", "--json", *words)
        self.first_line(self.node)
        return self

    def join(self, admin, *words):
        return self.start("--bootstrap", admin.call("invite")["ticket"], *words)

    def call(self, verb, **arguments):
        return self._inside.submit(self._client.call, verb, **arguments).result()

    def cpu_seconds(self):
        fields = Path(f"/proc/{self.node.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def drop(self, senders=(), percent=0):
        """From now on, all that these machines send here is lost in silence, and that share of the rest."""
        rules = [f"ip saddr {each.ip} drop; ip6 saddr {each.ip6} drop;" for each in senders]
        rules += [f"iifname eth0 numgen random mod 100 < {percent} drop;"] if percent else []
        self._table("faults", f"chain lose {{ type filter hook input priority 0; {' '.join(rules)} }}")

    def masquerade(self, address):
        """Makes this machine the router of what is on its link `home`."""
        _run(f"ip -n {self.namespace} -batch -", f"address add {address}/24 dev home\nlink set home up")
        # The setting belongs to the namespace of the thread that writes it.
        self._inside.submit(Path("/proc/sys/net/ipv4/ip_forward").write_text, "1").result()
        self._table(
            "router",
            """chain out { type nat hook postrouting priority srcnat; oifname eth0 masquerade fully-random; }
            chain through { type filter hook forward priority 0; iifname eth0 ct state new drop; }
            chain here { type filter hook input priority 0; iifname eth0 drop; }""",
        )

    def change_address(self):
        """As a router that comes back with another address. Neither end of a connection is told."""
        before, self.ip = self.ip, f"10.77.0.{int(self.ip.rpartition('.')[2]) + 100}"
        commands = [f"address delete {before}/24 dev eth0", f"address add {self.ip}/24 dev eth0"]
        _run(f"ip -n {self.namespace} -batch -", "\n".join(commands))

    def record_destinations(self):
        self._table(
            "trace",
            """set four { typeof ip daddr . meta l4proto . th dport; flags dynamic; }
            set six { typeof ip6 daddr . meta l4proto . th dport; flags dynamic; }
            chain note {
                type filter hook output priority 0
                tcp flags & (syn | ack) != syn accept
                add @four { ip daddr . meta l4proto . th dport }
                add @six { ip6 daddr . meta l4proto . th dport }
            }""",
        )

    def destinations(self):
        """(address, protocol, port) of every TCP connection begun here, and of every other IP packet sent."""
        listed = json.loads(self._execute("nft --json list table inet trace"))["nftables"]
        return {tuple(each["concat"]) for item in listed for each in item.get("set", {}).get("elem", ())}

    def connected_to(self):
        """The addresses, other than loopback, with which this machine has a TCP connection."""
        lines = self._execute("ss --no-header --numeric --tcp state established").splitlines()
        return {line.split()[3].rpartition(":")[0].strip("[]") for line in lines} - {"127.0.0.1"}

    def _table(self, name, body):
        self._execute(
            "nft -f -", f"table inet {name}\ndelete table inet {name}\ntable inet {name} {{\n{body}\n}}"
        )

    def _execute(self, command, stdin=None):
        return _run(f"ip netns exec {self.namespace} {command}", stdin)
