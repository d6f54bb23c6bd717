"""The running node: it takes the home folder, gets into a network, and serves until it is stopped."""

import gc
import logging
import os
import re
import secrets
import signal
import socket
import sqlite3
import sys
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AbstractContextManager, AsyncExitStack, asynccontextmanager, closing, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import trio
from trio.to_thread import run_sync

from ...crypto.identity import Identity
from ...crypto.membership import Membership
from ...crypto.records import InvalidRecord
from ...crypto.tickets import InvalidTicket
from ...gossip.addresses import parse
from ...gossip.agreement import Pool
from ...gossip.errors import CannotListen, NetworkError
from ...gossip.host import Host, open_host
from ...gossip.network import Network
from ...knowledge.embedding.embedder import Embedder, load_embedder
from ...knowledge.embedding.model import DEFAULT_MODEL, ModelCard, ModelError, read_card
from ...knowledge.model.scope import Place
from ...knowledge.pool.settings import RULE_VERSION
from ..api.app import local_application, shared_application
from ..api.certificate import ensure_certificate
from ..api.server import listening_socket, loopback_socket, serve
from ..errors import DamagedStore, FedkeError
from ..home.joining import (
    Say,
    Visit,
    found,
    load_identity,
    note_network,
    read_bootstrap,
    refuse_if_store_was_lost,
)
from ..home.logs import start_logging
from ..home.paths import Home, model_cache, replacing, write_json
from ..home.projects import bindings
from ..home.settings import Config, last_bound, load_config, remember_start
from ..remote.repository import repository_of
from ..remote.transport import API_LEVEL
from ..service.link import Peer, SharedApi
from ..service.node import Chore, Node
from ..service.status.allocator import share_one_heap
from ..storage.replica import Replica
from ..storage.store import Store
from .refusals import Refusals
from .twins import Twins

log = logging.getLogger(__name__)

# The founder chose it, and it must not be a path.
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?", re.ASCII)
_DAMAGE = (sqlite3.DatabaseError, InvalidRecord)  # In the store: the caches heal themselves.


@dataclass(frozen=True, slots=True)
class Launch:
    bootstrap: str | None = None
    open: bool = False
    flags: Mapping[str, Any] = field(default_factory=dict)  # Settings from the command line.


def run(home: Home, launch: Launch, say: Say, ready: Callable[[str], None]) -> None:
    """Blocks until the node stops. `ready` is told how it began: founded, joined or resumed."""
    # A query gives up the interpreter many times. At the default 5 ms, each wait behind bulk work would show.
    sys.setswitchinterval(0.0001)
    gc.freeze()  # A full collection would otherwise walk every imported module, and hold up all threads.
    share_one_heap()
    os.umask(0o077)
    try:
        config = load_config(home, launch.flags)
        with home.owned():
            start_logging(home)
            home.api.unlink(missing_ok=True)
            home.stopped.unlink(missing_ok=True)
            try:
                trio.run(_Daemon(home, config, launch, say).run, ready)
            finally:
                home.api.unlink(missing_ok=True)
    except* (FedkeError, NetworkError, ModelError, InvalidTicket, OSError, *_DAMAGE) as group:
        error: BaseException = group
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, sqlite3.OperationalError):
            raise FedkeError(
                f"Cannot write to {home.folder}: {error}. Free some space, and start again."
            ) from group
        if isinstance(error, _DAMAGE):
            raise DamagedStore(home.store, error) from group
        raise FedkeError(str(error)) from group


