"""What the dashboard's tests drive it with."""

import base64
import select
import shutil
import socket
import socketserver
import threading
import time
from contextlib import contextmanager, suppress

from playwright.sync_api import expect

from fedke.crypto.identity import Identity
from fedke.crypto.records import Kind, sign, verify
from fedke.crypto.seats import join_body
from fedke.crypto.tickets import parse_ticket
from tests.offline import Offline

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")

expect.set_options(timeout=30_000)


class Tab:
    """A page of one node's dashboard. Its `faults` are scripts' errors, and requests to anywhere else."""

    def __init__(self, page, url):
        self.page, self.origin, self.faults = page, url.partition("#")[0], []
        page.on("pageerror", lambda error: self.faults.append(error))
        page.on("request", lambda sent: sent.url.startswith(self.origin) or self.faults.append(sent))
        self.main, self.cards = page.locator("main"), page.locator("article")
        self.dialog, self.notice = page.get_by_role("dialog").last, page.locator("#notice")
        page.goto(url)

    def open(self, route):
        """Waits for the new page, so that nothing is read from the one before."""
        self.page.bring_to_front()  # A tab behind another draws a frame a second, which slows each click.
        expect(self.main.locator("> *").first).to_be_attached()
        self.page.evaluate("document.querySelector('main').replaceChildren()")
        is_same = self.page.url == f"{self.origin}#/{route}"
        self.page.reload() if is_same else self.page.goto(f"{self.origin}#/{route}")
        expect(self.main.locator("> *").first).to_be_attached()

    def refresh(self):
        """Skips the wait until the page next asks the node."""
        self.page.clock.fast_forward(2000)

    def card(self, text):
        return self.cards.filter(has_text=text)

    def press(self, name, within=None):
        (within or self.main).get_by_role("button", name=name, exact=True).click()

    def confirm(self, name):
        self.press(name, self.dialog)

    def requests(self, verb):
        made = []
        self.page.on("request", lambda sent: sent.url.endswith(f"/v1/{verb}") and made.append(sent))
        return made


class Guests:
    """Members that are never connected. Their records reach a real node by export and import."""

    def __init__(self, folder, embedder, client):
        self._folder, self._embedder, self._client, self._nodes = folder, embedder, client, []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for node in self._nodes:
            node.close()

    def join(self, ticket):
        ticket, identity = parse_ticket(ticket), Identity.generate()
        network = next(record for record in map(verify, self._exported()) if record.kind == Kind.NETWORK)
        body = join_body(ticket.invite, ticket.seat, identity.key)
        join = sign(identity, Kind.JOIN, body, network=network.id, after=None, time=time.time_ns() // 10**6)
        folder = self._folder / f"guest-{len(self._nodes)}"
        self._nodes.append(Offline(folder, self._embedder, identity, [network, *ticket.authority, join]))
        self.exchange()
        return self._nodes[-1]

    def exchange(self):
        records = [record for node in self._nodes for record in node.encoded()]
        self._client.call("ingest", records=[base64.b64encode(record).decode() for record in records])
        self._nodes[-1].replica.ingest(list(self._exported()))

    def _exported(self):
        page = {"next": 0}
        while (page := self._client.call("records", after=page["next"]))["records"]:
            yield from map(base64.b64decode, page["records"])


@contextmanager
def forwarded(port):
    """Another port of loopback that leads to this one, as `ssh -L` gives."""

    class Forward(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as node:
                other = {node: self.request, self.request: node}
                while True:
                    ready = select.select(list(other), [], [])[0][0]
                    if not (data := ready.recv(65536)):
                        return
                    other[ready].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Forward) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
