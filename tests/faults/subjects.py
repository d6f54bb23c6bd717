"""One node to mistreat, as a real process or, for speed, inside the test's own."""

import shutil
import signal

from fedke.crypto.identity import Identity
from fedke.node.api.verbs import Endpoint
from fedke.node.home.joining import write_identity
from tests.offline import Offline


def crash(node):
    """Leaves an offline node's files as they were while it ran, without all that a clean stop writes."""
    folder = node.home.folder
    image = shutil.copytree(folder, folder.with_suffix(".image"))
    node.close()
    shutil.rmtree(folder)
    image.rename(folder)


class InProcess:
    def __init__(self, folder, embedder):
        self.node = Offline(folder, embedder, Identity.generate())
        write_identity(self.node.home, self.node.identity)
        self.home, self.start, self.stop = self.node.home, self.node.reopen, self.node.close

    def call(self, verb, **arguments):
        """As the API does it."""
        return self.node.replica.indexer.healing(lambda: Endpoint(getattr(self.node, verb))(arguments))

    def crash(self):
        crash(self.node)


class AsProcess:
    def __init__(self, process):
        self.process, self.home, self.call = process, process.client.home, process.client.call
        self.start, self.stop = process.start, process.stop

    def crash(self):
        self.process.stop(signal.SIGKILL)