class _Daemon:
    def __init__(self, home: Home, config: Config, launch: Launch, say: Say) -> None:
        self._home, self._config, self._launch, self._say = home, config, launch, say
        self._stopping = trio.Event()
        self._how = "resumed"

    async def run(self, ready: Callable[[str], None]) -> None:
        bootstrap = read_bootstrap(self._launch.bootstrap)
        identity = await run_sync(load_identity, self._home)
        async with AsyncExitStack() as stack:
            host = await stack.enter_async_context(self._listen(identity))
            last_port = int(last_bound(self._home).get("api", 0))
            self._api = stack.enter_context(loopback_socket(self._config.api_port, last_port))
            self._bound["api"] = str(self._api.getsockname()[1])
            self._shared = stack.enter_context(self._shared_socket())
            self._store = await run_sync(Store, self._home.store)
            stack.callback(lambda: self._store.close())
            if bootstrap is not None:
                visit = await run_sync(Visit, self._home, self._store, identity, bootstrap)
                if welcome := await visit.knock(host, self._say):
                    before = await run_sync(self._store.network)
                    self._how = "resumed" if before and before.id == welcome.network.id else "joined"
                    self._store = await run_sync(visit.settle, self._home, self._store, welcome, self._say)
            replica, embedder = await run_sync(self._open, identity)
            stack.callback(replica.close)
            await self._serve(host, replica, embedder, ready)
        log.info("Stopped")

    async def _serve(
        self,
        host: Host,
        replica: Replica,
        embedder: Embedder,
        ready: Callable[[str], None],
    ) -> None:
        network = Network(
            host,
            replica,
            self._config.sync_interval,
            lambda: Pool(RULE_VERSION, replica.catalogue.summary().digest),
        )
        loop = trio.lowlevel.current_trio_token()
        twins, refusals = (
            await run_sync(Twins, self._home, replica),
            await run_sync(Refusals, replica, network),
        )

        def announce(encoded: Sequence[bytes]) -> None:
            twins.signed_here(encoded)
            loop.run_sync_soon(network.publish, encoded)

        replica.announce = announce
        replica.is_shut_out = lambda: network.statistics().is_shut_out
        shared = await run_sync(self._shared_api, host, self._shared) if self._shared else None
        token, url = await run_sync(self._token), f"http://127.0.0.1:{self._api.getsockname()[1]}"
        link = _Link(host, network, loop, self._stopping, self._home, shared, f"{url}/#token={token}")
        with closing(await run_sync(Node, self._home, self._config, replica, embedder, link)) as node:
            async with trio.open_nursery() as background:
                await background.start(self._stop_on_signal)
                await background.start(network.run)
                for chore in (*node.chores, Chore(twins.watch, 1), Chore(refusals.save, 0.5)):
                    background.start_soon(_repeat, chore)
                async with trio.open_nursery() as server:
                    await server.start(serve, local_application(node, token), self._api, self._stopping)
                    if self._shared:
                        app = shared_application(node)
                        await server.start(serve, app, self._shared, self._stopping, self._home.certificate)
                    api = {"url": url, "token": token, "pid": os.getpid(), "level": API_LEVEL}
                    await run_sync(write_json, self._home.api, api)
                    await run_sync(remember_start, self._home, self._launch.flags, self._bound)
                    log.info("Serving at %s; peers connect to port %d", url, parse(host.addresses[-1]).port)
                    await run_sync(ready, self._how)
                background.cancel_scope.cancel()
            await run_sync(refusals.save)

    def _open(self, identity: Identity) -> tuple[Replica, Embedder]:
        network = self._store.network()
        if network is None:
            refuse_if_store_was_lost(self._home)
        card = read_card(network) if network else None
        if network and self._launch.open and not Membership(network).is_open:
            raise FedkeError(
                "--open applies only when founding, and this home is in a private network already."
            )
        embedder = load_embedder(self._model_source(card), model_cache(), self._say)
        if network is None:
            network, self._how = found(self._store, identity, embedder.card, self._launch.open), "founded"
        elif card and not embedder.matches(card):
            raise FedkeError(
                f"This machine's model does not give the network's vectors. "
                f"Pass a copy of {card.name} with --model."
            )
        note_network(self._home, network.id)
        replica = Replica(self._store, network, identity, self._home.index)
        if not replica.indexer.revision and self._how == "resumed":
            self._say("Rebuilding the index from the records")
        for place in _bound_places(self._home):  # A catch-up starts with them, before any agent has asked.
            replica.catalogue.note_interest(place.hashed(network.id))
        replica.catch_up()
        try:
            replica.mark_rule()
        except sqlite3.OperationalError as error:  # A node on a full disk still answers questions.
            log.warning("Could not sign the pool rule's marker: %s", error)
        return replica, embedder

    def _model_source(self, card: ModelCard | None) -> str:
        if self._config.model:
            folder = Path(self._config.model).expanduser()
            return str(folder.absolute()) if folder.is_dir() else self._config.model
        if card and not (card.on_hub and _HUB_NAME.fullmatch(card.name)):
            raise FedkeError(
                f"This network uses the model folder {card.name!r}. Pass a copy of it with --model."
            )
        return card.name if card else DEFAULT_MODEL

    @asynccontextmanager
    async def _listen(self, identity: Identity) -> AsyncIterator[Host]:
        """Port 0 means any port, so it asks first for the one that peers remember."""
        asked, before = self._config.listen, last_bound(self._home)
        async with AsyncExitStack() as stack:
            try:
                again = [before.get(address, address) for address in asked]
                host = await stack.enter_async_context(open_host(identity, again, self._config.announce))
            except CannotListen:
                host = await stack.enter_async_context(open_host(identity, asked, self._config.announce))
            port = parse(host.addresses[-1]).port if len(asked) == 1 else 0
            self._bound = {a: f"{a[:-1]}{port}" for a in asked if a.endswith("/tcp/0")}
            yield host

    def _token(self) -> str:
        """It lasts across restarts, so that Prometheus can be given the file. Deleting that renews it."""
        file = self._home.token
        if not (file.exists() and re.fullmatch(rb"[\w-]{32,}", file.read_bytes().strip())):
            with replacing(file) as output:
                output.write(secrets.token_urlsafe(32).encode())
        return file.read_text().strip()

    def _shared_socket(self) -> AbstractContextManager[socket.socket | None]:
        if not self._config.share_api:
            return nullcontext()
        host, _, port = self._config.share_api.rpartition(":")
        return listening_socket(host.strip("[]"), int(port), "--share-api")

    def _shared_api(self, host: Host, listener: socket.socket) -> SharedApi:
        address, port = listener.getsockname()[:2]
        reachable = parse(host.addresses[0]).host if address in ("0.0.0.0", "::") else address
        return SharedApi(reachable, port, ensure_certificate(self._home.certificate))

    async def _stop_on_signal(self, task_status: Any) -> None:
        with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
            task_status.started()
            async for received in signals:
                if received == signal.SIGINT:  # SIGTERM also comes at a shutdown, which is nobody's wish.
                    await run_sync(self._home.mark_stopped)
                self._stopping.set()


