"""Whole nodes in the test's own process, without the transport: the test carries their records by hand."""

from fedke.crypto.identity import Identity
from fedke.crypto.records import Kind, sign
from fedke.crypto.seats import guest_join_body, join_body
from fedke.crypto.tickets import parse_ticket
from fedke.node.home.joining import found
from fedke.node.home.paths import Home
from fedke.node.home.settings import Config
from fedke.node.service.node import Node
from fedke.node.storage.replica import Replica
from fedke.node.storage.store import Store


class _Unplugged:
    def addresses(self):
        return []

    def peers(self):
        return []

    def sync(self, seconds):
        return 0

    def holders(self, count):
        return []

    def shared_api(self):
        return None

    def stop(self):
        pass


class Offline:
    """Its attributes are the node's verbs, such as `add` and `query`."""

    def __init__(self, folder, embedder, identity, records=(), is_open=False, **config):
        folder.mkdir(exist_ok=True)
        self.home, self.identity = Home(folder), identity
        self._embedder, self._config = embedder, Config(**config)
        store = Store(self.home.store)
        with store.database.write() as db:
            store.write(db, records)
        self._open(store, store.network() or found(store, identity, embedder.card, is_open))

    def _open(self, store, network):
        self.replica = Replica(store, network, self.identity, self.home.index)
        self.replica.catch_up()
        self.node = Node(self.home, self._config, self.replica, self._embedder, _Unplugged())
        for verb in (verb for lane in self.node.lanes for verb in lane):
            setattr(self, verb.__name__, verb)
        self.id = self.status()["id"]

    def close(self):
        self.node.close()
        self.replica.close()
        self.replica.store.close()

    def reopen(self):
        store = Store(self.home.store)
        self._open(store, store.network())

    def do_chores(self):
        for chore in self.node.chores:
            chore.work()

    def encoded(self):
        return [record for page in self.replica.store.everything() for record in page]

    def pull(self, *others):
        for other in others:
            self.replica.ingest(other.encoded())

    def teach(self, task, *workflow, corrections=()):
        """Adds one lesson, and returns its id."""
        return self.add([{"task": task, "workflow": list(workflow), "corrections": list(corrections)}])[
            "ids"
        ][0]


class Team:
    """One network of offline nodes."""

    def __init__(self, folder, embedder, is_open=False, **config):
        self._folder, self._embedder = folder, embedder
        self.founder = Offline(folder / "founder", embedder, Identity.generate(), is_open=is_open, **config)
        self.nodes = [self.founder]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for node in self.nodes:
            node.close()

    def join(self, admin=None, ticket=None, guest=False, **config):
        admin, identity = admin or self.founder, Identity.generate()
        network = admin.replica.membership.network
        ticket = None if guest else parse_ticket(ticket or admin.invite()["ticket"])
        body = join_body(ticket.invite, ticket.seat, identity.key) if ticket else guest_join_body()
        join = sign(identity, Kind.JOIN, body, network=network.id, after=None, time=0)
        records = [network, *(ticket.authority if ticket else ()), join]
        node = Offline(
            self._folder / f"member-{len(self.nodes)}", self._embedder, identity, records, **config
        )
        node.pull(admin)
        admin.pull(node)
        self.nodes.append(node)
        return node

    def share(self):
        """Gives every node every record. Returns the digest, on which they must then agree."""
        self.founder.pull(*self.nodes[1:])
        for node in self.nodes[1:]:
            node.pull(self.founder)
        [digest] = {node.status()["digest"] for node in self.nodes}
        return digest
