"""Crystal alone, in a throwaway home and workspace, against the scripted model."""

import ssl
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from agents import Crystal
from model import Model, Script, in_order
from processes import Process
from terminal import Terminal
from wire import Reply

UNLIMITED = ("--model-calls", "unlimited", "--tool-calls", "unlimited")
RUN = ("run", "--workspace-trust", "off", "--approval", "full", *UNLIMITED)


class Stage(Crystal):
    folder = "home/project"

    @property
    def sessions(self) -> Path:
        return self.home / ".crystal/sessions"

    def launch(self, *arguments: str) -> Process:
        return self.start(arguments, stdout=subprocess.DEVNULL, stderr=None)

    def run(self, *arguments: str) -> float:
        """Milliseconds from launch to a clean exit."""
        began = time.perf_counter()
        assert self.launch(*arguments).wait() == 0
        return (time.perf_counter() - began) * 1000

    def serve_over_tls(self) -> None:
        """Gives the model a certificate, which Crystal trusts beside the system's."""
        key, certificate = self.root / "key.pem", self.root / "certificate.pem"
        request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=bench"
        request += " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        self.model.socket = context.wrap_socket(self.model.socket, server_side=True)
        self.model.url = self.model.url.replace("http:", "https:")
        self.offer({})
        self.environment |= {"SSL_CERT_FILE": str(certificate), "SSL_CERT_DIR": "/etc/ssl/certs"}


@contextmanager
def stage(replies: Sequence[Reply] | Script, window: int = 200_000, **config: object) -> Iterator[Stage]:
    """The model follows a script, or gives these replies in order and then repeats the last."""
    with Model(replies if callable(replies) else in_order(*replies), window, keep=2) as model, Stage(model) as on:
        on.offer({})
        on.settle(**config)
        on.environment["COLORTERM"] = "truecolor"
        yield on


@contextmanager
def chat(on: Stage, *arguments: str, size: tuple[int, int] = (120, 40), ready: str = "CTX") -> Iterator[Terminal]:
    with Terminal(on, arguments, size, answers={}) as screen:
        screen.send("", until=ready)
        yield screen
        # Crystal alone, so that its supervisor still ends a server that is only just starting.
        screen.process.kill()
        screen.process.wait()


def run_chosen(*workloads: Callable[[], None]) -> None:
    """Runs the workloads that the command line names, or all of them."""
    known = {workload.__name__: workload for workload in workloads}
    if not known.keys() >= {*sys.argv[1:]}:
        raise SystemExit(f"usage: {sys.argv[0]} [{' | '.join(known)}]...")
    for name in sys.argv[1:] or known:
        known[name]()