@dataclass(frozen=True, slots=True)
class _Link:
    host: Host
    network: Network
    loop: trio.lowlevel.TrioToken
    stopping: trio.Event
    home: Home
    shared: SharedApi | None
    dashboard_url: str

    def addresses(self) -> Sequence[str]:
        return self.host.addresses

    def peers(self) -> Sequence[Peer]:
        return self.network.statistics().peers

    def sync(self, seconds: float) -> int:
        if self.stopping.is_set():
            raise FedkeError("The node is stopping. Its records go out when it next runs.")
        if self.network.statistics().is_shut_out:  # A peer that still takes its records was revoked too.
            return 0
        return trio.from_thread.run(self.network.sync_now, seconds, trio_token=self.loop)

    def holders(self, count: int) -> Sequence[bytes]:
        return self.network.holders(count)

    def shared_api(self) -> SharedApi | None:
        return self.shared

    def dashboard(self) -> str:
        return self.dashboard_url

    def stop(self) -> None:
        self.home.mark_stopped()
        self.loop.run_sync_soon(self.stopping.set)


def _bound_places(home: Home) -> list[Place]:
    try:
        folders = [each.folder for each in bindings() if each.home.folder.resolve() == home.folder.resolve()]
    except FedkeError:  # A node serves without them. The commands that need them say what is wrong.
        return []
    return [Place(repository_of(folder)) for folder in folders]


async def _repeat(chore: Chore) -> None:
    await trio.sleep(min(chore.seconds, 60))
    while True:
        pause = chore.seconds
        try:
            # libp2p installs stubs of an older trio, which lack this argument.
            await run_sync(chore.work, abandon_on_cancel=chore.may_abandon)  # type: ignore[call-arg]
        except Exception:  # It may pass, as a full disk does, and the node must outlive it.
            log.exception("%s failed", chore.work.__qualname__)
            pause = max(pause, 10)
        await trio.sleep(pause)
